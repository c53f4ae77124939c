package frame

import (
	"encoding/binary"
	"maps"
	"slices"

	"millrace/flowfile"
)

// An Encoder encodes one thing at a time. What it returns is valid until its next use.
type Encoder struct {
	buf    []byte
	names  map[string]uint64
	layers map[flowfile.Attrs]uint64
	recent [64]numbered // of names, by their length and ends. Most frames have a dozen, and hashing them costs more than the rest
}

type numbered struct {
	name string
	code uint64 // its number plus 1
}

func (e *Encoder) reset() {
	const worthKeeping = 1024
	if e.names == nil || len(e.names)+len(e.layers) > worthKeeping {
		e.names, e.layers = map[string]uint64{}, map[flowfile.Attrs]uint64{}
	}
	if cap(e.buf) > 4<<20 {
		e.buf = nil
	}
	e.buf = e.buf[:0]
	clear(e.names)
	clear(e.layers)
	clear(e.recent[:])
}

// Frame encodes a frame for a journal segment.
//
// A segment stands on its own, so that history keeps full attributes when older segments are gone: the first
// change in it that builds on a record, or the first frame of a step, describes that in full, and marks it as Logged.
func (e *Encoder) Frame(f *Frame, segment uint32) []byte {
	e.reset()
	e.int(f.Time)
	e.uint(f.Seq)
	e.uint(f.Next - f.Seq)
	e.step(f.Step, segment)
	e.uint(f.Span)
	e.uint(uint64(len(f.Changes)))
	var last *flowfile.Record
	for i := range f.Changes {
		e.change(f, &f.Changes[i], last, segment)
		last = f.Changes[i].Base
	}
	e.uint(uint64(len(f.Puts)))
	for _, p := range f.Puts {
		e.uint(uint64(p.Op))
		e.name(p.Table)
		e.text(p.Key)
		e.text(p.Value)
	}
	e.uint(f.Commits)
	e.edits(f.Late)
	e.pages(f.Spilled)
	if e.bool(f.SwappedOut != nil) {
		e.page(f.SwappedOut)
	}
	e.uint(f.SwappedIn)
	return e.buf
}

func (e *Encoder) step(s *Step, segment uint32) {
	if !e.bool(s != nil) {
		return
	}
	if e.text(s.ID); !e.bool(s.logged != segment) {
		return
	}
	s.logged = segment
	e.text(s.Name)
	e.text(s.Type)
	e.text(s.Node)
	e.uint(uint64(len(s.Groups)))
	for _, g := range s.Groups {
		e.text(g.ID)
		e.text(g.Name)
	}
}

func changeFlags(c *flowfile.Change, lastBase *flowfile.Record, segment uint32) uint64 {
	flags := uint64(c.Origin) << originShift
	set := func(flag uint64, when bool) {
		if when {
			flags |= flag
		}
	}
	var inherited flowfile.Claim
	if c.Base != nil {
		inherited = c.Base.Content
		set(baseAgain, c.Base == lastBase)
		set(baseByRef, c.Base != lastBase && c.Base.Logged == segment)
		set(baseInFull, c.Base.Logged != segment)
	}
	set(newContent, c.Next.Content != inherited)
	set(hasEdits, len(c.Edits) > 0)
	set(hasParents, len(c.Parents) > 0)
	set(hasNotes, c.Transit != flowfile.NoTransit || c.Details != "" || c.Expired)
	return flags
}

func (e *Encoder) change(f *Frame, c *flowfile.Change, lastBase *flowfile.Record, segment uint32) {
	flags := changeFlags(c, lastBase, segment)
	e.uint(flags)
	switch {
	case flags&baseByRef != 0:
		e.uuid(c.Base.UUID)
		e.uint(f.Seq - c.Base.Seq)
	case flags&baseInFull != 0:
		e.record(c.Base)
		c.Base.Logged = segment
	}
	if c.Origin != flowfile.Existing {
		e.uuid(c.Next.UUID)
		e.int(f.Time - c.Next.Entered)
		e.int(f.Time - c.Next.LineageStart)
	}
	e.name(c.Next.Queue)
	e.name(c.Relationship)
	if flags&newContent != 0 {
		e.claim(c.Next.Content)
	}
	if flags&hasEdits != 0 {
		e.edits(c.Edits)
	}
	if flags&hasParents != 0 {
		e.uint(uint64(len(c.Parents)))
		for _, p := range c.Parents {
			e.uuid(p)
		}
	}
	if flags&hasNotes != 0 {
		e.uint(uint64(c.Transit))
		e.text(c.URI)
		e.text(c.Details)
		e.bool(c.Expired)
	}
}

// Records encodes the body of a page.
func (e *Encoder) Records(records []*flowfile.Record) []byte {
	e.reset()
	e.records(records)
	return e.buf
}

