package proc

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"millrace/flowfile"
)

// Content is a FlowFile's bytes as they were when it was asked for. The zero Content is empty.
// Reading checks checksums. If it fails, so does the FlowFile, whatever the component does with the error.
type Content struct {
	claim flowfile.Claim
	owner *File
}

// Content returns the FlowFile's content.
func (f *File) Content() Content { return Content{f.claim, f} }

// SetContent replaces the FlowFile's content, and copies no bytes.
func (f *File) SetContent(c Content) *File { f.abortWrite(); f.claim = c.claim; return f }

// Size returns the length of the content.
func (f *File) Size() int64 { return f.claim.Len }

// Open returns a reader of the content, which needs no closing.
func (f *File) Open() *io.SectionReader { return f.Content().Open() }

// Bytes returns the whole content, drawing on the memory budget as [Ctx.Reserve] does.
func (f *File) Bytes() ([]byte, error) {
	if err := f.s.reserve(f.Size()); err != nil {
		return nil, err
	}
	data := make([]byte, f.Size())
	_, err := f.Content().ReadAt(data, 0)
	return data, err
}

// Size returns the length of the content.
func (c Content) Size() int64 { return c.claim.Len }

// Slice returns n bytes from off, and copies none.
func (c Content) Slice(off, n int64) Content { return Content{c.claim.Slice(off, n), c.owner} }

// Open returns a reader, which needs no closing.
func (c Content) Open() *io.SectionReader { return io.NewSectionReader(c, 0, c.claim.Len) }

// ReadAt implements io.ReaderAt.
func (c Content) ReadAt(p []byte, off int64) (n int, err error) {
	if off < 0 {
		return 0, fs.ErrInvalid
	}
	if left := max(0, c.claim.Len-off); int64(len(p)) > left {
		p, err = p[:left], io.EOF
	}
	if len(p) > 0 {
		if err := c.owner.s.task.ReadContent(c.claim, p, off); err != nil {
			return 0, c.owner.noteFault(err)
		}
	}
	return len(p), err
}

var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

// WriteTo copies the content to w.
func (c Content) WriteTo(w io.Writer) (int64, error) { return copyPooled(w, c.Open()) }

func copyPooled(w io.Writer, r io.Reader) (int64, error) {
	buf := copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buf)
	// The wrappers hide ReadFrom and WriteTo, which would bring buffers of their own.
	return io.CopyBuffer(struct{ io.Writer }{w}, struct{ io.Reader }{r}, buf[:])
}

// A Writer makes a FlowFile's new content. It is buffered.
type Writer struct {
	f   *File
	out ContentWriter
}

// Create starts new content for the FlowFile. It replaces the old at Close, or else when the call returns;
// until then the old can still be read.
func (f *File) Create() *Writer {
	f.abortWrite()
	f.writer = &Writer{f, f.s.task.NewContent()}
	return f.writer
}

// Write replaces the content with what write writes, unless that fails.
func (f *File) Write(write func(w io.Writer) error) error {
	w := f.Create()
	if err := write(w); err != nil {
		f.abortWrite()
		return err
	}
	return w.Close()
}

// WriteFrom replaces the content with all that r holds, unless reading it fails.
func (f *File) WriteFrom(r io.Reader) error {
	return f.Write(func(w io.Writer) error {
		_, err := copyPooled(w, r)
		return err
	})
}

// WriteBytes replaces the content with data.
func (f *File) WriteBytes(data []byte) error {
	return f.Write(func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

var errWriterClosed = errors.New("the content's writer is closed")

func (w *Writer) Write(p []byte) (int, error) {
	if w.out == nil {
		return 0, errWriterClosed
	}
	n, err := w.out.Write(p)
	if err != nil {
		err = w.f.noteFault(Retry(err))
	}
	return n, err
}

// Close makes what was written the FlowFile's content.
func (w *Writer) Close() error {
	if w.out == nil {
		return nil
	}
	claim, err := w.out.Finish()
	w.out, w.f.writer = nil, nil
	if err != nil {
		return w.f.noteFault(Retry(err))
	}
	w.f.claim = claim
	return nil
}

func (f *File) finishWrite() {
	if f.writer != nil {
		_ = f.writer.Close() // a failure is noted as a fault
	}
}

func (f *File) abortWrite() {
	if w := f.writer; w != nil {
		w.out.Abort()
		w.out, f.writer = nil, nil
	}
}

// noteFault remembers an error of the store's, so that a component which swallows it cannot commit half a result.
func (f *File) noteFault(err error) error {
	f.s.faultMu.Lock()
	defer f.s.faultMu.Unlock()
	fault := &f.s.fault
	if f.root != nil {
		fault = &f.root.fault
	}
	if *fault == nil {
		*fault = err
	}
	return err
}
