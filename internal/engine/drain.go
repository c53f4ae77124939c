package engine

import (
	"context"
	"time"
)

// Drain waits until the sources have found nothing more and nothing can move. The engine must be UntilIdle.
func (e *Engine) Drain(ctx context.Context) error {
	for {
		until, err := e.Settle(ctx)
		if err != nil || until.IsZero() {
			return err
		}
		e.mu.Lock()
		err = e.await(ctx, func() bool { return e.busy > 0 || !e.awaited().Equal(until) })
		e.mu.Unlock()
		if err != nil {
			return err
		}
	}
}

// Settle is Drain without waiting for time to pass: it returns when the flow can go on, or the zero time if it is idle.
func (e *Engine) Settle(ctx context.Context) (time.Time, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for {
		if err := e.await(ctx, func() bool { return e.busy == 0 }); err != nil {
			return time.Time{}, err
		}
		if err := e.store.Err(); err != nil {
			return time.Time{}, err
		}
		for _, n := range e.nodes {
			e.poke(n) // an alarm may be just about to ring
		}
		if e.busy > 0 {
			continue
		}
		if until := e.awaited(); !until.IsZero() {
			return until, nil
		}
		if !e.lookAgain() && !e.flushOne() && !e.sweepAll() {
			return time.Time{}, nil
		}
	}
}

// awaited returns the first moment at which time alone will let something move: the end of a retry's back-off,
// a processor's next scheduled run, a file that will have stopped growing.
func (e *Engine) awaited() (first time.Time) {
	now := e.cfg.Clock.Now()
	for _, n := range e.nodes {
		stalled := !n.idleUntil.IsZero() && n.wakeAt.IsZero()
		if n.state != running || !n.source && (stalled || len(n.held) > 0 && !n.hasInput(now)) {
			continue
		}
		first = sooner(first, e.due(n, now))
	}
	return first
}

func (n *node) hasInput(now time.Time) bool {
	for _, q := range n.inputs {
		if !q.readyAt(now).IsZero() {
			return true
		}
	}
	return false
}

// lookAgain has the polling sources look once more if the flow has written something since, which may be for them.
func (e *Engine) lookAgain() bool {
	for _, n := range e.nodes {
		if n.exhausted && n.plan.Instance.Polls() && n.trouble == "" && n.outsideSeen != e.outside {
			n.exhausted, n.idleUntil = false, time.Time{}
			e.poke(n)
		}
	}
	return e.busy > 0 || !e.awaited().IsZero()
}

// flushOne tells the first processor that holds FlowFiles to let them go. Those after it may yet get more.
func (e *Engine) flushOne() bool {
	for _, n := range e.nodes {
		if len(n.held) > 0 && !n.pushed && n.state == running && n.fullOutput() == nil {
			n.flush, n.pushed = true, true
			e.poke(n)
			return true
		}
	}
	return false
}

// sweepAll drops what has expired, so that it is not reported as left.
func (e *Engine) sweepAll() bool {
	for _, q := range e.queues {
		if before := q.expired; q.oldest() < q.expiredBefore(e.cfg.Clock.Now()) {
			if e.sweep(q); q.expired > before {
				return true
			}
		}
	}
	return false
}
