package settings

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggestion continues a sentence that says that name is unknown.
func suggestion(name string, known []string) string {
	const near = 3
	distance := func(other string) int {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other))
	}
	if best := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) }); distance(best) <= near {
		return ". Did you mean " + best + "?"
	}
	return `. "millrace serve --help" lists them`
}
