package flowfile

import (
	"slices"
	"strings"
)

// An Edit sets or removes one attribute.
type Edit struct {
	Name, Value string
	Remove      bool
}

// Attrs is an immutable set of attributes: a thin layer of edits over a set that other FlowFiles may share.
// A hop costs what it changes, and a million splits hold one copy of their parent's attributes.
// The zero value is empty. Two Attrs are == when they are the same layer.
type Attrs struct{ top *layer }

// Invariant: names are unique within a layer, and sorted if there are more than scanLimit.
type layer struct {
	below *layer
	edits []Edit
	depth int
}

const (
	scanLimit = 16
	maxDepth  = 12 // layers are merged past this, so that a lookup stays short
)

// Get returns the value of an attribute.
func (a Attrs) Get(name string) (string, bool) {
	for l := a.top; l != nil; l = l.below {
		if e := l.find(name); e != nil {
			return e.Value, !e.Remove
		}
	}
	return "", false
}

func (l *layer) find(name string) *Edit {
	if len(l.edits) > scanLimit {
		if i, ok := slices.BinarySearchFunc(l.edits, Edit{Name: name}, byName); ok {
			return &l.edits[i]
		}
		return nil
	}
	for i := range l.edits {
		if l.edits[i].Name == name {
			return &l.edits[i]
		}
	}
	return nil
}

// With returns a with the edits applied. Their names must be unique. The slice is not kept.
func (a Attrs) With(edits []Edit) Attrs {
	if len(edits) == 0 {
		return a
	}
	l := newLayer(edits)
	if len(edits) > scanLimit {
		slices.SortFunc(l.edits, byName)
	}
	if a.top != nil {
		l.below, l.depth = a.top, a.top.depth+1
	}
	if l.depth > maxDepth {
		l = &layer{edits: Attrs{l}.Sorted()}
	}
	return Attrs{l}
}

// newLayer makes the usual small layer in one allocation.
func newLayer(edits []Edit) *layer {
	switch len(edits) {
	case 1:
		l := &struct {
			layer
			room [1]Edit
		}{}
		l.edits = append(l.room[:0], edits...)
		return &l.layer
	case 2:
		l := &struct {
			layer
			room [2]Edit
		}{}
		l.edits = append(l.room[:0], edits...)
		return &l.layer
	}
	return &layer{edits: slices.Clone(edits)}
}

// Sorted returns every attribute, by name, in a new slice.
func (a Attrs) Sorted() []Edit {
	n := 0
	for l := a.top; l != nil; l = l.below {
		n += len(l.edits)
	}
	all := make([]Edit, 0, n)
	for l := a.top; l != nil; l = l.below {
		all = append(all, l.edits...)
	}
	slices.SortStableFunc(all, byName)
	all = slices.CompactFunc(all, func(x, y Edit) bool { return x.Name == y.Name })
	return slices.DeleteFunc(all, func(e Edit) bool { return e.Remove })
}

// Map returns every attribute in a new map.
func (a Attrs) Map() map[string]string {
	all := map[string]string{}
	for _, e := range a.Sorted() {
		all[e.Name] = e.Value
	}
	return all
}

// Layer takes a apart, for an encoder that keeps what is shared: a is below.With(edits). The edits are read-only.
func (a Attrs) Layer() (below Attrs, edits []Edit) {
	if a.top == nil {
		return a, nil
	}
	return Attrs{a.top.below}, a.top.edits
}

// NewAttrs returns the attributes of a map.
func NewAttrs(all map[string]string) Attrs {
	edits := make([]Edit, 0, len(all))
	for name, value := range all {
		edits = append(edits, Edit{Name: name, Value: value})
	}
	slices.SortFunc(edits, byName)
	return Attrs{}.With(edits)
}

func byName(x, y Edit) int { return strings.Compare(x.Name, y.Name) }
