package records

import (
	"strconv"
	"testing"

	"millrace/proc/proctest"
)

func TestSplitRecordCountsPiecesThatSpilled(t *testing.T) {
	const rows, size, pieces = 27_001, 3, 9001
	content, _ := keyedRows(rows, 1, 1)
	got := runOnCSV(t, "SplitRecord", "Records Per Split", strconv.Itoa(size), content).Output("step", "splits")
	if len(got) != pieces {
		t.Fatalf("got %d pieces, want %d", len(got), pieces)
	}
	const header = len("key,row,filler\n")
	rest := content[header:]
	for i, piece := range got {
		a, body := piece.Attributes, piece.Content[header:]
		if a["fragment.index"] != strconv.Itoa(i) || a["fragment.count"] != strconv.Itoa(pieces) || string(rest[:len(body)]) != string(body) {
			t.Fatalf("piece %d is %v, %q", i, a, piece.Content)
		}
		rest = rest[len(body):]
	}
	if len(rest) > 0 {
		t.Errorf("%d bytes are in no piece", len(rest))
	}
}

func TestSplitRecordSendsNothingBeforeABadRow(t *testing.T) {
	content, _ := keyedRows(10_000, 1, 1)
	content = append(content, "many,0,x\n"...)
	flow := proctest.New(t)
	flow.Add("in", "CSVReader", map[string]string{
		"Schema Access Strategy": "schema-text-property", "Treat First Line as Header": "true",
		"Schema Text": `{"type":"record","name":"r","fields":[{"name":"key","type":"int"},{"name":"row","type":"int"},{"name":"filler","type":"string"}]}`,
	})
	flow.Add("out", "CSVRecordSetWriter", nil)
	flow.Add("step", "SplitRecord", map[string]string{"Record Reader": "@in", "Record Writer": "@out", "Records Per Split": "1"})
	flow.Put("step", proctest.FlowFile{Content: content})
	flow.Run()
	wantOnlyFailure(t, flow, content, `line 10002, field "key"`)
}
