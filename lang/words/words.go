// Package words puts names into messages: as a list, or as what a misspelt one may have meant.
package words

import (
	"iter"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// List quotes each name, with commas between.
func List[S ~string](names []S) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(string(name))
	}
	return strings.Join(quoted, ", ")
}

// Nearest returns the known name that is closest to name, whatever their letter case, or "" if none is close enough
// to be a slip. Of several as close, it returns the first in the alphabet.
func Nearest(name string, known iter.Seq[string]) (nearest string) {
	// More would take one of NiFi's names for another, such as PutFTP for PutFile.
	least := min(2, len(name)/4)
	name = strings.ToLower(name)
	for other := range known {
		if len(name) > len(other)+least { // the name may be of any length
			continue
		}
		d := levenshtein.ComputeDistance(name, strings.ToLower(other))
		if d < least || d == least && (nearest == "" || other < nearest) {
			nearest, least = other, d
		}
	}
	return nearest
}
