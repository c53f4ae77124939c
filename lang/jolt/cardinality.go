package jolt

import (
	"slices"
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A cardinalityRule makes what it matches a list or a single value, and may have rules for what is then inside.
type cardinalityRule struct {
	key   *key
	want  string             // ONE, MANY or nothing
	rules []*cardinalityRule // the literals first
}

func compileCardinality(spec *value) operation {
	root := newCardinalityRule(nil, spec)
	return func(r *run, doc *value) *value {
		if root.want == "MANY" || root.want == "ONE" && doc.Kind == jsontree.Array {
			unwind.Fail("cardinality cannot change the root of the document")
		}
		if root.want == "" {
			root.applyInside(r, doc)
		}
		return doc
	}
}

func newCardinalityRule(k *key, spec *value) *cardinalityRule {
	rule := &cardinalityRule{key: k}
	if spec.Kind != jsontree.Object {
		rule.want = parseCardinality(spec)
		return rule
	}
	if len(spec.Keys) == 0 {
		unwind.Fail("an object of rules cannot be empty")
	}
	var patterns []*cardinalityRule
	eachRule(spec, func(written string, spec *value) {
		switch k := parsePattern(written); {
		case written == "@":
			rule.want = parseCardinality(spec)
		case strings.Contains(written, "@"):
			unwind.Fail("in a cardinality, @ must be the whole key")
		case k.kind == starKey:
			patterns = append(patterns, newCardinalityRule(k, spec))
		default:
			rule.rules = append(rule.rules, newCardinalityRule(k, spec))
		}
	})
	sortByPrecedence(patterns, func(r *cardinalityRule) *key { return r.key })
	rule.rules = append(rule.rules, patterns...)
	return rule
}

func parseCardinality(spec *value) string {
	if spec.Text != "ONE" && spec.Text != "MANY" {
		unwind.Fail(`a cardinality is "ONE" or "MANY"`)
	}
	return spec.Text
}

// find returns the rule for one of a container's keys, or nil.
func (rule *cardinalityRule) find(container *value, name string) *cardinalityRule {
	i := slices.IndexFunc(rule.rules, func(child *cardinalityRule) bool {
		_, ok := child.key.match(name)
		return ok
	})
	if i < 0 {
		return nil
	}
	if rule.rules[i].want != "" && container.Kind != jsontree.Object {
		unwind.Fail("cardinality applies to the members of an object, and at %.100q it meets %s", name, container.Kind)
	}
	return rule.rules[i]
}

func (rule *cardinalityRule) applyInside(r *run, container *value) {
	if !container.IsContainer() && !isNull(container) {
		rule.find(container, container.String())
	}
	wrapped := jsontree.NewObject()
	eachItem(container, func(i int, name string) {
		child, item := rule.find(container, name), container.Items[i]
		switch isList := item.Kind == jsontree.Array; {
		case child == nil, child.want == "ONE" && !isList: // Jolt does not look inside a value that was single already
			return
		case child.want == "ONE":
			item = orNull(step{in: jsontree.Array}.get(item))
		case child.want == "MANY" && isNull(item):
			item = r.container(jsontree.Array)
		case child.want == "MANY" && !isList:
			r.charge(jsontree.ValueCost)
			item = jsontree.NewArray(item)
			wrapped.Put(name, item)
		}
		container.Items[i] = item
		child.applyInside(r, item)
	})
	// A member that has been put into a list moves to the end of its object.
	if len(wrapped.Keys) > 0 {
		container.DeleteFunc(func(i int) bool { return wrapped.Index(container.Keys[i]) >= 0 })
		for i, name := range wrapped.Keys {
			container.Put(name, wrapped.Items[i])
		}
	}
}
