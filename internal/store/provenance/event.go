// Package provenance reads the journal as history. It writes nothing but an index for each sealed segment,
// which it can always build again, so what it tells can never disagree with what happened.
package provenance

import (
	"strings"

	"millrace/flowfile"
	"millrace/internal/store/frame"
)

// Type is a kind of event, by NiFi's name.
type Type string

// The types of event.
const (
	Create             Type = "CREATE"
	Receive            Type = "RECEIVE"
	Fetch              Type = "FETCH"
	Fork               Type = "FORK"
	Join               Type = "JOIN"
	Clone              Type = "CLONE"
	ContentModified    Type = "CONTENT_MODIFIED"
	AttributesModified Type = "ATTRIBUTES_MODIFIED"
	Route              Type = "ROUTE"
	Send               Type = "SEND"
	Drop               Type = "DROP"
	Expire             Type = "EXPIRE"
	Replay             Type = "REPLAY"
)

// ConnectionType is the type of the step behind what happens to FlowFiles while they are queued.
const ConnectionType = "Connection"

const nodeScheme = "millrace://"

// NodeURI is the other end of a transit between two nodes of a cluster, on which a FlowFile keeps its uuid.
func NodeURI(node, connection string) string { return nodeScheme + node + "/connections/" + connection }

// An Event is one thing that happened to one FlowFile. A fork, join, clone or replay is an event of the new FlowFile.
type Event struct {
	ID       uint64 // rises with time
	Type     Type
	Time     int64
	Step     *frame.Step
	Record   *flowfile.Record // the FlowFile after the step
	Previous *flowfile.Record // what the step took from a queue: the FlowFile itself, an ancestor, or nil
	Parents  []flowfile.UUID

	Relationship, URI, Details string
	Peer                       string // the node that the FlowFile came from or went to, if it moved within a cluster
	Error                      string // why the FlowFile failed in this step, if it did
}

// Explanation returns the event's details as NiFi gives them.
func (e *Event) Explanation() string {
	if e.Type == Drop && e.Details == "" && e.Relationship != "" {
		return "Auto-Terminated by " + e.Relationship + " Relationship" // NiFi's words, which scripts look for
	}
	return e.Details
}

// A change is up to three events: what became of the FlowFile, that it was sent, and that it ended.
const idsPerChange = 4

var births = map[flowfile.Origin]Type{
	flowfile.Created: Create, flowfile.Forked: Fork, flowfile.Joined: Join, flowfile.Cloned: Clone, flowfile.Replayed: Replay,
}

// ErrorOf returns why a change's FlowFile failed, or "" if it did not. A step that only passes an earlier error on,
// or words one for others as UpdateAttribute may, has not failed.
func ErrorOf(c *flowfile.Change) string {
	if c.Base == nil || c.Relationship == "" || c.Relationship == "success" {
		return ""
	}
	for _, e := range c.Edits {
		if e.Name == "error.message" {
			return e.Value
		}
	}
	return ""
}

// EventOf returns the first event of a change that has just been committed.
func EventOf(step *frame.Step, c *flowfile.Change) *Event {
	return &appendEvents(nil, &frame.Frame{Time: c.Next.Queued, Step: step}, c)[0]
}

func typesOf(c *flowfile.Change) (types [3]Type) {
	switch {
	case c.Origin == flowfile.Created && c.Transit == flowfile.Received:
		types[0] = Receive
	case c.Origin != flowfile.Existing:
		types[0] = births[c.Origin]
	case c.Transit == flowfile.Fetched || c.Transit == flowfile.Received:
		types[0] = Fetch
	case c.Next.Content != c.Base.Content:
		types[0] = ContentModified
	case ErrorOf(c) != "", c.Details != "" && c.Next.Queue != "": // a failure, or a person's retry
		types[0] = Route
	case len(c.Edits) > 0:
		types[0] = AttributesModified
	case c.Relationship != "" && c.Next.Queue != "" && c.Transit != flowfile.Sent:
		types[0] = Route
	}
	if c.Transit == flowfile.Sent {
		types[1] = Send
	}
	if c.Expired {
		types[2] = Expire
	} else if c.Next.Queue == "" {
		types[2] = Drop
	}
	return types
}

func parentsOf(c *flowfile.Change) []flowfile.UUID {
	if c.Parents == nil && c.Origin != flowfile.Existing && c.Base != nil {
		return []flowfile.UUID{c.Base.UUID}
	}
	return c.Parents
}

func appendEvents(events []Event, f *frame.Frame, c *flowfile.Change) []Event {
	for i, t := range typesOf(c) {
		if t == "" {
			continue
		}
		e := Event{
			ID: c.Next.Seq*idsPerChange + uint64(i), Type: t, Time: f.Time, Step: f.Step,
			Record: c.Next, Previous: c.Base, Relationship: c.Relationship, Details: c.Details, Error: ErrorOf(c),
		}
		if i == 0 {
			e.Parents = parentsOf(c)
		}
		if t == Receive || t == Fetch || t == Send {
			e.URI = c.URI
		}
		if rest, moved := strings.CutPrefix(c.URI, nodeScheme); moved {
			e.Peer, _, _ = strings.Cut(rest, "/")
		}
		events = append(events, e)
	}
	return events
}
