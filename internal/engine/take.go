package engine

import (
	"math"

	"millrace/flowfile"
)

// Take implements proc.Task.
func (t *task) Take(limit int) []*flowfile.Record {
	e, n, from := t.e, t.n, len(t.taken)
	room := Amount{int64(limit), math.MaxInt64}
	if limit <= 0 {
		room = Amount{int64(t.batch), t.roomBytes}
	}
	e.mu.Lock()
	if n.gate != nil {
		room.Count = t.beginCrossing(room.Count)
	}
	n.nextInput++
	for i, start := 0, n.nextInput; i < len(n.inputs) && room.Count > 0 && room.Bytes > 0; i++ {
		t.takeFrom(n.inputs[(start+i)%len(n.inputs)], &room)
	}
	if t.crossing.gate != nil {
		t.planCrossing()
	}
	if len(t.taken) > from {
		t.took, n.pushed = true, false
		e.poke(n) // what is left may be enough for another task
	} else if now := t.Now(); !n.source {
		at := n.inputAt(now)
		t.missed = at.IsZero() || at.After(now)
	}
	e.mu.Unlock()

	got, newest := t.taken[from:len(t.taken):len(t.taken)], uint64(0)
	for _, r := range got {
		r.Lease, newest = taken, max(newest, r.Seq)
	}
	if t.aim == writingBatchTime {
		if err := e.store.FlushThrough(newest); err != nil {
			t.err = err
			return nil // they go back when the session ends
		}
	}
	return got
}

func (t *task) takeFrom(q *queue, room *Amount) {
	if q.thaw(t.Now().UnixMilli()); !t.n.hasRoomFor(q) || !t.e.loadDue(q) {
		t.progress = t.progress || q.swapping // it was not offered the FlowFiles, and is poked when it can be
		return
	}
	from := len(t.taken)
	t.taken = q.take(t.taken, room)
	if before := q.expiredBefore(t.Now()); before != math.MinInt64 {
		kept, expired := splitExpired(t.taken[from:], nil, before)
		t.taken = t.taken[:from+len(kept)]
		t.progress = t.e.expire(q, expired) && len(expired) > 0 || t.progress
	}
}

// Spent implements proc.Task.
func (t *task) Spent(files int) bool {
	if t.n.source && (!t.repeats || files >= t.batch) || files >= 2*largestBatch || t.yield > 0 || t.ctx.Err() != nil {
		return true
	}
	if len(t.locked) > 0 && len(t.n.plan.Retried) > 0 {
		return true // the next FlowFile would build on a change that a retry undoes
	}
	return t.written.Load() >= t.roomBytes || t.Now().Sub(t.began) >= 2*t.aim
}

// Hold implements proc.Task.
func (t *task) Hold(r *flowfile.Record) { r.Lease = held }

// Resume implements proc.Task.
func (t *task) Resume(r *flowfile.Record) {
	if r == nil || r.Lease != held {
		panic("proc: this FlowFile is not held. It has been resumed already, or the processor has stopped since")
	}
	r.Lease, t.taken = taken, append(t.taken, r)
}

// Flushing implements proc.Task.
func (t *task) Flushing() bool { return t.flushing }
