package engine

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"millrace/flowfile"
	"millrace/internal/store/frame"
	"millrace/internal/store/journal"
	"millrace/proc"
)

// commit is what a task gathers on the way to one commit. The slices are reused.
type commit struct {
	changes []flowfile.Change
	outlets []outlet // by the node's outputs
	tally   tally

	spilled      tally
	spillBase    *flowfile.Record // the FlowFile whose children were spilled
	spillRetried bool
}

// An outlet is what is on its way into one queue.
type outlet struct {
	records []*flowfile.Record
	pages   []*frame.Page
}

// Commit implements proc.Task.
func (t *task) Commit(txn *proc.Txn) error {
	now := t.Now()
	retried := t.retried(txn.Outcomes, now)
	if retried[t.spillBase] {
		t.Unspill()
	}
	for i := range txn.Outcomes {
		o := &txn.Outcomes[i]
		again := isRetried(o, retried)
		if o.Err != nil {
			t.report(o, again)
		}
		if o.Stay && o.Penalize {
			o.Base.PenalizedUntil, t.progress = t.afterError(now), true
		} else if !o.Stay && !again {
			t.route(o, now)
		}
	}
	puts, owed := t.puts(txn.Effects, retried)
	if _, err := t.tx.Commit(t.changes, puts, txn.Late); err != nil {
		t.Rollback(err)
		return err
	}
	t.progress = t.progress || len(t.changes)+len(txn.Effects) > 0 || t.spilled.out.Count > 0

	// The FlowFiles are safe before anything outside hears of them, and move on only after that.
	var err error
	if txn.Durable || len(owed) > 0 {
		if err = t.flush(); err == nil {
			t.e.settle(t.n, owed)
		}
	}
	t.deliver()
	return err
}

// flush waits out a full disk, since the commit stands and only its acknowledgement is due.
func (t *task) flush() error {
	for {
		err := t.e.store.Flush()
		if !errors.Is(err, journal.ErrFull) || t.e.cfg.UntilIdle {
			return err
		}
		select {
		case <-t.ctx.Done():
			return err
		case <-time.After(retryFirst):
		}
	}
}

// route turns an outcome into a change for each connection of its relationship, or into one that ends the FlowFile.
func (t *task) route(o *proc.Outcome, now time.Time) {
	n, c := t.n, o.Change
	var outputs []int
	if o.Rel != nil || t.session == nil {
		index := 0
		if o.Rel != nil {
			index = o.Rel.Index()
		}
		outputs, c.Relationship = n.routes[index].outputs, n.routes[index].name
		t.tally.routed[index]++
	}
	for i, output := range outputs {
		if i > 0 {
			c = cloneOf(o.Change, c.Relationship)
		}
		c.Next.Queue, c.Next.PenalizedUntil = n.outputs[output].id, t.penaltyOn(n.plan.Outputs[output].Cyclic, n.plan.Outputs[output].To == n.plan, o, now)
		t.outlets[output].records = append(t.outlets[output].records, c.Next)
		t.changes = append(t.changes, c)
		t.tally.out.add(c.Next)
	}
	if len(outputs) == 0 {
		t.changes = append(t.changes, c)
	}
	if o.Origin != flowfile.Existing && o.Base == nil {
		t.tally.made++
	}
}

func cloneOf(c flowfile.Change, relationship string) flowfile.Change {
	original := c.Next
	clone := flowfile.Change{Base: c.Base, Edits: c.Edits, Origin: flowfile.Cloned, Relationship: relationship}
	clone.Next = flowfile.Moved(original, "").Next
	if clone.Next.UUID = flowfile.NewUUID(); c.Origin != flowfile.Existing {
		clone.Parents = []flowfile.UUID{original.UUID}
	}
	return clone
}

// penaltyOn returns until when a routed FlowFile waits in a queue. A failure that loops straight back always waits,
// so that it cannot spin. A run until idle has nothing to wait for: it goes on at once, or if the failure could
// come round again, not at all.
func (t *task) penaltyOn(cyclic, selfLoop bool, o *proc.Outcome, now time.Time) int64 {
	failed := o.Rel != nil && o.Rel.IsFailure()
	switch {
	case t.e.cfg.UntilIdle && cyclic && (failed || o.Penalize):
		return parked
	case !t.e.cfg.UntilIdle && (o.Penalize || failed && selfLoop):
		return now.Add(t.n.plan.Penalty).UnixMilli()
	}
	return 0
}

// afterError returns until when a FlowFile waits that stays queued because of an error.
func (t *task) afterError(now time.Time) int64 {
	if t.e.cfg.UntilIdle {
		return parked
	}
	return now.Add(t.n.plan.Penalty).UnixMilli()
}

func (t *task) report(o *proc.Outcome, retried bool) {
	fate := "It stays queued"
	switch {
	case retried:
		fate = "It will be retried"
	case !o.Stay && len(t.n.routes[o.Rel.Index()].outputs) == 0:
		fate = "Sent to " + o.Rel.Name() + ", which is auto-terminated, so it is dropped"
	case !o.Stay:
		fate = "Sent to " + o.Rel.Name() + " unchanged"
	}
	if !o.Quiet() {
		t.fail(o.Base, o.Err, fate)
	}
	if t.tally.lastError = describe(o.Base, o.Err.Error()); o.Stay {
		t.tally.stayedIn = o.Base.Queue
	}
}

