package typedoc

import (
	"strings"
	"testing"

	_ "millrace/components/attributes"
	"millrace/proc"
)

// How a good example reads is pinned by the pages in docs/components.
func TestExamplesThatCannotBeShown(t *testing.T) {
	for script, want := range map[string]string{
		"add log LogAttribute":                           "must start with a comment",
		"# Routes.\nadd route RouteOnAttribute":          "adds no LogAttribute",
		"# Logs.\nadd log Nothing":                       "line 2: there is no type Nothing",
		"# Logs.\nadd log LogAttribute\nput log missing": `line 3: the script has no file "missing"`,
		"# Logs.\nadd log LogAttribute 'Log prefix=x":    "a quote is not closed",
	} {
		if _, err := Example(proc.Lookup("LogAttribute"), script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", script, err, want)
		}
	}
}
