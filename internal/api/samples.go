package api

import (
	"cmp"
	"io"
	"slices"
	"strconv"

	"millrace/flowfile"
	"millrace/internal/audit"
	"millrace/internal/flow"
	"millrace/internal/policy"
	"millrace/internal/preview"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
)

// A sampleInput is a queued FlowFile, one side of a past event, or a pasted FlowFile.
type sampleInput struct {
	ConnectionID string `json:"connectionId,omitzero"`
	// UUID picks one of the connection's FlowFiles. The default is the first.
	UUID string `json:"uuid,omitzero"`

	EventID *int64 `json:"eventId,omitzero"`
	// Side is "input", the default, or "output".
	Side string `json:"side,omitzero"`
	// NodeID is the node of a cluster that has it. An event needs it.
	NodeID string `json:"clusterNodeId,omitzero"`

	// These are the whole of a pasted FlowFile, and take the place of their part of any other.
	Attributes    map[string]string `json:"attributes,omitzero"`
	Content       *string           `json:"content,omitzero"`
	ContentBase64 []byte            `json:"contentBase64,omitzero"`
}

// maxSamples is how many queued FlowFiles, and how many past ones, are offered as a component's sample.
const maxSamples = 20

// A sampleList has the FlowFiles that wait before a component, and the latest that it has taken.
type sampleList struct {
	Queued []offeredSample `json:"queued"`
	Past   []offeredSample `json:"past"`
}

type offeredSample struct {
	Sample   sampleInput `json:"sample"`
	Filename string      `json:"filename"`
	Size     int64       `json:"size"`
	// Millis is when it was queued, or taken.
	Millis int64 `json:"millis"`
}

// A sampleContent is a sample as a preview shows a FlowFile.
type sampleContent struct {
	previewFile
	// Gone says that its content is no longer kept.
	Gone bool `json:"gone,omitzero"`
}

func init() {
	handle("GET /millrace/samples/{id}", "Lists the samples for a processor, or for those that use a service", (*call).listSamples).
		across(onEach(searchWithin, mergeSamples))
	handleJSON("POST /millrace/sample", "Reads a sample's attributes and the start of its content", (*call).readSample).across(onOne((*call).sampleNode))
}

// listSamples has none for an id that the flow lacks, since that may be a draft's.
func (c *call) listSamples() (out sampleList, err error) {
	takers := c.view.AllUsers(c.path("id"))
	if m := c.view.Component(c.path("id")); m != nil {
		takers = append(takers, m)
	}
	for _, m := range takers {
		if m.Kind != flow.ProcessorKind || !c.may(policy.ViewData, m.ID) {
			continue
		}
		if err := cmp.Or(c.addQueued(&out, m), c.addPast(&out, m)); err != nil {
			return out, err
		}
	}
	slices.SortStableFunc(out.Past, func(a, b offeredSample) int { return cmp.Compare(b.Millis, a.Millis) })
	out.Past = out.Past[:min(len(out.Past), maxSamples)]
	return out, nil
}

func (c *call) addQueued(out *sampleList, m *flow.Component) error {
	for _, link := range m.Inputs {
		if q, _ := c.Engine.Queue(link.ID); q.Count == 0 || len(out.Queued) == maxSamples || !c.may(policy.ViewData, link.ID) {
			continue
		}
		listing, err := c.Engine.Browse(c.ctx(), link.ID, "", maxSamples-len(out.Queued), nil)
		if err != nil {
			return err
		}
		for _, f := range listing.Files {
			out.Queued = append(out.Queued, offeredSample{sampleInput{ConnectionID: link.ID, UUID: f.UUID.String()}, f.Filename(), f.Content.Len, f.Queued})
		}
	}
	return nil
}

func (c *call) addPast(out *sampleList, m *flow.Component) error {
	const mostEvents = 500 // a split has one for each piece
	events, _, err := c.eventsOf(m.ID, provenance.Query{Limit: mostEvents})
	seen := map[flowfile.UUID]bool{}
	for _, e := range events {
		if in := e.Previous; in != nil && c.mayStep(policy.ViewData, e.Step) && !seen[in.UUID] && len(seen) < maxSamples {
			seen[in.UUID] = true
			out.Past = append(out.Past, offeredSample{sampleInput{EventID: new(int64(e.ID)), NodeID: c.self().Name}, in.Filename(), in.Content.Len, e.Time})
		}
	}
	return err
}

