// Package live is a server's flow as it runs. Every change to it is one edit: it is checked, logged with its inverse,
// and handed to the engine, which pauses what it must. Undo, history and the archive come from that log.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/flow/editlog"
	"millrace/internal/remote"
	"millrace/internal/secret"
	"millrace/vfs"
)

const (
	// UndoDepth is how many edits each user can undo.
	UndoDepth = 1000
	// EditsKept is how far back history and the archive go.
	EditsKept = 100_000
	// Folder is where a data folder has its flow.
	Folder = "flow"
)

// Config configures a Flow. Engine and Dir are needed.
type Config struct {
	Engine  *engine.Engine // open on Dir, whose lock it holds
	Dir     string         // the data folder
	KeyFile string         // for secrets. The default is keys/secrets.key in Dir
	FS      vfs.FS
	Now     func() time.Time
	Log     *slog.Logger
	// Shared says that [Flow.Share] will follow. The edits that a start makes by itself then wait for [Flow.Refit].
	Shared bool
	// PauseWithin is how long an edit waits for the tasks that it must interrupt. The default is 30 seconds.
	PauseWithin time.Duration
	// StopAs, if set, is an edit that stops all that ran before, so that Open runs none of it.
	StopAs *Request
	// Site is what public ports and remote process groups run on. The default has no certificate.
	Site *remote.Site
}

// A Flow is safe for any number of goroutines. Its edits take turns.
type Flow struct {
	cfg     Config
	log     *editlog.Log
	key     *secret.Key
	turn    *semaphore.Weighted
	current atomic.Pointer[View]
	closed  bool   // guarded by turn
	sharer  Sharer // nil on a single node

	exposures []editlog.Exposure // still to be concealed, and guarded by turn

	declarations flow.Declarations

	watchMu  sync.Mutex
	watchers map[*Watcher]bool
}

// A Watcher is told of each edit once it is in force, before the next begins. It must not wait for anything,
// and the edit's changes hold secrets.
type Watcher func(*editlog.Edit, *View)

// Key returns the key of the flow's secrets, which is that of the server's others too.
func (f *Flow) Key() *secret.Key { return f.key }

