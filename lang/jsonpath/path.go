// Package jsonpath reads and edits JSON by the paths of Jayway JsonPath, the dialect that NiFi uses.
package jsonpath

import (
	"errors"
	"fmt"
	"slices"

	"millrace/lang/jsontree"
)

// Value is a node of a document.
type Value = jsontree.Value

// ErrNotFound is returned when a definite path leads nowhere, or an edit finds nothing to change.
var ErrNotFound = errors.New("the JSON path selects nothing")

// ErrTooCostly is wrapped by the error of a path that does too much work.
var ErrTooCostly = errors.New("the JSON path visits too many values")

// Path is a compiled path. It is safe for concurrent use.
type Path struct {
	text     string
	steps    []step
	fromRoot bool // it starts with $, not @
	// definite is the number of leading steps that each select at most one value.
	definite int
	// looksBack is set if a filter or an argument has a path that starts again at the root.
	looksBack bool
}

type stepKind uint8

const (
	members stepKind = iota
	elements
	slice
	wildcard
	scan
	filter
	call
)

type step struct {
	kind     stepKind
	names    []string
	indexes  []int
	from, to *int // of a slice
	filter   predicate
	function function
	args     []operand
}

func newPath(text string, fromRoot bool, steps []step) *Path {
	p := &Path{text: text, fromRoot: fromRoot, steps: steps}
	for i, s := range steps {
		// Several names at the end of a path make one object.
		one := s.kind == call || s.kind == elements && len(s.indexes) == 1 || s.kind == members && (len(s.names) == 1 || i == len(steps)-1)
		if !one {
			break
		}
		p.definite++
	}
	return p
}

// String returns the path as it was written.
func (p *Path) String() string { return p.text }

// Definite reports whether the path selects one value. Any other path yields an array of what it selects.
func (p *Path) Definite() bool { return p.definite == len(p.steps) }

// Get returns what the path selects in doc. The result shares its nodes with doc.
func (p *Path) Get(doc *Value) (*Value, error) {
	v := doc
	for i := range p.steps {
		// Most paths are plain names, which need no walker.
		s := &p.steps[i]
		if s.kind != members || len(s.names) != 1 || v.Kind != jsontree.Object {
			return (&document{root: doc}).get(p, doc, false)
		}
		if v = v.Member(s.names[0]); v == nil {
			return nil, ErrNotFound
		}
	}
	return v, nil
}

// These bound a path such as $..*..*..*, whose work grows faster than the document.
const (
	freeVisits     = 1 << 20
	visitsPerValue = 100
)

// document is the state of one evaluation, shared by the paths inside filters and arguments.
type document struct {
	root   *Value
	visits int
	budget int              // worked out once the free visits are spent
	known  map[*Path]*Value // what the $ paths of filters select
}

func (d *document) visit() error {
	if d.visits++; d.visits <= freeVisits {
		return nil
	}
	if d.budget == 0 {
		d.budget = freeVisits + visitsPerValue*d.root.Count()
	}
	if d.visits > d.budget {
		return fmt.Errorf("%w: the limit for this document is %d", ErrTooCostly, d.budget)
	}
	return nil
}

// place is where a value sits. The root has no parent.
type place struct {
	value, parent *Value
	index         int
	names         []string // set if value is made of these members of parent
}

type walker struct {
	*document
	path   *Path
	strict bool // a missing member fails the whole path
	found  []place
}

func (d *document) find(p *Path, start *Value, strict bool) ([]place, error) {
	w := walker{document: d, path: p, strict: strict}
	err := w.walk(0, place{value: start})
	return w.found, err
}

func (d *document) get(p *Path, start *Value, strict bool) (*Value, error) {
	found, err := d.find(p, start, strict)
	switch {
	case err != nil:
		return nil, err
	case p.Definite() && len(found) == 0:
		return nil, ErrNotFound
	case p.Definite():
		return found[0].value, nil
	}
	list := &Value{Kind: jsontree.Array, Items: make([]*Value, len(found))}
	for i, at := range found {
		list.Items[i] = at.value
	}
	return list, nil
}

// misfit is the outcome of step i meeting a value of the wrong kind: an error only while the path is still definite.
func (w *walker) misfit(i int, err error) error {
	if i > w.path.definite {
		return nil
	}
	return err
}

