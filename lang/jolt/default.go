package jolt

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A defaultRule fills what is missing or null at its keys: with a value, or with a container to which further rules apply.
type defaultRule struct {
	text    string
	names   []string // none for *
	creates bool     // it has one plain name, which need not exist

	value *value
	kind  jsontree.Kind // of the container
	rules []*defaultRule
}

func compileDefault(spec *value) operation {
	forObject := newDefaultRule("root", spec)
	return func(r *run, doc *value) *value {
		root := *forObject
		switch doc.Kind {
		case jsontree.Null:
			doc = r.container(jsontree.Object)
		case jsontree.Array:
			root.kind = jsontree.Array
			within("the input is an array", root.checkIndexes)
		}
		root.fill(r, doc)
		return doc
	}
}

func newDefaultRule(written string, spec *value) *defaultRule {
	rule := &defaultRule{text: written, kind: jsontree.Object}
	if strings.HasSuffix(written, "[]") {
		rule.text, rule.kind = strings.ReplaceAll(written, "[]", ""), jsontree.Array
	}
	if rule.text != "*" {
		if strings.Contains(rule.text, "*") {
			unwind.Fail("in a default, * must be the whole key")
		}
		rule.names, rule.creates = alternatives(rule.text), !strings.Contains(rule.text, "|")
	}
	if spec.Kind != jsontree.Object {
		rule.value = spec
		return rule
	}
	eachRule(spec, func(key string, spec *value) { rule.rules = append(rule.rules, newDefaultRule(key, spec)) })
	if rule.kind == jsontree.Array {
		rule.checkIndexes()
	}
	slices.SortStableFunc(rule.rules, func(a, b *defaultRule) int {
		if a.creates && b.creates {
			return 0
		}
		return cmp.Or(cmp.Compare(a.breadth(), b.breadth()), javastring.Compare(a.text, b.text))
	})
	return rule
}

// breadth orders rules from the most particular, which wins, to the least.
func (rule *defaultRule) breadth() int {
	switch {
	case rule.creates:
		return -1
	case rule.text == "*":
		return math.MaxInt
	}
	return len(rule.names)
}

func (rule *defaultRule) checkIndexes() {
	for _, child := range rule.rules {
		for _, name := range child.names {
			if _, ok := parseIndex(name); !ok {
				unwind.Fail("the default for %.100q needs an index or * as its key", name)
			}
		}
	}
}

func (rule *defaultRule) fill(r *run, container *value) {
	if container.Kind != rule.kind {
		return
	}
	for _, child := range rule.rules {
		if child.creates && rule.kind == jsontree.Array {
			index, _ := parseIndex(child.text)
			r.lengthen(container, index+1)
		} else if child.creates && container.Index(child.text) < 0 {
			r.put(container, child.text, null)
		}
		if child.text == "*" {
			for i := range container.Items {
				child.apply(r, container, i)
			}
		}
		for _, name := range child.names {
			if i := placeOf(container, name); i >= 0 {
				child.apply(r, container, i)
			}
		}
	}
}

func (rule *defaultRule) apply(r *run, parent *value, i int) {
	if rule.value != nil {
		if isNull(parent.Items[i]) {
			parent.Items[i] = r.literal(rule.value)
		}
		return
	}
	if isNull(parent.Items[i]) {
		parent.Items[i] = r.container(rule.kind)
	}
	rule.fill(r, parent.Items[i])
}
