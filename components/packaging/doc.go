// Package packaging holds the processors that recognize, pack and unpack containers of files.
package packaging