func (c *call) readSample(in *sampleInput) (out sampleContent, err error) {
	r, err := c.sample(in)
	if err != nil {
		return out, err
	}
	file := preview.File{Record: r}
	if out.Gone = !c.Engine.Store().HasContent(r.Content); !out.Gone {
		content, err := c.Engine.Store().OpenContent(c.ctx(), r.Content)
		if err != nil {
			return out, explainContent(err)
		}
		defer content.Close()
		if file.Head, err = io.ReadAll(io.LimitReader(content, preview.MaxText)); err != nil {
			return out, err
		}
	}
	out.previewFile = previewFileOf(c, file)
	return out, nil
}

// sample returns a record that belongs to no queue, or nil for no input.
func (c *call) sample(in *sampleInput) (*flowfile.Record, error) {
	if in == nil {
		return nil, nil //nolint:nilnil // a source has no sample
	}
	base, err := c.sampleBase(in)
	if err != nil {
		return nil, err
	}
	if in.ConnectionID != "" || in.EventID != nil {
		if err := c.auditLook(audit.Content, base.UUID.String(), "Looked at content"); err != nil {
			return nil, err
		}
	}
	r := flowfile.Moved(base, "").Next
	r.Seq, r.Queued = base.Seq, base.Queued
	delete(in.Attributes, "uuid") // a pasted copy of a FlowFile's attributes has it, and it is no stored attribute
	r.Attrs = r.Attrs.With(flowfile.NewAttrs(in.Attributes).Sorted())
	switch {
	case in.Content != nil && in.ContentBase64 != nil:
		return nil, refusal.Invalid(`A sample has "content" or "contentBase64", and not both`)
	case in.Content != nil:
		r.Content = flowfile.InlineClaim(*in.Content)
	case in.ContentBase64 != nil:
		r.Content = flowfile.InlineClaim(string(in.ContentBase64))
	}
	return r, nil
}

func (c *call) sampleBase(in *sampleInput) (*flowfile.Record, error) {
	if err := c.needQueue(policy.ViewData, in.ConnectionID); err != nil {
		return nil, err
	}
	switch side := cmp.Or(in.Side, "input"); {
	case in.ConnectionID != "" && in.EventID != nil, in.UUID != "" && in.ConnectionID == "", in.Side != "" && in.EventID == nil:
		return nil, refusal.Invalid(`A sample has a "connectionId" and perhaps a "uuid", or an "eventId" and perhaps a "side", or neither`)
	case side != "input" && side != "output":
		return nil, refusal.Invalid(`The side of a sample is "input" or "output"`)
	case in.EventID != nil:
		return c.eventRecord(strconv.FormatInt(*in.EventID, 10), side)
	case in.UUID != "":
		return c.asQueued(in.ConnectionID, in.UUID)
	case in.ConnectionID != "":
		return c.firstQueued(in.ConnectionID)
	}
	id, now := flowfile.NewUUID(), c.Now().UnixMilli()
	attrs := flowfile.NewAttrs(map[string]string{"filename": id.String(), "path": "./"})
	return &flowfile.Record{UUID: id, Attrs: attrs, Entered: now, LineageStart: now, Queued: now}, nil
}

// asQueued returns a FlowFile as it is in a queue, or as it was there: a running flow takes it away while a person types.
func (c *call) asQueued(queue, uuid string) (*flowfile.Record, error) {
	f, gone := c.queued(queue, uuid)
	if gone == nil {
		return f.Record, nil
	}
	id, err := flowfile.ParseUUID(uuid)
	if err != nil || refusal.ReasonOf(gone) != refusal.IsMissing {
		return nil, gone
	}
	history := provenance.Query{UUIDs: []flowfile.UUID{id}, Children: true, Limit: 1}
	history.Match = func(e *provenance.Event) bool {
		return e.Previous != nil && e.Previous.UUID == id && e.Previous.Queue == queue
	}
	if taken, err := c.Engine.Store().Search(c.ctx(), history); err != nil {
		return nil, err
	} else if len(taken) > 0 {
		return taken[0].Previous, c.needEver(policy.ViewData, queue)
	}
	history.Children, history.Match = false, func(e *provenance.Event) bool { return e.Record.UUID == id } // a task has it in hand
	last, err := c.Engine.Store().Search(c.ctx(), history)
	if len(last) == 0 {
		return nil, cmp.Or(err, gone)
	}
	return last[0].Record, cmp.Or(err, c.needStep(policy.ViewData, last[0].Step))
}

func (c *call) firstQueued(queue string) (*flowfile.Record, error) {
	if _, err := c.queue(queue); err != nil {
		return nil, err
	}
	listing, err := c.Engine.Browse(c.ctx(), queue, "", 1, nil)
	if err != nil {
		return nil, err
	}
	if len(listing.Files) == 0 {
		return nil, refusal.Conflict("The queue has no FlowFile to take as a sample")
	}
	return listing.Files[0].Record, nil
}
