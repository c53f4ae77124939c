//go:build !linux

package vfs

func syncTogether([]File) []error { return nil }
