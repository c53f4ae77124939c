package sockets

import (
	"bytes"
	"io"
	"slices"
)

// A framer cuts a stream into the messages between its delimiters.
type framer struct {
	delimiter []byte
	longest   int
	emit      func(message []byte) // the bytes are valid only during the call
	tooLong   func()               // called once for each message that is passed over
}

// run reads until an error. At a clean end, what follows the last delimiter is a message too. Otherwise it may be
// cut short, so it is not emitted, and unfinished is its length.
func (f framer) run(r io.Reader) (unfinished int, err error) {
	var pending []byte
	skipping := false
	finish := func(message []byte) {
		if !skipping && len(message) > f.longest {
			f.tooLong()
		} else if !skipping {
			f.emit(message)
		}
		skipping = false
	}
	for overlap := len(f.delimiter) - 1; err == nil; {
		searched := max(0, len(pending)-overlap)
		pending = slices.Grow(pending, 4<<10)
		var n int
		n, err = r.Read(pending[len(pending):cap(pending)])
		rest := pending[:len(pending)+n]
		for i := bytes.Index(rest[searched:], f.delimiter); i >= 0; i = bytes.Index(rest, f.delimiter) {
			finish(rest[:searched+i])
			rest, searched = rest[searched+i+len(f.delimiter):], 0
		}
		if len(rest) > f.longest+overlap {
			finish(rest)
			rest, skipping = rest[len(rest)-overlap:], true
		}
		if len(rest) < len(pending)+n {
			rest = append(pending[:0], rest...)
		}
		pending = rest
	}
	if err != io.EOF {
		return len(pending), err
	}
	if len(pending) > 0 {
		finish(pending)
	}
	return 0, nil
}
