package jsonpath

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/jsontree"
)

// predicate is the test in [?(...)], applied to the value that @ stands for.
type predicate func(d *document, current *Value) (bool, error)

// operand is a path, a literal or a pattern.
type operand struct {
	path    *Path
	literal *Value
	pattern *javaregex.Regexp
}

// value returns nil for a path that leads nowhere, which equals nothing.
func (o operand) value(d *document, current *Value, strict bool) (*Value, error) {
	if o.path == nil {
		return o.literal, nil
	}
	if v, ok := d.known[o.path]; ok {
		return v, nil
	}
	if o.path.fromRoot {
		current = d.root
	}
	v, err := d.get(o.path, current, strict)
	if errors.Is(err, ErrNotFound) {
		v, err = nil, nil
	}
	if o.path.fromRoot && err == nil {
		if d.known == nil {
			d.known = map[*Path]*Value{}
		}
		d.known[o.path] = v
	}
	return v, err
}

func exists(o operand) predicate {
	return func(d *document, current *Value) (bool, error) {
		v, err := o.value(d, current, true)
		return v != nil, err
	}
}

func not(p predicate) predicate {
	return func(d *document, current *Value) (bool, error) {
		ok, err := p(d, current)
		return !ok, err
	}
}

// until is || if decisive is true, and && if it is false.
func until(decisive bool, terms []predicate) predicate {
	if len(terms) == 1 {
		return terms[0]
	}
	return func(d *document, current *Value) (bool, error) {
		for _, term := range terms {
			if ok, err := term(d, current); ok == decisive || err != nil {
				return ok, err
			}
		}
		return !decisive, nil
	}
}

// forgiving rejects a value to which a nested filter does not apply, where the path as a whole would fail.
func forgiving(p predicate) predicate {
	return func(d *document, current *Value) (bool, error) {
		ok, err := p(d, current)
		if errors.Is(err, errFilterOnScalar) {
			return false, nil
		}
		return ok, err
	}
}

func compare(left operand, op operator, right operand) predicate {
	return func(d *document, current *Value) (bool, error) {
		a, err := left.value(d, current, false)
		if err != nil {
			return false, err
		}
		b, err := right.value(d, current, false)
		return (a != nil && b != nil && op.test(a, b)) != op.negated, err
	}
}

// matches tests a value, or any element of an array. What is neither text, a number nor a boolean counts as "".
func matches(o operand, pattern *javaregex.Regexp) predicate {
	return func(d *document, current *Value) (bool, error) {
		v, err := o.value(d, current, false)
		if err != nil {
			return false, err
		}
		candidates := []*Value{v}
		if v != nil && v.Kind == jsontree.Array {
			candidates = v.Items
		}
		for _, c := range candidates {
			text := ""
			if c != nil && c.Kind >= jsontree.Bool && c.Kind <= jsontree.String {
				text = c.String()
			}
			if ok, err := pattern.Matches(text); ok || err != nil {
				return ok, err
			}
		}
		return false, nil
	}
}

// operator is a comparison. A negated one is true where a path leads nowhere.
type operator struct {
	test    func(a, b *Value) bool
	negated bool
}

var operators = map[string]operator{
	"==": {test: equal}, "!=": {equal, true},
	"===": {test: equalInKind}, "!==": {equalInKind, true},
	"<": ordering(-1, -1), "<=": ordering(-1, 0), ">": ordering(1, 1), ">=": ordering(0, 1),
	"in": {test: in}, "nin": {in, true},
	"contains": {test: contains},
	"size":     {test: hasSize},
	"empty":    {test: isEmpty},
	"exists":   {test: func(a, b *Value) bool { return a.Kind == jsontree.Bool && same(a, b) }},
	"subsetof": ofArrays(func(a, b *Value) bool { return countIn(a, b) == len(a.Items) }),
	"all":      ofArrays(func(a, b *Value) bool { return countIn(b, a) == len(b.Items) }),
	"anyof":    ofArrays(func(a, b *Value) bool { return countIn(a, b) > 0 }),
	"noneof":   ofArrays(func(a, b *Value) bool { return countIn(a, b) == 0 }),
}

// equal converts between strings and numbers, to the kind of the left side.
func equal(a, b *Value) bool {
	if b.Kind == jsontree.Number || b.Kind == jsontree.String {
		switch a.Kind {
		case jsontree.Number:
			order, ok := jsontree.CompareNumbers(a.Text, b.Text)
			return ok && order == 0
		case jsontree.String:
			return a.Text == b.String()
		}
	}
	return same(a, b)
}

func equalInKind(a, b *Value) bool { return a.Kind == b.Kind && equal(a, b) }

// same compares whole trees, in which 1 and 1.0 differ and the order of members does not matter.
func same(a, b *Value) bool {
	switch {
	case a.Kind != b.Kind || len(a.Items) != len(b.Items):
		return false
	case a.Kind == jsontree.Array:
		return slices.EqualFunc(a.Items, b.Items, same)
	case a.Kind == jsontree.Object:
		members := make(map[string]*Value, len(b.Keys))
		for i, key := range b.Keys {
			members[key] = b.Items[i]
		}
		for i, key := range a.Keys {
			if other := members[key]; other == nil || !same(a.Items[i], other) {
				return false
			}
		}
		return true
	}
	return a.String() == b.String()
}

func ordering(least, most int) operator {
	return operator{test: func(a, b *Value) bool {
		order, ok := strings.Compare(a.Text, b.Text), a.Kind == jsontree.String && b.Kind == jsontree.String
		if a.Kind == jsontree.Number && b.Kind == jsontree.Number {
			order, ok = jsontree.CompareNumbers(a.Text, b.Text)
		}
		return ok && order >= least && order <= most
	}}
}

func ofArrays(test func(a, b *Value) bool) operator {
	return operator{test: func(a, b *Value) bool { return a.Kind == jsontree.Array && b.Kind == jsontree.Array && test(a, b) }}
}

func in(a, b *Value) bool {
	return slices.ContainsFunc(b.Elements(), func(item *Value) bool { return equal(a, item) })
}

func countIn(a, b *Value) (n int) {
	for _, item := range a.Items {
		if in(item, b) {
			n++
		}
	}
	return n
}

func contains(a, b *Value) bool {
	if a.Kind == jsontree.String && b.Kind == jsontree.String {
		return strings.Contains(a.Text, b.Text)
	}
	return in(b, a)
}

func hasSize(a, b *Value) bool {
	size := len(a.Items)
	if a.Kind == jsontree.String {
		size = javastring.Length(a.Text)
	}
	want, err := strconv.ParseFloat(b.Text, 64)
	return (a.Kind == jsontree.String || a.Kind == jsontree.Array) && b.Kind == jsontree.Number && err == nil && int(want) == size
}

func isEmpty(a, b *Value) bool {
	return (a.Kind == jsontree.String || a.IsContainer()) && b.Kind == jsontree.Bool && (a.Text == "" && len(a.Items) == 0) == (b.Text == "true")
}
