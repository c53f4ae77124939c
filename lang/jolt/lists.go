package jolt

import (
	"slices"
	"strconv"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
)

func size(_ *run, args []*value) *value {
	switch v := args[0]; {
	case len(args) > 1:
		return jsontree.NewInt(int64(len(args)))
	case v.IsContainer():
		return jsontree.NewInt(int64(len(v.Items)))
	case v.Kind == jsontree.String:
		return jsontree.NewInt(int64(javastring.Length(v.Text)))
	}
	return nil
}

func elementAt(_ *run, index *value, items []*value) *value {
	if i, ok := asInt(index); ok && i >= 0 && i < len(items) {
		return items[i]
	}
	return nil
}

var toList = onWhole(func(_ *run, v *value) *value {
	if v.Kind == jsontree.Array {
		return v
	}
	return jsontree.NewArray(v)
})

// sortList orders a list whose elements are all of one Java type.
var sortList = onWhole(func(r *run, v *value) *value {
	if v.Kind != jsontree.Array {
		return v
	}
	first := v.Items[0]
	if slices.ContainsFunc(v.Items[1:], func(item *value) bool {
		return isNull(item) || item.IsContainer() || item.Kind != first.Kind || typeOf(item) != typeOf(first)
	}) {
		return nil
	}
	r.charge(len(v.Items) * slotCost)
	return jsontree.NewArray(slices.SortedStableFunc(slices.Values(v.Items), func(a, b *value) int {
		if a.Kind == jsontree.Number {
			return compareNumbers(a, b)
		}
		return javastring.Compare(a.Text, b.Text)
	})...)
})

// squashNulls changes v itself. With a depth that is not negative, it goes on to what is inside.
func (r *run) squashNulls(v *value, depth int) *value {
	r.descend(depth, 1)
	v.DeleteFunc(func(i int) bool { return isNull(v.Items[i]) })
	for i := 0; depth >= 0 && i < len(v.Items); i++ {
		r.squashNulls(v.Items[i], depth+1)
	}
	return v
}

func squashDuplicates(r *run, v *value) *value {
	if v.Kind != jsontree.Array {
		return v
	}
	seen, distinct := map[string]bool{}, jsontree.NewArray()
	for _, item := range v.Items {
		var id strings.Builder
		if r.identify(&id, item, 0); !seen[id.String()] {
			seen[id.String()], distinct.Items = true, append(distinct.Items, item)
		}
	}
	return distinct
}

// identify writes a text that is the same for values that Java calls equal: 1 is not 1.0, and the order of members does not count.
func (r *run) identify(id *strings.Builder, v *value, depth int) {
	r.descend(depth, slotCost+len(v.Text))
	id.Write([]byte{'(', byte(v.Kind), byte(typeOf(v))})
	switch v.Kind {
	case jsontree.Object:
		for _, key := range slices.Sorted(slices.Values(v.Keys)) {
			r.charge(len(key))
			id.WriteString(strconv.Quote(key))
			r.identify(id, v.Member(key), depth+1)
		}
	case jsontree.Array:
		for _, item := range v.Items {
			r.identify(id, item, depth+1)
		}
	default:
		id.WriteString(strconv.Quote(v.String()))
	}
	id.WriteByte(')')
}
