package proc

import "time"

// Shared is durable keys and values that several components reach by one name, such as an embedded cache.
// Changes commit with the FlowFiles of the processor that makes them, as its own [State] does.
type Shared struct {
	State
	table SharedTable
}

// Shared returns the table with a name. The task has it to itself until it commits, and waits for it no longer
// than patience. A service calls this with the Ctx of the processor that it serves.
func (c *Ctx) Shared(name string, patience time.Duration) (Shared, error) {
	s := c.task()
	table := s.shared[name]
	if table == nil {
		var err error
		if table, err = s.task.Lock(name, patience); err != nil {
			return Shared{}, err
		}
		if s.shared == nil {
			s.shared = map[string]SharedTable{}
		}
		s.shared[name] = table
	}
	return Shared{State{s, name}, table}, nil
}

// Memo is a place for what the table's users derive from it, such as an index. It is nil after a restart,
// and after the table was cleared. Use [Ctx.OnRollback] to forget what rests on changes that are undone.
func (sh Shared) Memo() *any { return sh.table.Memo() }

// Watch has the processor run whenever another changes the table, until it stops.
// It returns a number that differs after each commit that changed it.
func (sh Shared) Watch() (revision uint64) { return sh.table.Watch() }

// Settings returns those of the enabled services that give any for a table of some name; see [Spec.Shares].
func (sh Shared) Settings(name string) []any { return sh.table.Settings(name) }

// Shares says that a service's state is a [Shared] table, which is listed and cleared through it.
// declare returns the table's name, and any settings for those who use it.
func (s *Spec) Shares(doc string, declare func() (name string, settings any)) {
	s.d.StateDoc, s.shares = doc, declare
}

// Shares returns what a valid instance's spec gave to [Spec.Shares], or no name.
func (in *Instance) Shares() (name string, settings any) {
	if in.spec.shares == nil {
		return "", nil
	}
	return in.spec.shares()
}
