package proc

import "millrace/flowfile"

// A Debt is a kind of thing that a processor owes the outside once its FlowFiles are safe, such as deleting their file.
type Debt struct {
	kind   string
	settle func(*Ctx, []Owed) error
}

// Owed is one debt. A handler sets Err on one that it could not settle.
type Owed struct {
	Key, Data string
	Err       error
}

// Debt declares a kind of debt. Its name is stored, so it must never change.
//
// settle runs after the flush and before the FlowFiles move on, and again after a restart if need be, so it must be
// idempotent, and what it did must be durable when it returns. An error that it returns counts for all the debts.
// What stays owed is reported, and tried again with back-off.
func (s *Spec) Debt(name string, settle func(c *Ctx, owed []Owed) error) *Debt {
	d := &Debt{name, settle}
	s.debts, s.d.Owes = append(s.debts, d), true
	return d
}

// Owe records a debt in this call's commit. key says on what it is owed; data is whatever the handler needs.
func (c *Ctx) Owe(d *Debt, key, data string) {
	c.task().addEffect(SideEffect{Kind: OweDebt, Debt: d.kind, Key: key, Value: data})
}

// Owes reports whether a debt on key is recorded and not yet settled. A source skips what it still owes on.
func (c *Ctx) Owes(d *Debt, key string) bool {
	_, pending := c.task().latest[effectKey{debt: d.kind, key: key}]
	return pending || c.session.task.Owes(d.kind, key)
}

// OnInterrupted declares how to clean up after intents that a crash or a rollback interrupted; see [File.Intend].
// cleanUp runs at each start, before any FlowFile, even if those FlowFiles are gone. It must be idempotent and durable.
func (s *Spec) OnInterrupted(cleanUp func(c *Ctx, notes []string) error) { s.resume = cleanUp }

// Intend notes what the processor is about to do outside for this FlowFile, which came from a queue.
// [Ctx.LogIntents] makes the note durable, and it is kept until the FlowFile leaves the processor.
func (f *File) Intend(note string) {
	if f.s.intents == nil {
		f.s.intents = map[flowfile.UUID]string{}
	}
	f.s.intents[f.uuid] = note
}

// Interrupted returns the note of an earlier try at this FlowFile, which may have done all, part or none of its work.
func (f *File) Interrupted() (note string, ok bool) { return f.s.task.Intent(f.uuid) }

// LogIntents flushes the notes given to [File.Intend]. Return its error, and do none of the work.
func (c *Ctx) LogIntents() error {
	s := c.task()
	if len(s.intents) == 0 {
		return nil
	}
	defer clear(s.intents)
	return Retry(s.task.LogIntents(s.intents))
}
