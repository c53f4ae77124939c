package live

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/flow/editlog"
	"millrace/internal/refusal"
	"millrace/internal/secret"
	"millrace/vfs"
)

// historyShared is how much of its history a flow gives to a node that is new, or has been away for long.
const historyShared = 4 << 20

// A Sharer makes a flow that of a whole cluster. It brings in other nodes' edits with [Flow.Follow].
type Sharer interface {
	// Edit calls edit once the flow is current. If another node's edit comes first, record fails, and edit is called again.
	Edit(ctx context.Context, edit func(record func([]byte) error) error) error
	// Queued adds up what the other nodes hold in some connections.
	Queued(ids []string) map[string]engine.Amount
	// Conclude has each other node catch up and call [Flow.Conclude].
	Conclude(ctx context.Context, s Sequel)
}

// A Sequel is what a request does on each node besides changing the flow.
type Sequel struct {
	User  string          `json:"user"`
	Drop  []string        `json:"drop"` // the deleted connections whose FlowFiles go too
	Once  map[string]bool `json:"once"` // processors to run once, or if false, to stop doing so
	Purge time.Time       `json:"purge,omitzero"`
}

// Share sends every later edit through a cluster. It must precede them all.
func (f *Flow) Share(s Sharer) { f.sharer = s }

// Refit makes the edits that Open has put off for a shared flow.
func (f *Flow) Refit(ctx context.Context) error {
	if !f.cfg.Shared {
		return nil
	}
	f.revivePlaceholders(ctx)
	return f.RefreshProvided(ctx)
}

// Conclude does this node's part of a request that another node took.
func (f *Flow) Conclude(ctx context.Context, s Sequel) error {
	f.drop(ctx, s)
	for id, problems := range f.runOnce(s.Once, f.View()) {
		f.cfg.Log.Warn(fmt.Sprintf("%s does not run once on this node: %v", f.View().Component(id), problems[0]))
	}
	if s.Purge.IsZero() {
		return nil
	}
	return f.purge(ctx, s.Purge)
}

func (f *Flow) takeTurn(ctx context.Context) error {
	if err := f.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	if f.closed {
		f.turn.Release(1)
		return refusal.Conflict("The server is stopping")
	}
	return nil
}

// Follow puts in force an edit that a [Sharer] has recorded, unless the flow has it already.
func (f *Flow) Follow(ctx context.Context, recorded []byte) error {
	if err := f.takeTurn(ctx); err != nil {
		return err
	}
	defer f.turn.Release(1)
	before := f.View()
	e, err := f.log.Decode(recorded)
	if err != nil || e.Number <= before.Number {
		return err
	}
	d := flow.NewDraft(before.Parts)
	if e.Number != before.Number+1 {
		return fmt.Errorf("edit %d of the cluster's flow does not follow on from edit %d", e.Number, before.Number)
	} else if err := d.Apply(e.Changes); err != nil {
		return fmt.Errorf("edit %d of the cluster's flow does not fit this node's: %w", e.Number, err)
	}
	v := &View{Parts: d.Parts(), revisions: maps.Clone(before.revisions), stacks: maps.Clone(before.stacks)}
	v.account(e)
	if err := f.impose(ctx, v, slices.ContainsFunc(e.Changes, reconfigures), func() error { return f.log.Append(e) }); err != nil {
		return err
	}
	f.publish(e, v)
	f.upkeep(e)
	return nil
}

// impose puts in force a version that has been decided elsewhere.
func (f *Flow) impose(ctx context.Context, v *View, flush bool, store func() error) error {
	v.compile(f.View().Plan, f.options())
	ctx, cancel := context.WithTimeout(ctx, f.cfg.PauseWithin)
	defer cancel()
	err := f.cfg.Engine.ApplyIf(ctx, v.Plan, func() error {
		if flush {
			if err := f.cfg.Engine.Store().Flush(); err != nil {
				return err
			}
		}
		return store()
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("a component that edit %d must pause has not finished its task", v.Number)
	}
	return err
}

// Copy returns the flow with its recent history, for another node's [Flow.Become].
func (f *Flow) Copy() ([]byte, error) {
	s, err := f.View().snapshot()
	if err != nil {
		return nil, err
	}
	return f.log.EncodeCopy(s, historyShared)
}

// Become makes the flow that of a copy, unless it is that one or a later version of it.
func (f *Flow) Become(ctx context.Context, copied []byte) error {
	if err := f.takeTurn(ctx); err != nil {
		return err
	}
	defer f.turn.Release(1)
	c, err := f.log.DecodeCopy(copied)
	if before := f.View(); err != nil || c.Snapshot.RootID == before.RootID() && c.Snapshot.Number <= before.Number {
		return err
	}
	v, err := replay(&c.Snapshot, nil)
	if err == nil {
		err = f.save()
	}
	if err == nil {
		err = f.impose(ctx, v, true, func() error { return f.log.Replace(c) })
	}
	if err == nil {
		f.publish(&editlog.Edit{Number: v.Number, Time: f.cfg.Now().UTC(), Label: "Catch up with the cluster"}, v)
	}
	return err
}

// Stored returns the flow of a data folder that no Flow has open, uncompiled, or nil if it has none.
func Stored(dir string) (*View, error) {
	log, snapshot, edits, err := editlog.Open(vfs.OS, filepath.Join(dir, Folder), &secret.Key{FS: vfs.OS, Path: secret.PathIn(dir)}, func(error) {}) // Open reports them
	if err != nil {
		return nil, err
	}
	if err := log.Close(); snapshot == nil || err != nil {
		return nil, err
	}
	return replay(snapshot, edits)
}

// Fingerprint is the same for two flows that are. It is empty for one with nothing in it.
func (v *View) Fingerprint() (string, error) {
	parts, err := v.Additions()
	if err != nil || len(parts) <= 1 {
		return "", err
	}
	sum := sha256.New()
	err = json.MarshalWrite(sum, parts, json.Deterministic(true))
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
