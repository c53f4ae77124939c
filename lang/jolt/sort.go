package jolt

import (
	"slices"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
)

// sorted returns a copy of v with the members of every object in order, those that start with ~ first.
func (r *run) sorted(v *value, depth int) *value {
	if !v.IsContainer() {
		return v
	}
	r.descend(depth, jsontree.ValueCost+len(v.Items)*slotCost)
	c := &value{Kind: v.Kind, Keys: slices.Clone(v.Keys), Items: make([]*value, len(v.Items))}
	for i, item := range v.Items {
		c.Items[i] = r.sorted(item, depth+1)
	}
	c.SortKeys(func(a, b string) int {
		switch first := strings.HasPrefix(a, "~"); {
		case first == strings.HasPrefix(b, "~"):
			return javastring.Compare(a, b)
		case first:
			return -1
		}
		return 1
	})
	return c
}
