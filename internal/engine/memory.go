package engine

import (
	"errors"
	"fmt"

	"millrace/lang/units"
	"millrace/proc"
)

// Reserve implements proc.Task. A task that waited while it held some of the budget could deadlock with another.
func (t *task) Reserve(bytes int64) (err error) {
	switch budget := t.e.cfg.Memory; {
	case t.reserved+bytes > budget:
		return fmt.Errorf("it needs %s in memory at once, and the budget is %s. Split the data first, or raise --memory",
			units.FormatSize(t.reserved+bytes), units.FormatSize(budget))
	case t.reserved == 0:
		err = t.e.memory.Acquire(t.ctx, bytes)
	case !t.e.memory.TryAcquire(bytes):
		err = proc.Retry(errors.New("other processors are using the memory budget"))
	}
	if err == nil {
		t.reserved += bytes
	}
	return err
}

// Release implements proc.Task.
func (t *task) Release() {
	t.e.memory.Release(t.reserved)
	t.reserved = 0
}
