package json

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/lang/jsontree"
	"millrace/proc"
)

const (
	toContent   = "flowfile-content"
	toAttribute = "flowfile-attribute"
)

func declareMaxString(s *proc.Spec) *proc.Prop[int64] {
	return s.Size("Max String Length").Default("20 MB").Check(proc.AtLeast[int64](1)).Doc("A document with a longer string fails.")
}

// A workspace is what a task keeps from one document to the next.
type workspace struct {
	jsontree.Decoder
	opts    jsontree.Options
	charset encoding.Encoding // of content with no byte order mark; nil is UTF-8
	budget  jsontree.Budget
	ctx     *proc.Ctx
	content io.SectionReader
	out     []byte
}

// workspaces gives each task of a processor its workspace.
type workspaces struct {
	tasks     proc.TaskLocal[workspace]
	maxString *proc.Prop[int64] // may be nil
	comments  bool
}

func declareWorkspaces(s *proc.Spec, maxString *proc.Prop[int64]) workspaces {
	return workspaces{tasks: proc.PerTask[workspace](s), maxString: maxString}
}

// take returns the task's workspace, to be released when the FlowFile is done.
func (ws workspaces) take(c *proc.Ctx) *workspace {
	w := ws.tasks.For(c)
	if w.ctx == nil {
		w.budget.Reserve = func(bytes int64) error { return w.ctx.Reserve(bytes) }
		w.opts = jsontree.Options{Comments: ws.comments, Budget: &w.budget}
		if ws.maxString != nil {
			w.opts.MaxString = int(min(ws.maxString.Get(), math.MaxInt32))
		}
	}
	w.ctx = c
	return w
}

// release lets go of a large document's memory, which the budget no longer covers.
func (w *workspace) release() {
	if w.budget.HasReserved() {
		*w = workspace{}
	}
	w.Forget()
}

// text returns a FlowFile's content as UTF-8, without a byte order mark.
func (w *workspace) text(f *proc.File) io.Reader {
	w.content = *f.Open()
	if w.charset != nil {
		return transform.NewReader(&w.content, unicode.BOMOverride(w.charset.NewDecoder()))
	}
	if w.isMarked(f) {
		return transform.NewReader(&w.content, unicode.BOMOverride(transform.Nop))
	}
	return &w.content
}

// isMarked reports whether content starts beyond ASCII, as JSON does only with a byte order mark.
func (w *workspace) isMarked(f *proc.File) bool {
	w.out = append(w.out[:0], 0)
	_, _ = f.Content().ReadAt(w.out, 0) // the read that follows reports a failure
	return w.out[0] >= utf8.RuneSelf
}

// open starts the decoder on a FlowFile's content.
func (w *workspace) open(f *proc.File) { w.Reset(w.text(f), w.opts) }

// encode returns v as JSON, which is valid until the workspace is used again.
func (w *workspace) encode(format jsontree.Format, v *jsontree.Value) (text []byte, err error) {
	w.out, err = format.Append(w.out[:0], v, &w.budget)
	return w.out, err
}

// explain gives a fault in a FlowFile's content its line and column. It reads the content again, so that reading pays nothing for them.
func (w *workspace) explain(f *proc.File, err error) error {
	fault, ok := errors.AsType[*jsontree.Error](err)
	if !ok {
		return err
	}
	at := position{line: 1, column: 1}
	_, _ = io.CopyN(&at, w.text(f), fault.Offset) // a failure here is the one being reported
	if errors.Is(err, jsontree.ErrTrailing) {
		return fmt.Errorf("line %d, column %d: %w, and would be lost. If each line is a document, split the lines first", at.line, at.column, fault.Err)
	}
	return fmt.Errorf("line %d, column %d of the JSON: %w", at.line, at.column, fault.Err)
}

type position struct{ line, column int }

func (at *position) Write(p []byte) (int, error) {
	for _, c := range p {
		if c == '\n' {
			at.line, at.column = at.line+1, 1
		} else if utf8.RuneStart(c) {
			at.column++
		}
	}
	return len(p), nil
}

// eachLine reads a FlowFile of JSON Lines, one document at a time. Blank lines are passed over.
func (w *workspace) eachLine(f *proc.File, visit func(number int, doc *jsontree.Value) error) error {
	lines := lineReader{in: bufio.NewReader(w.text(f))}
	for number := 1; !lines.exhausted; number++ {
		lines.ended = false
		w.Reset(&lines, w.opts)
		doc, err := w.Document()
		if err == nil {
			err = visit(number, doc)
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
