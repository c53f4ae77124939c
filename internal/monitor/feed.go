package monitor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"millrace/internal/flow"
	"millrace/internal/flow/editlog"
	"millrace/internal/live"
)

const (
	// MaxWatches is how many watches may be open at once.
	MaxWatches = 256
	// EditsKept is how many edits a watch may fall behind before it misses some.
	EditsKept = 256
	// MaxChanges is how many of the parts that an edit has changed are named to a watch.
	MaxChanges = 1000

	// statesLast is how long states are trusted while the flow is not edited. Only the host can change them then.
	statesLast = 5 * time.Second
)

// Why a watch does not begin, or ends.
var (
	ErrTooManyWatches = errors.New("too many event streams are open")
	ErrEnded          = errors.New("the server is stopping")
)

// An Edit is what a watch is told of an edit. It holds no value of any field.
type Edit struct {
	Number                uint64
	Time                  time.Time
	User, ClientID, Label string
	Changes               []Change
	Incomplete            bool // there were more than [MaxChanges]
}

// A Change names a part that an edit has touched.
type Change struct {
	Op          flow.Op
	Kind        flow.Kind
	ID, GroupID string
}

// A Scene is all that the watches see at one moment. It never changes.
type Scene struct {
	*Snapshot
	States map[string]State
}

// A feed queues nothing for its watches. Each looks at the latest scene when it is ready to, so a slow one only sees fewer.
type feed struct {
	mu      sync.Mutex
	pulse   *pulse
	watches int
	edits   []Edit // the latest
	ended   bool

	statesMu sync.Mutex
	states   map[string]State
	statesOf *live.View
	statesAt time.Time
}

// A pulse is one moment for watches to look at. The first that does makes its scene.
type pulse struct {
	over  chan struct{}
	scene func() *Scene
}

func (m *Monitor) newPulse() *pulse { return &pulse{make(chan struct{}), sync.OnceValue(m.scene)} }

func (m *Monitor) scene() *Scene {
	s, f := m.Snapshot(), &m.feed
	f.statesMu.Lock()
	defer f.statesMu.Unlock()
	if f.statesOf != s.View || s.Time.Sub(f.statesAt) >= statesLast {
		f.states, f.statesOf, f.statesAt = States(m.cfg.Flow, s.View), s.View, s.Time
	}
	return &Scene{s, f.states}
}

func (m *Monitor) beat() {
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	close(m.feed.pulse.over)
	m.feed.pulse = m.newPulse()
}

func (m *Monitor) edited(e *editlog.Edit, _ *live.View) {
	edit := Edit{Number: e.Number, Time: e.Time, User: e.User, ClientID: e.ClientID, Label: e.Label, Incomplete: len(e.Changes) > MaxChanges}
	for _, c := range e.Changes[:min(len(e.Changes), MaxChanges)] {
		edit.Changes = append(edit.Changes, Change{c.Op, c.Kind, c.ID, c.GroupID})
	}
	m.feed.mu.Lock()
	m.feed.edits = append(m.feed.edits[max(0, len(m.feed.edits)+1-EditsKept):], edit)
	m.feed.mu.Unlock()
	m.beat()
}

// EndWatches ends every watch, and refuses new ones. A server that waits for its requests calls it first.
func (m *Monitor) EndWatches() {
	m.feed.mu.Lock()
	m.feed.ended = true
	m.feed.mu.Unlock()
	m.beat()
}

// A Watch follows the flow for one goroutine.
type Watch struct {
	feed *feed
	seen *pulse
	edit uint64 // the last that it has been told of
}

// Watch begins a watch, which must be closed.
func (m *Monitor) Watch() (*Watch, error) {
	m.beat() // so that its first scene is not from before it began
	number := m.cfg.Flow.View().Number
	m.feed.mu.Lock()
	defer m.feed.mu.Unlock()
	if m.feed.watches >= MaxWatches {
		return nil, ErrTooManyWatches
	}
	m.feed.watches++
	return &Watch{feed: &m.feed, edit: number}, nil
}

// Close ends the watch.
func (w *Watch) Close() {
	w.feed.mu.Lock()
	defer w.feed.mu.Unlock()
	w.feed.watches--
}

// Next returns the latest scene, and the edits since the last call. Their numbers have a gap if the watch has fallen
// too far behind. Except at first, it waits for an edit, or else half a second at most.
func (w *Watch) Next(ctx context.Context) (*Scene, []Edit, error) {
	if w.seen != nil {
		select {
		case <-w.seen.over:
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	w.feed.mu.Lock()
	edits, ended := w.feed.edits, w.feed.ended
	w.seen = w.feed.pulse
	w.feed.mu.Unlock()
	if ended {
		return nil, nil, ErrEnded
	}
	first := slices.IndexFunc(edits, func(e Edit) bool { return e.Number > w.edit })
	if first < 0 {
		return w.seen.scene(), nil, nil
	}
	w.edit = edits[len(edits)-1].Number
	return w.seen.scene(), edits[first:], nil
}
