package jolt

import (
	"strconv"

	"millrace/lang/jsontree"
	"millrace/lang/memory"
	"millrace/lang/unwind"
)

// null is shared, as any scalar may be. Throughout, a nil value is one that is missing.
var null = jsontree.NewNull()

func isNull(v *value) bool { return v == nil || v.Kind == jsontree.Null }

func orNull(v *value) *value {
	if v == nil {
		return null
	}
	return v
}

// A level is one step of the way down from the root of the input. References such as &2 and @(1,x) count levels upwards.
type level struct {
	value *value
	key   string
	stars []string // what each * of the rule's key matched

	matches int // how many rules below have matched so far, for [#n]
	counter int // the level that keeps this one's matches: itself, unless its rule takes no step down
	size    int // of an array, before a rule lengthened it
}

// run is the state of one document's transformation.
type run struct {
	budget *memory.Budget
	levels []level

	// Where a reference points at nothing, a shift fails. A modifying function has no result, and only notes it here.
	forgiving, missed bool
}

// start enters the root, which Jolt counts as two levels.
func (r *run) start(doc *value, forgiving bool) {
	r.forgiving = forgiving
	r.enter(doc, "root", nil)
}

func (r *run) enter(v *value, key string, stars []string) {
	r.levels = append(r.levels, level{value: orNull(v), key: key, stars: stars, counter: len(r.levels)})
}

// stay enters a level that has another value but the same key as the last.
func (r *run) stay(v *value) {
	same := *r.top()
	same.value = orNull(v)
	r.levels = append(r.levels, same)
}

func (r *run) leave()      { r.levels = r.levels[:len(r.levels)-1] }
func (r *run) top() *level { return &r.levels[len(r.levels)-1] }

func (r *run) up(n int) *level {
	if n < len(r.levels) {
		return &r.levels[len(r.levels)-1-n]
	}
	r.miss("a reference goes up " + strconv.Itoa(n) + " levels, which is past the root")
	return &level{value: null}
}

func (r *run) miss(cause string) {
	if r.missed = true; !r.forgiving {
		unwind.Fail("at the key %.100q, %s", r.top().key, cause)
	}
}

func (r *run) charge(bytes int) {
	if err := r.budget.Charge(bytes); err != nil {
		unwind.With(err)
	}
}

// descend accounts for one value in a walk over the data, which may share values or hold itself.
func (r *run) descend(depth, cost int) {
	if depth > jsontree.MaxBuiltDepth {
		unwind.With(jsontree.ErrTooDeep)
	}
	r.charge(cost)
}

func (r *run) container(kind jsontree.Kind) *value {
	r.charge(jsontree.ValueCost)
	return &value{Kind: kind}
}

// literal returns a value of the specification for use in a document, where later steps may change it.
func (r *run) literal(v *value) *value {
	if v.IsContainer() {
		r.charge(v.Count() * jsontree.ValueCost)
	}
	return v.Clone()
}

const slotCost = 32

// lengthen fills an array with nulls up to n elements.
func (r *run) lengthen(array *value, n int) {
	r.charge(max(n-len(array.Items), 0) * slotCost)
	for len(array.Items) < n {
		array.Items = append(array.Items, null)
	}
}

func (r *run) put(object *value, key string, v *value) {
	r.charge(slotCost + len(key))
	object.Put(key, v)
}

// keyAt returns the key of a container's item, which in an array is its index.
func keyAt(container *value, i int) string {
	if container.Kind == jsontree.Object {
		return container.Keys[i]
	}
	return strconv.Itoa(i)
}

// eachItem visits the items that a container has now, and allows for visit changing it.
func eachItem(container *value, visit func(i int, key string)) {
	for i, n := 0, len(container.Items); i < min(n, len(container.Items)); i++ {
		visit(i, keyAt(container, i))
	}
}

// placeOf returns the place of the item with a key, or -1.
func placeOf(container *value, key string) int {
	if container.Kind == jsontree.Object {
		return container.Index(key)
	}
	if i, ok := parseIndex(key); ok && i < len(container.Items) {
		return i
	}
	return -1
}

func parseIndex(text string) (int, bool) {
	if text == "" || text[0] > '9' {
		return 0, false // spares the error's allocation
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err == nil && n >= 0
}
