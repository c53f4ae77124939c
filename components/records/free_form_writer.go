package records

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.RegisterService("org.apache.nifi.text.FreeFormTextRecordSetWriter", freeFormWriter) }

func freeFormWriter(s *proc.Spec) proc.Enable[record.Writing] {
	s.Doc("Writes a line of your own text for each record.").Stable().Pure()
	s.Tags("text", "template", "record", "writer")
	text := s.String("Text").Doc("The line, such as ${id}: ${name}. An expression sees the record's fields and, in place of a null, the FlowFile's attributes.").PerFile()
	charset := s.Charset("Character Set").Default("UTF-8").Doc("That of the output. A character that it lacks fails.")

	return enable[record.Writing](schemaless(func(dst io.Writer, attrs el.Scope) record.Writer {
		w := &freeForm{text: text, scope: recordScope{attrs: attrs}}
		if charset.Get() != unicode.UTF8 {
			w.encoder = transform.NewWriter(dst, charset.Get().NewEncoder())
			dst = w.encoder
		}
		w.out = bufio.NewWriter(dst)
		return &setWriter{encoder: w, mimeType: "text/plain"}
	}))
}

// schemaless is a record.Writing that takes records as they come.
type schemaless func(io.Writer, el.Scope) record.Writer

func (schemaless) Schema(_ el.Scope, read *record.Schema) (*record.Schema, error) {
	if read == nil {
		return record.NewSchema(), nil
	}
	return read, nil
}

func (s schemaless) NewWriter(dst io.Writer, _ *record.Schema, attrs el.Scope) (record.Writer, error) {
	return s(dst, attrs), nil
}

type freeForm struct {
	text    *proc.PerFile[string]
	scope   recordScope
	out     *bufio.Writer
	encoder io.WriteCloser // nil for UTF-8
	rows    int
}

func (w *freeForm) Write(rows []record.Record) error {
	for i := range rows {
		w.rows, w.scope.row = w.rows+1, &rows[i]
		line, err := w.text.For(&w.scope)
		if err != nil {
			return record.At(rows[i].Line, w.rows, err)
		}
		_, _ = w.out.WriteString(line) // an error comes again
		if err := w.out.WriteByte('\n'); err != nil {
			return w.failed(err)
		}
	}
	return nil
}

func (w *freeForm) Close() error {
	err := w.out.Flush()
	if err == nil && w.encoder != nil {
		err = w.encoder.Close()
	}
	return w.failed(err)
}

func (w *freeForm) failed(err error) error {
	if err != nil && w.encoder != nil {
		return fmt.Errorf(`the text cannot be written in the "Character Set": %w`, err)
	}
	return err
}

// recordScope shows an expression a record's fields, in front of a FlowFile's attributes.
type recordScope struct {
	row   *record.Record
	attrs el.Scope
}

var plainLayouts = map[record.Kind]string{
	record.KindDate: time.DateOnly, record.KindTime: time.TimeOnly + ".999999999", record.KindTimestamp: time.DateTime + ".999999999",
}

func (s *recordScope) Attr(name string) (string, bool) {
	switch v := s.row.Lookup(name); {
	case v.IsNull():
		return s.attrs.Attr(name)
	case v.Kind().IsTemporal():
		return v.Time(record.Formats{}.Location()).Format(plainLayouts[v.Kind()]), true
	default:
		return v.String(), true
	}
}

func (s *recordScope) AttrNames() []string {
	names := slices.Clone(s.attrs.AttrNames())
	for _, f := range s.row.Schema().Fields() {
		names = append(names, f.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
