package api

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"millrace/internal/cluster"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
)

// An eventSearch is a request that has been checked.
type eventSearch struct {
	Request provenanceRequest
	Before  bookmarks
	nodes   []cluster.Member
}

type foundEvents struct {
	eventPage
	Oldest int64 // of all that are kept
}

func (c *call) eventSearch(in *provenanceRequest) (s eventSearch, err error) {
	if _, err = in.criteria(); err != nil {
		return s, err
	}
	if s.nodes, err = c.nodesNamed(in.NodeID); err != nil {
		return s, err
	}
	if in.Before != 0 && len(s.nodes) > 1 {
		return s, refusal.Invalid(`In a cluster each node numbers its own events. Give "page", or a clusterNodeId with "beforeEventId"`)
	}
	s.Request = *in
	s.Before, err = c.bookmarks(in.Page)
	return s, err
}

var eventsQuestion = newQuestion("events", searchWithin, func(c *call, in eventSearch) (out foundEvents, err error) {
	criteria, err := in.Request.criteria()
	if text, ok := in.Before[c.self().Name]; ok && err == nil {
		if criteria.Before, err = strconv.ParseUint(text, 10, 64); err != nil {
			err = refusal.Invalid(`The "page" must be the "next" of an earlier one`)
		}
	}
	if err != nil {
		return out, err
	}
	history := c.eventLog(in.Request.Summarize)
	events, more, err := c.findEvents(history, criteria)
	if out.Events, out.More = each(c, events, eventRenderer(in.Request.Summarize)), more; err == nil {
		out.Oldest, err = history.Oldest()
	}
	return out, err
})

func eventRenderer(summarize bool) func(*call, provenance.Event) provenanceEvent {
	if summarize {
		return (*call).eventSummary
	}
	return (*call).provenanceEvent
}

// searchEvents returns the newest of all nodes' events, and with an error those of the nodes that had none.
func (c *call) searchEvents(ctx context.Context, s eventSearch) (out foundEvents, err error) {
	followsHere := s.Request.Follow && len(s.nodes) > 1
	s.Request.Follow = s.Request.Follow && !followsHere
	got, err := eventsQuestion.ask(ctx, c, s.nodes, s)
	lists := each(c, got.values(), func(_ *call, f foundEvents) []provenanceEvent { return f.Events })
	events, taken := interleave(lists, s.Request.MaxResults, isNewer)
	out.Events, out.Lacking = events, got.lacking
	for i, r := range got.all {
		out.More = out.More || r.is.More || taken[i] < len(lists[i])
		out.Oldest = min(cmp.Or(out.Oldest, r.is.Oldest), cmp.Or(r.is.Oldest, out.Oldest))
		before := uint64(1) // no event is before it, so what happens from now on is on no later page
		if taken[i] > 0 {
			before = lists[i][taken[i]-1].EventID
		} else if len(lists[i]) > 0 {
			before = lists[i][0].EventID + 1
		}
		s.Before[r.node.Name] = strconv.FormatUint(before, 10)
	}
	if followsHere && err == nil {
		err = c.followEvents(ctx, &out.eventPage, s.Request)
	} else if out.More && !s.Request.Follow {
		out.Next = s.Before.text()
	}
	return out, err
}

// followEvents replaces what has been found by all that became of it, on any node.
func (c *call) followEvents(ctx context.Context, found *eventPage, in provenanceRequest) error {
	kin := kinSearch{Limit: in.MaxResults, Summaries: in.Summarize}
	for _, e := range found.Events {
		id, err := parseUUID(append(e.ChildUUIDs, e.FlowFileUUID)[0])
		if err != nil {
			return err
		}
		kin.Down = append(kin.Down, id)
	}
	kin.Kin = kin.With(provenance.Kin{})
	whole, err := storyOf(ctx, c, familyQuestion, kin)
	events := whole.values()
	slices.Reverse(events)
	found.Events, found.More = events[:min(len(events), in.MaxResults)], found.More || whole.Cut || len(events) > in.MaxResults
	return err
}
