package records

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"millrace/proc/proctest"
)

// runOnCSV runs one processor, named "step", from CSV to CSV.
func runOnCSV(t testing.TB, typeName, property, value string, content []byte) *proctest.Flow {
	flow := proctest.New(t)
	flow.Add("in", "CSVReader", nil)
	flow.Add("out", "CSVRecordSetWriter", nil)
	flow.Add("step", typeName, map[string]string{"Record Reader": "@in", "Record Writer": "@out", property: value})
	flow.Put("step", proctest.FlowFile{Content: content})
	flow.Run()
	return flow
}

// keyedRows returns CSV whose rows take the keys in turn, and the same rows key by key.
func keyedRows(rows, keys, width int) (all []byte, byKey [][]byte) {
	const header = "key,row,filler\n"
	all = []byte(header)
	for range keys {
		byKey = append(byKey, []byte(header))
	}
	for i := range rows {
		line := fmt.Sprintf("%d,%d,%s\n", i%keys, i, strings.Repeat("x", width))
		all, byKey[i%keys] = append(all, line...), append(byKey[i%keys], line...)
	}
	return all, byKey
}

// wantOnlyFailure checks that the input failed unchanged, with nothing else sent.
func wantOnlyFailure(t *testing.T, flow *proctest.Flow, content []byte, cause string) {
	t.Helper()
	outputs := flow.Outputs("step")
	if len(outputs) != 1 || len(outputs["failure"]) != 1 {
		t.Fatalf("%d relationships were taken, and failure %d times", len(outputs), len(outputs["failure"]))
	}
	failed := outputs["failure"][0]
	if message := failed.Attributes["error.message"]; !bytes.Equal(failed.Content, content) || !strings.Contains(message, cause) {
		t.Errorf("got %d bytes and %q, want %d bytes and %q", len(failed.Content), message, len(content), cause)
	}
}

func TestPartitionRecordKeepsOrderThroughTheSpool(t *testing.T) {
	for name, size := range map[string]struct{ rows, keys, width int }{
		"in memory":      {500, 2 * openPartitions, 1},
		"several runs":   {20_000, 1000, 1000},
		"children spill": {20_000, 9000, 1},
	} {
		t.Run(name, func(t *testing.T) {
			content, want := keyedRows(size.rows, size.keys, size.width)
			flow := runOnCSV(t, "PartitionRecord", "key", "/key", content)
			got := flow.Output("step", "success")
			if len(got) != size.keys {
				t.Fatalf("got %d groups, want %d; log: %q", len(got), size.keys, flow.Logs("step"))
			}
			for i, group := range got {
				a, index := group.Attributes, strconv.Itoa(i)
				if !bytes.Equal(group.Content, want[i]) || a["key"] != index || a["fragment.index"] != index || a["fragment.count"] != strconv.Itoa(size.keys) {
					t.Fatalf("group %d is %v, %.100q", i, a, group.Content)
				}
			}
		})
	}
}

func TestPartitionRecordRefusesTooManyGroups(t *testing.T) {
	content, _ := keyedRows(maxPartitions+1, 1, 1)
	wantOnlyFailure(t, runOnCSV(t, "PartitionRecord", "row", "/row", content), content, "record 100001 starts one group too many")
}

func TestPartitionRecordFailsWholeAfterSpooling(t *testing.T) {
	content, _ := keyedRows(10_000, 1000, 1000)
	content = append(content, "last,0,x\n"...)
	wantOnlyFailure(t, runOnCSV(t, "PartitionRecord", "key", "add(/key, 0)", content), content, "line 10002")
}

func BenchmarkPartitionRecord(b *testing.B) {
	for _, keys := range []int{10, 10_000} {
		content, _ := keyedRows(500_000, keys, 50)
		b.Run(strconv.Itoa(keys), func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				runOnCSV(b, "PartitionRecord", "key", "/key", content)
			}
		})
	}
}
