package excel

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/javatime"
	"millrace/record"
)

// layout says which field each column of a sheet fills. The zero value goes by position.
type layout struct {
	started   bool
	headerRow int      // 0 if there is none
	width     int      // of the header, with any blank cells at its end
	names     []string // of the header, until they become fields
	fields    []int    // for each column
}

// field returns -1 for a column that fills none of the n fields.
func (l *layout) field(column, n int) int {
	switch {
	case column < len(l.fields):
		return l.fields[column]
	case l.fields == nil && column < n:
		return column
	}
	return -1
}

type column struct {
	name        string
	all, sample *record.Inference
	hasValue    bool
}

// survey is the pass that infers a schema. It sees every row, so that no later value can be cut to fit.
type survey struct {
	opts    *Options
	columns []column
	index   map[string]int
	first   *layout // of the first sheet that has data
	rows    int
}

func (r *Reader) infer() error {
	s := survey{opts: &r.opts, index: map[string]int{}}
	if err := r.eachRow(s.visit); err != nil {
		return err
	}
	for i := 0; i < len(r.layouts) && len(s.columns) == 0; i++ { // with no data at all, the first header is the schema
		if err := s.adopt(&r.layouts[i]); err != nil {
			return err
		}
	}
	if r.opts.Header {
		s.dropMargin(r.layouts)
	}
	fields := make([]record.Field, len(s.columns))
	for i, c := range s.columns {
		fields[i] = record.Field{Name: c.name, Type: c.inferredType()}
	}
	r.schema = record.NewSchema(fields...)
	return nil
}

// dropMargin leaves out the columns left of the table, which have neither a header nor a value.
func (s *survey) dropMargin(layouts []layout) {
	n := 0
	for n < len(s.columns)-1 && s.columns[n].name == unnamed(n) && !s.columns[n].hasValue {
		n++
	}
	s.columns = s.columns[n:]
	for _, l := range layouts {
		for i, field := range l.fields {
			l.fields[i] = max(-1, field-n)
		}
	}
}

func (s *survey) visit(l *layout, cells *row) error {
	if !l.started && s.opts.Header {
		if err := s.readHeader(l, cells); err != nil {
			return err
		}
	}
	if l.started = true; cells.number == l.headerRow {
		return nil
	}
	if err := s.adopt(l); err != nil {
		return err
	}
	s.rows++
	for i := range cells.cells {
		if err := s.observe(l, &cells.cells[i]); err != nil {
			return cells.fault(cells.cells[i].column, err)
		}
	}
	return nil
}

var errNoHeader = errors.New(`it has a value, but its column has no header. Give it one or, if the headers are further down, set "Starting Row"`)

func (s *survey) observe(l *layout, c *cell) error {
	switch {
	case s.opts.Header && c.isEmptyText():
		return nil
	case s.opts.Header && c.column >= l.width:
		return errNoHeader
	}
	for len(l.fields) <= c.column {
		l.fields = append(l.fields, s.unnamedField(l))
	}
	if c.isEmptyText() { // it fits any type, as a null
		return nil
	}
	v, col := c.value, &s.columns[l.fields[c.column]]
	col.hasValue = true
	if n, whole := v.Int64(); c.formula && whole && -1e15 < n && n < 1e15 {
		v = record.DoubleValue(float64(n)) // as in NiFi, a formula's number is a double
	}
	if s.rows <= s.opts.Sample {
		_ = col.sample.Value(v) // only nested values fail
	}
	return col.all.Value(v)
}

func unnamed(column int) string { return "column_" + strconv.Itoa(column) }

// unnamedField returns the field of the sheet's next column, which a header elsewhere in the sheet may not share.
func (s *survey) unnamedField(l *layout) int {
	for name := unnamed(len(l.fields)); ; name += "_1" {
		if i := s.fieldOf(name); !s.opts.Header || !slices.Contains(l.fields, i) {
			return i
		}
	}
}

func (s *survey) fieldOf(name string) int {
	i, ok := s.index[name]
	if !ok {
		i = len(s.columns)
		s.index[name] = i
		s.columns = append(s.columns, column{name: name, all: record.NewInference(s.opts.Formats), sample: record.NewInference(s.opts.Formats)})
	}
	return i
}

// readHeader takes a sheet's first row that is not blank. Sheets share the fields whose names they share.
func (s *survey) readHeader(l *layout, cells *row) error {
	names, err := headerNames(cells, s.opts.Formats)
	if err != nil {
		return err
	}
	isKnown := func(name string) bool { _, ok := s.index[name]; return ok && !strings.HasPrefix(name, "column_") }
	if s.first != nil && cells.number > max(s.opts.FirstRow, s.first.headerRow) && !slices.ContainsFunc(names, isKnown) {
		// The header's place is blank, and this row is no header that sits lower: the table goes on.
		l.width, l.fields = s.first.width, slices.Clone(s.first.fields)
		return nil
	}
	l.headerRow, l.width, l.names = cells.number, cells.width, names
	return nil
}

// adopt makes fields of a header once data follows it, so that a sheet with just a line of notes adds none.
func (s *survey) adopt(l *layout) error {
	for _, name := range l.names {
		l.fields = append(l.fields, s.fieldOf(name))
	}
	if l.names = nil; s.first == nil {
		s.first = l
	}
	if len(s.columns) > record.MaxFields {
		return fmt.Errorf("row %d: the sheets have more than %d different columns", l.headerRow, record.MaxFields)
	}
	return nil
}

var headerFormats = record.Formats{
	Date: javatime.MustCompile("yyyy-MM-dd"), Time: javatime.MustCompile("HH:mm:ss"), Timestamp: javatime.MustCompile("yyyy-MM-dd HH:mm:ss"),
}

// headerNames returns a different name for each column up to the last that has a header.
func headerNames(cells *row, formats record.Formats) ([]string, error) {
	shown := headerFormats
	shown.Zone = formats.Zone
	names, last := make([]string, cells.width), 0
	for _, c := range cells.cells {
		if c.value.IsNull() {
			return nil, cells.fault(c.column, errNoResult)
		}
		if names[c.column] = strings.TrimSpace(string(shown.AppendText(nil, c.value))); c.value.Kind() == record.KindBool {
			names[c.column] = strings.ToUpper(names[c.column])
		}
		if names[c.column] != "" {
			last = max(last, c.column)
		}
	}
	uses := map[string]int{}
	for i, name := range names[:last+1] {
		if name == "" {
			name = unnamed(i)
		}
		for names[i] = name; uses[names[i]] > 0; uses[name]++ {
			names[i] = name + "_" + strconv.Itoa(uses[name])
		}
		uses[names[i]] = 1
	}
	return names[:last+1], nil
}

func (c *column) inferredType() *record.Type {
	t, long := c.all.Type(), record.TypeOf(record.KindLong)
	members := []*record.Type{t}
	if t.Kind == record.KindChoice {
		members = slices.Clone(t.Members)
	}
	if t.Member(record.KindTimestamp) != nil { // beside timestamps, a date is one at midnight
		members = slices.DeleteFunc(members, func(m *record.Type) bool { return m.Kind == record.KindDate })
	}
	if c.sample.Type().Member(long.Kind) != nil && t.Member(long.Kind) == nil {
		members = slices.Insert(members, 0, long)
	}
	return record.ChoiceOf(members...)
}
