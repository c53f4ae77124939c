package excel

import (
	"errors"
	"io"

	"millrace/record"
)

// A Sheet gives its cells as they stand, with no header and no schema.
type Sheet struct {
	Name string
	scan func(visit func(*row) error) error
}

// Sheets opens a workbook. Of opts, only what it takes to open one counts.
func Sheets(content *io.SectionReader, opts Options) (all []Sheet, err error) {
	sheets, err := openSheets(content, &opts)
	for _, s := range sheets {
		all = append(all, Sheet{s.name, s.scan})
	}
	return all, err
}

// EachRow passes each row that is not blank to visit, with its number, until visit returns false.
// The values go by column, and are valid only during the call.
func (s Sheet) EachRow(visit func(number int, values []record.Value) bool) error {
	var values []record.Value
	err := s.scan(func(cells *row) error {
		if cells.isBlank() {
			return nil
		}
		values = values[:0]
		for _, c := range cells.cells {
			values = append(values, make([]record.Value, max(0, c.column+1-len(values)))...)
			values[c.column] = c.value
		}
		if !visit(cells.number, values) {
			return errStopped
		}
		return nil
	})
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}
