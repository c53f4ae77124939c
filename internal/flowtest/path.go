package flowtest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"millrace/flowfile"
	"millrace/internal/refusal"
	"millrace/internal/store"
	"millrace/internal/store/content"
	"millrace/internal/store/provenance"
	"millrace/lang/units"
)

// The limits of a path that is saved as a test.
const (
	MaxEvents   = 2_000
	MaxRecorded = 8 << 20 // bytes of content that the test may hold
)

// A path is what provenance knows of some FlowFiles, from where they came in.
type path struct {
	entries []entry
	// steps has one event for each FlowFile that left a component, oldest first.
	steps []provenance.Event
}

// An entry is a FlowFile that no other of the path led to: as its step made it, or as that took it from a queue.
type entry struct {
	provenance.Event
	taken bool
}

func (e entry) file() *flowfile.Record {
	if e.taken {
		return e.Previous
	}
	return e.Record
}

// precedes reports whether a step made an entry, and so lies before the test.
func (p path) precedes(e provenance.Event) bool {
	return slices.ContainsFunc(p.entries, func(first entry) bool { return first.ID == e.ID && !first.taken })
}

// pathOf leaves out replays of the path's FlowFiles, and the copies that a second connection makes.
func pathOf(events []provenance.Event) (p path) {
	known, replayed, seen := map[flowfile.UUID]bool{}, map[flowfile.UUID]bool{}, map[uint64]bool{}
	type exit struct {
		taken        uint64
		relationship string
	}
	queueOf := map[exit]string{}
	for _, e := range events {
		id := e.Record.UUID
		related := known[id] || slices.ContainsFunc(e.Parents, func(parent flowfile.UUID) bool { return known[parent] })
		if replayed[id] || related && e.Type == provenance.Replay || slices.ContainsFunc(e.Parents, func(parent flowfile.UUID) bool { return replayed[parent] }) {
			replayed[id] = true
			continue
		}
		if known[id] = true; seen[e.Record.Seq] {
			continue
		}
		if seen[e.Record.Seq] = true; !related {
			p.entries = append(p.entries, entry{e, !e.IsBirth() && e.Previous != nil})
		}
		if e.Previous != nil {
			way := exit{e.Previous.Seq, e.Relationship}
			if queue, met := queueOf[way]; met && queue != e.Record.Queue {
				continue
			}
			queueOf[way] = e.Record.Queue
		}
		p.steps = append(p.steps, e)
	}
	return p
}

// wholePath starts where a FlowFile's ancestors came in, and has all that became of them.
func wholePath(ctx context.Context, s *store.Store, id flowfile.UUID) (path, error) {
	events, err := lineage(ctx, s, id)
	if err != nil {
		return path{}, err
	}
	for _, origin := range pathOf(events).entries {
		if origin.Record.UUID == id {
			continue
		}
		more, err := lineage(ctx, s, origin.Record.UUID)
		if events = merged(events, more); err != nil {
			return path{}, err
		} else if len(events) > MaxEvents {
			return path{}, tooManyEvents()
		}
	}
	return pathOf(events), nil
}

// ownPath starts where the FlowFile itself was made.
func ownPath(ctx context.Context, s *store.Store, id flowfile.UUID) (path, error) {
	events, complete, err := s.History().Descent(ctx, id, MaxEvents)
	if err == nil && !complete {
		err = tooManyEvents()
	}
	return pathOf(events), err
}

func lineage(ctx context.Context, s *store.Store, id flowfile.UUID) ([]provenance.Event, error) {
	events, complete, err := s.Lineage(ctx, id, MaxEvents)
	if err == nil && len(events) == 0 {
		err = refusal.Missing("Provenance holds no event of the FlowFile %s", id)
	} else if err == nil && !complete {
		err = tooManyEvents()
	}
	return events, err
}

func merged(a, b []provenance.Event) []provenance.Event {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(a, b provenance.Event) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b provenance.Event) bool { return a.ID == b.ID })
}

func tooManyEvents() error {
	return refusal.TooLarge("The FlowFile's path has more than %s events, or more attributes than a test can hold. Choose one that was split from it", units.FormatCount(MaxEvents))
}

func tooMuchContent() error {
	return refusal.TooLarge("The test would hold more than %s of content, which is the limit. Choose a smaller FlowFile", units.FormatSize(MaxRecorded))
}

func readContent(ctx context.Context, s *store.Store, r *flowfile.Record) (string, error) {
	opened, err := s.OpenContent(ctx, r.Content)
	if errors.Is(err, content.ErrGone) {
		return "", refusal.Conflict("The content that the test needs is no longer kept")
	} else if err != nil {
		return "", err
	}
	defer opened.Close()
	data, err := io.ReadAll(opened)
	return string(data), err
}
