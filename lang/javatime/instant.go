package javatime

import (
	"fmt"
	"strings"
	"time"
)

var (
	isoSeconds = MustCompile("uuuu-MM-dd'T'HH:mm:ss")
	// A fraction takes any number of digits only in a lenient layout.
	instantLayouts = []*Layout{
		MustCompile("uuuu-MM-dd'T'HH:mm[:ss[.S]]XXXXX").Lenient(),
		MustCompile("[EEE, ]d MMM uuuu HH:mm[:ss] ['GMT'][xx]").Lenient(),
	}
)

// FormatInstant returns what Java's Instant.toString returns: UTC, with a fraction of 0, 3, 6 or 9 digits.
func FormatInstant(t time.Time) string {
	var buf [48]byte
	text := isoSeconds.AppendFormat(buf[:0], t.UTC())
	if n, width := int64(t.Nanosecond()), 9; n > 0 {
		for n%1000 == 0 {
			n, width = n/1000, width-3
		}
		text = appendDigits(append(text, '.'), n, width)
	}
	return string(append(text, 'Z'))
}

// ParseInstant reads an ISO 8601 time with an offset, or an RFC 1123 time.
func ParseInstant(text string) (time.Time, error) {
	for i, l := range instantLayouts {
		p, ok := l.TryParse(strings.Replace(text, "T23:59:60", "T23:59:59", 1)) // a leap second
		if ok && (i == 0 && !p.Clamped && hasISOWidths(text) || i == 1 && text[len(text)-1] != ' ') {
			return p.In(time.UTC), nil
		}
	}
	return time.Time{}, fmt.Errorf(`%.100q is not an instant like "2024-03-05T14:07:09Z" or "Tue, 5 Mar 2024 14:07:09 GMT"`, text)
}

// hasISOWidths checks what a lenient layout does not: a year of four digits or with a sign, then pairs of digits.
func hasISOWidths(text string) bool {
	s := scanner{text: text}
	signed := s.sign() != 0
	n := s.countDigits(maxDigits)
	if n < 4 || n > 4 && !signed {
		return false
	}
	for s.pos += n + 1; s.pos < len(text) && text[s.pos-1] != '.'; s.pos += 3 {
		if s.countDigits(3) != 2 {
			return false
		}
	}
	return true
}
