// Package commands holds the processors that run programs of the host.
package commands
