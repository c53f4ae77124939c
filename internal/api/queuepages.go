package api

import (
	"cmp"
	"context"

	"millrace/internal/engine"
)

// A pageOrder is for the queue that the request's path names.
type pageOrder struct {
	After     bookmarks
	Limit     int
	Filter    queueFilter
	Summaries bool // without attributes
}

// A nodePage is a page of one node's part of a queue, with the place after each of its FlowFiles.
type nodePage struct {
	queuePage
	Places []engine.Cursor
}

var pageQuestion = newQuestion("queue", searchWithin, func(c *call, in pageOrder) (out nodePage, err error) {
	q, err := c.queue(c.path("id"))
	if err != nil {
		return out, err
	}
	test, err := in.Filter.test()
	if err != nil {
		return out, err
	}
	// Summaries leave the attributes behind, so they go on where a listing ends early for those.
	for after := engine.Cursor(in.After[c.self().Name]); ; {
		listing, err := c.Engine.Browse(c.ctx(), q.ID, after, in.Limit-len(out.FlowFiles), test)
		if err != nil {
			return out, err
		}
		out.add(c, q.ID, listing, in.Summaries)
		if after = listing.Next; after == "" || !in.Summaries || len(out.FlowFiles) == in.Limit {
			out.Why = c.why(q)
			return out, nil
		}
	}
})

func (p *nodePage) add(c *call, queue string, listing *engine.Listing, summaries bool) {
	p.Next, p.Matches, p.QueueSize = string(listing.Next), listing.Matches, queueSize(listing.Total)
	from := len(p.FlowFiles)
	for _, f := range listing.Files {
		if p.Places = append(p.Places, engine.CursorAt(f.Record)); summaries {
			p.FlowFiles = append(p.FlowFiles, flowFileDetails{flowFileSummary: c.flowFileSummary(f)})
		} else {
			p.FlowFiles = append(p.FlowFiles, c.flowFileDetails(f))
		}
	}
	c.linkProblems(queue, listing.Files, p.FlowFiles[from:])
}

// readQueue lists the first of every node, then the second of every node, and so on, since that is how they leave.
func (c *call) readQueue(ctx context.Context, in pageOrder) (out queuePage, err error) {
	got, err := pageQuestion.askAll(ctx, c, in)
	if err != nil {
		return out, err
	}
	lists := each(c, got.values(), func(_ *call, p nodePage) []flowFileDetails { return p.FlowFiles })
	files, taken := interleave(lists, in.Limit, func(a, b flowFileDetails) bool { return a.Position < b.Position })
	out.FlowFiles, out.Lacking = files, got.lacking
	more := false
	for i, r := range got.all {
		out.QueueSize.add(r.is.QueueSize)
		out.Matches, out.Why = out.Matches+r.is.Matches, cmp.Or(out.Why, r.is.Why)
		if more = more || r.is.Next != "" || taken[i] < len(lists[i]); taken[i] > 0 {
			in.After[r.node.Name] = string(r.is.Places[taken[i]-1])
		}
	}
	if more {
		out.Next = in.After.text()
	}
	return out, nil
}
