package engine

import "time"

// An alarm calls back under Engine.mu at the earliest time that it has been set for. Engine.mu guards it.
type alarm struct {
	at   time.Time
	stop func() bool
	turn uint64 // a callback from an earlier turn lost a race with cancel
}

func (a *alarm) set(e *Engine, at time.Time, ring func()) {
	if a.stop != nil && !at.Before(a.at) {
		return
	}
	a.cancel()
	turn := a.turn
	a.at, a.stop = at, e.cfg.Clock.AfterFunc(at.Sub(e.cfg.Clock.Now()), func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if a.turn == turn {
			a.cancel()
			ring()
			e.changed.Broadcast()
		}
	})
}

func (a *alarm) cancel() {
	if a.turn++; a.stop != nil {
		a.stop()
		a.stop = nil
	}
}

// How long to wait before trying again what failed, and before looking again where there was nothing.
const (
	retryFirst, retryLongest = time.Second, time.Minute
	idleFirst, idleLongest   = 10 * time.Millisecond, time.Second
)

// A backoff is a wait that doubles. Its zero value starts again.
type backoff time.Duration

func (b *backoff) next(first, longest time.Duration) time.Duration {
	*b = backoff(min(longest, max(first, 2*time.Duration(*b))))
	return time.Duration(*b)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// sooner returns the earlier of two times, where the zero time is never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
