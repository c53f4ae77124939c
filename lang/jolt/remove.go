package jolt

import (
	"slices"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A removal says which items of a container go, and what goes from inside the others.
type removal struct {
	drops  []*key
	inside []nestedRemoval
}

type nestedRemoval struct {
	key *key
	removal
}

func compileRemove(spec *value) operation {
	root := newRemoval(spec)
	return func(_ *run, doc *value) *value {
		root.apply(doc)
		return doc
	}
}

func newRemoval(spec *value) (rm removal) {
	eachRule(spec, func(written string, spec *value) {
		for _, alternative := range alternatives(written) {
			switch k := parsePattern(alternative); {
			case spec.Kind == jsontree.Object:
				rm.inside = append(rm.inside, nestedRemoval{k, newRemoval(spec)})
			case spec.Kind == jsontree.String && javastring.Trim(spec.Text) == "":
				rm.drops = append(rm.drops, k)
			default:
				unwind.Fail(`to remove a key, give it the value ""`)
			}
		}
	})
	return rm
}

func (rm removal) apply(container *value) {
	for _, nested := range rm.inside {
		eachItem(container, func(i int, _ string) {
			if selects(nested.key, container, i) {
				nested.apply(container.Items[i])
			}
		})
	}
	if rm.drops != nil {
		container.DeleteFunc(func(i int) bool {
			return slices.ContainsFunc(rm.drops, func(k *key) bool { return selects(k, container, i) })
		})
	}
}

// selects reports whether a key matches an item. In an array, only an index or a lone * does.
func selects(k *key, container *value, i int) bool {
	if container.Kind == jsontree.Array {
		index, ok := parseIndex(k.text)
		return k.matchesAll() || ok && index == i
	}
	_, ok := k.match(container.Keys[i])
	return ok
}
