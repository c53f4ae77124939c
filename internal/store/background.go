package store

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"millrace/internal/store/journal"
)

const (
	// flushDelay bounds how much work inside the flow a crash makes it do again. The edges flush for themselves.
	flushDelay = 200 * time.Millisecond

	upkeepPause = 250 * time.Millisecond // the least time between two rounds
	whileLow    = time.Second
	whileIdle   = time.Minute
)

// background is the store's two goroutines, which sleep while nothing is committed.
type background struct {
	dirty, urgent, flushed chan struct{}
	quit                   chan struct{}
	running                sync.WaitGroup
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Store) startBackground() {
	b := &s.background
	b.dirty, b.urgent, b.flushed = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{}, 1)
	b.quit = make(chan struct{})
	b.running.Go(s.flushLoop)
	b.running.Go(s.upkeepLoop)
}

func (s *Store) stopBackground() {
	if b := &s.background; b.quit != nil {
		close(b.quit)
		b.running.Wait()
		b.quit = nil
	}
}

// wait reports whether it was woken before the time was up, and ok unless the store is closing. A nil after is for ever.
func (b *background) wait(wake chan struct{}, after <-chan time.Time) (woken, ok bool) {
	select {
	case <-wake:
		return true, true
	case <-after:
		return false, true
	case <-b.quit:
		return false, false
	}
}

// flushLoop leaves errors to others: a full disk shows in LowOnSpace, and anything else stops the store.
func (s *Store) flushLoop() {
	b := &s.background
	var idle <-chan time.Time
	for {
		dirty, ok := b.wait(b.dirty, idle)
		if ok && !dirty {
			_, idle = s.flushMark(), nil
			continue
		}
		if _, ok := b.wait(b.urgent, time.After(flushDelay)); !ok {
			return
		}
		if errors.Is(s.Flush(), journal.ErrFull) {
			signal(b.dirty)
		}
		signal(b.flushed)
		idle = time.After(flushDelay)
	}
}

func (s *Store) upkeepLoop() {
	b := &s.background
	var reported string
	for s.Err() == nil {
		// The same trouble, round after round, is reported once.
		if err := s.Upkeep(); err == nil {
			reported = ""
		} else if err.Error() != reported && s.Err() == nil {
			reported = err.Error()
			s.opt.Notice(fmt.Errorf("housekeeping failed, and will be tried again: %w", err))
		}
		pause := whileIdle
		if s.LowOnSpace() {
			pause = whileLow
		}
		b.wait(nil, time.After(upkeepPause))
		if _, ok := b.wait(b.flushed, time.After(pause)); !ok {
			return
		}
	}
}
