package binning

import (
	"context"
	"errors"
	"fmt"
	"time"

	"millrace/lang/units"
	"millrace/proc"
)

// A Bin is FlowFiles that are to be merged now.
type Bin struct {
	Files  []*proc.File // in order of arrival, or of their fragment.index
	Count  int64        // the sum of their tickets' counts
	Age    time.Duration
	Reason Reason
}

// A Merger is what is particular to one processor that merges.
type Merger interface {
	// Rules is asked once at each start.
	Rules() Rules
	// Ticket places a FlowFile. An error fails it alone. When defragmenting, the group is its fragment.identifier.
	Ticket(c *proc.Ctx, f *proc.File) (Ticket, error)
	// Merge routes the bin's FlowFiles and what it makes of them. To fail them all, it drops what it made and returns an error.
	Merge(c *proc.Ctx, q *proc.Queue, b Bin) error
}

const (
	takenAtOnce = 1000 // as in NiFi, whose count of bins is checked only between such takes
	// A commit holds bins until they reach one of these.
	filesPerCommit, bytesPerCommit = 2000, 64 << 20
)

// Shape returns the shape of a processor that merges. Its spec must declare a failure relationship.
func Shape(s *proc.Spec, m Merger) proc.Shape {
	state := proc.Open(s, func(*proc.Ctx) (*bins, error) {
		rules := m.Rules()
		if rules.Defragment {
			rules = Rules{Defragment: true, Unordered: rules.Unordered, MaxAge: rules.MaxAge, MaxBins: rules.MaxBins}
		}
		return &bins{Rules: rules, byGroup: map[group][]*bin{}}, nil
	})
	return proc.Manual(func(c *proc.Ctx, q *proc.Queue) error {
		bs, now, again := state.Get(), c.Now(), true
		if len(bs.ready) == 0 {
			lull := bs.crowded() || !bs.fill(c, q, m)
			bs.collect(lull, q.Flushing(), now)
			again = !lull // only another look shows whether more is coming
		}
		bs.mergeSome(c, q, m)
		switch {
		case len(bs.ready) > 0 || bs.crowded() || again && len(bs.open) > 0:
			q.WakeAt(now)
		case len(bs.open) > 0 && bs.MaxAge > 0:
			q.WakeAt(bs.open[0].began.Add(bs.MaxAge))
		}
		return nil
	})
}

// fill bins what is queued, and reports whether there was any.
func (bs *bins) fill(c *proc.Ctx, q *proc.Queue, m Merger) bool {
	files, now := q.Take(takenAtOnce), c.Now()
	for _, f := range files {
		t, err := m.Ticket(c, f)
		if err != nil {
			f.Fail(err)
			continue
		}
		if bs.Defragment {
			t.Group, t.Grouped = f.Lookup(proc.FragmentID)
		}
		bs.add(q, f, t, now)
	}
	return len(files) > 0
}

func (bs *bins) mergeSome(c *proc.Ctx, q *proc.Queue, m Merger) {
	for files, bytes := 0, int64(0); len(bs.ready) > 0 && files < filesPerCommit && bytes < bytesPerCommit; {
		next := bs.ready[0]
		bs.ready[0], bs.ready = nil, bs.ready[1:]
		files, bytes = files+len(next.members), bytes+next.size
		b := Bin{Files: make([]*proc.File, len(next.members)), Count: next.count, Age: c.Now().Sub(next.began), Reason: next.reason}
		for i, held := range next.members {
			b.Files[i] = q.Resume(held)
		}
		var err error
		if bs.Defragment {
			err = orderFragments(b, bs.Unordered)
		}
		if err == nil {
			err = m.Merge(c, q, b)
		}
		if err != nil {
			fail(c, b.Files, err)
		}
	}
}

func fail(c *proc.Ctx, files []*proc.File, err error) {
	stopping := errors.Is(err, context.Canceled) && c.Context().Err() != nil
	if len(files) > 1 {
		err = fmt.Errorf("Its bin of %s cannot be merged. %w", units.Plural(int64(len(files)), "FlowFile"), err)
	}
	for _, f := range files {
		if stopping {
			f.Stay()
		} else {
			f.Fail(err)
		}
	}
}
