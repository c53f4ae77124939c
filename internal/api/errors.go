package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"millrace/internal/audit"
	"millrace/internal/live"
	"millrace/internal/refusal"
	"millrace/lang/units"
)

// A statusError is a refusal that only HTTP has a reason for. For all others, see package refusal.
type statusError struct {
	status  int
	message string
}

func (e statusError) Error() string { return e.message }

var statusOfReason = map[refusal.Reason]int{
	refusal.IsInvalid: http.StatusBadRequest, refusal.IsMissing: http.StatusNotFound,
	refusal.IsConflict: http.StatusConflict, refusal.IsTooLarge: http.StatusRequestEntityTooLarge, refusal.IsForbidden: http.StatusForbidden,
}

// statusOf returns the status of a refusal, or 0.
func statusOf(err error) int {
	if own, ok := errors.AsType[statusError](err); ok {
		return own.status
	}
	return statusOfReason[refusal.ReasonOf(err)]
}

// fail answers with one line of text, as NiFi does.
func (c *call) fail(err error) {
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		c.refuseBody(large.Limit)
		return
	}
	status := statusOf(err)
	if status == 0 && errors.Is(err, context.Canceled) {
		status = http.StatusServiceUnavailable
	} else if status == 0 {
		status = http.StatusInternalServerError
		c.Log.Error(fmt.Sprintf("%s %s failed: %v", c.r.Method, c.r.URL.EscapedPath(), err))
	}
	if status == http.StatusForbidden && c.user != "" {
		c.auditFailure(audit.Refusal, c.path("id"), err.Error())
	}
	if held, ok := errors.AsType[live.QueuedError](err); ok { // so that a client can ask what is to become of them
		c.w.Header().Set("Millrace-Queued", fmt.Sprintf("count=%d, bytes=%d", held.Count, held.Bytes))
	}
	c.admitLacking()
	http.Error(c.w, c.redact(sentence(err)), status)
}

// refuseBody answers at once, and then reads on for a moment. Many clients send all of a body before they read, and would see only a broken connection.
func (c *call) refuseBody(limit int64) {
	const linger = 5 * time.Second
	text := fmt.Sprintf("The body is larger than %s, the limit of this route.\n", units.FormatSize(limit))
	control, header := http.NewResponseController(c.w), c.w.Header()
	readsOn := c.user != "" && c.r.Header.Get("Expect") == "" && control.EnableFullDuplex() == nil
	header.Set("Content-Type", "text/plain; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(len(text)))
	header.Set("Connection", "close")
	c.w.WriteHeader(http.StatusRequestEntityTooLarge)
	if _, err := io.WriteString(c.w, text); err != nil || !readsOn || control.Flush() != nil {
		return
	}
	for until := time.Now().Add(linger); time.Now().Before(until); {
		if _, err := io.CopyN(io.Discard, c.r.Body, 64<<10); err != nil {
			return
		}
	}
}

func (c *call) recoverPanic() {
	switch cause := recover(); cause {
	case nil:
	case http.ErrAbortHandler:
		panic(cause)
	default:
		c.Log.Error(fmt.Sprintf("%v\n%s", cause, debug.Stack()))
		c.fail(errors.New("A fault in Millrace. The server's log has the details"))
	}
}

// sentence returns an error with a capital, and a full stop unless it ends in a question.
func sentence(err error) string {
	text := err.Error()
	if !strings.HasSuffix(text, ".") && !strings.HasSuffix(text, "?") {
		text += "."
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentences(problems []error) (texts []string) {
	for _, problem := range problems {
		texts = append(texts, sentence(problem))
	}
	return texts
}
