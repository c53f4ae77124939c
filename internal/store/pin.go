package store

import (
	"context"
	"io"
	"sync"

	"millrace/flowfile"
	"millrace/internal/store/provenance"
)

// pins counts the readers of each content segment that retention must leave alone.
type pins struct {
	mu      sync.Mutex
	readers map[uint64]int
}

func (p *pins) add(segment uint64, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readers == nil {
		p.readers = map[uint64]int{}
	}
	if p.readers[segment] += n; p.readers[segment] == 0 {
		delete(p.readers, segment)
	}
}

func (p *pins) has(segment uint64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.readers[segment] > 0
}

// Content is a claim's bytes, which stay on disk until Close, whatever becomes of their FlowFile.
type Content struct {
	*io.SectionReader
	// Close may be called more than once.
	Close func()
}

// OpenContent opens a claim from a queue or from history, whose reads fail once ctx ends.
// The error is content.ErrGone if retention has dropped it.
func (s *Store) OpenContent(ctx context.Context, c flowfile.Claim) (*Content, error) {
	opened := &Content{io.NewSectionReader(interruptible{ctx, s.NewReader().Open(c)}, 0, c.Len), func() {}}
	if c.Segment == 0 {
		return opened, nil
	}
	s.upkeepMu.Lock() // a round of reclaiming that has chosen the segment already is over first
	s.pins.add(c.Segment, 1)
	s.upkeepMu.Unlock()
	opened.Close = sync.OnceFunc(func() { s.pins.add(c.Segment, -1) })
	if err := s.content.Check(c); err != nil {
		opened.Close()
		return nil, err
	}
	return opened, nil
}

type interruptible struct {
	ctx context.Context
	io.ReaderAt
}

func (r interruptible) ReadAt(p []byte, off int64) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.ReaderAt.ReadAt(p, off)
}

// HasContent reports whether a claim's bytes are on disk at this moment.
func (s *Store) HasContent(c flowfile.Claim) bool { return s.content.Check(c) == nil }

// History returns all that has been committed so far, for reading.
func (s *Store) History() provenance.History { return s.history() }

// Tracer returns a tracer of the records that have been committed so far.
func (s *Store) Tracer() (*provenance.Tracer, error) {
	if err := s.Flush(); err != nil {
		return nil, err
	}
	return s.history().Tracer()
}
