package api

import (
	"cmp"
	"strconv"

	"millrace/flowfile"
	"millrace/internal/refusal"
)

// A sampleInput is a queued FlowFile, one side of a past event, or a pasted FlowFile.
type sampleInput struct {
	ConnectionID string `json:"connectionId,omitzero"`
	// UUID picks one of the connection's FlowFiles. The default is the first.
	UUID string `json:"uuid,omitzero"`

	EventID *int64 `json:"eventId,omitzero"`
	// Side is "input", the default, or "output".
	Side string `json:"side,omitzero"`

	// These are the whole of a pasted FlowFile, and take the place of their part of any other.
	Attributes    map[string]string `json:"attributes,omitzero"`
	Content       *string           `json:"content,omitzero"`
	ContentBase64 []byte            `json:"contentBase64,omitzero"`
}

// sample returns a record that belongs to no queue.
func (c *call) sample(in *sampleInput) (*flowfile.Record, error) {
	base, err := c.sampleBase(in)
	if err != nil {
		return nil, err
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
	switch side := cmp.Or(in.Side, "input"); {
	case in.ConnectionID != "" && in.EventID != nil, in.UUID != "" && in.ConnectionID == "", in.Side != "" && in.EventID == nil:
		return nil, refusal.Invalid(`A sample has a "connectionId" and perhaps a "uuid", or an "eventId" and perhaps a "side", or neither`)
	case side != "input" && side != "output":
		return nil, refusal.Invalid(`The side of a sample is "input" or "output"`)
	case in.EventID != nil:
		return c.eventRecord(strconv.FormatInt(*in.EventID, 10), side)
	case in.UUID != "":
		f, err := c.queued(in.ConnectionID, in.UUID)
		if err != nil {
			return nil, err
		}
		return f.Record, nil
	case in.ConnectionID != "":
		return c.firstQueued(in.ConnectionID)
	}
	id, now := flowfile.NewUUID(), c.Now().UnixMilli()
	attrs := flowfile.NewAttrs(map[string]string{"filename": id.String(), "path": "./"})
	return &flowfile.Record{UUID: id, Attrs: attrs, Entered: now, LineageStart: now, Queued: now}, nil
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
