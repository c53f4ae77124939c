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
	Routed                  map[string]int64 // by relationship, auto-terminated ones too
	Failed                  int64            // FlowFiles that took a failure relationship
	LastError               string
	BytesRead, BytesWritten int64
	Runs                    int64
	Busy                    time.Duration
}

// A tally is one commit's share of the totals.
type tally struct {
	in, out   Amount
	made      int64   // FlowFiles that descend from no one FlowFile
	routed    []int64 // by route
	lastError string
	stayedIn  string // the queue of a FlowFile that an error left there
}

func (t *tally) merge(other tally) {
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
