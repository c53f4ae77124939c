package recordops

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"millrace/proc/proctest"
)

// A change that first comes many batches in must reach the output, although the writer has begun without it.
func TestLateChangeOfSchema(t *testing.T) {
	const last = 20_000
	table := func(header, each, lastRow string) string {
		text := new(strings.Builder)
		fmt.Fprintln(text, header)
		for i := 1; i < last; i++ {
			fmt.Fprintf(text, each+"\n", i)
		}
		return text.String() + lastRow
	}
	for name, c := range map[string]struct {
		typeName   string
		properties map[string]string
		want       map[string]string
	}{
		"a new field": {
			"UpdateRecord", map[string]string{"/id[. = 20000]/../note": "${record.index}"},
			map[string]string{"success": table("id,n,note", "%d,1,", "20000,2,20000\n")},
		},
		"a new type": {
			"UpdateRecord", map[string]string{"/n[. = 2]": "007"},
			map[string]string{"success": table("id,n", "%d,1", "20000,007\n")},
		},
		"a field that stays": {
			"RemoveRecordField", map[string]string{"ones": "/n[. = 1]"},
			map[string]string{"success": table("id,n", "%d,", "20000,2\n")},
		},
		"a new name": {
			"RenameRecordField", map[string]string{"/n": "n${field.value}"},
			map[string]string{"success": table("id,n1,n2", "%d,1,", "20000,,2\n")},
		},
		"a first match": {
			"LookupRecord", map[string]string{
				"Lookup Service": "@names", "key": "/n", "Result RecordPath": "/name", "Routing Strategy": "route-to-matched-unmatched",
			},
			map[string]string{"matched": "id,n,name\n20000,2,two\n", "unmatched": table("id,n,name", "%d,1,", "")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			flow := proctest.New(t)
			flow.Add("in", "CSVReader", nil)
			flow.Add("out", "CSVRecordSetWriter", nil)
			flow.Add("names", "SimpleKeyValueLookupService", map[string]string{"2": "two"})
			maps.Copy(c.properties, map[string]string{"Record Reader": "@in", "Record Writer": "@out"})
			flow.Add("step", c.typeName, c.properties)
			flow.Put("step", proctest.FlowFile{Content: []byte(table("id,n", "%d,1", "20000,2\n"))})
			flow.Run()
			outputs := flow.Outputs("step")
			if len(outputs) != len(c.want) {
				t.Errorf("%d relationships were taken, want %d", len(outputs), len(c.want))
			}
			for relationship, files := range outputs {
				if got, want := string(files[0].Content), c.want[relationship]; len(files) != 1 || got != want {
					t.Errorf("%s: %d FlowFiles such as %.40q…%q %v, want %.40q", relationship, len(files), got, got[max(0, len(got)-30):], files[0].Attributes, want)
				}
			}
		})
	}
}
