package resource

import (
	"fmt"
	"sync"
	"time"

	"millrace/components/files/localfile"
	"millrace/proc"
)

// A Watched is what was made from a file, and is made again when the file changes. It is safe for concurrent use.
type Watched[T any] struct {
	location string
	every    time.Duration
	load     func(*proc.Ctx) (T, error)

	mu      sync.Mutex
	value   T
	version localfile.Stamp
	looked  time.Time
}

// restTime is how long a changed file must be left alone before it is read, since it may be half written.
const restTime = 500 * time.Millisecond

// Watch calls load now, and again when Get finds that the file at location has changed. It looks once in a period at most.
// With no location, the value never changes.
func Watch[T any](c *proc.Ctx, location string, every time.Duration, load func(*proc.Ctx) (T, error)) (w *Watched[T], err error) {
	w = &Watched[T]{location: location, every: every, load: load, looked: c.Now()}
	w.version = w.current(c)
	w.value, err = load(c)
	return w, err
}

// Get returns the value. While the file cannot be loaded, it warns and returns the last good one.
func (w *Watched[T]) Get(c *proc.Ctx) T {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.location == "" || c.Now().Sub(w.looked) < w.every {
		return w.value
	}
	w.looked = c.Now()
	if current := w.current(c); current != w.version && w.looked.Sub(time.Unix(0, current.Modified)).Abs() >= restTime {
		if value, err := w.load(c); err != nil {
			c.Warn(fmt.Errorf("%w. What was read before stays in use", err))
		} else {
			w.value, w.version = value, current
		}
	}
	return w.value
}

func (w *Watched[T]) current(c *proc.Ctx) localfile.Stamp {
	info, err := c.FS().Stat(pathOf(w.location))
	if err != nil {
		return localfile.Stamp{}
	}
	return localfile.StampOf(info)
}
