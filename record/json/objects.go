package json

import (
	"errors"
	"io"

	"millrace/lang/charset"
	"millrace/record"
)

// EachObject passes each object that a Reader would take for a record to visit, as a map, until visit returns false.
// It needs no schema, and so no first pass. The map is valid only during the call.
func EachObject(open func() *io.SectionReader, visit func(record.Value) bool) error {
	c := newCursor(func() (io.Reader, error) { return charset.Decode(open(), nil) }, ReadOptions{})
	defer c.close()
	for arena := new(record.Arena); ; arena.Reset() {
		text, err := c.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		object, err := c.tree.build(text, arena)
		if err != nil {
			return c.atRecord(err)
		}
		if !visit(object) {
			return nil
		}
	}
}
