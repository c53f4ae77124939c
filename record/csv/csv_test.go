package csv

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"millrace/record"
	"millrace/record/internal/recordtest"
)

var defaults = ReadOptions{Dialect: Dialect{Quote: `"`, Trim: true}, Infer: true}

func read(text string, opts ReadOptions) ([]record.Record, error) {
	return recordtest.ReadAll(NewReader(recordtest.Open(text), opts))
}

func write(schema *record.Schema, rows []record.Record, opts WriteOptions) (string, error) {
	var b strings.Builder
	w, err := NewWriter(&b, schema, opts)
	if err == nil {
		err = errors.Join(w.Write(rows), w.Close())
	}
	return b.String(), err
}

func textFields(names ...string) *record.Schema {
	var fields []record.Field
	for _, name := range names {
		fields = append(fields, record.Field{Name: name, Type: record.TypeOf(record.KindString)})
	}
	return record.NewSchema(fields...)
}

func TestOrdinaryFilesReadAsTheCleanOne(t *testing.T) {
	const want = `{"item":"Rye, dark","qty":3} {"item":"Café","qty":12}`
	for name, text := range map[string]string{
		"semicolons":        "item;qty\nRye, dark;3\nCafé;12\n",
		"quoted semicolons": "\"item\";\"qty\"\r\n\"Rye, dark\";3\r\n\"Café\";12",
		"tabs":              "item\tqty\nRye, dark\t3\nCafé\t12\n",
		"pipes":             "item|qty\nRye, dark|3\nCafé|12\n",
		"sep line":          "\ufeff\"sep=:\"\r\nitem:qty\nRye, dark:3\nCafé:12\n",
		"empty cells":       ";;\nitem;qty;;\nRye, dark;3;;\n;;;\n  \nCafé;12\n;;;\n",
		"empty column":      ",item,qty\n,\"Rye, dark\",3\n,Café,12\n",
		"spaces":            "item , qty\r  \"Rye, dark\" , 3\rCafé, \"12\"",
	} {
		if got := recordtest.Show(read(text, defaults)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestTrimmingKeepsAColourCodeWhole(t *testing.T) {
	rows, err := recordtest.ReadAll(NewReader(recordtest.Open("a\n \x1b[32mok\x1b[0m \n"), defaults))
	if err != nil || rows[0].Get(0).String() != "\x1b[32mok\x1b[0m" {
		t.Error(recordtest.Show(rows, err))
	}
}

func TestAPointMayGroupDigitsBesideADecimalComma(t *testing.T) {
	for text, want := range map[string]string{
		"qty;price\n1.400;3,25\n7;1\n":   `{"qty":"1.400","price":"3,25"} {"qty":"7","price":1}`,
		"kg;price\n1.400;3.25\n":         `{"kg":1.400,"price":3.25}`,
		"kg;ids\n1.400;3,25\n0.5;\"\"\n": `{"kg":1.400,"ids":"3,25"} {"kg":0.5,"ids":null}`,
	} {
		if got := recordtest.Show(read(text, defaults)); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"a,b\n\"x\ny\",1\n2,\"open\nmore\n":      "line 4: a quote is opened here and never closed",
		"a;b\n1;\"x\"y\n":                        `line 2: 'y' follows the closing quote of "x"`,
		"a,b\n\n1,caf\xe9\n":                     "line 3: the byte 0xE9 is not UTF-8",
		"a\x00,\x00b\x00\n\x00":                  "line 1: the header has NUL bytes",
		"\xff\xfea\x00\n\x00\x00\xd8x\x00":       "line 2: the content has bytes that are not valid",
		"a,b\n1\n":                               `line 2, field "b": the row ends after 1 of 2 values`,
		"a,b\n1,2,3\n":                           `line 2: the row has 3 values but the header has 2, so "3" has no column`,
		"a;b,c\n1;2,5\n":                         `line 1: the values could be separated by "," or by ";"`,
		"Stock\n\na;b\n1;2\n":                    "line 1: the first line has one value",
		"Stock,\na,b\n1,2\n":                     "line 1: column 2 has values but no name",
		"a,b,a\n1,2,3\n":                         `line 1: two columns are named "a"`,
		strings.Repeat("x,", 1+record.MaxFields): "line 1: the row has more than 100000 values",
	} {
		if got := recordtest.Show(read(text, defaults)); !strings.HasPrefix(got, want) {
			t.Errorf("%.40q: got %s, want %s", text, got, want)
		}
	}
}

func TestAHeaderlessFileIsSeparatedToFitItsSchema(t *testing.T) {
	for text, fields := range map[string][]string{"x;1,5;y": {"a", "b", "c"}, "x;y;z,1,5": {"a", "b", "c", "d"}, "x;y": {"a"}} {
		opts := ReadOptions{Dialect: defaults.Dialect, Schema: textFields(fields...)}
		want := map[int]string{1: "x;y", 3: "x", 4: "x;y;z"}[len(fields)]
		if rows, err := read(text, opts); err != nil || rows[0].Get(0).String() != want {
			t.Errorf("%q: got %s", text, recordtest.Show(rows, err))
		}
	}
}

func TestOrdinaryFilesUnderAGivenSchema(t *testing.T) {
	opts := ReadOptions{Dialect: defaults.Dialect, Schema: textFields("id", "name"), Header: NamesHeader}
	for text, want := range map[string]string{
		"id,name\n  \n1,x\n,\n,\n": `{"id":"1","name":"x"}`,
		"ID,id,name\n9,1,x\n":      `{"id":"1","name":"x"}`,
		"id,Name\n1,x\n":           `line 1: the header has "Name" where the schema has "name"`,
	} {
		if got := recordtest.Show(read(text, opts)); got != want && (want[0] == '{' || !strings.HasPrefix(got, want)) {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestDamagedContentIsNeverTakenForTheEnd(t *testing.T) {
	for _, text := range []string{"", "a,b\n1,2\n", "a,b\n1,\"2", "\xff\xfea\x00\n\x00"} {
		if _, err := recordtest.ReadAll(NewReader(recordtest.Damaged(text), defaults)); !errors.Is(err, recordtest.ErrDamaged) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestTokensMayStraddleTheBuffer(t *testing.T) {
	opts := ReadOptions{Dialect: Dialect{Separator: "§", Quote: "»", Escape: `\`, LineEnd: "<end>"}, Schema: textFields("a", "b")}
	const tail = "§»q»»\\n»\r\nx§y<end>z§"
	for pad := bufferSize - len(tail) - 8; pad < bufferSize+8; pad++ {
		long := strings.Repeat("p", pad)
		want := `{"a":"` + long + `","b":"q»\n"} {"a":"x","b":"y"} {"a":"z","b":null}`
		if got := recordtest.Show(read(long+tail, opts)); got != want {
			t.Fatalf("after %d bytes: got %s", pad, strings.Replace(got, long, "…", 1))
		}
	}
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	_, err := read("a\n\""+strings.Repeat("x", MaxRowBytes), defaults)
	if err == nil || !strings.HasPrefix(err.Error(), "line 2: the row is longer than 64 MB") {
		t.Errorf("got %v", err)
	}
}

func TestACharacterSetIsNeverWrittenOrReadWithLoss(t *testing.T) {
	schema := textFields("a")
	rows := []record.Record{*record.NewRecord(schema, record.StringValue("€"))}
	if _, err := write(schema, rows, WriteOptions{Dialect: Dialect{Charset: charmap.ISO8859_1}}); err == nil ||
		!strings.HasPrefix(err.Error(), `record 1, field "a": "€" has a character`) {
		t.Errorf("writing: got %v", err)
	}
	if got := recordtest.Show(read("a\n\x81", ReadOptions{Dialect: Dialect{Charset: charmap.Windows1252}})); !strings.HasPrefix(got, "line 2: ") {
		t.Errorf("reading: got %s", got)
	}
}

var dialects = []Dialect{
	{Separator: ",", Quote: `"`},
	{Separator: ",", Quote: `"`, LineEnd: "\r\n", KeepEmptyLines: true, TextAfterQuote: true},
	{Separator: "\t", Quote: `"`, TrimUnquoted: true},
	{Separator: "\t", Escape: `\`, Null: `\N`, KeepEmptyLines: true},
	{Separator: "|", Quote: `"`, Escape: `\`, Comment: "#"},
	{Separator: "§", Quote: "'", Escape: "'", LineEnd: ";", Charset: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		schema := recordtest.Schema(t, 0)
		rows := recordtest.Rows(t, schema)
		opts := WriteOptions{
			Dialect: rapid.SampledFrom(dialects).Draw(t, "dialect"), Formats: recordtest.Formats, Header: true,
			Quoting:           rapid.SampledFrom([]Quoting{QuoteMinimal, QuoteAll, QuoteNonNumeric}).Draw(t, "quoting"),
			TrailingSeparator: rapid.Bool().Draw(t, "trailing"),
		}
		text, err := write(schema, rows, opts)
		if err != nil {
			t.Fatal(err)
		}
		got, err := read(text, ReadOptions{Dialect: opts.Dialect, Formats: opts.Formats, Schema: schema, Header: NamesHeader})
		if err != nil {
			t.Fatal(text, err)
		}
		recordtest.Same(t, rows, got, text)
	})
}

// FuzzRead checks that whatever is read can be written, and read again as the same text.
func FuzzRead(f *testing.F) {
	for i, text := range []string{"a,b\n1,\"x\"\"\"\r\n", "a,b\n\"x\"y,\n\n", "a\tb\n \"x\" \t", "a\tb\n\\N\t\\\t", "#c\na|b\n\\||2", "sep=;\na;b\n1;2"} {
		f.Add(text, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		opts := defaults
		if int(choice) < len(dialects)-1 {
			opts.Dialect = dialects[choice]
		}
		rows, err := read(text, opts)
		if err != nil || len(rows) == 0 || rows[0].Schema().Len() == 0 {
			return
		}
		schema := rows[0].Schema()
		first, err := write(schema, rows, WriteOptions{Dialect: dialects[0], Header: true})
		if err != nil {
			t.Fatal(err)
		}
		again, err := read(first, ReadOptions{Dialect: dialects[0], Schema: schema, Header: SkipHeader})
		if err != nil {
			t.Fatal(first, err)
		}
		recordtest.Same(t, rows, again, first)
	})
}
