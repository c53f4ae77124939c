package flowfile

import (
	"math"
	"slices"
	"strings"
	"unsafe"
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
	depth int32
	size  uint32 // about how many bytes it takes with all below it, up to what fits
}

const (
	scanLimit = 16
	maxDepth  = 12 // layers are merged past this, so that a lookup stays short
	thickFrom = 64 // edits in a layer that is worth sharing even then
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
	if l.restOn(a.top); l.depth > maxDepth || l.depth > maxDepth/2 && len(edits) >= thickFrom {
		l = l.merged()
	}
	return Attrs{l}
}

func (l *layer) restOn(below *layer) *layer {
	size := l.ownSize()
	if below != nil {
		l.below, l.depth, size = below, below.depth+1, size+int64(below.size)
	}
	l.size = uint32(min(size, math.MaxUint32))
	return l
}

func (l *layer) ownSize() (size int64) {
	for i := range l.edits {
		size += int64(unsafe.Sizeof(l.edits[i])) + int64(len(l.edits[i].Name)+len(l.edits[i].Value))
	}
	return size
}

// merged makes one layer of the top ones. It stops at one that is far thicker than they, which others may share.
func (l *layer) merged() *layer {
	base, above := l.below, len(l.edits)
	for ; base != nil && (len(base.edits) < max(thickFrom, 4*above) || base.depth >= maxDepth-2); base = base.below {
		above += len(base.edits)
	}
	return (&layer{edits: l.editsDownTo(base)}).restOn(base)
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
func (a Attrs) Sorted() []Edit { return a.top.editsDownTo(nil) }

// editsDownTo returns, by name, what the layers above base do to it.
func (l *layer) editsDownTo(base *layer) []Edit {
	n := 0
	for at := l; at != base; at = at.below {
		n += len(at.edits)
	}
	all := make([]Edit, 0, n)
	for at := l; at != base; at = at.below {
		all = append(all, at.edits...)
	}
	slices.SortStableFunc(all, byName)
	all = slices.CompactFunc(all, func(x, y Edit) bool { return x.Name == y.Name })
	return slices.DeleteFunc(all, func(e Edit) bool { return e.Remove && base == nil })
}

// Size returns about how many bytes of memory the attributes take, with what they share.
func (a Attrs) Size() int64 {
	if a.top == nil {
		return 0
	}
	return int64(a.top.size)
}

// A Scale weighs the attributes of many FlowFiles, and counts once what they share.
type Scale map[Attrs]bool

// SmallAttrs is the size up to which a [Scale] counts attributes in full.
const SmallAttrs = 1 << 10

// Add returns how many bytes a takes beyond those added before.
func (s Scale) Add(a Attrs) (size int64) {
	for ; a.Size() > SmallAttrs; a.top = a.top.below {
		if s[a] {
			return size
		}
		s[a], size = true, size+a.top.ownSize()
	}
	return size + a.Size()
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