// Open reads the flow of a data folder, or starts an empty one, and runs what ran before.
func Open(ctx context.Context, cfg Config) (*Flow, error) {
	if cfg.FS == nil {
		cfg.FS = vfs.OS
	}
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Log, cfg.PauseWithin = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)), cmp.Or(cfg.PauseWithin, 30*time.Second)
	key := &secret.Key{FS: cfg.FS, Path: cmp.Or(cfg.KeyFile, secret.PathIn(cfg.Dir))}
	log, snapshot, edits, err := editlog.Open(cfg.FS, filepath.Join(cfg.Dir, Folder), key, func(err error) { cfg.Log.Warn(err.Error()) })
	cfg.Site = cmp.Or(cfg.Site, &remote.Site{Serves: true})
	if err != nil {
		return nil, err
	}
	f := &Flow{cfg: cfg, log: log, key: key, turn: semaphore.NewWeighted(1), watchers: map[*Watcher]bool{}}
	if snapshot == nil {
		if snapshot, err = firstSnapshot(); err == nil {
			err = log.Save(*snapshot)
		}
	}
	var v *View
	if err == nil {
		v, err = replay(snapshot, edits)
	}
	if err == nil {
		v.compile(nil, f.options())
		f.current.Store(v)
		f.exposures = snapshot.Exposures
		f.conceal(edits...)
		err = f.stopIfAsked(ctx)
	}
	if err == nil && cfg.Shared {
		err = cfg.Engine.Apply(ctx, f.View().Plan)
	} else if err == nil {
		if err = f.start(ctx); err == nil {
			f.revivePlaceholders(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return f, nil
}

func (f *Flow) options() flow.Options {
	return flow.Options{Now: f.cfg.Now, ConnectedPorts: true, Site: f.cfg.Site, Declarations: &f.declarations}
}

func firstSnapshot() (*editlog.Snapshot, error) {
	root := &flow.Group{Common: flow.Common{ID: flow.NewID(), Kind: flow.GroupKind, Name: "Millrace"}}
	d := flow.NewDraft(flow.NewParts(root.ID))
	if err := d.Add(root); err != nil {
		return nil, err
	}
	_, changes, err := d.Finish()
	return &editlog.Snapshot{RootID: root.ID, Parts: changes}, err
}

func replay(s *editlog.Snapshot, edits []*editlog.Edit) (*View, error) {
	v := &View{Number: s.Number, fields: s.Fields, revisions: map[string]editlog.Revision{}, stacks: map[string]editlog.Stacks{}}
	maps.Copy(v.revisions, s.Revisions)
	maps.Copy(v.stacks, s.Stacks)
	d := flow.NewDraft(flow.NewParts(s.RootID))
	if err := d.Apply(s.Parts); err != nil {
		return nil, fmt.Errorf("the flow's snapshot cannot be read: %w", err)
	}
	for _, e := range edits {
		if err := d.Apply(e.Changes); err != nil {
			return nil, fmt.Errorf("edit %d of the flow does not follow on from those before it: %w", e.Number, err)
		}
		v.account(e)
	}
	v.Parts = d.Parts()
	return v, nil
}

// account updates the revisions and stacks of a view that is not yet shared.
func (v *View) account(e *editlog.Edit) {
	v.Number, v.fields = e.Number, e.FirstField-1
	for _, c := range e.Changes {
		v.fields += uint64(len(c.Fields))
		if v.revisions[c.ID] = (editlog.Revision{Version: v.revisions[c.ID].Version + 1, ClientID: e.ClientID, User: e.User}); c.Op == flow.Removed {
			delete(v.revisions, c.ID)
		}
	}
	s := v.stacks[e.User]
	switch {
	case e.Undoes != 0:
		s.Undo, s.Redo = moveStep(s.Undo, s.Redo, e)
	case e.Redoes != 0:
		s.Redo, s.Undo = moveStep(s.Redo, s.Undo, e)
	case !e.Empty():
		s = editlog.Stacks{Undo: append(slices.Clip(s.Undo[max(0, len(s.Undo)+1-UndoDepth):]), editlog.Step{Number: e.Number, Label: e.Label})}
	}
	v.stacks[e.User] = s
}

// moveStep takes the step that an edit inverted off one stack. Unless it was passed over, the edit goes on the other.
func moveStep(from, to []editlog.Step, e *editlog.Edit) (_, _ []editlog.Step) {
	if len(from) == 0 {
		return from, to
	}
	last := len(from) - 1
	if len(e.Changes) > 0 {
		to = append(slices.Clip(to), editlog.Step{Number: e.Number, Label: from[last].Label})
	}
	return from[:last], to
}

// View returns the flow as it is now.
func (f *Flow) View() *View { return f.current.Load() }

// Watch adds a watcher, until stop is called.
func (f *Flow) Watch(w Watcher) (stop func()) {
	f.watchMu.Lock()
	defer f.watchMu.Unlock()
	f.watchers[&w] = true
	return func() {
		f.watchMu.Lock()
		defer f.watchMu.Unlock()
		delete(f.watchers, &w)
	}
}

func (f *Flow) publish(e *editlog.Edit, v *View) {
	f.current.Store(v)
	f.watchMu.Lock()
	watchers := slices.Collect(maps.Keys(f.watchers))
	f.watchMu.Unlock()
	for _, w := range watchers {
		(*w)(e, v)
	}
}

// Problems returns every reason why a component of a view cannot run, those that lie with this host included.
func (f *Flow) Problems(c *flow.Component) []error {
	if len(c.Problems) > 0 || c.Active() { // the engine reports on what is meant to run, and keeps trying
		return c.Problems
	}
	return f.cfg.Engine.Check(c)
}

// save writes a snapshot. The caller has the turn.
func (f *Flow) save() error {
	s, err := f.View().snapshot()
	if err != nil {
		return err
	}
	s.Exposures = f.exposures
	return f.log.Save(s)
}

func (v *View) snapshot() (editlog.Snapshot, error) {
	parts, err := v.Additions()
	return editlog.Snapshot{Number: v.Number, Fields: v.fields, RootID: v.RootID(), Parts: parts, Revisions: v.revisions, Stacks: v.stacks}, err
}

// upkeep follows an edit, which stands whatever becomes of this.
func (f *Flow) upkeep(e *editlog.Edit) {
	f.conceal(e)
	if _, due := f.log.Unsaved(); !due {
		return
	}
	err := f.save()
	if last := f.View().Number; err == nil && last-f.log.First() > EditsKept+EditsKept/10 { // not at every snapshot
		err = f.trim(last - EditsKept + 1)
	}
	if err != nil {
		f.cfg.Log.Warn("A snapshot of the flow cannot be written. Its edits are safe, and the next start is slower: " + err.Error())
	}
}

// Close waits for the edit in progress, and refuses further ones. It leaves the engine running.
func (f *Flow) Close() error {
	_ = f.turn.Acquire(context.Background(), 1) // only a context can fail it
	defer f.turn.Release(1)
	var err error
	if some, _ := f.log.Unsaved(); some && !f.closed {
		err = f.save()
	}
	f.closed = true
	return errors.Join(err, f.log.Close())
}
