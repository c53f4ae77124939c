package api

import (
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// answerOptions let an attribute that is not valid UTF-8 show with replacement characters.
var answerOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// respond answers with JSON, unless there is an error. A new resource's URL goes in the Location header.
func (c *call) respond(answer any, err error) error {
	if c.badQuery != nil {
		return c.badQuery
	}
	if err != nil {
		return err
	}
	w := &answerWriter{c: c, answer: answer}
	switch err := json.MarshalWrite(w, answer, answerOptions); {
	case err != nil && w.begun:
		panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
	case err != nil:
		return err
	case !w.begun:
		c.w.Header().Set("Content-Length", strconv.Itoa(len(w.held)))
		w.begin()
	}
	return nil
}

// mostHeld is the size past which an answer is sent as it is made, without its length.
const mostHeld = 1 << 20

type answerWriter struct {
	c      *call
	answer any
	held   []byte
	begun  bool
}

func (w *answerWriter) Write(data []byte) (int, error) {
	if !w.begun && len(w.held)+len(data) <= mostHeld {
		w.held = append(w.held, data...)
		return len(data), nil
	}
	if !w.begun {
		w.begin()
	}
	_, _ = w.c.w.Write(data) // the client has gone
	return len(data), nil
}

func (w *answerWriter) begin() {
	c := w.c
	if located, ok := w.answer.(interface{ location() string }); ok && c.route.status != http.StatusOK {
		c.w.Header().Set("Location", located.location())
	}
	c.admitLacking()
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(c.route.status)
	_, _ = c.w.Write(w.held) // the client has gone
	w.held, w.begun = nil, true
}
