package engine

import (
	"math"
	"slices"
	"time"

	"millrace/flowfile"
	"millrace/internal/store/frame"
)

// The functions here are called with Engine.mu held, and let go of it for their I/O.

// expiredBefore returns the time before which a FlowFile must have entered the flow to have expired.
func (q *queue) expiredBefore(now time.Time) int64 {
	if q.link == nil || q.link.Expiration == 0 {
		return math.MinInt64
	}
	return now.UnixMilli() - q.link.Expiration.Milliseconds()
}

// watchExpiry sees to it that a FlowFile which entered the flow at some time is dropped when it expires,
// whether or not the processor after it runs. A queue is swept at most once a second.
func (e *Engine) watchExpiry(q *queue, entered int64) {
	if q.link == nil || q.link.Expiration == 0 || entered == math.MaxInt64 || e.closed {
		return
	}
	at := later(time.UnixMilli(entered+1).Add(q.link.Expiration), e.cfg.Clock.Now().Add(time.Second))
	q.expiry.set(e, at, func() {
		e.spawn(func() {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.sweep(q)
		}, func() {})
	})
}

func (e *Engine) sweep(q *queue) {
	before := q.expiredBefore(e.cfg.Clock.Now())
	for !e.closed {
		var expired []*flowfile.Record
		q.ready, expired = splitExpired(q.ready, expired, before)
		q.penalized, expired = splitExpired(q.penalized, expired, before)
		if !e.expire(q, expired) || q.swapping {
			break
		}
		e.swapOut(q)
		page := takeExpiredPage(&q.pages, before)
		if page == nil {
			page = takeExpiredPage(&q.coldPages, before)
		}
		if page == nil || !e.swapIn(q, page) {
			break
		}
	}
	e.watchExpiry(q, q.oldest())
	e.poke(q.to)
}

func takeExpiredPage(pages *[]*frame.Page, before int64) *frame.Page {
	i := slices.IndexFunc(*pages, func(p *frame.Page) bool { return p.Oldest < before })
	if i < 0 {
		return nil
	}
	page := (*pages)[i]
	*pages = slices.Delete(*pages, i, i+1)
	return page
}

func splitExpired(records, expired []*flowfile.Record, before int64) (kept, all []*flowfile.Record) {
	kept = slices.DeleteFunc(records, func(r *flowfile.Record) bool {
		if r.Entered < before {
			expired = append(expired, r)
		}
		return r.Entered < before
	})
	return kept, expired
}

// expire drops records that the caller has taken off the queue's lists, or puts them back.
func (e *Engine) expire(q *queue, records []*flowfile.Record) bool {
	if len(records) == 0 {
		return true
	}
	changes := make([]flowfile.Change, len(records))
	for i, r := range records {
		changes[i] = flowfile.Ended(r, "")
		changes[i].Expired = true
	}
	step := e.stepOf(q)
	var err error
	e.unlocked(func() { _, err = e.store.Begin(step).Commit(changes, nil, nil) })
	if err != nil {
		q.insert(records, e.cfg.Clock.Now().UnixMilli())
		return false
	}
	for _, r := range records {
		if q.leave(r); q.to != nil {
			delete(q.to.retries, r.UUID)
		}
	}
	q.expired += int64(len(records))
	e.drained(q)
	return true
}
