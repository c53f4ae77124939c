package http

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"millrace/proc"
)

// A watchdog cancels a request that makes no progress. Deadlines on the connection would not do, since HTTP/2 shares it.
type watchdog struct {
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	timer   *time.Timer
	limit   *proc.Prop[time.Duration] // that it is waiting out, if any
	expired error
}

// watch starts the time anew. With a limit that is nil or 0 it waits for ever.
func (w *watchdog) watch(limit *proc.Prop[time.Duration]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch w.limit = limit; {
	case limit == nil || limit.Get() == 0:
		if w.limit = nil; w.timer != nil {
			w.timer.Stop()
		}
	case w.timer == nil:
		w.timer = time.AfterFunc(limit.Get(), w.bark)
	default:
		w.timer.Reset(limit.Get())
	}
}

func (w *watchdog) bark() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.limit != nil {
		w.expired = timeout{w.limit}
		w.cancel(w.expired)
	}
}

func (w *watchdog) end() { w.watch(nil); w.cancel(nil) }

// explain returns the timeout in place of whatever error it has caused.
func (w *watchdog) explain(err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && err != io.EOF && w.expired != nil { //nolint:errorlint // a reader's end is never wrapped
		return w.expired
	}
	return err
}

// watched is a body with a limit on the time that each read takes, and on the time after it.
type watched struct {
	io.ReadCloser
	dog           *watchdog
	during, after *proc.Prop[time.Duration]
}

func (b watched) Read(p []byte) (int, error) {
	b.dog.watch(b.during)
	n, err := b.ReadCloser.Read(p)
	b.dog.watch(b.after)
	return n, b.dog.explain(err)
}

// endingBody is the body of a response, with which the request ends.
type endingBody struct{ watched }

var (
	errNoAnswer  = errors.New("the server closed the connection without an answer")
	errBrokenOff = errors.New("the server closed the connection before the end of its answer")
)

func (b endingBody) Read(p []byte) (int, error) {
	n, err := b.watched.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errBrokenOff
	}
	return n, err
}

func (b endingBody) Close() error {
	defer b.dog.end()
	return b.watched.Close()
}

// A timeout is the error of a property whose time has passed.
type timeout struct{ *proc.Prop[time.Duration] }

func (t timeout) Error() string {
	return fmt.Sprintf("nothing moved for %v, which is the %q", t.Get(), t.Name())
}
