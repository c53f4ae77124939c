package attributes

import (
	"strings"
	"testing"

	"millrace/proc/proctest"
)

func logged(t *testing.T, format string, file proctest.FlowFile) string {
	flow := proctest.New(t)
	flow.Add("log", "LogAttribute", map[string]string{"Output Format": format, "Log Payload": "true", "Log Prefix": "${note}"})
	flow.Put("log", file)
	flow.Run()
	return strings.Join(flow.Logs("log"), "\n")
}

func TestDataCannotForgeTheLog(t *testing.T) {
	const hostile = "a\nERROR forged\r\x1b[2J\u009b\u2028\u202e\x9b"
	for _, format := range []string{"Line per Attribute", "Single Line"} {
		log := logged(t, format, proctest.FlowFile{Attributes: map[string]string{"note": hostile, hostile: "1"}, Content: []byte(hostile)})
		for _, raw := range []string{"\nERROR", "\r", "\x1b", "\x9b", "\u2028", "\u202e"} {
			if strings.Contains(log, raw) {
				t.Errorf("%s: the log holds %q: %q", format, raw, log)
			}
		}
		if !strings.Contains(log, `a\nERROR forged\r\x1b[2J\u009b\u2028\u202e`) {
			t.Errorf("%s: the value is missing: %q", format, log)
		}
	}
}

func TestLargePayloadIsLeftOut(t *testing.T) {
	if log := logged(t, "Single Line", proctest.FlowFile{Content: make([]byte, maxPayload)}); !strings.Contains(log, "left out") || len(log) > 1000 {
		t.Errorf("got %.1000q", log)
	}
}
