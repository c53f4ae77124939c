package sockets

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"millrace/proc"
)

// A sender is the other end of a connection, or of a datagram.
type sender struct {
	host, port      string
	subject, issuer string // of its certificate, if it has shown one
}

type message struct {
	data []byte
	from *sender
}

// An inbox carries messages from the sockets' goroutines to the processor's task.
type inbox struct {
	c        *proc.Ctx
	messages chan message // closed once the sockets are
	memory   *semaphore.Weighted
	asleep   atomic.Bool // the task has found nothing, and must be woken
	returned []message   // by a commit that failed, the oldest last; the task's own
}

// Messages up to smallMessage are bounded by their count. Larger ones share largeMemory too.
const smallMessage, largeMemory = 4 << 10, 64 << 20

func (m message) weight() int64 {
	if len(m.data) <= smallMessage {
		return 0
	}
	return min(int64(len(m.data)), largeMemory)
}

func newInbox(c *proc.Ctx, size int) *inbox {
	in := &inbox{c: c, messages: make(chan message, size), memory: semaphore.NewWeighted(largeMemory)}
	in.asleep.Store(true)
	return in
}

// put waits for room, until ctx ends. It calls full first if it has to wait.
func (in *inbox) put(ctx context.Context, m message, full func()) {
	if weight := m.weight(); weight > 0 && !in.memory.TryAcquire(weight) {
		if full(); in.memory.Acquire(ctx, weight) != nil {
			return
		}
	}
	select {
	case in.messages <- m:
	default:
		full()
		select {
		case in.messages <- m:
		case <-ctx.Done():
		}
	}
	if in.asleep.CompareAndSwap(true, false) {
		in.c.Wake()
	}
}

// take returns up to most messages, and puts them back if the call is undone. Once it has one it waits a moment for
// each further one, so that a burst makes a batch. While the processor stops it waits for the sockets to close.
func (in *inbox) take(c *proc.Ctx, most int) (batch []message) {
	const pause, longest = 20 * time.Millisecond, time.Second
	for began := time.Now(); len(batch) < most; {
		var wait time.Duration
		if len(batch) > 0 {
			wait = min(pause, longest-time.Since(began))
		} else if c.Context().Err() != nil {
			wait = 2 * lastCall
		}
		m, ok := in.next(wait)
		if !ok {
			break
		}
		batch = append(batch, m)
	}
	if len(batch) > 0 {
		c.OnRollback(func() {
			for _, m := range slices.Backward(batch) {
				in.returned = append(in.returned, m)
			}
		})
	}
	return batch
}

func (in *inbox) next(wait time.Duration) (m message, ok bool) {
	if last := len(in.returned) - 1; last >= 0 {
		m = in.returned[last]
		in.returned = slices.Delete(in.returned, last, last+1)
		return m, true
	}
	if len(in.messages) == 0 {
		in.asleep.Store(true) // before the last look, so that a message is either seen or wakes the task
	}
	if len(in.messages) > 0 {
		m, ok = <-in.messages
	} else if wait > 0 {
		select {
		case m, ok = <-in.messages:
		case <-time.After(wait):
		}
	}
	if weight := m.weight(); weight > 0 {
		in.memory.Release(weight)
	}
	return m, ok
}
