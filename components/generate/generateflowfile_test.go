package generate

import (
	"bytes"
	"strconv"
	"testing"
	"time"
	"unicode/utf8"

	"millrace/proc/proctest"
)

func TestRandomContent(t *testing.T) {
	for _, format := range []string{"Text", "Binary"} {
		for unique, want := range map[bool]int{true: 4, false: 1} {
			flow := proctest.New(t)
			flow.Add("make", "GenerateFlowFile", map[string]string{
				"File Size": "300001 B", "Batch Size": "2", "Data Format": format, "Unique FlowFiles": strconv.FormatBool(unique),
			})
			flow.Schedule("make", "period", "1 sec")
			flow.Start()
			flow.Advance(time.Second)
			distinct := map[string]bool{}
			for _, f := range flow.Output("make", "success") {
				distinct[string(f.Content)] = true
				if len(f.Content) != 300001 || utf8.Valid(f.Content) != (format == "Text") || bytes.Count(f.Content, f.Content[:16]) != 1 {
					t.Errorf("%s: %d bytes that start %.40q", format, len(f.Content), f.Content)
				}
			}
			if len(distinct) != want {
				t.Errorf("%s, unique %v: %d different contents, want %d", format, unique, len(distinct), want)
			}
		}
	}
}
