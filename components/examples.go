// Package components holds the example of each built-in type. The types themselves are in the folders below it.
package components

import (
	"embed"
	"io/fs"
)

//go:embed */testdata/*/example.txtar
var examples embed.FS

// Example returns the test script that a type's page shows, or "" if it has none.
func Example(typeName string) string {
	paths, _ := fs.Glob(examples, "*/testdata/"+typeName+"/example.txtar") // a bad pattern matches nothing
	if len(paths) == 0 {
		return ""
	}
	text, _ := examples.ReadFile(paths[0]) // it was just listed
	return string(text)
}
