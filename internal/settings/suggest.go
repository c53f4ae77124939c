package settings

import (
	"slices"

	"millrace/lang/words"
)

// suggestion continues a sentence that says that name is unknown.
func suggestion(name string, known []string) string {
	if best := words.Nearest(name, slices.Values(known)); best != "" {
		return ". Did you mean " + best + "?"
	}
	return `. "millrace serve --help" lists them`
}
