package packaging

import (
	"strings"
	"testing"
)

func TestSplitName(t *testing.T) {
	for name, want := range map[string]string{
		"a": "|a", "./d//a": "./d|a", "d/a..b": "d|a..b", `d/x\y`: `d|x\y`, "c:a": "|c:a",
		"../../a": "|a!", "/etc/a": "etc|a!", "d/../../a": "d|a!", `d/..\..\a`: "d|a!",
		`C:\d\a`: "d|a!", `\\host\a`: "host|a!", "../C:/a": "|a!", "..": "|!",
	} {
		folder, base, changed := splitName(name)
		if got := folder + "|" + base; got != strings.TrimSuffix(want, "!") || changed != strings.HasSuffix(want, "!") {
			t.Errorf("%q: got %q, %v, want %q", name, got, changed, want)
		}
	}
}

func FuzzSplitName(f *testing.F) {
	f.Add(`/../C:\..//a`)
	f.Fuzz(func(t *testing.T, name string) {
		if folder, base, _ := splitName(name); climbs(folder) || climbs(base) || isAbsolute(folder) || strings.Contains(base, "/") {
			t.Errorf("got %q and %q", folder, base)
		}
	})
}
