// Package starters holds the example flows that an empty canvas offers. Each makes its own data, touches no file or
// network, and lets what it leaves in a queue expire.
package starters

import (
	"embed"
	"io/fs"
	"strings"
)

// A file's name is its place in the list, a dash, and its id.
//
//go:embed *.json
var files embed.FS

// A Flow is one example.
type Flow struct {
	ID         string
	Definition []byte
}

// All returns the examples, the simplest first.
func All() (flows []Flow) {
	names, _ := fs.Glob(files, "*.json") // the pattern is valid, and what is embedded can be read
	for _, name := range names {
		_, id, _ := strings.Cut(strings.TrimSuffix(name, ".json"), "-")
		definition, _ := files.ReadFile(name)
		flows = append(flows, Flow{id, definition})
	}
	return flows
}
