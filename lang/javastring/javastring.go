// Package javastring treats UTF-8 text as Java treats its strings. Those are UTF-16, so lengths and positions
// count a character beyond U+FFFF twice.
package javastring

import (
	"unicode/utf16"
	"unicode/utf8"
)

// Text is UTF-8 in either of Go's forms.
type Text interface{ string | []byte }

// Length returns the number of UTF-16 units in s.
func Length[T Text](s T) (n int) {
	for _, r := range string(s) {
		n += utf16.RuneLen(r)
	}
	return n
}

// Offset returns the byte at which the first n units of s end. If that would split a character, it includes all of it.
func Offset[T Text](s T, n int) (offset int, split bool) {
	for i, r := range string(s) {
		if n <= 0 {
			return i, n < 0
		}
		n -= utf16.RuneLen(r)
	}
	return len(s), n < 0
}

// Slice needs 0 <= from <= to <= Length(s). Half a character becomes "?", as when Java writes it out.
func Slice(s string, from, to int) string {
	if from == to {
		return ""
	}
	start, splitStart := Offset(s, from)
	end, splitEnd := Offset(s, to)
	if s = s[start:end]; splitEnd {
		s = s[:len(s)-utf8.UTFMax] + "?"
	}
	if splitStart {
		s = "?" + s
	}
	return s
}

// Trim is Java's trim, which takes control characters too, but no space beyond ASCII.
func Trim[T Text](s T) T {
	for len(s) > 0 && s[0] <= ' ' {
		s = s[1:]
	}
	for len(s) > 0 && s[len(s)-1] <= ' ' {
		s = s[:len(s)-1]
	}
	return s
}

// Hash is Java's hashCode.
func Hash(s string) (h int32) {
	for _, r := range s {
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			h, r = 31*h+high, low
		}
		h = 31*h + r
	}
	return h
}
