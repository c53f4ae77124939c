package jsontree

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace/lang/javanum"
)

// IsWhole reports whether v is a number that is spelt with neither a point nor an exponent.
func (v *Value) IsWhole() bool { return v.Kind == Number && !strings.ContainsAny(v.Text, ".eE") }

func javaSpelling(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	java := javanum.FormatDouble(f)
	const safeLength = 16 // a point and 15 digits, which every double keeps
	if java == text || len(text) <= safeLength && !strings.ContainsAny(text, "eE") {
		return java
	}
	if order, ok := compareExactly(java, text); err != nil || !ok || order != 0 {
		return text
	}
	return java
}

func compareExactly(a, b string) (int, bool) {
	x, _, errX := apd.NewFromString(a)
	y, _, errY := apd.NewFromString(b)
	if errX != nil || errY != nil || x.Form != apd.Finite || y.Form != apd.Finite {
		return 0, false
	}
	return x.Cmp(y), true
}

// CompareNumbers orders two spellings of numbers, exactly. It reports false if either is no number.
func CompareNumbers(a, b string) (int, bool) {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if errX == nil && errY == nil && (x < y || x > y) {
		return cmp.Compare(x, y), true
	}
	if a == b && errX == nil {
		return 0, true
	}
	return compareExactly(a, b)
}
