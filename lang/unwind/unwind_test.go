package unwind

import (
	"errors"
	"io"
	"testing"
)

func TestOnlyItsOwnPanicsEnd(t *testing.T) {
	type column int
	var at column
	var escaped any
	run := func(f func()) (err error) {
		defer func() { escaped = recover() }()
		defer Catch(&err)
		defer On(func(c column) { at = c })
		f()
		return io.ErrClosedPipe
	}
	if err := run(func() {}); !errors.Is(err, io.ErrClosedPipe) || at != 0 || escaped != nil {
		t.Errorf("a return gives %v, %v and %v", err, at, escaped)
	}
	if err := run(func() { Fail("line %d: %w", 2, io.EOF) }); !errors.Is(err, io.EOF) || err.Error() != "line 2: EOF" || escaped != nil {
		t.Errorf("Fail gives %v and %v", err, escaped)
	}
	if err := run(func() { panic(column(7)) }); err != nil || at != 7 || escaped != nil {
		t.Errorf("a column gives %v, %v and %v", err, at, escaped)
	}
	if err := run(func() { panic("a bug") }); err != nil || escaped != "a bug" {
		t.Errorf("another panic gives %v and %v", err, escaped)
	}
}
