package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/flow/editlog"
	"millrace/internal/refusal"
	"millrace/lang/units"
)

// A Request says who edits, and under which rules.
type Request struct {
	User, ClientID string
	Label          string // for history and undo. The default describes the changes
	// Live lets the edit change and delete what runs. Without it NiFi's rules hold, and that must be stopped first.
	Live bool
	// StopInvalid stops what runs and would become invalid. Without it such an edit is refused, unless it deletes something.
	StopInvalid bool
	Queued      Queued
	// Lenient lets wrong settings pass. It is for [Flow.Try], to learn all that is wrong at once.
	Lenient bool
	// Guard, if set, can refuse what the edit comes to, also in a trial. Nothing of a refused result is told.
	Guard func(*Editing, *Result) error
	// Confined says that the user has no right to the server's own values of parameters.
	Confined bool
}

// Queued says what becomes of the FlowFiles in a connection that an edit removes.
type Queued string

// The choices.
const (
	Refuse Queued = ""     // the edit is refused
	Keep   Queued = "keep" // they are set aside, and are back in the connection if it comes back
	Drop   Queued = "drop"
)

// An Editing is an edit in the making.
type Editing struct {
	*flow.Draft
	Request
	Before *View

	tentative      map[string]flow.State // parts that change state only if they turn out valid, and the state that they had
	once           map[string]bool       // processors to run once, or if false, to stop doing so
	exact          bool                  // it puts back an earlier version, whose states are to be as they were
	undoes, redoes uint64
}

// Restores reports whether the edit puts back what has been in the flow before.
func (e *Editing) Restores() bool { return e.exact }

// A Result is what an edit did, or would do.
type Result struct {
	*View
	Edit *editlog.Edit // nil if there was nothing to do
	// Paused are the components that finish their tasks and start anew, and Stopped those that the edit made invalid.
	Paused, Stopped []*flow.Component
	// NotStarted says for each part that was to start, or to be enabled, why it was not.
	NotStarted map[string][]error
}

// Edit makes one edit: whatever change does to its draft. It is durable and in force when Edit returns.
// After an error nothing has changed. In a cluster, change is called again if another node's edit comes first.
func (f *Flow) Edit(ctx context.Context, r Request, change func(*Editing) error) (result *Result, err error) {
	if f.sharer == nil {
		result, _, err = f.edit(ctx, r, change, nil)
		return result, err
	}
	var sequel Sequel
	err = f.sharer.Edit(ctx, func(record func([]byte) error) (err error) {
		result, sequel, err = f.edit(ctx, r, change, record)
		return err
	})
	if err != nil {
		return nil, err
	}
	f.sharer.Conclude(ctx, sequel)
	return result, nil
}

func (f *Flow) edit(ctx context.Context, r Request, change func(*Editing) error, record func([]byte) error) (*Result, Sequel, error) {
	if err := f.takeTurn(ctx); err != nil {
		return nil, Sequel{}, err
	}
	defer f.turn.Release(1)
	e, result, err := f.draft(r, change)
	if err == nil {
		result, err = f.askScripts(ctx, e, result)
	}
	if err == nil {
		err = f.checkRules(e, result)
	}
	if err != nil {
		return nil, Sequel{}, err
	}
	sequel := Sequel{User: e.User, Once: e.once}
	if result.Edit != nil {
		removed := removedConnections(result.Edit)
		if err := f.commit(ctx, e, result, removed, record); err != nil {
			return nil, Sequel{}, err
		}
		f.publish(result.Edit, result.View)
		f.declarations.Keep(result.Plan)
		f.upkeep(result.Edit)
		if e.Queued == Drop {
			sequel.Drop = idsOf(removed)
		}
	}
	f.drop(ctx, sequel)
	maps.Copy(result.NotStarted, f.runOnce(e.once, result.View))
	return result, sequel, nil
}

func (f *Flow) drop(ctx context.Context, s Sequel) {
	for _, id := range s.Drop {
		_, err := f.cfg.Engine.Drop(context.WithoutCancel(ctx), engine.Request{Queue: id, User: s.User})
		if err != nil && refusal.ReasonOf(err) != refusal.IsMissing {
			f.cfg.Log.Error(fmt.Sprintf("The FlowFiles of the deleted connection %s could not be dropped, and are kept: %v", id, err))
		}
	}
}

// Try returns what Edit would do, and changes nothing. objection is why Edit would refuse a draft that is otherwise sound.
// The result's plan shares instances with the one that runs, so it is only to look at.
func (f *Flow) Try(r Request, change func(*Editing) error) (result *Result, objection, err error) {
	e, result, err := f.draft(r, change)
	if err != nil || result.Edit == nil {
		return result, nil, err
	}
	if objection = f.checkRules(e, result); objection == nil {
		objection = f.checkQueues(e, removedConnections(result.Edit))
	}
	return result, objection, nil
}

