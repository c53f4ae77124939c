package avroschema

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/record"
	"millrace/record/internal/recordtest"
)

func withFields(fields string) string {
	return `{"type":"record","name":"row","fields":[` + fields + `]}`
}

func TestFaultsAreExplained(t *testing.T) {
	for fields, want := range map[string]string{
		`{"name":"a","type":"text"}`:                          `field "a": "text" is not an Avro type`,
		`{"name":"a","type":[null,"int"]}`:                    `field "a": a type is missing`,
		`{"name":"a","type":["int",["long"]]}`:                "a union cannot hold another union",
		`{"name":"a","type":{"type":"array"}}`:                `the array lacks "items"`,
		`{"name":"a b","type":"int"}`:                         `a field is named "a b"`,
		`{"name":"a","type":"string","default":null}`:         `field "a": the default null does not have the type string`,
		`{"name":"a","type":` + withFields("") + `}`:          `"row" is defined twice`,
		`{"name":"a","type":{"type":"enum","name":"e"}}`:      `an enum needs a list of "symbols"`,
		`{"name":"a","type":"int"},{"name":"a","type":"int"}`: `two fields named "a"`,
	} {
		if _, err := Parse(withFields(fields), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}

func TestDefaultsHaveAvrosEncoding(t *testing.T) {
	for field, want := range map[string]string{
		`{"type":"int","logicalType":"date"},"default":1`:                                           "86400000",
		`{"type":"long","logicalType":"timestamp-micros"},"default":2000`:                           "2",
		`{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},"default":"\u00ff\u0006"`: "-2.50",
		`"bytes","default":"\u00ff"`:                                                                "[-1]",
		`["null","int"],"default":1`:                                                                "1",
		`"double","default":1`:                                                                      "1.0",
	} {
		s, err := Parse(withFields(`{"name":"a","type":`+field+`}`), true)
		if err != nil {
			t.Error(err)
		} else if got := string(record.Formats{Zone: time.UTC}.AppendText(nil, s.Fields()[0].Default)); got != want {
			t.Errorf("%s: got %s", field, got)
		}
	}
}

func TestFormatKeepsNamesThatAvroForbidsAsAliases(t *testing.T) {
	names, nested := []string{"a b", "a-b", "a_b", ""}, record.RecordOf(record.NewSchema())
	var fields []record.Field
	for _, name := range names {
		fields = append(fields, record.Field{Name: name, Type: nested})
	}
	s, err := Parse(Format(record.NewSchema(fields...)), true)
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		if s.Index(name) != i {
			t.Errorf("%q is not field %d of %s", name, i, s.AvroText)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := recordtest.Schema(t, 3)
		text := Format(want)
		if got, err := Parse(text, true); err != nil || !got.Equal(want) || got.AvroText != text {
			t.Fatalf("%s: %v", text, err)
		}
	})
}

// FuzzParse checks that the normal form of a schema means the same, and is its own normal form.
func FuzzParse(f *testing.F) {
	f.Add(withFields(`{"name":"a","type":["null","row",{"type":"enum","name":"p.e","symbols":["A"]}]},{"name":"b","type":"p.e","default":"A"}`))
	f.Add(withFields(`{"name":"m","type":{"type":"map","values":{"type":"fixed","name":"f","size":2}},"default":{}}`))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text, true)
		if err != nil {
			return
		}
		if again, err := Parse(s.AvroText, true); err != nil || !again.Equal(s) || again.AvroText != s.AvroText {
			t.Fatalf("%s: %v", s.AvroText, err)
		}
	})
}
