package avro

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"millrace/record"
	"millrace/record/avroschema"
	"millrace/record/internal/recordtest"
	"millrace/record/json"
)

func schemaOf(t testing.TB, fieldType string) *record.Schema {
	schema, err := avroschema.Parse(`{"type":"record","name":"r","fields":[{"name":"v","type":`+fieldType+`}]}`, true)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func write(schema *record.Schema, text string, opts WriteOptions) (string, error) {
	rows, err := recordtest.ReadAll(json.NewReader(recordtest.Open(text), json.ReadOptions{Formats: recordtest.Formats}))
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	w, err := NewWriter(&out, schema, opts)
	if err == nil {
		err = w.Write(rows)
	}
	if err == nil {
		err = w.Close()
	}
	return out.String(), err
}

func read(content string, schema *record.Schema) ([]record.Record, error) {
	return recordtest.ReadAll(NewReader(recordtest.Open(content)(), ReadOptions{Schema: schema}))
}

func TestAValueComesBackOrIsRefused(t *testing.T) {
	const money = `{"type":"fixed","name":"m","size":3,"logicalType":"decimal","precision":6,"scale":2}`
	for _, c := range [][3]string{
		{money, `-1.28`, `{"v":-1.28}`},
		{money, `7`, `{"v":7.00}`},
		{money, `1.500`, `{"v":1.50}`},
		{money, `1.005`, `field "v": "1.005" has more than the schema's 2 digits after the point`},
		{money, `10000`, `is too large for a decimal`},
		{`{"type":"long","logicalType":"timestamp-millis"}`, `"2024-02-29 13:05:09.123456"`, `has more digits of a second`},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, `"2600-01-01 00:00:00.000000"`, `is out of range`},
		{`{"type":"long","logicalType":"timestamp-nanos"}`, `"1969-12-31 23:59:59.500000"`, `{"v":-500}`},
		{`{"type":"fixed","name":"u","size":16,"logicalType":"uuid"}`, `"0f8fad5b-d9cb-469f-a165-70867728950e"`, `{"v":"0f8fad5b-d9cb-469f-a165-70867728950e"}`},
		{`{"type":"fixed","name":"f","size":2}`, `[1,2,3]`, `does not have the 2 bytes`},
		{`{"type":"enum","name":"e","symbols":["A","B"]}`, `"B"`, `{"v":"B"}`},
		{`{"type":"enum","name":"e","symbols":["A","B"]}`, `"C"`, `is not an enum`},
		{`["int","null","string"]`, `"007"`, `{"v":"007"}`},
		{`["null","int","boolean"]`, `"7"`, `{"v":7}`},
		{`["null","r"]`, `{"v":{"v":null}}`, `{"v":{"v":{"v":null}}}`},
		{`{"type":"array","items":"int"}`, `[1,null]`, `field "v[1]": it is null or missing`},
		{`"null"`, `1`, `is not null`},
	} {
		var rows []record.Record
		content, err := write(schemaOf(t, c[0]), `{"v":`+c[1]+`}`, WriteOptions{})
		if err == nil {
			rows, err = read(content, nil)
		}
		if got := recordtest.Show(rows, err); !strings.Contains(got, c[2]) {
			t.Errorf("%s as %s gave %s", c[1], c[0], got)
		}
	}
}

func TestRecordsCrossBlocksAndBuffers(t *testing.T) {
	var text strings.Builder
	for i := range 300 {
		fmt.Fprintf(&text, `{"v":"%s"} `, strings.Repeat("x", i*i%1500+i/299*3*blockBytes))
	}
	schema := schemaOf(t, `"string"`)
	for _, opts := range []WriteOptions{{Bare: true}, {Codec: "deflate"}} {
		content, err := write(schema, text.String(), opts)
		if got := recordtest.Show(read(content, schema)); err != nil || got+" " != text.String() {
			t.Errorf("%+v: %v, %.200s", opts, err, got)
		}
	}
}

func TestAFileThatIsCutAnywhereButAfterItsHeaderFails(t *testing.T) {
	content, _ := write(schemaOf(t, `"string"`), `{"v":"one"} {"v":"two"}`, WriteOptions{})
	accepted := 0
	for n := range len(content) {
		if _, err := read(content[:n], nil); err == nil {
			accepted++
		}
	}
	if accepted != 1 {
		t.Errorf("%d beginnings of the file were read", accepted)
	}
}

func FuzzRead(f *testing.F) {
	schema := schemaOf(f, `["null","r","double",{"type":"map","values":{"type":"array","items":"string"}},{"type":"bytes","logicalType":"decimal","precision":9}]`)
	for _, opts := range []WriteOptions{{Bare: true}, {}, {Codec: "snappy"}} {
		content, err := write(schema, `{"v":{"k":["a"]}} {"v":1.5} {"v":null}`, opts)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		rows, _ := read(content, schema)
		for i := range rows {
			if rows[i].Schema() != schema {
				t.Fatal("a row has another schema")
			}
		}
	})
}

func TestMisfitsAreKeptWhenAsked(t *testing.T) {
	stored, _ := avroschema.Parse(`{"type":"record","name":"r","fields":[{"name":"v","type":"string"},{"name":"more","type":"int"}]}`, true)
	content, err := write(stored, `{"v":"3x","more":2}`, WriteOptions{})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := recordtest.ReadAll(NewReader(recordtest.Open(content)(), ReadOptions{Schema: schemaOf(t, `"int"`), Keep: record.KeepAll}))
	if err != nil || recordtest.Given(&rows[0]) != "v=3x more=2" {
		t.Error(recordtest.Show(rows, err))
	}
}