func (f *Flow) draft(r Request, change func(*Editing) error) (*Editing, *Result, error) {
	before := f.View()
	e := &Editing{Draft: flow.NewDraft(before.Parts), Request: r, Before: before, tentative: map[string]flow.State{}, once: map[string]bool{}}
	if err := change(e); err != nil {
		return nil, nil, err
	}
	result, err := f.settle(e, &Result{NotStarted: map[string][]error{}}, before.Plan)
	return e, result, err
}

// settle compiles a draft, takes back the starts that cannot be, and completes result.
func (f *Flow) settle(e *Editing, result *Result, previous *flow.Plan) (*Result, error) {
	before := e.Before
	var changes []flow.Change
	for settled := false; !settled; previous = result.Plan {
		var err error
		result.View = &View{}
		if result.Parts, changes, err = e.Finish(); err != nil {
			return nil, err
		}
		result.compile(previous, f.options())
		settled = !f.withdrawInvalid(e, result) && !f.stopInvalidated(e, result, changes)
	}
	if len(changes) == 0 && e.undoes+e.redoes == 0 {
		result.View = before
		return result, nil
	}
	result.Edit = &editlog.Edit{
		Number: before.Number + 1, FirstField: before.fields + 1, Time: f.cfg.Now().UTC(), User: e.User, ClientID: e.ClientID, Label: e.Label,
		Undoes: e.undoes, Redoes: e.redoes, Changes: changes,
	}
	if e.Label == "" {
		result.Edit.Label = describe(changes)
	}
	if e.Guard != nil {
		if err := e.Guard(e, result); err != nil {
			return nil, err
		}
	}
	result.revisions, result.stacks = maps.Clone(before.revisions), maps.Clone(before.stacks)
	result.account(result.Edit)
	for _, c := range result.Plan.All() {
		if was := before.Component(c.ID); was != nil && was.Active() && c.Active() && was.Signature != c.Signature && c.Kind != flow.FunnelKind {
			result.Paused = append(result.Paused, c)
		}
	}
	return result, nil
}

func (f *Flow) commit(ctx context.Context, e *Editing, result *Result, removed []flow.Change, record func([]byte) error) error {
	if err := f.checkQueues(e, removed); err != nil { // before anything is paused for nothing
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, f.cfg.PauseWithin)
	defer cancel()
	err := f.cfg.Engine.ApplyIf(ctx, result.Plan, func() error {
		if err := f.checkQueues(e, removed); err != nil {
			return err
		}
		// What happened under the old flow must not come undone under the new one. People can still stop things on a full disk.
		if slices.ContainsFunc(result.Edit.Changes, reconfigures) {
			if err := f.cfg.Engine.Store().Flush(); err != nil {
				return fmt.Errorf("The flow is unchanged, since its queues cannot be flushed: %w", err)
			}
		}
		if record != nil {
			encoded, err := f.log.Encode(result.Edit)
			if err == nil {
				err = record(encoded)
			}
			if err != nil {
				return err
			}
		}
		if err := f.log.Append(result.Edit); err != nil && record != nil {
			return fmt.Errorf("The cluster has the edit, but this node cannot store it yet: %w", err)
		} else if err != nil {
			return fmt.Errorf("The flow is unchanged, since the edit cannot be stored: %w", err)
		}
		return nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return refusal.Conflict("A component that this edit must pause has not finished its task within %v. Nothing has changed", f.cfg.PauseWithin)
	}
	return err
}

// reconfigures reports whether a change is to more than a part's state and looks.
func reconfigures(c flow.Change) bool {
	return slices.ContainsFunc(c.Fields, func(f flow.Field) bool { return !f.Cosmetic() && f.Name != flow.StateField })
}

func removedConnections(e *editlog.Edit) []flow.Change {
	return slices.DeleteFunc(slices.Clone(e.Changes), func(c flow.Change) bool { return c.Op != flow.Removed || c.Kind != flow.ConnectionKind })
}

func idsOf(changes []flow.Change) (ids []string) {
	for _, c := range changes {
		ids = append(ids, c.ID)
	}
	return ids
}

func (f *Flow) checkQueues(e *Editing, removed []flow.Change) error {
	if len(removed) == 0 || e.Queued != Refuse {
		return nil
	}
	var held QueuedError
	var elsewhere map[string]engine.Amount
	if f.sharer != nil {
		elsewhere = f.sharer.Queued(idsOf(removed))
	}
	for _, c := range removed {
		queued := f.cfg.Engine.Queued(c.ID)
		if queued.Count, queued.Bytes = queued.Count+elsewhere[c.ID].Count, queued.Bytes+elsewhere[c.ID].Bytes; queued.Count > 0 {
			held.Count, held.Bytes = held.Count+queued.Count, held.Bytes+queued.Bytes
			held.error = cmp.Or(held.error, refusal.Conflict("%s cannot be removed while it holds %s", flow.Subject(c.Kind, c.Title), units.Plural(queued.Count, "FlowFile")))
		}
	}
	if held.error != nil {
		return held
	}
	return nil
}

// A QueuedError refuses an edit that would remove connections with FlowFiles in them, and counts those.
type QueuedError struct {
	error
	Count, Bytes int64
}

func (e QueuedError) Unwrap() error { return e.error }
