package digest

import (
	"encoding/hex"
	"hash"
	"strings"
	"testing"
)

func TestEveryListedNameIsKnown(t *testing.T) {
	for name := range strings.SplitSeq(strings.Replace(Names, " or ", ", ", 1)+", sha, sha256", ", ") {
		if _, err := Lookup(name); err != nil {
			t.Error(err)
		}
	}
	if _, err := Lookup("MD4"); err == nil {
		t.Error("MD4 is not listed, and was found")
	}
}

// The vectors are those of RFC 1319.
func TestMD2InPieces(t *testing.T) {
	var d hash.Hash = new(md2)
	for text, want := range map[string]string{
		"":                              "8350e5a3e24c153df2275c9f80692773",
		"abc":                           "da853b0d3f88d99b30283a69e6ded6bb",
		strings.Repeat("1234567890", 8): "d5976f79d83d3a0dc9806c3c66f3efd8",
	} {
		d.Reset()
		d.Write([]byte(text[:len(text)/3]))
		d.Sum(nil) // which must not change the state
		d.Write([]byte(text[len(text)/3:]))
		if got := hex.EncodeToString(d.Sum(nil)); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
