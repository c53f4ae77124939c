// Package textio buffers the output of the text formats.
package textio

import (
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	flushAt      = 32 << 10
	maxPooledCap = 8 * flushAt
)

var errClosed = errors.New("the record writer is closed")

// Buffers start empty and grow, so that a thousand open writers with a few rows each stay small.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Output is a buffer that an encoder appends to directly.
type Output struct {
	Buf []byte

	w      io.Writer
	pooled *[]byte
	err    error
}

// NewOutput returns an Output that drains into w.
func NewOutput(w io.Writer) Output {
	pooled := buffers.Get().(*[]byte)
	return Output{Buf: *pooled, w: w, pooled: pooled}
}

// Spill writes the buffer out if it has grown enough. Call it after each row.
func (o *Output) Spill() error {
	if len(o.Buf) >= flushAt {
		o.flush()
	}
	return o.err
}

func (o *Output) flush() {
	if o.err == nil && len(o.Buf) > 0 {
		if _, err := o.w.Write(o.Buf); err != nil {
			o.err = fmt.Errorf("cannot write the records: %w", err)
		}
	}
	o.Buf = o.Buf[:0]
}

// Closed reports whether Close was called.
func (o *Output) Closed() bool { return o.pooled == nil }

// Close writes what is left and gives the buffer up. It must be called at most once.
func (o *Output) Close() error {
	o.flush()
	if cap(o.Buf) <= maxPooledCap {
		*o.pooled = o.Buf
		buffers.Put(o.pooled)
	}
	err := o.err
	*o = Output{err: errClosed}
	return err
}
