package javanum

import (
	"regexp"
	"strconv"
	"strings"

	"millrace/lang/javastring"
)

var floatSyntax = regexp.MustCompile(`^[+-]?(NaN|Infinity|` +
	`((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|0[xX]([[:xdigit:]]+\.?[[:xdigit:]]*|\.[[:xdigit:]]+)[pP][+-]?\d+)[fFdD]?)$`)

// ParseFloat is Java's Double.parseDouble or, with 32 bits, Float.parseFloat. They take spaces round a number, and f or d after it.
func ParseFloat(text string, bits int) (float64, bool) {
	if text = javastring.Trim(text); !floatSyntax.MatchString(text) {
		return 0, false
	}
	if strings.HasSuffix(text, "NaN") {
		text = "NaN"
	}
	f, _ := strconv.ParseFloat(strings.TrimRight(text, "fFdD"), bits) // out of range is infinity, as in Java
	return f, true
}
