package json

import (
	"errors"
	"fmt"
	"io"
	"math"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/lang/jsontree"
	"millrace/lang/memory"
	"millrace/proc"
)

const (
	toContent   = "flowfile-content"
	toAttribute = "flowfile-attribute"
	oneDocument = "FLOW_FILE"
	jsonLines   = "JSON_LINES"
)

func declareMaxString(s *proc.Spec) *proc.Prop[int64] {
	return s.Size("Max String Length").Default("20 MB").Check(proc.AtLeast[int64](1)).Doc("A document with a longer string fails.")
}

// A workspace is what a task keeps from one document to the next.
type workspace struct {
	jsontree.Decoder
	opts    jsontree.Options
	charset encoding.Encoding // of content with no byte order mark; nil is UTF-8
	budget  memory.Budget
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
	r, err := charset.Decode(f.Open(), w.charset)
	if err != nil {
		return f.Open() // the store has failed the FlowFile, and says so again at the next read
	}
	return r
}

// open starts the decoder on a FlowFile's content.
func (w *workspace) open(f *proc.File) { w.Reset(w.text(f), w.opts) }

// document reads a FlowFile that is one document and nothing more.
func (w *workspace) document(f *proc.File) (*jsontree.Value, error) {
	w.open(f)
	doc, err := w.Document()
	return doc, w.explain(f, err)
}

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
