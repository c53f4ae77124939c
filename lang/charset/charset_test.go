package charset

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestLookupEncodesAsJavaDoes(t *testing.T) {
	for name, want := range map[string]string{
		"UTF-8": "é", "utf8": "é", "ISO-8859-1": "\xe9", "ISO8859_1": "\xe9", "latin1": "\xe9", "Cp1252": "\xe9",
		"UTF-16": "\xfe\xff\x00\xe9", "UTF_16LE": "\xe9\x00", "UTF-32": "\x00\x00\x00\xe9",
		"Cp850": "\x82", "Cp1047": "\x51", "MacRoman": "\x8e",
	} {
		enc, err := Lookup(name)
		if err != nil {
			t.Error(err)
			continue
		}
		if got, err := enc.NewEncoder().String("é"); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestEveryNameOfUTF8IsComparable(t *testing.T) {
	for _, name := range []string{"UTF-8", "UTF8", "csUTF8"} {
		if enc, _ := Lookup(name); enc != unicode.UTF8 {
			t.Errorf("%s: got %v", name, enc)
		}
	}
}

func TestLookupRefusesUnknownNames(t *testing.T) {
	for _, name := range []string{"", "klingon", "UTF-7"} {
		if _, err := Lookup(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
