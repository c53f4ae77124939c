package engine

import (
	"time"

	"millrace/flowfile"
)

// An Amount is a number of FlowFiles and the size of their content.
type Amount struct{ Count, Bytes int64 }

func (a *Amount) add(r *flowfile.Record) { a.Count, a.Bytes = a.Count+1, a.Bytes+r.Content.Len }

// Plus returns the sum of two amounts.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Count + b.Count, a.Bytes + b.Bytes} }

// Totals are what a component has done since the engine was opened.
type Totals struct {
	In, Out                 Amount           // taken from connections, and put on them
	Received, Sent          Amount           // across the edge of the flow
	Routed                  map[string]int64 // by relationship, auto-terminated ones too
	Failed                  int64            // FlowFiles that took a failure relationship
	LastError               string
	BytesRead, BytesWritten int64
	Runs                    int64
	Busy                    time.Duration
}

// A tally is one commit's share of the totals.
type tally struct {
	in, out        Amount
	received, sent Amount
	made           int64   // FlowFiles that descend from no one FlowFile
	routed         []int64 // by route
	lastError      string
	stayedIn       string // the queue of a FlowFile that an error left there
}

func (t *tally) cross(c *flowfile.Change) {
	if c.Transit == flowfile.Sent {
		t.sent.add(c.Next)
	} else {
		t.received.add(c.Next)
	}
}

func (t *tally) merge(other tally) {
	t.received, t.sent = t.received.Plus(other.received), t.sent.Plus(other.sent)
	t.out, t.made = t.out.Plus(other.out), t.made+other.made
	if t.routed == nil {
		t.routed = make([]int64, len(other.routed))
	}
	for i, n := range other.routed {
		t.routed[i] += n
	}
}

func (t *tally) reset() {
	clear(t.routed)
	*t = tally{routed: t.routed}
}

func (total *Totals) add(t tally, routes []route) {
	total.In, total.Out = total.In.Plus(t.in), total.Out.Plus(t.out)
	total.Received, total.Sent = total.Received.Plus(t.received), total.Sent.Plus(t.sent)
	if t.lastError != "" {
		total.LastError = t.lastError
	}
	for i, n := range t.routed {
		if n > 0 {
			total.Routed = with(total.Routed, routes[i].name, total.Routed[routes[i].name]+n)
		}
		if routes[i].failure {
			total.Failed += n
		}
	}
}
