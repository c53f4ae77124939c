package databases

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"slices"
	"strings"

	"millrace/components/databases/resultset"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
	"millrace/record/avro"
)

// hiveFormat is the properties that say how SelectHiveQL writes rows.
type hiveFormat struct {
	resultFormat
	kind                  *proc.Prop[string]
	header, quote, escape *proc.Prop[bool]
	names, delimiter      *proc.PerFile[string]
}

func declareHiveFormat(s *proc.Spec) *hiveFormat {
	f := &hiveFormat{kind: s.Enum("hive-output-format", "Avro", "CSV").Label("Output Format").Default("Avro").Doc("How to write the rows. CSV is UTF-8.")}
	f.layouts, f.own = avro.NewCache(16), f.hiveLayout
	asAvro, asCSV := f.kind.Is("Avro"), f.kind.Is("CSV")
	f.normalize = s.Bool("hive-normalize-avro").Label("Normalize Table/Column Names").Default("false").When(asAvro).Doc(normalizeDoc)
	f.logical = s.Bool("use-logical-types").Label("Use Avro Logical Types").Default("false").When(asAvro).
		Doc("Give decimals, dates and timestamps those types. Otherwise they are text.")
	f.header = s.Bool("csv-header").Label("CSV Header").Default("true").When(asCSV).Doc("Start each FlowFile with the columns' names.")
	f.names = s.String("csv-alt-header").Label("Alternate CSV Header").Optional().When(asCSV).Doc("Other names for that line, one for each column, with commas between.").PerFile()
	f.delimiter = s.String("csv-delimiter").Label("CSV Delimiter").Default(",").When(asCSV).Doc("What stands between the fields.").PerFile()
	f.quote = s.Bool("csv-quote").Label("CSV Quote").Default("true").When(asCSV).Doc("Put all text in quotes.")
	f.escape = s.Bool("csv-escape").Label("CSV Escape").Default("true").When(asCSV).
		Doc("Double the quotes in text, and put a value in quotes if it has one, the delimiter or a line break.")
	s.Writes("mime.type", "application/avro-binary or text/csv")
	return f
}

// hiveLayout takes the table off the names that Hive gives as table.column, unless two would then be the same.
func (f *hiveFormat) hiveLayout(columns []resultset.Column, attributes el.Scope) (l layout, err error) {
	table := columns[0].Name[:max(0, strings.LastIndexByte(columns[0].Name, '.'))]
	columns = slices.Clone(columns)
	short, uses := make([]string, len(columns)), map[string]int{}
	for i, c := range columns {
		short[i] = c.Name[strings.LastIndexByte(c.Name, '.')+1:]
		uses[short[i]]++
	}
	if f.kind.Get() == "CSV" {
		return f.csvLayout(columns, short, attributes)
	}
	for i, name := range short {
		if uses[name] == 1 {
			columns[i].Name = name
		}
	}
	return f.avroLayout(columns, resultset.Types{Logical: func(string) bool { return f.logical.Get() }}, cmp.Or(table, "NiFi_SelectHiveQL_Record"))
}

func (f *hiveFormat) csvLayout(columns []resultset.Column, header []string, attributes el.Scope) (l layout, err error) {
	style := hiveCSV{columns: columns, quote: f.quote.Get(), escape: f.escape.Get()}
	if style.delimiter, err = f.delimiter.For(attributes); err != nil {
		return l, err
	}
	names, err := f.names.For(attributes)
	if err != nil {
		return l, err
	}
	if names != "" {
		if header = strings.Split(names, ","); len(header) != len(columns) && f.header.Get() {
			return l, fmt.Errorf(`"Alternate CSV Header" has %d names, and the result has %d columns. Give one name for each`, len(header), len(columns))
		}
	} else if style.escape {
		for i, name := range header {
			if style.needsQuotes(name) {
				header[i] = inQuotes(name)
			}
		}
	}
	for i := range columns {
		columns[i].Name = "" // so that none is the same as another
	}
	l.read, err = resultset.Schema(columns, resultset.Types{Logical: func(string) bool { return false }})
	l.open = func(to io.Writer) (_ record.Writer, err error) {
		w := style
		if w.out = bufio.NewWriter(to); f.header.Get() {
			_, err = w.out.WriteString(strings.Join(header, w.delimiter) + "\n")
		}
		return &w, err
	}
	return l, err
}

// hiveCSV is the CSV of SelectHiveQL, whose quotes go by a column's type.
type hiveCSV struct {
	out           *bufio.Writer
	columns       []resultset.Column
	delimiter     string
	quote, escape bool
}

func (w *hiveCSV) Write(rows []record.Record) error {
	fields := make([]string, len(w.columns))
	for r := range rows {
		for i := range fields {
			fields[i] = w.field(&w.columns[i], rows[r].Get(i))
		}
		if _, err := w.out.WriteString(strings.Join(fields, w.delimiter) + "\n"); err != nil {
			return err
		}
	}
	return nil
}

func (w *hiveCSV) field(c *resultset.Column, v record.Value) string {
	if v.IsNull() {
		return ""
	}
	text, quote, escape := v.String(), w.quote, w.escape
	if c.Kind == record.KindBytes {
		text = base64.StdEncoding.EncodeToString(v.Bytes())
	}
	if c.Kind != record.KindString || c.IsNested() {
		quote, escape = false, true
	}
	switch {
	case escape && w.needsQuotes(text):
		return inQuotes(text)
	case quote:
		return `"` + text + `"`
	}
	return text
}

func inQuotes(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }

func (w *hiveCSV) needsQuotes(text string) bool {
	return strings.ContainsAny(text, "\"\r\n") || strings.Contains(text, w.delimiter)
}

func (w *hiveCSV) Close() error                { return w.out.Flush() }
func (*hiveCSV) MimeType() string              { return "text/csv" }
func (*hiveCSV) Attributes() map[string]string { return nil }
