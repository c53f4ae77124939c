package provenance

import (
	"context"

	"golang.org/x/sync/semaphore"

	"millrace/flowfile"
)

// Detail is what the events of a search keep of their attributes. The search itself sees them all.
type Detail uint8

const (
	// Shared attributes are as the journal has them, so what events have in common weighs once.
	Shared Detail = iota
	// Apart is for an answer that spells out each event. Each weighs its own values, and none that they have replaced.
	Apart
	// Brief leaves only the filename.
	Brief
)

func (d Detail) of(r *flowfile.Record) *flowfile.Record {
	if r == nil || d == Shared || d == Apart && r.Attrs.Size() <= flowfile.SmallAttrs {
		return r
	}
	kept := []flowfile.Edit{{Name: "filename", Value: r.Filename()}}
	if d == Apart {
		kept = r.Attrs.Sorted()
	}
	own := *r
	own.Attrs = flowfile.Attrs{}.With(kept)
	return &own
}

// A load weighs the events of an answer by their attributes, before and after.
type load struct {
	room  int64
	scale flowfile.Scale
	begun bool
}

func newLoad(bytes int64) *load { return &load{room: bytes, scale: flowfile.Scale{}} }

// admits adds an event, and reports whether all so far fit. The first always does.
func (l *load) admits(e *Event) bool {
	if l.room -= l.scale.Add(e.Record.Attrs); e.Previous != nil {
		l.room -= l.scale.Add(e.Previous.Attrs)
	}
	first := !l.begun
	l.begun = true
	return first || l.room >= 0
}

// lightBytes is how much any number of searches may hold at once. One that needs more takes heavyTurn.
const lightBytes = 4 << 20

var heavyTurn = semaphore.NewWeighted(1)

// withRoom calls read with little room. If that is too little it starts again with MaxBytes, in its turn, so one that waits holds nothing.
func withRoom[T any](ctx context.Context, h History, read func(bytes int64) (_ T, tooHeavy bool, _ error)) (none T, tooHeavy bool, err error) {
	if found, tooHeavy, err := read(min(lightBytes, h.MaxBytes)); err != nil || !tooHeavy || h.MaxBytes <= lightBytes {
		return found, tooHeavy, err
	}
	if err := heavyTurn.Acquire(ctx, 1); err != nil {
		return none, false, err
	}
	defer heavyTurn.Release(1)
	return read(h.MaxBytes)
}
