package localfile

import (
	"path"
	"strings"
	"testing"

	"millrace/flowfile"
)

func TestCheckName(t *testing.T) {
	for _, name := range []string{"", ".", "..", "../a", "a/b", "a/", "/etc/passwd", "a\x00b", `..\a`, `a\..\..\b`, `\a`, `\\host\share`, `C:\a`} {
		if CheckName(name) == nil {
			t.Errorf("%q is accepted", name)
		}
	}
	for _, name := range []string{"a", ".a", "..a", "a..b", "é ✓.csv"} {
		if err := CheckName(name); err != nil {
			t.Errorf("%q is refused: %v", name, err)
		}
	}
}

func TestClimbs(t *testing.T) {
	// Bars stand around the result of each expression.
	for dir, want := range map[string]bool{
		"/out/|a/b|": false, "/out/|./|": false, "/out/|a/../b|": false, "../out/|a|": false, "|/in/|/../done": false,
		"/out/|/etc|": false, "/out/|..|x": false, "/out/|a|-|b|/c": false,
		"/out/|..|": true, "/out/|a/../..|": true, "/out/|a//./../../b|": true, "/out/|.||.|": true, "/out/.|.|": true,
		"/out|/../etc|": true, "/out/x|/..|": true, "|/out|/|../etc|": true, "/out/|a|/fixed/|..|": true, `/out/|..\a|`: true, "|..|": true,
	} {
		if got := climbs(strings.ReplaceAll(dir, "|", mark)); got != want {
			t.Errorf("climbs(%s) = %t", dir, got)
		}
	}
}

func FuzzDirectoryStaysInside(f *testing.F) {
	f.Add("a/..", "../b")
	f.Add(".", "./x")
	f.Add("a", "b/../c")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, joint := range []string{"", "/", "."} {
			if strings.Contains(a+b, mark) || climbs("/out/"+mark+a+mark+joint+mark+b+mark) {
				continue
			}
			if dir := path.Clean("/out/" + a + joint + b); dir != "/out" && !strings.HasPrefix(dir, "/out/") {
				t.Errorf("%q, %q and %q lead to %s", a, joint, b, dir)
			}
		}
	})
}

func TestPaths(t *testing.T) {
	if !Within("/a/b", "/a") || !Within("/a", "/a") || !Within("/a", "/") || Within("/ab", "/a") || Within("/a", "/a/b") {
		t.Error("Within goes by whole names")
	}
	if !IsTemp(TempName(flowfile.NewUUID())) || IsTemp(".millrace-notes.part") {
		t.Error("IsTemp knows what TempName gives, and no more")
	}
	if got := URI("/in/a b#1.csv"); got != "file:/in/a%20b%231.csv" {
		t.Errorf("the URI is %s", got)
	}
}
