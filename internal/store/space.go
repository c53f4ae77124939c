package store

import (
	"fmt"
	"syscall"

	"millrace/lang/units"
	"millrace/vfs"
)

// As a disk fills up, history is dropped at twice its reserve, sources pause at the reserve,
// and content is refused at half of it. The rest is for the journal, so that sinks can go on draining.
func reserveOf(space vfs.Space) int64 { return min(space.Total/20, 256<<20) }

// A shortfall is how many bytes of history should go to make room.
type shortfall struct {
	journal, content int64
	sameDisk         bool
}

func (sf shortfall) any() bool { return sf.journal > 0 || sf.content > 0 }

// left reports which kinds of history would still help, after some of each was freed.
func (sf shortfall) left(events, content int64) (journalShort, contentShort bool) {
	if sf.sameDisk {
		events, content = events+content, events+content
	}
	return events < sf.journal, content < sf.content
}

// spaces measures the journal's disk and the content's. One that cannot be measured counts as having room.
func (s *Store) spaces() (journal, content vfs.Space) {
	journal, _ = s.opt.FS.Space(s.opt.Dir)
	content, _ = s.opt.FS.Space(s.opt.ContentDir)
	return journal, content
}

func (s *Store) shortfall() shortfall {
	journal, content := s.spaces()
	return shortfall{2*reserveOf(journal) - journal.Free, 2*reserveOf(content) - content.Free, journal.Total == content.Total}
}

// LowOnSpace reports whether sources should pause until there is room again.
func (s *Store) LowOnSpace() bool { return s.low.Load() }

func (s *Store) watchSpace() {
	journal, content := s.spaces()
	low := journal.Free < reserveOf(journal) || content.Free < reserveOf(content)
	if s.low.Swap(low) != low {
		s.opt.Changed()
	}
}

func (s *Store) dropHistoryForRoom() {
	s.upkeepMu.Lock()
	defer s.upkeepMu.Unlock()
	if err := s.reclaim(s.shortfall()); err != nil {
		s.opt.Notice(err)
	}
	s.watchSpace()
}

// roomForContent is asked by content's writers, which wait while it makes room.
func (s *Store) roomForContent() error {
	if _, space := s.spaces(); space.Free >= reserveOf(space) {
		return nil
	}
	_ = s.Upkeep() // the background reports what keeps failing
	if _, space := s.spaces(); space.Free < reserveOf(space)/2 {
		return fmt.Errorf("%w: %s has %s free, and no history is left to drop", syscall.ENOSPC, s.opt.ContentDir, units.FormatSize(space.Free))
	}
	return nil
}
