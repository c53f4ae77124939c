package excel

import (
	"errors"
	"fmt"
	"io"

	"millrace/record"
)

// A Sheet gives its cells as they stand, with no header and no schema.
type Sheet struct {
	Name string
	sheet
}

// Sheets opens a workbook. Of opts, only what it takes to open one counts.
func Sheets(content *io.SectionReader, opts Options) (all []Sheet, err error) {
	sheets, err := openSheets(content, &opts)
	for _, s := range sheets {
		all = append(all, Sheet{s.name, s})
	}
	return all, err
}

// WriteAlone writes a workbook of the same type that has only this sheet, with results in place of formulas.
// It returns how many rows the sheet stores.
func (s Sheet) WriteAlone(w io.Writer) (rows int, err error) {
	if rows, err = s.writeAlone(w); err != nil {
		err = placed{fmt.Errorf("sheet %s, %w", record.Quote(s.Name), err), s.Name, 0}
	}
	return rows, err
}

// usedStrings gathers the shared strings of one sheet, so that its piece has none of the others'.
type usedStrings struct {
	texts [][]byte
	moved map[int]int
}

// add returns the new index of a string.
func (u *usedStrings) add(index int, text []byte) int {
	at, known := u.moved[index]
	if !known {
		if u.moved == nil {
			u.moved = map[int]int{}
		}
		at, u.texts = len(u.texts), append(u.texts, text)
		u.moved[index] = at
	}
	return at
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