func (t *task) puts(effects []proc.SideEffect, retried map[*flowfile.Record]bool) (puts []frame.Put, owed map[string]string) {
	var counted map[string]int64
	for _, effect := range effects {
		switch {
		case retried[effect.Cause]:
		case effect.Kind == proc.SetState:
			puts = append(puts, frame.Put{Table: t.tables.state, Key: effect.Key, Value: effect.Value})
		case effect.Kind == proc.DeleteState:
			puts = append(puts, frame.Put{Table: t.tables.state, Key: effect.Key, Op: frame.Delete})
		case effect.Kind == proc.AddToCounter:
			counted = with(counted, effect.Key, counted[effect.Key]+effect.Delta)
		case effect.Kind == proc.OweDebt:
			key := debtKey(effect.Debt, effect.Key)
			owed = with(owed, key, effect.Value)
			puts = append(puts, frame.Put{Table: t.tables.debts, Key: key, Value: effect.Value})
		}
	}
	for name, delta := range counted {
		puts = append(puts, frame.Put{Table: t.tables.counters, Key: name, Value: strconv.FormatInt(delta, 10), Op: frame.Add})
	}
	return t.endIntents(puts), owed
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// deliver makes a commit show in the queues.
func (t *task) deliver() {
	e, n := t.e, t.n
	for i := range t.changes {
		if c := &t.changes[i]; c.Origin == flowfile.Existing {
			c.Base.Lease = consumed
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	t.tally.merge(t.spilled)
	t.files += int(t.tally.made)
	t.release()
	now := t.Now().UnixMilli()
	for i, q := range n.outputs {
		out := &t.outlets[i]
		if len(out.records)+len(out.pages) == 0 {
			continue
		}
		if q.arrive(out.records, out.pages, now); q.link.Expiration > 0 {
			e.watchExpiry(q, oldestOf(out.records))
			for _, p := range out.pages {
				e.watchExpiry(q, p.Oldest)
			}
		}
		q.to.idle, q.to.idleUntil = 0, time.Time{}
		e.poke(q.to)
	}
	if t.aim == writingBatchTime && len(t.changes) > 0 {
		e.outside++
	}
	if q := e.queues[t.tally.stayedIn]; q != nil {
		q.trouble = t.tally.lastError
	}
	n.totals.add(t.tally, n.routes)
	t.reset()
	for _, queues := range [][]*queue{n.outputs, n.inputs} {
		for _, q := range queues {
			e.swapOut(q)
		}
	}
}

// release settles what became of each record that the task took. The caller holds mu.
func (t *task) release() {
	e, n := t.e, t.n
	var back []*flowfile.Record
	var q *queue
	for _, r := range t.taken {
		if len(n.held) > 0 {
			delete(n.held, r)
		}
		switch r.Lease {
		case taken:
			r.Lease, back = free, append(back, r)
		case held:
			n.held[r], t.progress = true, true
		case consumed:
			if q == nil || q.id != r.Queue {
				q = e.queues[r.Queue]
			}
			if len(n.retries) > 0 {
				delete(n.retries, r.UUID)
			}
			q.leave(r)
			t.tally.in.add(r)
			r.Lease = free
			t.files++
		}
	}
	if len(back) > 0 {
		e.giveBack(back)
	}
	if len(t.taken) > 0 {
		for _, in := range n.inputs {
			e.poke(in.from)
		}
	}
	clear(t.taken)
	t.taken = t.taken[:0]
}

func (t *task) reset() {
	clear(t.changes)
	t.changes = t.changes[:0]
	t.tally.reset()
	for i := range t.outlets {
		clear(t.outlets[i].records)
		t.outlets[i].records = t.outlets[i].records[:0]
	}
	t.Unspill()
}

// Rollback implements proc.Task.
func (t *task) Rollback(cause error) {
	t.tx.Abort()
	t.reset()
	t.e.mu.Lock()
	defer t.e.mu.Unlock()
	for _, r := range t.taken {
		if r.Lease == taken && cause != nil && t.ctx.Err() == nil {
			r.PenalizedUntil, t.e.queues[r.Queue].trouble = t.afterError(t.Now()), cause.Error()
		}
	}
	t.release()
}

// Spill implements proc.Task.
func (t *task) Spill(outcomes []proc.Outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	now := t.Now()
	for i := range outcomes {
		o := &outcomes[i]
		t.spillBase, t.spillRetried = o.Base, t.spillRetried || t.n.routes[o.Rel.Index()].retried
		t.route(o, now)
	}
	t.spilled.merge(t.tally)
	t.tally.reset()
	err := t.tx.Spill(t.changes)
	clear(t.changes)
	t.changes = t.changes[:0]
	for i, l := range t.n.plan.Outputs {
		out, order := &t.outlets[i], orderBy(l.Prioritizers)
		if len(out.records) > 0 && err == nil {
			slices.SortFunc(out.records, order.compare)
			var page *frame.Page
			if page, err = t.tx.SpillPage(out.records, order.name); err == nil {
				page.PenalizedUntil, out.pages = latestPenalty(out.records), append(out.pages, page)
			}
		}
		clear(out.records)
		out.records = out.records[:0]
	}
	return err
}

// Unspill implements proc.Task.
func (t *task) Unspill() {
	t.tx.Unspill()
	t.spilled, t.spillBase, t.spillRetried = tally{}, nil, false
	for i := range t.outlets {
		t.outlets[i].pages = nil
	}
}
