package engine

import (
	"math"
	"time"

	"millrace/flowfile"
	"millrace/internal/store/frame"
)

// probes is how many entries of each of a queue's lists a status looks at, however long they are.
const probes = 32

// waitingSince returns when the FlowFile that has waited longest was queued, or the zero time. In a queue that is
// first in, first out, that one is at the head. In others it may be missed, and then the wait is understated.
func (q *queue) waitingSince() time.Time {
	since := int64(math.MaxInt64)
	record := func(r *flowfile.Record) {
		if r.Queued > 0 && r.Queue == q.id {
			since = min(since, r.Queued)
		}
	}
	page := func(p *frame.Page) { record(p.First) }
	if q.order.name == "" {
		probe(q.ready[:min(1, len(q.ready))], record)
	} else {
		probe(q.ready, record)
	}
	probe(q.penalized, record)
	probe(q.pages, page)
	probe(q.coldPages, page)
	if q.to != nil {
		seen := 0
		for r := range q.to.held {
			if seen++; seen > probes {
				break
			}
			record(r)
		}
	}
	if since == math.MaxInt64 {
		return time.Time{}
	}
	return time.UnixMilli(since)
}

// probe visits evenly spread entries of a list, its two ends among them.
func probe[T any](list []T, visit func(T)) {
	n := min(len(list), probes)
	for i := range n {
		visit(list[i*(len(list)-1)/max(1, n-1)])
	}
}

// availability is NiFi's word for whether a FlowFile can be taken.
func (q *queue) availability(now int64) string {
	switch {
	case len(q.ready)+len(q.pages) > 0,
		len(q.penalized) > 0 && q.penalized[0].PenalizedUntil <= now,
		len(q.coldPages) > 0 && q.coldPages[0].PenalizedUntil <= now:
		return "FLOWFILE_AVAILABLE"
	case len(q.penalized)+len(q.coldPages) > 0:
		return "HEAD_OF_QUEUE_PENALIZED"
	}
	return "ACTIVE_QUEUE_EMPTY"
}
