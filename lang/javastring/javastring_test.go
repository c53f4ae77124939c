package javastring

import (
	"strings"
	"testing"
	"unicode/utf16"
)

func TestEverySliceAgreesWithUTF16(t *testing.T) {
	const text = "😀aé😀😀€😀"
	units := utf16.Encode([]rune(text))
	if n := Length([]byte(text)); n != len(units) {
		t.Fatalf("length %d, want %d", n, len(units))
	}
	for to := range len(units) + 1 {
		for from := range to + 1 {
			want := strings.ReplaceAll(string(utf16.Decode(units[from:to])), "\uFFFD", "?")
			if got := Slice(text, from, to); got != want {
				t.Errorf("%d to %d: got %q, want %q", from, to, got, want)
			}
		}
	}
}

func TestTrim(t *testing.T) {
	if got := Trim("\x00\t a b\u00a0\r\n"); got != "a b\u00a0" {
		t.Errorf("got %q", got)
	}
}

func TestHash(t *testing.T) {
	for s, want := range map[string]int32{"": 0, "Aa": 2112, "BB": 2112, "😀": 1772899, "polygenelubricants": -1 << 31} {
		if got := Hash(s); got != want {
			t.Errorf("Hash(%q) = %d, want %d", s, got, want)
		}
	}
}
