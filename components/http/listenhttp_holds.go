package http

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"millrace/flowfile"
)

const (
	holdsPath = "/holds/"
	mostHolds = 1000
)

// holds are the posts whose senders have yet to confirm them. They are not durable: a sender keeps its data until then.
type holds struct {
	mu   sync.Mutex
	byID map[string]held
}

type held struct {
	*post
	expiry *time.Timer
}

func (h *holds) add(id string, p *post, lifetime time.Duration, expire func()) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byID == nil {
		h.byID = map[string]held{}
	}
	if len(h.byID) >= mostHolds {
		return false
	}
	h.byID[id] = held{p, time.AfterFunc(lifetime, expire)}
	return true
}

// take returns nil if there is no such hold.
func (h *holds) take(id string) *post {
	h.mu.Lock()
	defer h.mu.Unlock()
	found, ok := h.byID[id]
	if ok {
		found.expiry.Stop()
		delete(h.byID, id)
	}
	return found.post
}

func (h *holds) clear() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, found := range h.byID {
		found.expiry.Stop()
		release(found.parts)
	}
	clear(h.byID)
}

func (l *postListener) hold(r *request, p *post) error {
	id, sender := flowfile.NewUUID().String(), r.remoteHost()
	expire := func() {
		if l.holds.take(id) != nil {
			release(p.parts)
			l.c.Warn(fmt.Errorf("%s did not confirm its post within the %q, so that is discarded", sender, l.holdTime.Name()))
		}
	}
	if !l.holds.add(id, p, l.holdTime.Get(), expire) {
		release(p.parts)
		return errBusy
	}
	location := l.base + holdsPath + id
	r.w.Header().Set("Location", location)
	r.w.Header().Set("x-location-uri-intent", "flowfile-hold")
	r.w.WriteHeader(http.StatusSeeOther)
	_, _ = io.WriteString(r, location) // if the client has left, the hold expires
	return nil
}

func (l *postListener) confirm(r *request, id string) error {
	if r.Method != http.MethodDelete {
		return r.wrongMethod(http.MethodDelete)
	}
	if _, _, err := l.authorize(r); err != nil {
		return err
	}
	p := l.holds.take(id)
	if p == nil {
		return refuse(http.StatusNotFound, "There is no such hold")
	}
	return l.store(r, p, http.StatusOK)
}
