package compression

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"
)

// Levels are the values of "Compression Level".
var Levels = []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}

// idleWriters keeps closed writers by level. Making one costs far more than compressing a small FlowFile.
type idleWriters [10]sync.Pool

type reusable interface {
	io.WriteCloser
	Reset(io.Writer)
}

type borrowed struct {
	reusable
	pool *sync.Pool
}

func (b *borrowed) Close() error {
	w := b.reusable
	if b.reusable = nil; w == nil {
		return nil
	}
	err := w.Close()
	if err == nil {
		w.Reset(io.Discard)
		b.pool.Put(w)
	}
	return err
}

// NewWriter compresses into w, at a level from 0 to 9 if the format has levels. Close ends the stream.
func (f *Format) NewWriter(w io.Writer, level int) (io.WriteCloser, error) {
	pool := &f.idle[level]
	if idle, ok := pool.Get().(reusable); ok {
		idle.Reset(w)
		return &borrowed{idle, pool}, nil
	}
	fresh, err := f.writer(w, level)
	if r, ok := fresh.(reusable); ok && err == nil {
		return &borrowed{r, pool}, nil
	}
	return fresh, err
}

// Readable reports whether the format can be decompressed.
func (f *Format) Readable() bool { return f.reader != nil }

var (
	errCutShort = errors.New("it ends too early")
	errTrailing = errors.New("other data follows the compressed stream")
)

// buffers are those of one call of Decompress.
type buffers struct {
	in  *bufio.Reader
	out [64 << 10]byte
}

var idleBuffers = sync.Pool{New: func() any { return &buffers{in: bufio.NewReaderSize(nil, 64<<10)} }}

// Decompress writes what src holds to dst. Streams that follow each other are all read, where the format allows that.
func (f *Format) Decompress(dst io.Writer, src io.Reader, m Memory) error {
	if !f.Readable() {
		return errors.New("this format can only be written")
	}
	b := idleBuffers.Get().(*buffers)
	end := &ending{Reader: src}
	b.in.Reset(end)
	defer func() { b.in.Reset(nil); idleBuffers.Put(b) }()
	r, err := f.reader(b.in, m)
	if err == nil {
		_, err = io.CopyBuffer(struct{ io.Writer }{dst}, struct{ io.Reader }{r}, b.out[:]) // the wrappers make it use the buffer
	}
	_, dictionary := errors.AsType[*lzma.ErrDictSize](err)
	switch {
	case dictionary || errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return ErrWindow
	case err == io.EOF || err == io.ErrUnexpectedEOF: //nolint:errorlint // readers return these bare
		return errCutShort
	case err != nil:
		return err
	}
	if _, err := b.in.Peek(1); err == nil {
		return errTrailing
	}
	if f.footer != "" && string(end.last[:]) != f.footer {
		return errCutShort
	}
	return nil
}

// An ending remembers the last two bytes that were read, without the zeros that may pad a stream.
type ending struct {
	io.Reader
	last [2]byte
}

func (e *ending) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	for _, b := range data[max(0, len(data)-2):] {
		e.last = [2]byte{e.last[1], b}
	}
	return n, err
}