// Checkpoint encodes a checkpoint.
func (e *Encoder) Checkpoint(c *Checkpoint) []byte {
	e.reset()
	e.uint(c.Segment)
	e.uint(c.After)
	e.uint(c.Next)
	e.uint(c.NextContent)
	e.uint(uint64(len(c.BusyContent)))
	for _, segment := range c.BusyContent {
		e.uint(segment)
	}
	e.records(c.Records)
	e.pages(c.Pages)
	e.uint(uint64(len(c.Tables)))
	for _, name := range slices.Sorted(maps.Keys(c.Tables)) {
		e.text(name)
		e.uint(uint64(len(c.Tables[name])))
		for key, value := range c.Tables[name] {
			e.text(key)
			e.text(value)
		}
	}
	return e.buf
}

func (e *Encoder) pages(pages []*Page) {
	e.uint(uint64(len(pages)))
	for _, p := range pages {
		e.page(p)
	}
}

func (e *Encoder) page(p *Page) {
	e.uint(p.ID)
	e.name(p.Queue)
	e.claim(p.Copies[0])
	e.claim(p.Copies[1])
	e.int(p.Count)
	e.int(p.Bytes)
	e.int(p.Oldest)
	e.record(p.First)
	e.name(p.Order)
	e.uint(uint64(len(p.Extents)))
	for _, x := range p.Extents {
		e.uint(x.Segment)
		e.int(x.From)
		e.int(x.To - x.From)
	}
	e.uint(p.SeqBase)
	e.edits(p.Late)
}

func (e *Encoder) records(records []*flowfile.Record) {
	scale, heavy := flowfile.Scale{}, int64(0)
	for _, r := range records {
		if r.Attrs.Size() > 4*flowfile.SmallAttrs {
			heavy += scale.Add(r.Attrs)
		}
	}
	e.buf = slices.Grow(e.buf, int(heavy)) // append alone would copy large attributes five times over
	e.uint(uint64(len(records)))
	for _, r := range records {
		e.record(r)
	}
}

func (e *Encoder) record(r *flowfile.Record) {
	e.uuid(r.UUID)
	e.name(r.Queue)
	e.uint(r.Seq)
	e.int(r.Queued)
	e.int(r.Queued - r.Entered)
	e.int(r.Queued - r.LineageStart)
	e.claim(r.Content)
	e.attrs(r.Attrs)
}

// attrs writes each layer once, so what FlowFiles share in memory they share on disk, and again when read back.
func (e *Encoder) attrs(a flowfile.Attrs) {
	below, edits := a.Layer()
	if len(edits) == 0 {
		e.uint(0)
	} else if number, ok := e.layers[a]; ok {
		e.uint(number + 2)
	} else {
		e.uint(1)
		e.attrs(below)
		e.edits(edits)
		e.layers[a] = uint64(len(e.layers))
	}
}

func (e *Encoder) edits(edits []flowfile.Edit) {
	e.uint(uint64(len(edits)))
	for i := range edits {
		edit := &edits[i]
		if e.name(edit.Name); edit.Remove {
			e.uint(0)
		} else {
			e.uint(uint64(len(edit.Value)) + 1)
			e.buf = append(e.buf, edit.Value...)
		}
	}
}

func (e *Encoder) claim(c flowfile.Claim) {
	if e.uint(c.Segment); c.Segment == 0 {
		e.text(c.Inline)
		return
	}
	e.int(c.Blob)
	e.int(c.BlobLen)
	e.int(c.Start)
	e.int(c.Len)
}

// name writes a string that is likely to recur: in full the first time, and then by number.
func (e *Encoder) name(s string) {
	recent := &e.recent[0]
	if n := len(s); n > 0 {
		recent = &e.recent[(n+7*int(s[0])+13*int(s[n-1]))%len(e.recent)]
	}
	if recent.code != 0 && recent.name == s {
		e.uint(recent.code)
		return
	}
	if number, ok := e.names[s]; ok {
		*recent = numbered{s, number + 1}
		e.uint(recent.code)
		return
	}
	e.names[s] = uint64(len(e.names))
	e.uint(0)
	e.text(s)
}

func (e *Encoder) text(s string)        { e.uint(uint64(len(s))); e.buf = append(e.buf, s...) }
func (e *Encoder) uuid(u flowfile.UUID) { e.buf = append(e.buf, u[:]...) }
func (e *Encoder) uint(n uint64)        { e.buf = binary.AppendUvarint(e.buf, n) }
func (e *Encoder) int(n int64)          { e.buf = binary.AppendVarint(e.buf, n) }

func (e *Encoder) bool(b bool) bool {
	if b {
		e.uint(1)
	} else {
		e.uint(0)
	}
	return b
}
