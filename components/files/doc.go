// Package files has the processors that read and write the host's files.
package files
