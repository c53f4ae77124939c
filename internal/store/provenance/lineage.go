package provenance

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"

	"millrace/flowfile"
)

// A family gathers the events of related FlowFiles, up to about a limit.
type family struct {
	h        History
	limit    int
	bytes    int64
	found    map[uint64]Event
	load     *load
	tooMany  bool
	tooHeavy bool
	kin      Kin // all who have been met
}

func (h History) gather(ctx context.Context, of Kin, limit int) (*family, error) {
	f, _, err := withRoom(ctx, h, func(bytes int64) (*family, bool, error) {
		f := &family{h: h, limit: limit, bytes: bytes, found: map[uint64]Event{}, load: newLoad(bytes)}
		err := f.follow(ctx, of.Up, false)
		if err == nil && !f.tooHeavy {
			err = f.follow(ctx, of.Down, true)
		}
		return f, f.tooHeavy, err
	})
	return f, err
}

// follow adds the events of some FlowFiles, and then generation by generation those of their ancestors or descendants.
func (f *family) follow(ctx context.Context, from []flowfile.UUID, down bool) error {
	seen := map[flowfile.UUID]bool{}
	var next []flowfile.UUID
	met := &f.kin.Up
	if down {
		met = &f.kin.Down
	}
	meet := func(relatives ...flowfile.UUID) {
		for _, u := range relatives {
			if !seen[u] {
				seen[u], next, *met = true, append(next, u), append(*met, u)
			}
		}
	}
	for meet(from...); len(next) > 0 && !f.tooHeavy; {
		if len(f.found) >= f.limit {
			f.tooMany = true
			break
		}
		generation, tooHeavy, err := f.h.newest(ctx, Query{UUIDs: next, Children: down, Limit: f.limit + 1}, f.bytes)
		if err != nil {
			return err
		}
		f.tooMany, f.tooHeavy, next = f.tooMany || len(generation) > f.limit, tooHeavy, nil
		for _, e := range generation {
			if _, known := f.found[e.ID]; !known && !f.load.admits(&e) {
				f.tooHeavy = true
				break
			}
			if f.found[e.ID] = e; down {
				meet(e.Record.UUID)
			} else {
				meet(e.Parents...)
			}
		}
	}
	return nil
}

func (f *family) oldestFirst() []Event {
	return slices.SortedFunc(maps.Values(f.found), func(a, b Event) int { return cmp.Compare(a.ID, b.ID) })
}

// Lineage returns the events of a FlowFile, of its ancestors and of its descendants, oldest first.
// It stops at about limit events, or at MaxBytes, and then complete is false.
func (h History) Lineage(ctx context.Context, id flowfile.UUID, limit int) (events []Event, complete bool, err error) {
	events, _, complete, err = h.Family(ctx, KinOf(id), limit)
	return events, complete, err
}

// Kin are FlowFiles whose ancestors are wanted, and FlowFiles whose descendants are.
type Kin struct{ Up, Down []flowfile.UUID }

// KinOf is where the lineage of a FlowFile begins.
func KinOf(id flowfile.UUID) Kin { return Kin{[]flowfile.UUID{id}, []flowfile.UUID{id}} }

// Size counts a FlowFile twice that is in both lists.
func (k Kin) Size() int { return len(k.Up) + len(k.Down) }

// With returns the union.
func (k Kin) With(other Kin) Kin {
	union := func(a, b []flowfile.UUID) []flowfile.UUID {
		all := slices.Concat(a, b)
		slices.SortFunc(all, func(x, y flowfile.UUID) int { return bytes.Compare(x[:], y[:]) })
		return slices.Compact(all)
	}
	return Kin{union(k.Up, other.Up), union(k.Down, other.Down)}
}

// Family is Lineage for several FlowFiles. It also returns all whom it has met, for another node's history to go on from.
func (h History) Family(ctx context.Context, of Kin, limit int) (events []Event, met Kin, complete bool, err error) {
	f, err := h.gather(ctx, of, limit)
	if err != nil {
		return nil, met, false, err
	}
	return f.oldestFirst(), f.kin, !f.tooMany && !f.tooHeavy, nil
}

// Descent is Lineage without the ancestors.
func (h History) Descent(ctx context.Context, id flowfile.UUID, limit int) (events []Event, complete bool, err error) {
	events, _, complete, err = h.Family(ctx, Kin{Down: []flowfile.UUID{id}}, limit)
	return events, complete, err
}

// Own returns the events of some FlowFiles, with the births of their children, oldest first.
// Of more than limit it returns the newest, and then complete is false.
func (h History) Own(ctx context.Context, ids []flowfile.UUID, limit int) (events []Event, complete bool, err error) {
	if len(ids) == 0 {
		return nil, true, nil
	}
	events, heavy, err := h.Newest(ctx, Query{UUIDs: ids, Children: true, Limit: limit + 1})
	complete, events = !heavy && len(events) <= limit, events[:min(len(events), limit)]
	slices.Reverse(events)
	return events, complete, err
}

// Siblings returns up to limit of the FlowFiles that were born along with an event's, that one included.
func (h History) Siblings(ctx context.Context, birth *Event, limit int) (ids []flowfile.UUID, err error) {
	if birth.Type != Fork && birth.Type != Clone {
		return []flowfile.UUID{birth.Record.UUID}, nil
	}
	births, err := h.Search(ctx, Query{
		UUIDs: birth.Parents, Children: true, Component: birth.Step.ID, Limit: limit,
		Match: func(e *Event) bool { return e.Litter() == birth.Litter() },
	})
	for _, e := range births {
		ids = append(ids, e.Record.UUID)
	}
	return ids, err
}

// A Litter is the same for the births of all that one step made of one FlowFile, and differs for all other events.
type Litter struct {
	kind   Type
	parent flowfile.UUID
	seq    uint64
}

// Litter returns the event's.
func (e *Event) Litter() Litter {
	switch {
	case e.Type != Fork && e.Type != Clone || len(e.Parents) == 0:
		return Litter{seq: e.ID}
	case e.Previous == nil:
		return Litter{e.Type, e.Parents[0], 0}
	}
	return Litter{e.Type, e.Parents[0], e.Previous.Seq}
}

// IsBirth reports whether the event is the one that made its FlowFile.
func (e *Event) IsBirth() bool { return len(e.Parents) > 0 || e.Type == Create || e.Type == Receive }

// Subject returns the FlowFile that NiFi files the event under: for a fork, clone or replay that is the parent.
func (e *Event) Subject() flowfile.UUID {
	if e.Type != Join && len(e.Parents) > 0 {
		return e.Parents[0]
	}
	return e.Record.UUID
}

// A Link is what an event tells of where its FlowFile came from.
type Link[ID comparable] struct {
	Type    Type
	Own     ID
	Parents []ID
	Peer    string
}

// UnknownOrigins returns the FlowFiles of a lineage whose making is not among its events.
// It passes over the other parents of a descendant that was joined, which are no part of the lineage.
func UnknownOrigins[ID comparable](links []Link[ID]) (unknown []ID) {
	known := map[ID]bool{}
	for _, l := range links {
		if len(l.Parents) > 0 || l.Type == Create || l.Type == Receive && l.Peer == "" {
			known[l.Own] = true
		}
	}
	note := func(id ID) {
		if !known[id] {
			known[id], unknown = true, append(unknown, id)
		}
	}
	for _, l := range links {
		if note(l.Own); len(l.Parents) > 0 && l.Type != Join {
			note(l.Parents[0])
		}
	}
	return unknown
}
