package packaging

import "io"

// A window buffers an io.ReaderAt for one goroutine that makes many small reads close to each other.
type window struct {
	source io.ReaderAt
	size   int64
	start  int64
	data   []byte
}

const windowSize = 64 << 10

func (w *window) ReadAt(p []byte, off int64) (int, error) {
	end := off + int64(len(p))
	if len(p) > windowSize/2 || off < 0 || end > w.size {
		return w.source.ReadAt(p, off)
	}
	if off < w.start || end > w.start+int64(len(w.data)) {
		if w.data == nil {
			w.data = make([]byte, min(windowSize, w.size))
		}
		w.start, w.data = off, w.data[:min(windowSize, w.size-off)]
		if n, err := w.source.ReadAt(w.data, off); n < len(w.data) {
			w.data = w.data[:0]
			return 0, err
		}
	}
	return copy(p, w.data[off-w.start:]), nil
}
