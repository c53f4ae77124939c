package sql

import (
	"bytes"
	"cmp"
	"context"
	stdjson "encoding/json"
	"fmt"
	"io"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"millrace/lang/javatime"
	"millrace/lang/spill/spilltest"
	"millrace/record"
	"millrace/record/avroschema"
	"millrace/record/json"
)

var formats = record.Formats{
	Date: javatime.MustCompile("yyyy-MM-dd"), Time: javatime.MustCompile("HH:mm:ss"),
	Timestamp: javatime.MustCompile("yyyy-MM-dd HH:mm:ss.SSS"), Zone: time.UTC,
}

// A table is JSON text, and how to query it.
type table struct {
	text     string
	schema   *record.Schema // nil to infer one
	memory   int
	zone     *time.Location
	disk     spilltest.Disk
	opened   int
	patience time.Duration // 0 for a minute
}

func (tb *table) formats() record.Formats {
	f := formats
	f.Zone = cmp.Or(tb.zone, time.UTC)
	return f
}

func (tb *table) open(int) (record.Reader, error) {
	opts := json.ReadOptions{Schema: tb.schema}
	if tb.opened++; tb.schema != nil {
		opts.Formats = tb.formats()
	}
	return json.NewReader(func() *io.SectionReader {
		return io.NewSectionReader(strings.NewReader(tb.text), 0, int64(len(tb.text)))
	}, opts)
}

func (tb *table) plan(text string) (*Plan, error) {
	q, err := Parse(text, "FLOWFILE")
	if err != nil {
		return nil, err
	}
	reader, err := tb.open(0)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return q.Bind(Options{Zone: tb.formats().Zone}, reader.Schema())
}

func (tb *table) env() Env {
	return Env{Open: tb.open, Store: tb.disk.Create, Memory: tb.memory, Now: time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC)}
}

// query returns the result as JSON. It also holds each value to the type that the result's schema gives.
func (tb *table) query(t testing.TB, text string) (string, error) {
	plan, err := tb.plan(text)
	if err != nil {
		return "", err
	}
	var rows []string
	ctx, cancel := context.WithTimeout(t.Context(), cmp.Or(tb.patience, time.Minute))
	defer cancel()
	_, err = Run(ctx, tb.env(), Job{plan, func(schema *record.Schema) (func([]record.Record) error, error) {
		return func(written []record.Record) error {
			r := written[0].Clone()
			for i, f := range schema.Fields() {
				v := r.Get(i)
				typed, err := new(record.Converter).Convert(v, f.Type)
				if err != nil || familyOfValue(typed) != familyOfValue(v) && !v.Kind().IsNested() || !v.Kind().IsNested() && !typed.Equal(v) || f.Required && v.IsNull() {
					t.Errorf("%s: %q is %v, and has %v %s", text, f.Name, f.Type, v.Kind(), quote(v))
				}
			}
			rows = append(rows, string(tb.formats().AppendJSON(nil, record.RecordValue(r))))
			return nil
		}, nil
	}})
	if tb.disk.Open != 0 {
		t.Errorf("%s: %d scratch files are left", text, tb.disk.Open)
	}
	return "[" + strings.Join(rows, ",") + "]", err
}

// canonical returns the rows of a result, with numbers by value. Unless they are ordered, it sorts them.
func canonical(result string, ordered bool) []string {
	var raw []stdjson.RawMessage
	if err := stdjson.Unmarshal([]byte(result), &raw); err != nil {
		return []string{result}
	}
	rows := []string{}
	for _, row := range raw {
		var text strings.Builder
		d := stdjson.NewDecoder(bytes.NewReader(row))
		d.UseNumber()
		for token, err := d.Token(); err == nil; token, err = d.Token() {
			if n, ok := token.(stdjson.Number); ok {
				token, _ = new(big.Rat).SetString(string(n))
			}
			fmt.Fprintf(&text, "%T %v|", token, token)
		}
		rows = append(rows, text.String())
	}
	if !ordered {
		slices.Sort(rows)
	}
	return rows
}

func isOrdered(text string) bool {
	q, err := Parse(text, "FLOWFILE")
	if err != nil {
		return false
	}
	root := q.root
	if with, ok := root.(*withQuery); ok {
		root = with.body
	}
	s, ok := root.(*selectQuery)
	return ok && s.order != nil
}

// A recorded is a query in testdata/nifi. Each file there has JSON input, perhaps its Avro schema, and queries.
// The indented line after a query is what NiFi 2.3.0 gave, as tools/record_sql.py has recorded it.
// Where Millrace differs, one line more gives its result, and another the reason.
type recorded struct {
	table           *table
	text            string
	nifi, ours, why string
}

func recordings(t testing.TB) (all []*recorded) {
	files, _ := filepath.Glob("testdata/nifi/*.txtar")
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		if err != nil {
			t.Fatal(err)
		}
		tb := &table{}
		for _, part := range archive.Files {
			switch part.Name {
			case "schema":
				if tb.schema, err = avroschema.Parse(string(part.Data), true); err != nil {
					t.Fatal(err)
				}
			case "input":
				tb.text = string(part.Data)
			default:
				for line := range strings.Lines(string(part.Data)) {
					line = strings.TrimSuffix(line, "\n")
					if ours, ok := strings.CutPrefix(line, "\tours: "); ok {
						all[len(all)-1].ours = ours
					} else if why, ok := strings.CutPrefix(line, "\twhy: "); ok {
						all[len(all)-1].why = why
					} else if nifi, ok := strings.CutPrefix(line, "\t"); ok {
						all[len(all)-1].nifi = nifi
					} else if !strings.HasPrefix(line, "#") {
						all = append(all, &recorded{table: tb, text: line})
					}
				}
			}
		}
	}
	return all
}

// Each query runs a second time with so little memory that everything spills.
func TestAgreesWithNiFi(t *testing.T) {
	all, same := recordings(t), 0
	for _, r := range all {
		ordered := isOrdered(r.text)
		if (r.ours == "") != (r.why == "") || slices.Equal(canonical(r.ours, ordered), canonical(r.nifi, ordered)) {
			t.Errorf("%s: a difference needs both a result that differs and a reason", r.text)
		}
		for _, r.table.memory = range []int{0, 1} {
			got, err := r.table.query(t, r.text)
			if err != nil {
				got = "failure"
			}
			if want := cmp.Or(r.ours, r.nifi); !slices.Equal(canonical(got, ordered), canonical(want, ordered)) {
				t.Errorf("%s\nwant %s\n got %s\nwith memory %d, error %v", r.text, want, got, r.table.memory, err)
				break
			}
		}
		same += int(bit(r.ours == ""))
	}
	if t.Logf("%d of %d agree", same, len(all)); len(all) < 500 {
		t.Error("recordings are missing")
	}
}
