package jsonpath

import (
	"errors"
	"slices"

	"millrace/lang/jsontree"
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
func holds(kind jsontree.Kind) func(place) bool {
	return func(at place) bool {
		return at.names == nil && (at.value.Kind == kind || at.value.Kind == jsontree.Null && belowRoot(at))
	}
}

// Set replaces each selected value in doc with a copy of v.
func (p *Path) Set(doc, v *Value) error {
	found, err := p.targets(doc, belowRoot)
	for _, at := range found {
		for _, name := range at.names {
			at.parent.Put(name, v.Clone())
		}
		if at.names == nil {
			at.parent.Items[at.index] = v.Clone()
		}
	}
	return err
}

// Add appends a copy of v to each selected array in doc.
func (p *Path) Add(doc, v *Value) error {
	found, err := p.targets(doc, holds(jsontree.Array))
	for _, at := range found {
		if at.value.Kind == jsontree.Array {
			at.value.Items = append(at.value.Items, v.Clone())
		}
	}
	return err
}

// Put sets a member of each selected object in doc to a copy of v.
func (p *Path) Put(doc *Value, key string, v *Value) error {
	found, err := p.targets(doc, holds(jsontree.Object))
	for _, at := range found {
		if at.value.Kind == jsontree.Object {
			at.value.Put(key, v.Clone())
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
			at.parent.Put(name, nil)
		}
		if at.names == nil {
			at.parent.Items[at.index] = nil
		}
	}
	for parent := range parents {
		parent.DeleteFunc(func(i int) bool { return parent.Items[i] == nil })
	}
	return err
}
