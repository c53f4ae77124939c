package provenance

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"millrace/flowfile"
	"millrace/internal/store/frame"
	"millrace/internal/store/journal"
	"millrace/internal/store/layout"
	"millrace/proc/cgroup"
	"millrace/vfs"
)

// A Query selects events. A zero field selects all.
type Query struct {
	ID           uint64
	UUIDs        []flowfile.UUID // events of these FlowFiles
	Children     bool            // and the births of their children
	Filename     string
	Component    string
	Since, Until int64
	Before       uint64            // events with a lower id
	Match        func(*Event) bool // any further test, which no index helps with
	Limit        int

	hint string // a filename that Match wants before or after the step
}

// A History reads the segments in a journal's folder.
type History struct {
	FS  vfs.FS
	Dir string
	// Notice is told of damage, past which a search goes on.
	Notice func(error)
	// Unsaved has the indexes of the latest segments, which have no file yet.
	Unsaved map[uint64]*Index

	// MaxBytes bounds the attributes of the events that a search returns, which are at least one.
	MaxBytes int64
	Detail   Detail
}

// Search returns the newest events that match, newest first.
func (h History) Search(ctx context.Context, q Query) ([]Event, error) {
	events, _, err := h.Newest(ctx, q)
	return events, err
}

// Newest is Search, and also reports whether MaxBytes has left events out.
func (h History) Newest(ctx context.Context, q Query) (events []Event, cut bool, err error) {
	return withRoom(ctx, h, func(bytes int64) ([]Event, bool, error) { return h.newest(ctx, q, bytes) })
}

func (h History) newest(ctx context.Context, q Query, bytes int64) (events []Event, cut bool, err error) {
	files, err := layout.List(h.FS, h.Dir, journal.Suffix)
	if err != nil {
		return nil, false, err
	}
	s, load := newSearch(q), newLoad(bytes)
	for i, file := range slices.Backward(files) {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		found, err := h.searchSegment(s, file.Number, i < len(files)-1)
		if errors.Is(err, fs.ErrNotExist) {
			break // retention has just reached it
		} else if err != nil {
			return nil, false, err
		}
		for _, e := range slices.Backward(found) {
			if e.Record, e.Previous = h.Detail.of(e.Record), h.Detail.of(e.Previous); !load.admits(&e) {
				return events, true, nil
			}
			if events = append(events, e); len(events) == q.Limit {
				return events, false, nil
			}
		}
		if len(s.uuids) > 0 && len(s.born) == len(s.uuids) {
			break // nothing happened to them before that
		}
	}
	return events, false, nil
}

type search struct {
	Query
	uuids map[flowfile.UUID]bool
	born  map[flowfile.UUID]bool // those of uuids whose birth the search has passed
	keys  []uint64
	spans map[uint64][]flowfile.Edit // committed in the segments seen so far, which are the later ones

	buffer []byte // for one index after another
}

func newSearch(q Query) *search {
	s := &search{Query: q, uuids: map[flowfile.UUID]bool{}, born: map[flowfile.UUID]bool{}, spans: map[uint64][]flowfile.Edit{}}
	for _, u := range q.UUIDs {
		s.uuids[u] = true
		s.keys = append(s.keys, uuidKey(u))
	}
	return s
}

// turns bounds the memory of searches, each of which holds a segment and the FlowFiles that are queued in it, and leaves the flow some processors.
var turns = make(chan struct{}, max(1, cgroup.Cores/2))

// searchSegment returns the oldest event first. It may leave out all but the newest Limit.
func (h History) searchSegment(s *search, segment uint64, sealed bool) (events []Event, err error) {
	turns <- struct{}{}
	defer func() { <-turns }()
	var frames []*frame.Frame
	x := h.Unsaved[segment]
	if x == nil && sealed {
		x = loadIndex(h.FS, h.Dir, segment, &s.buffer)
	}
	if x == nil {
		if frames, err = h.frames(segment, sealed); err != nil {
			return nil, err
		}
		x = h.rebuildIndex(segment, frames, sealed)
	}
	if maps.Copy(s.spans, x.Spans); !s.mayMatch(x) {
		return nil, nil
	}
	take := func(f *frame.Frame) {
		if events = s.collect(events, f); s.Limit > 0 && len(events) > 2*s.Limit {
			events = slices.Delete(events, 0, len(events)-s.Limit)
		}
	}
	for _, f := range frames {
		take(f)
	}
	if frames == nil {
		err = h.decodeFor(s, segment, sealed, take)
	}
	return events, err
}

