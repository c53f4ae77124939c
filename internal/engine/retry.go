package engine

import (
	"slices"
	"time"

	"millrace/flowfile"
	"millrace/proc"
)

// retried returns the taken FlowFiles that get another try, because they or what was made of them took a relationship
// that is retried. All that was done with such a FlowFile is undone, and it keeps its place in its queue.
// The set also holds what was joined from them, and nil if what belongs to no one FlowFile is undone too.
func (t *task) retried(txn *proc.Txn, now time.Time) map[*flowfile.Record]bool {
	n := t.n
	if len(n.plan.Retried) == 0 {
		return nil
	}
	t.e.mu.Lock()
	defer t.e.mu.Unlock()
	retried := map[*flowfile.Record]bool{}
	mayRetry := func(r *flowfile.Record) bool {
		return r != nil && r.Lease == taken && n.retries[r.UUID] < n.plan.Retries
	}
	if t.spillRetried && mayRetry(t.spillBase) {
		retried[t.spillBase] = true
	}
	for i := range txn.Outcomes {
		if o := &txn.Outcomes[i]; t.isRetriedRoute(o) && mayRetry(o.Base) {
			retried[o.Base] = true
		}
	}
	for _, j := range t.joins(txn.Outcomes) {
		if slices.ContainsFunc(j.parents, func(r *flowfile.Record) bool { return retried[r] || j.wanted && mayRetry(r) }) {
			for _, r := range slices.Concat(j.parents, j.made) {
				retried[r] = true
			}
		}
	}
	// A debt that belongs to no one FlowFile may be the deletion of just what a retry discards.
	together := len(retried) > 0 && slices.ContainsFunc(txn.Effects, proc.SideEffect.IsSharedDebt)
	if together {
		retried[nil] = true
	}
	for i := range txn.Outcomes {
		if o := &txn.Outcomes[i]; o.Origin == flowfile.Existing && (together || retried[o.Base]) {
			retried[o.Base] = true
			t.backOff(o.Base, now)
		}
	}
	return retried
}

func (t *task) isRetriedRoute(o *proc.Outcome) bool {
	return o.Rel != nil && t.n.routes[o.Rel.Index()].retried
}

// A join stands or falls with all of its parents, and with the clones and children made of it.
type join struct {
	parents, made []*flowfile.Record
	wanted        bool // one of made has taken a relationship that is retried
}

func (t *task) joins(outcomes []proc.Outcome) (joins []*join) {
	byID, joinOf := map[flowfile.UUID]*flowfile.Record{}, map[flowfile.UUID]*join{}
	if slices.ContainsFunc(outcomes, func(o proc.Outcome) bool { return o.Origin == flowfile.Joined }) {
		for _, r := range t.taken {
			byID[r.UUID] = r
		}
	}
	for i := range outcomes {
		o := &outcomes[i]
		var j *join
		if o.Origin == flowfile.Joined {
			j = &join{}
			joins = append(joins, j)
			for _, id := range o.Parents {
				if r := byID[id]; r != nil {
					j.parents = append(j.parents, r)
				}
			}
		} else if len(o.Parents) > 0 {
			j = joinOf[o.Parents[0]]
		}
		if j != nil {
			joinOf[o.Next.UUID], j.made, j.wanted = j, append(j.made, o.Next), j.wanted || t.isRetriedRoute(o)
		}
	}
	return joins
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
	t.progress = true
	if wait = min(wait, plan.MaxRetryDelay); plan.RetryYields {
		t.yield = max(t.yield, wait)
	} else {
		r.PenalizedUntil = now.Add(wait).UnixMilli()
	}
}
