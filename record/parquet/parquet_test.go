package parquet

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"millrace/record/internal/recordtest"
	"millrace/record/json"
)

func write(text string, opts WriteOptions) (string, error) {
	r, err := json.NewReader(recordtest.Open(text), json.ReadOptions{Formats: recordtest.Formats})
	rows, err := recordtest.ReadAll(r, err)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	w, err := NewWriter(&out, r.Schema(), opts)
	if err == nil {
		err = w.Write(rows)
	}
	if err == nil {
		err = w.Close()
	}
	return out.String(), err
}

func read(content string) string {
	return recordtest.Show(recordtest.ReadAll(NewReader(recordtest.Open(content)(), ReadOptions{})))
}

func TestInferredRecordsComeBack(t *testing.T) {
	var many []string
	for i := range 3000 {
		many = append(many, fmt.Sprintf(`{"z":"text %d","a":[%d,%d]}`, i, i, -i))
	}
	for _, text := range []string{
		`{"v":1} {"v":"007"} {"v":null} {"v":[true,2]} {"v":{"first name":1}}`,
		`{"v":12345678901234567890.123456789} {"v":-0.000000001}`,
		strings.Join(many, " "),
	} {
		content, err := write(text, WriteOptions{RowGroupBytes: 30_000, PageBytes: 1000, DictionaryBytes: 2000, OldLists: true})
		if got := read(content); err != nil || got != text {
			t.Errorf("%.200s gave %v, %.200s", text, err, got)
		}
	}
}

func TestInt96(t *testing.T) {
	content, err := write(`{"o":{"at":"1969-12-31 23:59:59.500000"}}`, WriteOptions{Int96: []string{"o.at"}})
	r, readErr := NewReader(recordtest.Open(content)(), ReadOptions{})
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	if scale := r.Schema().Fields()[0].Type.Schema.Fields()[0].Type.Scale; scale != nanosScale || read(content) != `{"o":{"at":-500}}` {
		t.Errorf("read %s at the scale %d", read(content), scale)
	}
}

func TestARecordWithoutFieldsIsRefused(t *testing.T) {
	if _, err := write(`{"v":{}}`, WriteOptions{}); err == nil || !strings.Contains(err.Error(), `field "v": a record that has no fields`) {
		t.Error(err)
	}
}

func TestDamageNeverChangesAValue(t *testing.T) {
	const text = `{"n":1234567,"s":"some text"} {"n":7654321,"s":"more"}`
	content, _ := write(text, WriteOptions{})
	for _, value := range []string{"some text", "\x87\xd6\x12\x00"} {
		at := strings.Index(content, value)
		if got := read(content[:at] + "?" + content[at+1:]); !strings.Contains(got, "cannot be read") {
			t.Errorf("with %q damaged, read %s", value, got)
		}
	}
	if got := read(content[:len(content)-1]); !strings.Contains(got, "not a whole Parquet file") {
		t.Error(got)
	}
}

// FuzzRead checks that what is accepted can be shown, and is the same each time.
func FuzzRead(f *testing.F) {
	for _, old := range []bool{false, true} {
		content, err := write(`{"v":[1,2],"o":{"s":"a","d":1.5}} {"v":"x"}`, WriteOptions{OldLists: old})
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if first, second := read(content), read(content); first != second {
			t.Errorf("read %s, and then %s", first, second)
		}
	})
}
