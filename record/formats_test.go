package record_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/record"
	"millrace/record/avro"
	"millrace/record/csv"
	"millrace/record/internal/recordtest"
	"millrace/record/json"
	"millrace/record/parquet"
	"millrace/record/xml"
)

type encoder interface {
	Write([]record.Record) error
	Close() error
}

type opener = func() *io.SectionReader

// A format is written with drawn options, and read with the schema unless it stores its own.
type format struct {
	name  string
	write func(*rapid.T, io.Writer, *record.Schema) (encoder, error)
	read  func(opener, *record.Schema) (record.Reader, error)
}

var dialect = csv.Dialect{Separator: ",", Quote: `"`, LineEnd: "\n"}

var formats = []format{
	{"csv", func(_ *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		return csv.NewWriter(w, s, csv.WriteOptions{Dialect: dialect, Formats: recordtest.Formats, Header: true})
	}, func(open opener, s *record.Schema) (record.Reader, error) {
		return csv.NewReader(open, csv.ReadOptions{Dialect: dialect, Formats: recordtest.Formats, Schema: s, Header: csv.NamesHeader})
	}},
	{"json", func(_ *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		return json.NewWriter(w, s, json.WriteOptions{Formats: recordtest.Formats}), nil
	}, func(open opener, s *record.Schema) (record.Reader, error) {
		return json.NewReader(open, json.ReadOptions{Schema: s, Formats: recordtest.Formats})
	}},
	{"xml", func(t *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		return xml.NewWriter(w, s, xml.WriteOptions{Formats: recordtest.Formats, Root: "all", Record: "one", Pretty: rapid.Bool().Draw(t, "pretty")})
	}, func(open opener, s *record.Schema) (record.Reader, error) {
		return xml.NewReader(open, xml.ReadOptions{Schema: s, Formats: recordtest.Formats, Array: true})
	}},
	{"avro", func(t *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		codec := rapid.SampledFrom([]string{"null", "deflate", "snappy", "zstandard", "bzip2", "xz"}).Draw(t, "codec")
		return avro.NewWriter(w, s, avro.WriteOptions{Codec: codec})
	}, func(open opener, _ *record.Schema) (record.Reader, error) {
		return avro.NewReader(open(), avro.ReadOptions{})
	}},
	{"bare-avro", func(_ *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		return avro.NewWriter(w, s, avro.WriteOptions{Bare: true})
	}, func(open opener, s *record.Schema) (record.Reader, error) {
		return avro.NewReader(open(), avro.ReadOptions{Schema: s})
	}},
	{"parquet", func(t *rapid.T, w io.Writer, s *record.Schema) (encoder, error) {
		return parquet.NewWriter(w, s, parquet.WriteOptions{
			Codec:    rapid.SampledFrom(slices.Sorted(maps.Keys(parquet.Codecs))).Draw(t, "codec"),
			Version2: rapid.Bool().Draw(t, "v2"), NoDictionary: rapid.Bool().Draw(t, "plain"), OldLists: rapid.Bool().Draw(t, "old lists"),
			RowGroupBytes: rapid.SampledFrom([]int64{0, 40}).Draw(t, "group"), PageBytes: 256,
		})
	}, func(open opener, _ *record.Schema) (record.Reader, error) {
		return parquet.NewReader(open(), parquet.ReadOptions{})
	}},
}

func TestRecordsSurviveEveryPairOfFormats(t *testing.T) {
	for _, first := range formats {
		for _, second := range formats {
			t.Run(first.name+"/"+second.name, rapid.MakeCheck(func(t *rapid.T) {
				uses := func(name string) bool { return first.name == name || second.name == name }
				depth := 3
				if uses("csv") {
					depth = 0
				}
				schema := recordtest.Schema(t, depth)
				want := recordtest.Rows(t, schema)
				for i := range want {
					fitRecord(&want[i], uses("xml"))
				}
				rows := want
				for _, f := range []format{first, second} {
					var content string
					rows, schema, content = through(t, f, rows, schema)
					recordtest.Same(t, want, rows, content)
				}
			}))
		}
	}
}

func through(t *rapid.T, f format, rows []record.Record, schema *record.Schema) ([]record.Record, *record.Schema, string) {
	must := func(err error) {
		if err != nil {
			t.Fatalf("%s: %v", f.name, err)
		}
	}
	var out bytes.Buffer
	w, err := f.write(t, &out, schema)
	must(err)
	must(w.Write(rows))
	must(w.Close())
	r, err := f.read(recordtest.Open(out.String()), schema)
	must(err)
	rows, err = recordtest.ReadAll(r, nil)
	must(err)
	return rows, r.Schema(), out.String()
}

// fitRecord makes the drawn schema admit the drawn nulls and microseconds, and takes out what XML has no way to say.
func fitRecord(r *record.Record, forXML bool) {
	for i := range r.Values() {
		r.Set(i, fitValue(r.Get(i), &r.Schema().Fields()[i].Type, forXML))
	}
}

func fitValue(v record.Value, t **record.Type, forXML bool) record.Value {
	items := v.Elems()
	switch v.Kind() {
	case record.KindTime, record.KindTimestamp:
		*t = &record.Type{Kind: v.Kind(), Scale: 6}
	case record.KindRecord:
		fitRecord(v.Record(), forXML)
	case record.KindString:
		if forXML {
			return record.StringValue("x" + strings.Map(xmlCharacter, v.String()))
		}
	case record.KindMap:
		items = v.Pairs()
		fallthrough
	case record.KindArray:
		for i := range items {
			if v.Kind() == record.KindMap && i%2 == 0 {
				if forXML {
					items[i] = record.StringValue(fmt.Sprint("k", i))
				}
				continue
			}
			items[i] = fitValue(items[i], &(*t).Elem, forXML)
			(*t).NullElems = (*t).NullElems || items[i].IsNull()
		}
		if forXML && (len(items) == 0 || len(items) == 1 && items[0].IsNull() || v.Kind() == record.KindArray && (*t).Elem.Kind == record.KindArray) {
			return record.Null()
		}
	}
	return v
}

func xmlCharacter(r rune) rune {
	if r < ' ' && !strings.ContainsRune("\t\r\n", r) || r == 0xFFFE || r == 0xFFFF {
		return -1
	}
	return r
}
