package csv

import (
	"errors"
	"io"
)

// EachRow passes each row to visit as it stands, with the line on which it starts, until visit returns false.
// No row is a header, rows may differ in width, and the text need not be valid UTF-8. The values are valid only during the call.
func EachRow(content *io.SectionReader, d Dialect, visit func(line int, values [][]byte) bool) error {
	s := scanners.Get().(*scanner)
	defer s.release()
	if err := s.open(content, d); err != nil {
		return err
	}
	if err := s.settleSeparator(0); err != nil {
		return err
	}
	s.checked = true
	for values := [][]byte(nil); ; values = values[:0] {
		if err := s.next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range s.cells {
			values = append(values, s.text(i))
		}
		if !visit(s.line, values) {
			return nil
		}
	}
}
