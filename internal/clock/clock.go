// Package clock is the engine's source of time: the real one, or one that a test moves.
package clock

import (
	"slices"
	"sync"
	"time"
)

// A Clock tells the time and calls back later.
type Clock interface {
	Now() time.Time
	// AfterFunc calls f once d has passed, and never from within AfterFunc. Calling stop may prevent that.
	AfterFunc(d time.Duration, f func()) (stop func() bool)
}

// Real is the wall clock.
type Real struct{}

// Now implements Clock.
func (Real) Now() time.Time { return time.Now() }

// AfterFunc implements Clock.
func (Real) AfterFunc(d time.Duration, f func()) func() bool { return time.AfterFunc(d, f).Stop }

// Fake is a clock that stands still until it is stepped.
type Fake struct {
	mu     sync.Mutex
	now    time.Time
	timers []*timer
}

type timer struct {
	at time.Time
	f  func()
}

// NewFake returns a clock that shows start.
func NewFake(start time.Time) *Fake { return &Fake{now: start} }

// Now implements Clock.
func (c *Fake) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// AfterFunc implements Clock.
func (c *Fake) AfterFunc(d time.Duration, f func()) func() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &timer{c.now.Add(d), f}
	c.timers = append(c.timers, t)
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		before := len(c.timers)
		c.timers = slices.DeleteFunc(c.timers, func(other *timer) bool { return other == t })
		return len(c.timers) < before
	}
}

// Step moves to the first timer that is due by limit, calls it and returns true. With none, it moves to limit.
func (c *Fake) Step(limit time.Time) bool {
	c.mu.Lock()
	slices.SortStableFunc(c.timers, func(a, b *timer) int { return a.at.Compare(b.at) })
	next := &timer{at: limit}
	if len(c.timers) > 0 && !c.timers[0].at.After(limit) {
		next, c.timers = c.timers[0], c.timers[1:]
	}
	if next.at.After(c.now) {
		c.now = next.at
	}
	c.mu.Unlock()
	if next.f != nil {
		next.f()
	}
	return next.f != nil
}
