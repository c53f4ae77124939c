package engine

import (
	"slices"
	"time"

	"millrace/flowfile"
	"millrace/proc"
)

// retried returns the taken FlowFiles that get another try, because they or their children took a relationship that is
// retried. All that was done with such a FlowFile is undone, and it keeps its place in its queue.
func (t *task) retried(outcomes []proc.Outcome, now time.Time) map[*flowfile.Record]bool {
	n := t.n
	if len(n.plan.Retried) == 0 {
		return nil
	}
	t.e.mu.Lock()
	defer t.e.mu.Unlock()
	retried := map[*flowfile.Record]bool{}
	retry := func(r *flowfile.Record) {
		if r != nil && !retried[r] && n.retries[r.UUID] < n.plan.Retries {
			retried[r], t.progress = true, true
			t.backOff(r, now)
		}
	}
	if t.spillRetried {
		retry(t.spillBase)
	}
	for i := range outcomes {
		if o := &outcomes[i]; o.Rel != nil && n.routes[o.Rel.Index()].retried {
			retry(o.Base)
		}
	}
	// A join stands or falls with all of its parents.
	for i := range outcomes {
		if o := &outcomes[i]; o.Origin == flowfile.Joined {
			t.retryTogether(o, retried, now)
		}
	}
	return retried
}

func (t *task) retryTogether(join *proc.Outcome, retried map[*flowfile.Record]bool, now time.Time) {
	isParent := map[flowfile.UUID]bool{}
	for _, id := range join.Parents {
		isParent[id] = true
	}
	parents := slices.DeleteFunc(slices.Clone(t.taken), func(r *flowfile.Record) bool { return !isParent[r.UUID] })
	wanted := join.Rel != nil && t.n.routes[join.Rel.Index()].retried
	if !slices.ContainsFunc(parents, func(r *flowfile.Record) bool { return retried[r] || wanted && t.n.retries[r.UUID] < t.n.plan.Retries }) {
		return
	}
	retried[join.Next], t.progress = true, true
	for _, r := range parents {
		if !retried[r] {
			retried[r] = true
			t.backOff(r, now)
		}
	}
}

func isRetried(o *proc.Outcome, retried map[*flowfile.Record]bool) bool {
	return len(retried) > 0 && (retried[o.Base] || retried[o.Next])
}

// backOff counts a retry, and doubles the wait with each.
func (t *task) backOff(r *flowfile.Record, now time.Time) {
	plan := t.n.plan
	wait := plan.Penalty
	if plan.RetryYields {
		wait = plan.Yield
	}
	for i := 0; i < t.n.retries[r.UUID] && wait > 0 && wait < plan.MaxRetryDelay; i++ {
		wait *= 2
	}
	t.n.retries[r.UUID]++
	if wait = min(wait, plan.MaxRetryDelay); plan.RetryYields {
		t.yield = max(t.yield, wait)
	} else {
		r.PenalizedUntil = now.Add(wait).UnixMilli()
	}
}
