package jsonpath

import (
	"errors"
	"fmt"
	"slices"

	"millrace/lang/jsontree"
)

// Wanted returns the parts of a document on which the paths' results depend, so that the rest need not be kept.
func Wanted(paths ...*Path) *jsontree.Wanted {
	wanted := &jsontree.Wanted{}
	for _, p := range paths {
		if p.looksBack {
			return nil
		}
		wanted = want(wanted, p.steps)
	}
	return wanted
}

// want adds to w what the steps need.
func want(w *jsontree.Wanted, steps []step) *jsontree.Wanted {
	if w == nil || len(steps) == 0 || steps[0].kind != members {
		return nil
	}
	for _, name := range steps[0].names {
		i := slices.Index(w.Names, name)
		if i < 0 {
			i, w.Names, w.Members = len(w.Names), append(w.Names, name), append(w.Members, &jsontree.Wanted{})
		}
		if w.Members[i] = want(w.Members[i], steps[1:]); len(steps[0].names) > 1 {
			w.Members[i] = nil // the names may be merged into an object for the next step
		}
	}
	return w
}

// ErrNotArray is wrapped by the error of [Path.Each] for a definite path that selects something else.
var ErrNotArray = errors.New("not an array")

// Each reads a document and yields the elements of the array that Get would return. A value is valid until yield returns.
//
// It holds one element at a time as far as the steps are single names, single indexes and slices that count from the start,
// wildcards, and filters on arrays. The value that any other step applies to is held whole.
// Where those steps meet a name twice in one object, they take both members.
func (p *Path) Each(d *jsontree.Decoder, yield func(*Value) error) error {
	s := streamer{path: p, in: d, yield: yield}
	if err := s.walk(0); err != nil {
		return err
	}
	if p.Definite() && !s.arrived {
		return ErrNotFound
	}
	return nil
}

type streamer struct {
	path    *Path
	in      *jsontree.Decoder
	yield   func(*Value) error
	arrived bool
}

// walk applies the steps from i on to the value that comes next.
func (s *streamer) walk(i int) error {
	kind, steps := s.in.Peek(), s.path.steps
	switch {
	case i == len(steps) && kind == jsontree.Array && s.path.Definite():
		s.arrived = true
		return s.in.Each(func(string) error { return s.hold(s.yield) })
	case i == len(steps) || kind == jsontree.Null || s.path.looksBack:
	case steps[i].kind == wildcard:
		return s.in.Each(func(string) error { return s.walk(i + 1) })
	case steps[i].kind == members && kind == jsontree.Object && len(steps[i].names) == 1:
		return s.member(i)
	case kind == jsontree.Array && steps[i].countsFromStart():
		return s.elements(i)
	case kind == jsontree.Array && steps[i].kind == filter:
		return s.in.Each(func(string) error {
			return s.hold(func(v *Value) error { return s.finish(i, jsontree.NewArray(v)) })
		})
	}
	return s.hold(func(v *Value) error { return s.finish(i, v) })
}

func (s *streamer) hold(use func(*Value) error) error {
	defer s.in.Forget()
	v, err := s.in.Value(nil)
	if err != nil {
		return err
	}
	return use(v)
}

func (s *streamer) member(i int) error {
	found := false
	err := s.in.Each(func(key string) error {
		if key != s.path.steps[i].names[0] {
			return s.in.Skip()
		}
		found = true
		return s.walk(i + 1)
	})
	if err == nil && !found && i < s.path.definite {
		return ErrNotFound
	}
	return err
}

func (s *step) countsFromStart() bool {
	natural := func(n *int) bool { return n == nil || *n >= 0 }
	return s.kind == elements && len(s.indexes) == 1 && s.indexes[0] >= 0 || s.kind == slice && natural(s.from) && natural(s.to)
}

func (s *streamer) elements(i int) error {
	step, index := &s.path.steps[i], -1
	return s.in.Each(func(string) error {
		index++
		if from, to := step.bounds(index + 1); from <= index && index < to || slices.Contains(step.indexes, index) {
			return s.walk(i + 1)
		}
		return s.in.Skip()
	})
}

// finish applies the steps from i on to a value in memory.
func (s *streamer) finish(i int, v *Value) error {
	w := walker{document: &document{root: v}, path: s.path}
	if err := w.walk(i, place{value: v}); err != nil {
		return err
	}
	for _, at := range w.found {
		items := []*Value{at.value}
		if s.path.Definite() {
			if s.arrived, items = true, at.value.Items; at.value.Kind != jsontree.Array {
				return fmt.Errorf("the JSON path selects %s, %w", at.value.Kind, ErrNotArray)
			}
		}
		for _, item := range items {
			if err := s.yield(item); err != nil {
				return err
			}
		}
	}
	return nil
}
