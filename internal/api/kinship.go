package api

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"millrace/flowfile"
	"millrace/internal/store/provenance"
)

// This file follows FlowFiles from node to node. One that moves keeps its uuid, so the nodes first agree on who its relatives are,
// and then each tells what it knows of them.

// A trace is what it takes to put an event in its place in a lineage.
type trace struct {
	Node, ID     string
	Type         provenance.Type
	Time         int64
	Own, Subject flowfile.UUID
	Parents      []flowfile.UUID
	Litter       string
	IsBirth      bool
	Component    string
	// Peer is the node that the FlowFile was sent to, or received from. IsHandover marks the end here of one that was sent.
	Peer       string
	IsHandover bool
}

// eventID is unique in the whole cluster.
func (c *call) eventID(e *provenance.Event) string {
	if c.Cluster == nil {
		return strconv.FormatUint(e.ID, 10)
	}
	return fmt.Sprintf("%s:%d", c.Cluster.Name(), e.ID)
}

// A told event is as its node renders it.
type told[T any] struct {
	trace
	Is T
}

// A story is events, oldest first.
type story[T any] struct {
	Events []told[T]
	Cut    bool // there are more
}

func (s story[T]) values() []T {
	return each(nil, s.Events, func(_ *call, e told[T]) T { return e.Is })
}

func (s story[T]) unknownOrigins() []flowfile.UUID {
	return provenance.UnknownOrigins(each(nil, s.Events, func(_ *call, e told[T]) provenance.Link[flowfile.UUID] {
		return provenance.Link[flowfile.UUID]{Type: e.Type, Own: e.Own, Parents: e.Parents, Peer: e.Peer}
	}))
}

// withoutHandovers leaves out the ends that a move makes, since the FlowFile goes on.
func (s story[T]) withoutHandovers() story[T] {
	return story[T]{slices.DeleteFunc(s.Events, func(e told[T]) bool { return e.IsHandover }), s.Cut}
}

// tell takes events that have been screened, oldest first.
func tell[T any](c *call, events []provenance.Event, complete bool, render func(*call, provenance.Event) T) story[T] {
	out := story[T]{Cut: !complete}
	for i := range events {
		e := &events[i]
		t := trace{
			Node: c.self().Name, ID: c.eventID(e), Type: e.Type, Time: e.Time, Own: e.Record.UUID, Subject: e.Subject(), Parents: e.Parents,
			Litter: fmt.Sprint(c.self().Name, e.Litter()), IsBirth: e.IsBirth() && e.Peer == "", Component: e.Step.Name, Peer: e.Peer,
			IsHandover: e.Type == provenance.Drop && e.Peer != "",
		}
		out.Events = append(out.Events, told[T]{t, render(c, *e)})
	}
	return out
}

// weave puts the stories of the nodes in the order of time. Their clocks differ, and a FlowFile is stored where it arrives
// before it is let go where it was, so an arrival waits for its departure whatever the times say.
func weave[T any](got replies[story[T]]) (whole story[T]) {
	type transit struct {
		from, to string
		of       flowfile.UUID
	}
	type turn struct{ node, index int }
	lists, departures, after := make([][]turn, len(got.all)), map[transit][]turn{}, map[turn]turn{}
	event := func(t turn) *told[T] { return &got.all[t.node].is.Events[t.index] }
	for node, r := range got.all {
		whole.Cut = whole.Cut || r.is.Cut
		for index, e := range r.is.Events {
			if lists[node] = append(lists[node], turn{node, index}); e.IsHandover {
				key := transit{e.Node, e.Peer, e.Own}
				departures[key] = append(departures[key], turn{node, index})
			}
		}
	}
	for _, t := range slices.Concat(lists...) {
		e := event(t)
		if key := (transit{e.Peer, e.Node, e.Own}); e.Type == provenance.Receive && len(departures[key]) > 0 {
			after[t], departures[key] = departures[key][0], departures[key][1:]
		}
	}
	for next := make([]int, len(lists)); ; {
		first, firstAt := -1, int64(math.MaxInt64)
		for node, index := range next {
			if index == len(lists[node]) {
				continue
			}
			at := event(turn{node, index}).Time
			if departure, ok := after[turn{node, index}]; ok && next[departure.node] <= departure.index {
				at += math.MaxInt64 / 2 // it goes only if all others wait too
			}
			if at < firstAt {
				first, firstAt = node, at
			}
		}
		if first < 0 {
			return whole
		}
		whole.Events = append(whole.Events, *event(turn{first, next[first]}))
		next[first]++
	}
}

type kinSearch struct {
	provenance.Kin
	Limit     int
	Summaries bool
}

// kinQuestion tells only uuids, and only to another node.
var kinQuestion = newQuestion("kin", searchWithin, func(c *call, in kinSearch) (provenance.Kin, error) {
	_, kin, _, err := c.eventLog(true).Family(c.ctx(), in.Kin, in.Limit)
	return kin, err
})

// widen adds the relatives that any node knows of, until none knows more or there are too many.
func (c *call) widen(ctx context.Context, in kinSearch) (kinSearch, error) {
	for known := -1; c.isForCluster() && in.Size() > known && in.Size() <= in.Limit+1; {
		got, err := kinQuestion.askAll(ctx, c, in)
		if err != nil {
			return in, err
		}
		known = in.Size()
		for _, kin := range got.values() {
			in.Kin = in.With(kin)
		}
	}
	return in, nil
}

// storyOf asks every node about a family.
func storyOf[T any](ctx context.Context, c *call, q question[kinSearch, story[T]], in kinSearch) (story[T], error) {
	in, err := c.widen(ctx, in)
	if err != nil {
		return story[T]{}, err
	}
	got, err := q.askAll(ctx, c, in)
	whole := weave(got)
	whole.Cut = whole.Cut || c.isForCluster() && in.Size() > in.Limit+1
	return whole, err
}
