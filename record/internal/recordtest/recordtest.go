// Package recordtest holds what the tests of the record formats share.
package recordtest

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"millrace/lang/javatime"
	"millrace/record"
)

// Property tests draw the same values on every run, unless -rapid.seed names another seed.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// Open returns a function that opens text as content.
func Open(text string) func() *io.SectionReader {
	return func() *io.SectionReader { return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))) }
}

// ErrDamaged is the error of content from Damaged.
var ErrDamaged = errors.New("bad checksum")

type damaged string

func (d damaged) ReadAt(p []byte, off int64) (int, error) {
	if n := copy(p, d[min(off, int64(len(d))):]); n < len(p) {
		return n, ErrDamaged
	}
	return len(p), nil
}

// Damaged is Open for content that goes on after text, but cannot be read there.
func Damaged(text string) func() *io.SectionReader {
	return func() *io.SectionReader { return io.NewSectionReader(damaged(text), 0, int64(len(text))+100) }
}

// ReadAll takes what a NewReader returns, and gives copies of all the records.
func ReadAll(r record.Reader, err error) (rows []record.Record, _ error) {
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var b record.Batch
	for {
		if err := r.Read(&b); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		rows = append(rows, b.Clone().Rows()...)
	}
}

// Show returns rows as JSON objects with spaces between them, or the error's message.
func Show(rows []record.Record, err error) string {
	if err != nil {
		return err.Error()
	}
	texts := make([]string, len(rows))
	for i := range rows {
		texts[i] = record.RecordValue(&rows[i]).String()
	}
	return strings.Join(texts, " ")
}

// Given returns the fields that a record's source had, as name=value with spaces between them.
func Given(r *record.Record) string {
	var fields []string
	for name, v := range r.Given {
		fields = append(fields, string(name)+"="+v.String())
	}
	return strings.Join(fields, " ")
}

// Formats loses nothing of the dates and times that Rows makes.
var Formats = record.Formats{
	Date:      javatime.MustCompile("yyyy-MM-dd"),
	Time:      javatime.MustCompile("HH:mm:ss.SSSSSS"),
	Timestamp: javatime.MustCompile("yyyy-MM-dd HH:mm:ss.SSSSSS"),
	Zone:      time.UTC,
}

var scalars = []record.Kind{
	record.KindBool, record.KindInt, record.KindLong, record.KindFloat, record.KindDouble, record.KindDecimal,
	record.KindDate, record.KindTime, record.KindTimestamp, record.KindString,
}

// Schema draws a schema whose fields are nested to at most the given depth.
func Schema(t *rapid.T, depth int) *record.Schema {
	fields := make([]record.Field, rapid.IntRange(1, 5).Draw(t, "fields"))
	for i := range fields {
		fields[i] = record.Field{Name: fmt.Sprint("f", i), Type: drawType(t, depth)}
	}
	return record.NewSchema(fields...)
}

func drawType(t *rapid.T, depth int) *record.Type {
	if depth > 0 {
		switch rapid.IntRange(0, 5).Draw(t, "nesting") {
		case 1:
			return record.ArrayOf(drawType(t, depth-1))
		case 2:
			return record.MapOf(drawType(t, depth-1))
		case 3:
			return record.RecordOf(Schema(t, depth-1))
		}
	}
	if k := rapid.SampledFrom(scalars).Draw(t, "kind"); k != record.KindDecimal {
		return record.TypeOf(k)
	}
	return record.DecimalOf(60, 30)
}

// Rows draws records of schema s. No string in them is empty.
func Rows(t *rapid.T, s *record.Schema) []record.Record {
	rows := make([]record.Record, rapid.IntRange(0, 5).Draw(t, "rows"))
	for i := range rows {
		rows[i] = *drawRecord(t, s)
	}
	return rows
}

func drawRecord(t *rapid.T, s *record.Schema) *record.Record {
	values := make([]record.Value, s.Len())
	for i, f := range s.Fields() {
		values[i] = drawValue(t, f.Type)
	}
	return record.NewRecord(s, values...)
}

var text = rapid.StringOfN(rapid.OneOf(rapid.RuneFrom([]rune(",;\t|§\"'\\#\r\n 0N🌾")), rapid.Rune()), 1, 8, -1)

func drawValue(t *rapid.T, of *record.Type) record.Value {
	if rapid.IntRange(0, 5).Draw(t, "null") == 5 {
		return record.Null()
	}
	if of.Kind.IsNested() {
		return drawNested(t, of)
	}
	instant := time.UnixMicro(rapid.Int64Range(-6e16, 2e17).Draw(t, "instant")).UTC()
	switch of.Kind {
	case record.KindBool:
		return record.BoolValue(rapid.Bool().Draw(t, "bool"))
	case record.KindInt:
		return record.IntValue(rapid.Int32().Draw(t, "int"))
	case record.KindLong:
		return record.LongValue(rapid.Int64().Draw(t, "long"))
	case record.KindFloat:
		return record.FloatValue(rapid.Float32().Draw(t, "float"))
	case record.KindDouble:
		return record.DoubleValue(rapid.Float64().Draw(t, "double"))
	case record.KindDecimal:
		d, _, _ := apd.NewFromString(rapid.StringMatching(`-?[0-9]{1,30}\.[0-9]{1,30}`).Draw(t, "decimal"))
		return record.DecimalValue(d)
	case record.KindDate:
		return record.DateValue(instant)
	case record.KindTime:
		return record.TimeValue(instant)
	case record.KindTimestamp:
		return record.TimestampValue(instant)
	}
	return record.StringValue(text.Draw(t, "string"))
}

func drawNested(t *rapid.T, of *record.Type) record.Value {
	if of.Kind == record.KindRecord {
		return record.RecordValue(drawRecord(t, of.Schema))
	}
	var members []record.Value
	for _, key := range rapid.SliceOfNDistinct(text, 0, 3, rapid.ID).Draw(t, "keys") {
		if of.Kind == record.KindMap {
			members = append(members, record.StringValue(key))
		}
		members = append(members, drawValue(t, of.Elem))
	}
	if of.Kind == record.KindMap {
		return record.MapValue(members)
	}
	return record.ArrayValue(members)
}

// Same fails the test unless got has the records of want.
func Same(t rapid.TB, want, got []record.Record, via string) {
	t.Helper()
	same := len(want) == len(got)
	for i := 0; same && i < len(want); i++ {
		same = want[i].Equal(&got[i])
	}
	if !same {
		t.Fatalf("wrote %s\nas %q\nand read %s", Show(want, nil), via, Show(got, nil))
	}
}
