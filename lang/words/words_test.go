package words

import (
	"slices"
	"strings"
	"testing"
)

func TestList(t *testing.T) {
	if got, want := List([]string{"a b", `c"`}), `"a b", "c\""`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNearest(t *testing.T) {
	known := []string{"PutFile", "GetFile", "lt", "Recurse Subdirectories"}
	for name, want := range map[string]string{
		"getfile":                   "GetFile",
		"GetFil":                    "GetFile",
		"PetFile":                   "GetFile",
		"LT":                        "lt",
		"Recurse Subdirectores":     "Recurse Subdirectories",
		"PutFTP":                    "",
		"it":                        "",
		"":                          "",
		strings.Repeat("x", 10_000): "",
	} {
		if got := Nearest(name, slices.Values(known)); got != want {
			t.Errorf("%.20q is nearest to %q, want %q", name, got, want)
		}
	}
}
