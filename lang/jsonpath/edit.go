package jsonpath

import (
	"errors"
	"slices"
)

// ErrUnfit is returned when an edit does not suit what the path selects. The document is then unchanged.
var ErrUnfit = errors.New("the edit does not suit what the JSON path selects")

// targets returns the places to edit, provided that all of them fit.
func (p *Path) targets(doc *Value, fits func(place) bool) ([]place, error) {
	if slices.ContainsFunc(p.steps, func(s step) bool { return s.kind == call }) {
		return nil, ErrUnfit
	}
	found, err := (&document{root: doc}).find(p, doc, false)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, ErrNotFound
	case slices.ContainsFunc(found, func(at place) bool { return !fits(at) }):
		return nil, ErrUnfit
	}
	return found, nil
}

func belowRoot(at place) bool { return at.parent != nil }

// holds accepts containers of one kind, and nulls, which an edit passes over.
func holds(kind Kind) func(place) bool {
	return func(at place) bool {
		return at.names == nil && (at.value.kind == kind || at.value.kind == Null && belowRoot(at))
	}
}

// Set replaces each selected value in doc with a copy of v.
func (p *Path) Set(doc, v *Value) error {
	found, err := p.targets(doc, belowRoot)
	for _, at := range found {
		for _, name := range at.names {
			at.parent.put(name, v.clone())
		}
		if at.names == nil {
			at.parent.items[at.index] = v.clone()
		}
	}
	return err
}

// Add appends a copy of v to each selected array in doc.
func (p *Path) Add(doc, v *Value) error {
	found, err := p.targets(doc, holds(Array))
	for _, at := range found {
		if at.value.kind == Array {
			at.value.items = append(at.value.items, v.clone())
		}
	}
	return err
}

// Put sets a member of each selected object in doc to a copy of v.
func (p *Path) Put(doc *Value, key string, v *Value) error {
	found, err := p.targets(doc, holds(Object))
	for _, at := range found {
		if at.value.kind == Object {
			at.value.put(key, v.clone())
		}
	}
	return err
}

// Delete removes each selected value from doc.
func (p *Path) Delete(doc *Value) error {
	found, err := p.targets(doc, belowRoot)
	// Everything is marked before anything moves, so that the places stay true.
	parents := map[*Value]bool{}
	for _, at := range found {
		parents[at.parent] = true
		for _, name := range at.names {
			at.parent.put(name, nil)
		}
		if at.names == nil {
			at.parent.items[at.index] = nil
		}
	}
	for parent := range parents {
		parent.dropMarked()
	}
	return err
}

func (v *Value) dropMarked() {
	keys := v.keys[:0]
	for i, key := range v.keys {
		if v.items[i] != nil {
			keys = append(keys, key)
		}
	}
	v.keys, v.items = keys, slices.DeleteFunc(v.items, func(item *Value) bool { return item == nil })
}
