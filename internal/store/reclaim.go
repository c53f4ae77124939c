package store

import (
	"errors"
	"io/fs"
	"time"

	"millrace/internal/store/journal"
	"millrace/internal/store/layout"
	"millrace/internal/store/provenance"
)

// A relic is a piece of history on disk.
type relic struct {
	bytes    int64 // what dropping it frees
	modified time.Time
	drop     func() error
}

// A pile is one kind of history, oldest first.
type pile struct {
	relics []relic
	bytes  int64
	freed  int64
	err    error
}

func (p *pile) add(r relic) { p.relics, p.bytes = append(p.relics, r), p.bytes+r.bytes }

func (p *pile) dropOldest() {
	r := p.relics[0]
	p.relics, p.bytes = p.relics[1:], p.bytes-r.bytes
	if err := r.drop(); err != nil {
		p.err = errors.Join(p.err, err)
	} else {
		p.freed += r.bytes
	}
}

// reclaim drops the history that is past retention, and more if a disk is short of room. The caller holds upkeepMu.
// It always takes from the larger pile, so that bulky content cannot crowd out all events, nor the other way round.
func (s *Store) reclaim(short shortfall) error {
	events, err := s.eventHistory()
	if err != nil {
		return err
	}
	contents, err := s.contentHistory()
	if err != nil {
		return err
	}
	s.needs.swept = s.opt.Now()
	for _, p := range []*pile{events, contents} {
		for len(p.relics) > 0 && s.needs.swept.Sub(p.relics[0].modified) > s.opt.Retention.Age {
			p.dropOldest()
		}
	}
	for {
		over := events.bytes+contents.bytes > s.opt.Retention.Bytes
		journalShort, contentShort := short.left(events.freed, contents.freed)
		takeEvents, takeContent := len(events.relics) > 0 && (over || journalShort), len(contents.relics) > 0 && (over || contentShort)
		switch {
		case takeContent && (!takeEvents || contents.bytes >= events.bytes):
			contents.dropOldest()
		case takeEvents:
			events.dropOldest()
		default:
			return errors.Join(events.err, contents.err)
		}
	}
}

func (s *Store) eventHistory() (*pile, error) {
	fsys, dir, p := s.opt.FS, s.journalDir(), &pile{}
	segments, err := layout.List(fsys, dir, journal.Suffix)
	for _, f := range segments {
		if f.Number >= s.needs.journalFrom {
			break
		}
		p.add(relic{f.Size(), f.ModTime(), func() error {
			s.mu.Lock()
			delete(s.sealed, f.Number)
			s.mu.Unlock()
			if err := fsys.Remove(layout.Path(dir, f.Number, provenance.IndexSuffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return fsys.Remove(layout.Path(dir, f.Number, journal.Suffix))
		}})
	}
	return p, err
}

func (s *Store) contentHistory() (*pile, error) {
	const worthRewriting = 4 << 10
	p := &pile{}
	segments, err := s.content.Segments()
	for _, f := range segments {
		if !s.needs.settled(f.Number) || s.pins.has(f.Number) {
			continue
		}
		keep, dead := s.needs.extents[f.Number], f.Size()
		for _, e := range keep {
			dead -= e.To - e.From
		}
		if len(keep) == 0 {
			// A crash can leave an empty file, which must count for something or it would never be over the limit.
			p.add(relic{max(dead, layout.HeaderSize), f.ModTime(), func() error { return s.content.Remove(f.Number) }})
		} else if dead > f.Size()/2 && dead >= worthRewriting {
			p.add(relic{dead, f.ModTime(), func() error { return s.content.Thin(f.Number, keep) }})
		}
	}
	return p, err
}
