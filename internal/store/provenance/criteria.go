package provenance

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"millrace/flowfile"
	"millrace/internal/match"
)

// A Field is something about an event that can be searched for.
type Field struct {
	ID, Name, Label string // NiFi's, where it has the field
	values          func(*Event) []string
}

func single(value func(*Event) string) func(*Event) []string {
	return func(e *Event) []string {
		if v := value(e); v != "" {
			return []string{v}
		}
		return nil
	}
}

const uuidField, filenameField, componentField = "FlowFileUUID", "Filename", "ProcessorID"

// Fields are the searchable fields. Any other term of a search names an attribute.
var Fields = []Field{
	{"EventType", "eventType", "Event Type", single(func(e *Event) string { return string(e.Type) })},
	{uuidField, "uuid", "FlowFile UUID", func(e *Event) []string {
		ids := []string{e.Record.UUID.String()}
		for _, parent := range e.Parents {
			ids = append(ids, parent.String())
		}
		return ids
	}},
	{filenameField, "filename", "Filename", func(e *Event) []string {
		if e.Previous == nil {
			return []string{e.Record.Filename()}
		}
		return []string{e.Record.Filename(), e.Previous.Filename()}
	}},
	{componentField, "processorId", "Component ID", single(func(e *Event) string { return e.Step.ID })},
	{"Relationship", "relationship", "Relationship", single(func(e *Event) string { return e.Relationship })},
	{"ComponentName", "componentName", "Component Name", single(func(e *Event) string { return e.Step.Name })},
	{"ComponentType", "componentType", "Component Type", single(func(e *Event) string { return e.Step.Type })},
	{"ProcessGroupID", "groupId", "Process Group ID", func(e *Event) (ids []string) {
		for _, g := range e.Step.Groups {
			ids = append(ids, g.ID)
		}
		return ids
	}},
	{"TransitURI", "transitUri", "Transit URI", single(func(e *Event) string { return e.URI })},
	{"Details", "details", "Details", single(func(e *Event) string { return e.Details })},
	{"Error", "error", "Error", single(func(e *Event) string { return e.Error })},
	{"ConnectionID", "connectionId", "Connection ID", func(e *Event) []string {
		if e.Previous == nil {
			return []string{e.Record.Queue}
		}
		return []string{e.Record.Queue, e.Previous.Queue}
	}},
}

// Criteria are a person's search. An event must meet all that are set.
type Criteria struct {
	Terms            map[string]match.Pattern // by a field's id or label, or else by the name of an attribute
	Text             string                   // words, each of which is in some field or attribute
	Since, Until     int64
	MinSize, MaxSize *int64
	Before           uint64 // an event's id, for paging
	Limit            int
	// Follow adds all that later became of the FlowFiles found, under whatever name, and of their descendants.
	Follow bool
	// Screen, if set, returns an event as the person may know it, or false. Only that is searched. What is found is whole.
	Screen func(Event) (Event, bool)
}

// Find returns the newest events that meet the criteria, newest first, and whether there are more.
func (h History) Find(ctx context.Context, c Criteria) (events []Event, more bool, err error) {
	events, more, err = h.Newest(ctx, c.query())
	if more = more || len(events) > c.Limit; c.Follow && err == nil {
		var cut bool
		events, cut, err = h.descend(ctx, events, c)
		more = more || cut || len(events) > c.Limit
	}
	if err != nil {
		return nil, false, err
	}
	return events[:min(len(events), c.Limit)], more, nil
}

func (h History) descend(ctx context.Context, found []Event, c Criteria) (events []Event, cut bool, err error) {
	var ids []flowfile.UUID
	for _, e := range found {
		ids = append(ids, e.Record.UUID)
	}
	events, _, complete, err := h.Family(ctx, Kin{Down: ids}, c.Limit)
	if c.Screen != nil {
		events = slices.DeleteFunc(events, func(e Event) bool {
			_, shown := c.Screen(e)
			return !shown
		})
	}
	slices.Reverse(events)
	return events, !complete, err
}

func (c Criteria) query() Query {
	q := Query{Since: c.Since, Until: c.Until, Before: c.Before, Limit: c.Limit + 1}
	attributes, words := match.Attributes{}, match.WordsOf(c.Text)
	var tests []func(*Event) bool
	for name, p := range c.Terms {
		i := slices.IndexFunc(Fields, func(f Field) bool { return f.ID == name || f.Label == name })
		if i < 0 {
			attributes[name] = p
			continue
		}
		tests = append(tests, func(e *Event) bool { return p.MatchesAny(Fields[i].values(e)...) })
		if p.IsExact() {
			q.narrow(Fields[i].ID, p.Text)
		}
	}
	q.Match = func(e *Event) bool {
		if c.Screen != nil {
			known, shown := c.Screen(*e)
			if e = &known; !shown {
				return false
			}
		}
		size := e.Record.Content.Len
		return (c.MinSize == nil || size >= *c.MinSize) && (c.MaxSize == nil || size <= *c.MaxSize) &&
			!slices.ContainsFunc(tests, func(test func(*Event) bool) bool { return !test(e) }) && attributes.Match(e.Record) &&
			words.In(e.Record, string(e.Type), e.Step.Name, e.Step.Type, e.Step.ID, e.Relationship, e.URI, e.Details)
	}
	return q
}

// narrow lets the indexes pass over the segments that cannot hold a value.
func (q *Query) narrow(field, value string) {
	switch field {
	case uuidField:
		if id, err := flowfile.ParseUUID(value); err == nil {
			q.UUIDs, q.Children = []flowfile.UUID{id}, true
		}
	case componentField:
		q.Component = value
	case filenameField:
		if !strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII && unicode.SimpleFold(r) != r }) {
			q.hint = value
		}
	}
}

// Oldest returns when history begins, or 0 if there is none.
func (h History) Oldest() (int64, error) {
	t, err := h.Tracer()
	for i := 0; err == nil && i < len(t.segments); i++ {
		if x := loadIndex(h.FS, h.Dir, t.segments[i].Number, new([]byte)); x != nil && x.From != 0 {
			return x.From, nil
		}
		frames, err := t.frames(i)
		if err != nil {
			return 0, err
		} else if len(frames) > 0 {
			return frames[0].Time, nil
		}
	}
	return 0, err
}
