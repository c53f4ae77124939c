package listen

import (
	"io"
	"net/http"
	"time"
)

// writePiece is how much of an answer must get through within the limit.
const writePiece = 64 << 10

// withoutStalls drops a client that stops sending its body or taking its answer. A deadline is set only while
// the server waits for the client, so a transfer may take any time, and a stream may be silent.
// Errors from setting a deadline mean a closed connection, which the next read or write reports.
func withoutStalls(next http.Handler, limit time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		if r.ContentLength != 0 {
			// Set at once, since net/http itself reads a body that the handler does not.
			_ = control.SetReadDeadline(time.Now().Add(limit))
			r = r.WithContext(r.Context()) // a copy, since net/http looks at the type of the first one's body
			r.Body = &watchedBody{ReadCloser: r.Body, control: control, limit: limit}
		}
		answer := &watchedAnswer{w, control, limit}
		defer answer.arm() // for what net/http still has buffered
		next.ServeHTTP(answer, r)
	})
}

type watchedBody struct {
	io.ReadCloser
	control *http.ResponseController
	limit   time.Duration
	ended   bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if !b.ended {
		_ = b.control.SetReadDeadline(time.Now().Add(b.limit))
	}
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF {
		_ = b.control.SetReadDeadline(time.Time{})
	}
	b.ended = b.ended || err != nil
	return n, err
}

type watchedAnswer struct {
	http.ResponseWriter
	control *http.ResponseController
	limit   time.Duration
}

func (a *watchedAnswer) arm()    { _ = a.control.SetWriteDeadline(time.Now().Add(a.limit)) }
func (a *watchedAnswer) disarm() { _ = a.control.SetWriteDeadline(time.Time{}) }

func (a *watchedAnswer) Write(p []byte) (written int, err error) {
	defer a.disarm()
	for {
		a.arm()
		n, err := a.ResponseWriter.Write(p[written:min(written+writePiece, len(p))])
		if written += n; err != nil || written == len(p) {
			return written, err
		}
	}
}

func (a *watchedAnswer) FlushError() error {
	a.arm()
	defer a.disarm()
	return a.control.Flush()
}

func (a *watchedAnswer) Flush()                      { _ = a.FlushError() }
func (a *watchedAnswer) Unwrap() http.ResponseWriter { return a.ResponseWriter }
