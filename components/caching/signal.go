package caching

import (
	"cmp"
	"fmt"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/proc"
	"millrace/service/cache"
)

// A signal is what Notify leaves for Wait. It is stored as NiFi's JSON, which flows read and write themselves too.
type signal struct {
	Counts     map[string]int64  `json:"counts"`
	Attributes map[string]string `json:"attributes"`
	Releasable int64             `json:"releasableCount"` // FlowFiles that may go for counts that are already used up
}

// The counter that is named by default, and the one that takes from the total what Wait has used of it.
const defaultCounter, consumedCounter = "default", "consumed"

// decodeSignal returns nil if there is none.
func decodeSignal(id string, e cache.Entry) (*signal, error) {
	if !e.Found {
		return nil, nil
	}
	s := newSignal()
	if err := json.Unmarshal([]byte(e.Value), s, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("The cache's value for %s is not a signal from Notify. Give each use of a cache its own keys", proc.Quote(id))
	}
	if s.Counts == nil {
		s.Counts = map[string]int64{}
	}
	if s.Attributes == nil {
		s.Attributes = map[string]string{}
	}
	return s, nil
}

func newSignal() *signal { return &signal{Counts: map[string]int64{}, Attributes: map[string]string{}} }

func (s *signal) entry() (cache.Entry, error) {
	if s == nil {
		return cache.Entry{}, nil
	}
	text, err := json.Marshal(s, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return cache.Entry{Value: string(text), Found: true}, err
}

// count returns a counter, or with no name, the total.
func (s *signal) count(name string) (total int64) {
	if name != "" {
		return s.Counts[name]
	}
	for _, n := range s.Counts {
		total += n
	}
	return total
}

// A need is what a waiting FlowFile asks of its signal.
type need struct {
	counter         string
	target, release int64 // so many counts let so many FlowFiles go. A release of 0 is any number, and uses none up
}

func (n need) consumes() bool { return n.target > 0 && n.release > 0 }

// allows reports whether at least one FlowFile could go.
func (s *signal) allows(n need) bool {
	return s.count(n.counter) >= n.target || n.consumes() && s.Releasable > 0
}

// release returns how many of some FlowFiles may go, given that the signal allows one, and uses up the counts for them.
func (s *signal) release(n need, waiting int) int {
	if !n.consumes() {
		return waiting
	}
	if passes := s.count(n.counter) / n.target; s.Releasable < int64(waiting) && passes > 0 {
		s.Releasable = max(0, s.Releasable) + min(passes, math.MaxInt64/2/n.release)*n.release
		s.Counts[cmp.Or(n.counter, consumedCounter)] -= passes * n.target
	}
	released := min(s.Releasable, int64(waiting))
	s.Releasable -= released
	return int(released)
}

func (s *signal) usedUp() bool { return s.Releasable == 0 && s.count("") == 0 }
