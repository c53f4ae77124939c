package xml

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"millrace/record"
	"millrace/record/avroschema"
	"millrace/record/internal/recordtest"
	"millrace/record/json"
)

func TestReading(t *testing.T) {
	for _, c := range [][3]string{
		{``, `<r><a>1</a><b>x</b><a/><a k="v">2</a></r>`, `{"a":[1,null,{"k":"v","value":2}],"b":"x"}`},
		{``, `<r id="1"><id>2</id></r>`, `{"id":[1,2]}`},
		{``, `<r><p>a <b>b</b> c</p></r>`, `{"p":{"b":"b","value":"a  c"}}`},
		{``, `<r><a>1</a></r><r/>`, `line 1`},
		{`"int"`, "<r><v unit='kg'>\n 7 </v></r>", `{"v":7}`},
		{`"int"`, `<r><v>1</v><v>2</v></r>`, `record 1, field "v": it comes 2 times`},
		{`"string"`, `<r><v><w>1</w></v></r>`, `it has elements inside`},
		{`"bytes"`, `<r><v>1</v><v>-2</v></r>`, `{"v":[1,-2]}`},
		{`{"type":"array","items":"int"}`, `<r><v>1</v><v>x</v></r>`, `field "v[1]": "x" is not an int`},
	} {
		var opts ReadOptions
		if c[0] != "" {
			opts.Schema, _ = avroschema.Parse(`{"type":"record","name":"r","fields":[{"name":"v","type":`+c[0]+`}]}`, true)
		}
		if got := recordtest.Show(recordtest.ReadAll(NewReader(recordtest.Open(c[1]), opts))); !strings.Contains(got, c[2]) {
			t.Errorf("%s gave %s", c[1], got)
		}
	}
}

func write(rows []record.Record, opts WriteOptions) (string, error) {
	var out bytes.Buffer
	opts.Record = "r"
	w, err := NewWriter(&out, rows[0].Schema(), opts)
	if err == nil {
		err = w.Write(rows)
	}
	if err == nil {
		err = w.Close()
	}
	return out.String(), err
}

func TestWriting(t *testing.T) {
	for _, c := range []struct {
		opts       WriteOptions
		text, want string
	}{
		{WriteOptions{}, `{"first name":"\r","2nd<":1,"a:b:c":null}`, `<r><first_name>&#13;</first_name><_2nd>1</_2nd><a_b_c></a_b_c></r>`},
		{WriteOptions{}, `{"v":"\u0001"}`, `has the character U+0001`},
		{WriteOptions{Charset: charmap.ISO8859_1}, `{"v":"é€"}`, "encoding=\"ISO-8859-1\"?><r><v>\xe9&#8364;</v></r>"},
		{WriteOptions{Nulls: json.OmitNulls, ArrayItem: "i"}, `{"o":{"n":null},"e":[],"v":[1,null]}`, `<r><v><i>1</i></v></r>`},
		{WriteOptions{Nulls: json.OmitMissing, Root: "all"}, `{"a":null} {"b":1}`, `<all><r><a></a></r><r><b>1</b></r></all>`},
		{WriteOptions{Pretty: true, Root: "all"}, `{"a":1}`, "?>\n<all>\n  <r>\n    <a>1</a>\n  </r>\n</all>"},
	} {
		rows, _ := recordtest.ReadAll(json.NewReader(recordtest.Open(c.text), json.ReadOptions{}))
		got, err := write(rows, c.opts)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s", c.text, got)
		}
	}
}

// FuzzRead checks that an inferred schema fits its data.
func FuzzRead(f *testing.F) {
	f.Add(`<r><i a="1"><b>x</b><b><c/></b>t</i><i><b>2</b><a><a>1.5</a></a></i><i><b k=""/></i></r>`)
	f.Fuzz(func(t *testing.T, text string) {
		if r, err := NewReader(recordtest.Open(text), ReadOptions{Array: true}); err == nil {
			if _, err := recordtest.ReadAll(r, nil); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestMisfitsAreKeptWhenAsked(t *testing.T) {
	schema, _ := avroschema.Parse(`{"type":"record","name":"r","fields":[{"name":"v","type":"int"}]}`, true)
	const text = `<all><r><v>1</v><more><k>2</k></more></r><r><v>3x</v></r><r><v>1</v><v>2</v></r></all>`
	rows, err := recordtest.ReadAll(NewReader(recordtest.Open(text), ReadOptions{Schema: schema, Array: true, Keep: record.KeepAll}))
	if got := recordtest.Show(rows, err); got != `{"v":1} {"v":"3x"} {"v":["1","2"]}` {
		t.Fatal(got)
	}
	if got := recordtest.Given(&rows[0]); got != "v=1 more={k=2}" {
		t.Error(got)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add(`<Events><Event><System><EventID>1</EventID></System><EventData><Data Name="a">1</Data><Data>b</Data><Binary>4A</Binary></EventData></Event></Events>`)
	f.Fuzz(func(t *testing.T, text string) {
		rows, _ := recordtest.ReadAll(NewEventReader(recordtest.Open(text), nil))
		if len(rows) > strings.Count(text, "Event") {
			t.Errorf("%d records", len(rows))
		}
	})
}
