package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"millrace/internal/flow"
	"millrace/lang/units"
)

// Status is the engine at one moment.
type Status struct {
	Components []ComponentStatus // upstream first
	Queues     []QueueStatus     // likewise, and then those that the flow has no connection for
}

// ComponentStatus is the status of a processor, port or funnel.
type ComponentStatus struct {
	*flow.Component
	Totals
	Running bool
	Tasks   int
	// Trouble says why it has work left that is not queued: it cannot start, its last run failed, it owes
	// the outside something, or it is a source that is held back.
	Trouble string
}

// QueueStatus is the status of a connection.
type QueueStatus struct {
	ID   string
	Link *flow.Link // nil if the flow has no such connection
	Amount
	Expired int64
	// Why says why its FlowFiles are not moving, if there are any and they are not.
	Why string
	// Stuck says that they wait for a processor that does not take them, and do not just rest at the end of the flow.
	Stuck bool
}

// Status returns the status of everything.
func (e *Engine) Status() (s Status) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, n := range e.nodes {
		c := ComponentStatus{Component: n.plan, Totals: n.totals, Running: n.want, Tasks: n.tasks, Trouble: e.troubleOf(n)}
		c.Routed = maps.Clone(c.Routed)
		s.Components = append(s.Components, c)
		for _, q := range n.outputs {
			s.Queues = append(s.Queues, q.status())
		}
	}
	for _, id := range slices.Sorted(maps.Keys(e.queues)) {
		if q := e.queues[id]; q.link == nil {
			s.Queues = append(s.Queues, q.status())
		}
	}
	return s
}

func (e *Engine) troubleOf(n *node) string {
	switch {
	case n.trouble != "":
		return n.trouble
	case len(n.debts.unpaid) > 0:
		return fmt.Sprintf("It has %s outside the flow still to make: %s", units.Plural(int64(len(n.debts.unpaid)), "change"), n.debts.why)
	case !n.source || !n.want || n.exhausted:
		return ""
	case e.store.LowOnSpace():
		return "It is paused, since the disk of the data folder is nearly full"
	case n.fullOutput() != nil:
		return fmt.Sprintf("It may have more, but is held back by the full queue to %s", n.fullOutput().to.plan.Path())
	}
	return ""
}

func (q *queue) status() QueueStatus {
	s := QueueStatus{ID: q.id, Link: q.link, Amount: Amount{q.count, q.bytes}, Expired: q.expired}
	if q.count > 0 {
		s.Why, s.Stuck = q.why()
	}
	return s
}

func (q *queue) why() (why string, stuck bool) {
	n := q.to
	switch {
	case n == nil:
		return "they belong to a connection that this flow does not have, and are kept", false
	case n.plan.Kind == flow.FunnelKind && len(n.outputs) == 0:
		return "resting at a funnel", false
	case n.plan.Kind != flow.ProcessorKind && len(n.outputs) == 0:
		return "resting at a port that leads nowhere", false
	case n.disabled:
		return n.plan.Name + " is disabled", true
	case len(n.plan.Problems) > 0:
		return n.plan.Name + " is invalid", true
	case n.state != running:
		return cmp.Or(n.trouble, n.plan.Name+" is stopped"), true
	case !n.mayTakeFrom(q):
		return fmt.Sprintf("%s is held back by the full queue to %s", n.plan.Name, n.fullOutput().to.plan.Path()), true
	case len(q.penalized)+len(q.coldPages) > 0:
		return "penalized: " + cmp.Or(q.trouble, q.from.totals.LastError, "by "+q.from.plan.Name), true
	case len(n.held) > 0:
		return n.plan.Name + " is holding them", true
	case !n.idleUntil.IsZero():
		return cmp.Or(n.trouble, n.plan.Name+" does not take them"), true
	}
	return "", false
}

// Counters returns a component's counters, which last across restarts.
func (e *Engine) Counters(id string) map[string]int64 {
	counters := map[string]int64{}
	for name, value := range e.store.Table(tablesOf(id).counters) {
		counters[name], _ = strconv.ParseInt(value, 10, 64) // the store wrote it
	}
	return counters
}

// State returns a component's state.
func (e *Engine) State(id string) map[string]string { return e.store.Table(tablesOf(id).state) }