func (h History) rebuildIndex(segment uint64, frames []*frame.Frame, sealed bool) *Index {
	x := NewIndex()
	for _, f := range frames {
		x.Add(f, uint32(segment))
		for _, c := range f.Changes {
			c.Next.Logged = uint32(segment)
		}
	}
	if x.seal(); sealed {
		_ = x.Save(h.FS, h.Dir, segment) // without it the next search is slower, and no more
	}
	return x
}

func (h History) frames(segment uint64, sealed bool) (frames []*frame.Frame, err error) {
	err = h.decodeFor(&search{}, segment, sealed, func(f *frame.Frame) { frames = append(frames, f) })
	return frames, err
}

// decodeFor hands over a segment's frames in their order, and may leave out those that a search has no use for.
func (h History) decodeFor(s *search, segment uint64, sealed bool, take func(*frame.Frame)) error {
	read, err := journal.Read(h.FS, h.Dir, segment, sealed)
	if err != nil {
		return err
	}
	// In the segment being written, a reader that races with a flush can see what looks like damage.
	for i := 0; sealed && i < len(read.Damage); i++ {
		h.Notice(read.Damage[i])
	}
	if frames, ok := s.sift(read.Frames); ok {
		for _, f := range frames {
			take(f)
		}
		return nil
	}
	decoder := frame.NewDecoder()
	for _, raw := range read.Frames {
		f, err := decoder.Frame(raw.Payload)
		if err != nil {
			return &layout.Damage{Path: read.Path, Offset: -1, What: err.Error()}
		}
		take(f)
	}
	return nil
}

func (s *search) mayMatch(x *Index) bool {
	seq := s.ID / idsPerChange
	return (s.ID == 0 || x.FirstSeq <= seq && seq < x.NextSeq) &&
		x.To >= s.Since && (s.Until == 0 || x.From <= s.Until) &&
		(s.Component == "" || x.Components[s.Component]) &&
		(s.Before == 0 || x.FirstSeq <= s.Before/idsPerChange) &&
		(s.Filename == "" || x.mayHold(nameKey(s.Filename))) &&
		(s.hint == "" || x.mayHold(nameKey(s.hint))) &&
		(len(s.keys) == 0 || x.mayHold(s.keys...))
}

// collect appends the events of a frame that match.
func (s *search) collect(found []Event, f *frame.Frame) []Event {
	late, committed := s.spans[f.Span]
	if f.Step == nil || f.Span != 0 && !committed || f.Time < s.Since || s.Until != 0 && f.Time > s.Until ||
		s.Component != "" && f.Step.ID != s.Component {
		return found
	}
	var events []Event
	for i := range f.Changes {
		c := &f.Changes[i]
		if len(s.uuids) > 0 && !s.concerns(c) {
			continue
		}
		c.Next.Attrs = c.Next.Attrs.With(late)
		// Children that were spilled are logged before the commit that gives birth to their parent.
		// One that comes from another node may have been here before.
		if c.Origin != flowfile.Existing && s.uuids[c.Next.UUID] && (f.Commits == 0 || !s.Children) && !strings.HasPrefix(c.URI, nodeScheme) {
			s.born[c.Next.UUID] = true
		}
		if s.ID != 0 && s.ID/idsPerChange != c.Next.Seq || s.Filename != "" && c.Next.Filename() != s.Filename || !s.fitsHint(c) {
			continue
		}
		events = appendEvents(events[:0], f, c)
		for j := range events {
			if s.selects(&events[j]) {
				found = append(found, events[j])
			}
		}
	}
	return found
}

// concerns and fitsHint pass over most changes before any event is made of them.
func (s *search) concerns(c *flowfile.Change) bool {
	return s.uuids[c.Next.UUID] || s.Children && c.Origin != flowfile.Existing &&
		(c.Base != nil && s.uuids[c.Base.UUID] || slices.ContainsFunc(c.Parents, func(u flowfile.UUID) bool { return s.uuids[u] }))
}

func (s *search) fitsHint(c *flowfile.Change) bool {
	return s.hint == "" || strings.EqualFold(c.Next.Filename(), s.hint) || c.Base != nil && strings.EqualFold(c.Base.Filename(), s.hint)
}

func (s *search) selects(e *Event) bool {
	isParent := func(u flowfile.UUID) bool { return s.uuids[u] }
	return (s.ID == 0 || s.ID == e.ID) && (s.Before == 0 || e.ID < s.Before) &&
		(len(s.uuids) == 0 || s.uuids[e.Record.UUID] || s.Children && slices.ContainsFunc(e.Parents, isParent)) &&
		(s.Match == nil || s.Match(e))
}
