//go:build !linux

package testservers

import "os"

// killForks finds none without Linux's /proc.
func killForks(*os.Process) {}
