package viewer

import (
	"strings"
	"time"

	"millrace/lang/javatime"
	"millrace/record"
)

// The size of a table's page.
const (
	PageRows   = 100
	MaxColumns = 200
	MaxCell    = 500 // bytes
)

// A Table is one page of records.
type Table struct {
	Columns []string
	Rows    []Row
	Before  int  // how many rows the pages before have
	Wider   bool // there are more than MaxColumns
}

// A Row has a cell for each column up to its last, which is nil for a null.
type Row struct {
	Number int // its line in CSV, its row in a sheet, and otherwise its count from 1
	Cells  []*string
}

// A tabulator is offered every row from the start, and keeps those of the page that was asked for.
type tabulator struct {
	*reading
	line    int // the number of the row that is wanted, if the page is not
	offered int
	columns map[string]int
}

func (r *reading) tabulate() *tabulator {
	r.Table, r.Number = &Table{}, r.req.Page
	r.Table.Before = r.Number * PageRows
	return &tabulator{reading: r, columns: map[string]int{}}
}

// seek makes it the page that has the row with a number.
func (t *tabulator) seek(line int) {
	if t.line = line; line > 0 {
		t.Number, t.Table.Before = 0, 0
	}
}

// offer reports whether to go on. It calls cells only for a row that may be shown.
func (t *tabulator) offer(number int, cells func() []*string) bool {
	table := t.Table
	if len(table.Rows) == PageRows {
		if t.More = t.line <= table.Rows[PageRows-1].Number; t.More {
			return false
		}
		t.Number, table.Before, table.Rows = t.Number+1, t.offered, nil
	}
	if t.offered++; t.offered > table.Before {
		row := Row{number, cells()}
		table.Rows = append(table.Rows, row)
		table.Columns = append(table.Columns, make([]string, max(0, len(row.Cells)-len(table.Columns)))...)
	}
	return t.ctx.Err() == nil
}

// offerHeaded takes the first row for the names of the columns.
func (t *tabulator) offerHeaded(number, width int, cell func(column int) *string) bool {
	cells := func() []*string {
		t.Table.Wider = t.Table.Wider || width > MaxColumns
		all := make([]*string, min(width, MaxColumns))
		for i := range all {
			all[i] = cell(i)
		}
		return all
	}
	if t.Table.Columns != nil {
		return t.offer(number, cells)
	}
	names := cells()
	t.Table.Columns = make([]string, len(names))
	for i, name := range names {
		if name != nil {
			t.Table.Columns[i] = *name
		}
	}
	return true
}

// put sets the cell of the column with a name, which it adds if that is new.
func (t *tabulator) put(cells []*string, name string, cell *string) []*string {
	i, known := t.columns[name]
	if !known {
		if i = len(t.columns); i == MaxColumns {
			t.Table.Wider = true
			return cells
		}
		t.columns[strings.Clone(name)], t.Table.Columns = i, append(t.Table.Columns, *cellOf([]byte(name)))
	}
	cells = append(cells, make([]*string, max(0, i+1-len(cells)))...)
	cells[i] = cell
	return cells
}

func cellOf(text []byte) *string {
	if len(text) > MaxCell {
		return new(strings.ToValidUTF8(string(text[:MaxCell]), "") + "…")
	}
	return new(strings.ToValidUTF8(string(text), "\uFFFD"))
}

// shown is how dates and times appear. A workbook's have no zone, so they are read and shown in UTC.
var shown = record.Formats{
	Date: javatime.MustCompile("yyyy-MM-dd"), Time: javatime.MustCompile("HH:mm:ss"), Timestamp: javatime.MustCompile("yyyy-MM-dd HH:mm:ss"), Zone: time.UTC,
}

func valueCell(v record.Value) *string {
	switch {
	case v.IsNull():
		return nil
	case v.Kind().IsNested():
		return cellOf(shown.AppendJSON(nil, v))
	}
	return cellOf(shown.AppendText(nil, v))
}
