package text

import (
	"io"

	"millrace/proc"
)

// A window holds one block of a FlowFile's content at a time, for the types that cut it by offsets.
type window struct {
	c       *proc.Ctx
	content proc.Content
	buf     []byte
	held    []byte
	start   int64 // of held
}

func (ws *workspace) window(c *proc.Ctx, f *proc.File) window {
	return window{c: c, content: f.Content(), buf: ws.buffer()}
}

// from returns the bytes at an offset: at least so many, unless the content ends first. They are valid until the next call.
func (w *window) from(offset int64, least int) ([]byte, error) {
	end := w.start + int64(len(w.held))
	if offset >= w.start && min(offset+int64(least), w.content.Size()) <= end {
		return w.held[offset-w.start:], nil
	}
	if err := w.c.Context().Err(); err != nil {
		return nil, err
	}
	if len(w.buf) < 2*least {
		w.buf = make([]byte, 2*least)
	}
	w.start, w.held = offset, w.buf[:min(int64(len(w.buf)), w.content.Size()-offset)]
	_, err := w.content.ReadAt(w.held, offset)
	return w.held, err
}

// copyTo writes a range, which is read again only if it is no longer held.
func (w *window) copyTo(out io.Writer, start, end int64) (err error) {
	if start >= w.start && end <= w.start+int64(len(w.held)) {
		_, err = out.Write(w.held[start-w.start : end-w.start])
	} else {
		_, err = w.content.Slice(start, end-start).WriteTo(out)
	}
	return err
}

// A lineSpan is where a line lies in the content. Its line end runs from textEnd to end.
type lineSpan struct{ start, textEnd, end int64 }

func (l lineSpan) isBlank() bool { return l.textEnd == l.start }
func (l lineSpan) isEnded() bool { return l.textEnd < l.end }

// lineAt returns the line that starts at an offset, however long it is.
func (w *window) lineAt(start int64) (lineSpan, error) {
	for at := start; at < w.content.Size(); {
		data, err := w.from(at, 1)
		if err != nil {
			return lineSpan{}, err
		}
		i := indexLineEnd(data)
		if i < 0 {
			at += int64(len(data))
			continue
		}
		line := lineSpan{start, at + int64(i), at + int64(i) + 1}
		if data[i] == '\r' {
			if data, err = w.from(line.end, 1); len(data) > 0 && data[0] == '\n' {
				line.end++
			}
		}
		return line, err
	}
	return lineSpan{start, w.content.Size(), w.content.Size()}, nil
}
