package json

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"millrace/lang/jsontree"
	"millrace/proc"
)

// eachLine reads a FlowFile of JSON Lines, one document at a time. Blank lines are passed over.
func (w *workspace) eachLine(c *proc.Ctx, f *proc.File, visit func(doc *jsontree.Value) error) error {
	lines := lineReader{in: bufio.NewReader(w.text(f))}
	for number := 1; !lines.exhausted; number++ {
		if err := c.Context().Err(); err != nil {
			return err
		}
		lines.ended = false
		w.Reset(&lines, w.opts)
		doc, err := w.Document()
		if err == nil {
			err = visit(doc)
		}
		if err != nil && !errors.Is(err, jsontree.ErrEmpty) {
			return fmt.Errorf("line %d: %w", number, err)
		}
	}
	return nil
}

// lineReader reads up to the end of a line, however long it is.
type lineReader struct {
	in               *bufio.Reader
	ended, exhausted bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.ended {
		return 0, io.EOF
	}
	if _, err := l.in.Peek(1); err != nil {
		l.ended, l.exhausted = true, true
		return 0, err
	}
	ahead, _ := l.in.Peek(min(len(p), l.in.Buffered()))
	if i := bytes.IndexByte(ahead, '\n'); i >= 0 {
		p, l.ended = p[:i+1], true
	}
	return l.in.Read(p)
}
