package components

import (
	"os"
	"strings"
	"testing"

	_ "millrace/components/records"
	"millrace/proc/proctest"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*.txtar") }

func TestTheManualShowsTheseFiles(t *testing.T) {
	read := func(path string) string {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return strings.ReplaceAll(string(data), "\r\n", "\n")
	}
	manual := read("../../docs/writing-components.md")
	for path, from := range map[string]string{"countlines.go": "func init", "requirefield.go": "func init", "testdata/CountLines.txtar": "add"} {
		if text := read(path); !strings.Contains(manual, text[strings.Index(text, from):]) {
			t.Errorf("the manual does not show %s as it is", path)
		}
	}
}
