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
	Category               string // of one that a person posted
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

	incidents map[string]map[uint64]*gathering // by component and kind
}

type flood struct {
	since           time.Time
	logged, skipped int
}

func (b *board) post(bulletin Bulletin) Bulletin {
	bulletin.Message, bulletin.Filename = clip(bulletin.Message, MaxMessage), clip(bulletin.Filename, maxFilename)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastID++
	bulletin.ID = b.lastID
	kept := append(b.posts[bulletin.ComponentID], bulletin)
	b.posts = with(b.posts, bulletin.ComponentID, kept[max(0, len(kept)-bulletinsKept):])
	return bulletin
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

// PostBulletin posts a person's bulletin among the engine's own, and returns it with its id and time.
func (e *Engine) PostBulletin(level proc.Level, source, category, message string) Bulletin {
	return e.board.post(Bulletin{
		Time: e.cfg.Clock.Now(), Level: level, Component: clip(source, maxFilename), Category: clip(category, maxFilename), Message: message,
	})
}

// ClearBulletins removes the chosen bulletins, and returns how many they were.
func (e *Engine) ClearBulletins(chosen func(Bulletin) bool) (cleared int) {
	e.board.mu.Lock()
	defer e.board.mu.Unlock()
	for id, posts := range e.board.posts {
		e.board.posts[id] = slices.DeleteFunc(posts, chosen)
		if cleared += len(posts) - len(e.board.posts[id]); len(e.board.posts[id]) == 0 {
			delete(e.board.posts, id)
			delete(e.board.floods, id)
		}
	}
	return cleared
}
