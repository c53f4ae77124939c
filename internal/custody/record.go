// Package custody exports a FlowFile's lineage, with hashes of its content, as a signed file that can be checked offline.
package custody

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"millrace/flowfile"
	"millrace/internal/refusal"
	"millrace/internal/store"
	"millrace/internal/store/content"
	"millrace/internal/store/layout"
	"millrace/internal/store/provenance"
)

// MaxEvents is about where a lineage is cut.
const MaxEvents = 10_000

// A Record is what a custody file says.
type Record struct {
	FlowFile   string    `json:"flowFile"`
	ExportedAt time.Time `json:"exportedAt"`
	ExportedBy string    `json:"exportedBy"`
	// Cut says that the lineage has more events than were exported.
	Cut bool `json:"cut"`
	// UnknownOrigins are the FlowFiles in the lineage whose making is not among its events.
	UnknownOrigins []string `json:"unknownOrigins"`
	// LackingNodes are those of a cluster that did not answer, and may have had more events.
	LackingNodes []string `json:"lackingNodes,omitempty"`
	Events       []Event  `json:"events"`
}

// An Event is one thing that happened to one FlowFile.
type Event struct {
	ID           uint64    `json:"id"`
	Time         time.Time `json:"time"`
	Type         string    `json:"type"`
	FlowFile     string    `json:"flowFile"`
	Filename     string    `json:"filename"`
	Parents      []string  `json:"parents,omitempty"`
	Component    Component `json:"component"`
	Relationship string    `json:"relationship,omitzero"`
	TransitURI   string    `json:"transitUri,omitzero"`
	Peer         string    `json:"peer,omitzero"` // the other node of a move within a cluster
	Details      string    `json:"details,omitzero"`
	Error        string    `json:"error,omitzero"`
	// Attributes are those that the step set, or all of them where no earlier event gives the others. Nil is a removal.
	Attributes map[string]*string `json:"attributes,omitempty"`
	Input      *Content           `json:"input,omitzero"`
	Output     Content            `json:"output"`
}

// A Component is the one behind an event, as it was then.
type Component struct {
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Type   string   `json:"type"`
	Groups []string `json:"groups,omitempty"`
	Node   string   `json:"node,omitzero"`
}

// Content has either a hash, or the reason why it has none.
type Content struct {
	Size    int64  `json:"size"`
	SHA256  string `json:"sha256,omitzero"`
	Missing string `json:"missing,omitzero"`
}

// Describe hashes all the content of some events that is still kept. They are of one store, and the oldest comes first.
func Describe(ctx context.Context, s *store.Store, events []provenance.Event) (described []Event, err error) {
	g := gatherer{store: s, hashed: map[flowfile.Claim]Content{}, shown: map[uint64]bool{}}
	for i := range events {
		event, err := g.event(ctx, &events[i])
		if err != nil {
			return nil, err
		}
		described = append(described, event)
	}
	return described, nil
}

// NewRecord makes the record of a FlowFile's lineage.
func NewRecord(id flowfile.UUID, events []Event, cut bool, user string, now time.Time) (*Record, error) {
	if len(events) == 0 {
		return nil, refusal.Missing("Provenance holds no event of the FlowFile %s", id)
	}
	return &Record{
		FlowFile: id.String(), ExportedAt: now.UTC().Truncate(time.Millisecond), ExportedBy: user, Cut: cut, UnknownOrigins: unknownOrigins(events), Events: events,
	}, nil
}

func unknownOrigins(events []Event) []string {
	links := make([]provenance.Link[string], len(events))
	for i, e := range events {
		links[i] = provenance.Link[string]{Type: provenance.Type(e.Type), Own: e.FlowFile, Parents: e.Parents, Peer: e.Peer}
	}
	return provenance.UnknownOrigins(links)
}

type gatherer struct {
	store  *store.Store
	hashed map[flowfile.Claim]Content
	shown  map[uint64]bool // the records, by Seq, whose attributes earlier events give
}

func (g *gatherer) event(ctx context.Context, e *provenance.Event) (out Event, err error) {
	out = Event{
		ID: e.ID, Time: time.UnixMilli(e.Time).UTC(), Type: string(e.Type), FlowFile: e.Record.UUID.String(), Filename: e.Record.Filename(),
		Component:    Component{ID: e.Step.ID, Name: e.Step.Name, Type: e.Step.Type, Node: e.Step.Node},
		Relationship: e.Relationship, TransitURI: e.URI, Peer: e.Peer, Details: e.Details, Error: e.Error, Attributes: g.attributes(e),
	}
	for _, group := range e.Step.Groups {
		out.Component.Groups = append(out.Component.Groups, group.Name)
	}
	for _, parent := range e.Parents {
		out.Parents = append(out.Parents, parent.String())
	}
	if e.Previous != nil {
		input, err := g.hash(ctx, e.Previous.Content)
		if out.Input = &input; err != nil {
			return out, err
		}
	}
	out.Output, err = g.hash(ctx, e.Record.Content)
	return out, err
}

func (g *gatherer) attributes(e *provenance.Event) map[string]*string {
	if g.shown[e.Record.Seq] {
		return nil
	}
	g.shown[e.Record.Seq] = true
	var before flowfile.Attrs
	if e.Previous != nil && g.shown[e.Previous.Seq] {
		before = e.Previous.Attrs
	}
	changed := map[string]*string{}
	for _, a := range before.Sorted() {
		if _, kept := e.Record.Attrs.Get(a.Name); !kept {
			changed[a.Name] = nil
		}
	}
	for _, a := range e.Record.Attrs.Sorted() {
		if old, had := before.Get(a.Name); !had || old != a.Value {
			changed[a.Name] = &a.Value
		}
	}
	return changed
}

func (g *gatherer) hash(ctx context.Context, claim flowfile.Claim) (Content, error) {
	if known, ok := g.hashed[claim]; ok {
		return known, nil
	}
	c := Content{Size: claim.Len}
	opened, err := g.store.OpenContent(ctx, claim)
	if err == nil {
		defer opened.Close()
		c.SHA256, err = Hash(opened)
	}
	switch {
	case errors.Is(err, content.ErrGone):
		c.Missing = "no longer kept"
	case layout.IsDamage(err):
		c.Missing = "damaged on disk"
	case err != nil:
		return c, err
	}
	g.hashed[claim] = c
	return c, nil
}

// Hash returns the SHA-256 of all that r holds, as a custody file writes it.
func Hash(r io.Reader) (string, error) {
	h := sha256.New()
	if _, err := io.Copy(h, r); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}