// walk applies the steps from i on to the value at a place.
func (w *walker) walk(i int, at place) error {
	if err := w.visit(); err != nil {
		return err
	}
	if i == len(w.path.steps) {
		w.found = append(w.found, at)
		return nil
	}
	switch s, v := &w.path.steps[i], at.value; s.kind {
	case members:
		return w.members(i, v)
	case elements, slice:
		return w.elements(i, v)
	case wildcard:
		return w.wildcard(i, v)
	case scan:
		return w.scan(i+1, at)
	case filter:
		return w.filter(i, at)
	default:
		result, err := s.function(w.document, v, s.args)
		if err != nil {
			return err
		}
		return w.walk(i+1, place{value: result})
	}
}

func child(parent *Value, index int) place {
	return place{value: parent.Items[index], parent: parent, index: index}
}

func (w *walker) members(i int, v *Value) error {
	if v.Kind != jsontree.Object {
		return w.misfit(i, ErrNotFound)
	}
	names, last := w.path.steps[i].names, i == len(w.path.steps)-1
	var merged *Value
	if last && len(names) > 1 {
		merged = &Value{Kind: jsontree.Object}
	}
	for _, name := range names {
		switch index := v.Index(name); {
		case index < 0 && (w.strict || !last && i < w.path.definite):
			return ErrNotFound
		case index < 0:
		case merged != nil:
			merged.Put(name, v.Items[index])
		default:
			if err := w.walk(i+1, child(v, index)); err != nil {
				return err
			}
		}
	}
	if merged != nil {
		return w.walk(i+1, place{value: merged, parent: v, names: names})
	}
	return nil
}

func (w *walker) elements(i int, v *Value) error {
	if v.Kind != jsontree.Array {
		return w.misfit(i, ErrNotFound)
	}
	s, n := &w.path.steps[i], len(v.Items)
	visit := func(index int) error {
		if index < 0 {
			index += n
		}
		if index < 0 || index >= n {
			return nil
		}
		return w.walk(i+1, child(v, index))
	}
	for _, index := range s.indexes {
		if err := visit(index); err != nil {
			return err
		}
	}
	for index, stop := s.bounds(n); index < stop; index++ {
		if err := visit(index); err != nil {
			return err
		}
	}
	return nil
}

// bounds returns the indexes that a slice runs through. With both ends given, Jayway counts
// from one to the other as written, so [1:-1] is empty and [-1:1] wraps round.
func (s *step) bounds(n int) (from, to int) {
	fromEnd := func(i int) int {
		if i < 0 {
			return max(n+i, 0)
		}
		return min(i, n)
	}
	switch {
	case s.from != nil && s.to != nil:
		return max(*s.from, -n), min(*s.to, n)
	case s.from != nil:
		return fromEnd(*s.from), n
	case s.to != nil:
		return 0, fromEnd(*s.to)
	}
	return 0, 0
}

func (w *walker) wildcard(i int, v *Value) error {
	for index := range v.Items {
		if err := w.walk(i+1, child(v, index)); err != nil {
			return err
		}
	}
	return nil
}

// scan applies step i to every container at or below a place that the step fits.
func (w *walker) scan(i int, at place) (err error) {
	v, s := at.value, &w.path.steps[i]
	if !v.IsContainer() {
		return nil
	}
	fits := s.kind != call
	switch {
	case s.kind == members && (len(s.names) == 1 || i == len(w.path.steps)-1):
		fits = !slices.ContainsFunc(s.names, func(name string) bool { return v.Index(name) < 0 })
	case s.kind == filter:
		fits, err = s.filter(w.document, v)
	}
	if err == nil {
		err = w.visit()
	}
	if fits && err == nil {
		err = w.walk(i, at)
	}
	for index := 0; index < len(v.Items) && err == nil; index++ {
		err = w.scan(i, child(v, index))
	}
	return err
}

var errFilterOnScalar = errors.New("a JSON path's filter applies only to an array or an object")

func (w *walker) filter(i int, at place) error {
	try := func(at place) error {
		ok, err := w.path.steps[i].filter(w.document, at.value)
		if !ok || err != nil {
			return err
		}
		return w.walk(i+1, at)
	}
	switch at.value.Kind {
	case jsontree.Object:
		return try(at)
	case jsontree.Array:
		for index := range at.value.Items {
			if err := try(child(at.value, index)); err != nil {
				return err
			}
		}
		return nil
	}
	return w.misfit(i, errFilterOnScalar)
}
