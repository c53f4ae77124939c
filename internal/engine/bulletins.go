package engine

import (
	"slices"
	"sync"
	"time"

	"millrace/proc"
)

// A Bulletin is a message that a component wants people to see.
type Bulletin struct {
	ID                     uint64 // rises with time
	Time                   time.Time
	Level                  proc.Level
	ComponentID, Component string // the id is empty for the engine's own
	FlowFile, Filename     string
	Message                string
}

const (
	bulletinsKept   = 20 // for each component, so that a noisy one cannot push out the others'
	errorsPerSecond = 10 // that are logged for each component
)

type board struct {
	mu     sync.Mutex
	lastID uint64
	posts  map[string][]Bulletin // by component, oldest first
	floods map[string]flood
}

type flood struct {
	since           time.Time
	logged, skipped int
}

func (b *board) post(bulletin Bulletin) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastID++
	bulletin.ID = b.lastID
	kept := append(b.posts[bulletin.ComponentID], bulletin)
	b.posts = with(b.posts, bulletin.ComponentID, kept[max(0, len(kept)-bulletinsKept):])
}

// admit reports whether a component's next error should be logged, and how many were not since the last that was.
func (b *board) admit(id string, now time.Time) (ok bool, skipped int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f := b.floods[id]
	if now.Sub(f.since) >= time.Second {
		f.since, f.logged = now, 0
	}
	if ok = f.logged < errorsPerSecond; ok {
		f.logged, f.skipped, skipped = f.logged+1, 0, f.skipped
	} else {
		f.skipped++
	}
	b.floods = with(b.floods, id, f)
	return ok, skipped
}

// Bulletins returns the latest bulletins of every component, oldest first.
func (e *Engine) Bulletins() (all []Bulletin) {
	e.board.mu.Lock()
	defer e.board.mu.Unlock()
	for _, posts := range e.board.posts {
		all = append(all, posts...)
	}
	slices.SortFunc(all, func(a, b Bulletin) int { return int(a.ID) - int(b.ID) })
	return all
}
