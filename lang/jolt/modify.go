package jolt

import (
	"strconv"
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A mode says when a modifying rule may write. It is spelt as the prefix that gives one key that mode.
type mode byte

const (
	overwrite   mode = '+'
	fillNull    mode = '~'
	fillMissing mode = '_'
)

// A modifyRule has either choices, the first of which to give a value is written, or further rules for what is inside.
type modifyRule struct {
	key       *key
	mode      mode
	ifPresent bool
	choices   []expression

	kind       jsontree.Kind // of the container that the rules need; Null if all they have is *
	length     int           // that the indexes among them need
	literals   []*modifyRule
	patterns   []*modifyRule
	exclusives map[string]bool // the literals that the patterns leave alone
}

func (m mode) compile(spec *value) operation {
	root := &modifyRule{key: &key{text: "root"}, mode: m}
	m.nest(root, spec)
	return func(r *run, doc *value) *value {
		r.start(doc, true)
		if !isNull(doc) {
			root.apply(r, "root", doc)
		}
		return doc
	}
}

func (m mode) newRule(written string, spec *value) *modifyRule {
	if written == "" {
		unwind.Fail("a key cannot be empty")
	}
	rule := &modifyRule{mode: m}
	if len(written) > 1 && !strings.HasSuffix(written, `\?`) {
		written, rule.ifPresent = strings.CutSuffix(written, "?")
	}
	if own := mode(written[0]); own == overwrite || own == fillNull || own == fillMissing {
		rule.mode, written = own, written[1:]
	}
	switch rule.key = parseKey(written); {
	case rule.key.kind == indexKey && rule.key.inner.kind == literalKey:
	case rule.key.kind != literalKey && rule.key.kind != starKey:
		unwind.Fail(`a key to modify is a name, a pattern with * or an index like [0]. Before @, $, & or #, write \\`)
	}
	switch {
	case spec.Kind == jsontree.Object && len(spec.Items) > 0:
		m.nest(rule, spec)
	case spec.Kind == jsontree.Array && len(spec.Items) > 0:
		for _, choice := range spec.Items {
			rule.choices = append(rule.choices, parseExpression(choice))
		}
	default:
		rule.choices = []expression{parseExpression(spec)}
	}
	return rule
}

func (m mode) nest(rule *modifyRule, spec *value) {
	seen := keySet{}
	needs := func(kind jsontree.Kind) {
		if rule.kind != kind && rule.kind != jsontree.Null {
			unwind.Fail("one object of rules cannot have both names and indexes")
		}
		rule.kind = kind
	}
	eachRule(spec, func(written string, spec *value) {
		for _, alternative := range alternatives(written) {
			child := m.newRule(alternative, spec)
			if seen.add(child.key); child.key.kind == indexKey {
				needs(jsontree.Array)
				index, _ := parseIndex(child.key.inner.text)
				if child.key = (&key{text: strconv.Itoa(index)}); !child.ifPresent {
					rule.length = max(rule.length, index+1)
				}
			} else if !child.key.matchesAll() {
				needs(jsontree.Object)
			}
			if child.key.kind == starKey {
				rule.patterns = append(rule.patterns, child)
			} else {
				rule.literals = append(rule.literals, child)
			}
		}
	})
	sortByPrecedence(rule.patterns, func(r *modifyRule) *key { return r.key })
	if m == fillMissing && rule.kind == jsontree.Array {
		rule.exclusives = map[string]bool{}
		for _, literal := range rule.literals {
			rule.exclusives[literal.key.text] = true
		}
	}
}

// apply tries the rule on an item of the container at the top level, and reports whether the key matched.
func (rule *modifyRule) apply(r *run, name string, in *value) bool {
	stars, ok := rule.key.match(name)
	if !ok || rule.ifPresent && in == nil {
		return ok
	}
	parent := *r.top()
	if rule.choices == nil && isNull(in) && rule.kind != jsontree.Null && parent.value.IsContainer() && rule.allows(parent, name) {
		in = r.container(rule.kind)
		rule.write(r, parent, name, in)
	}
	r.enter(in, name, stars)
	defer r.leave()
	for _, choice := range rule.choices {
		r.missed = false
		if v := choice(r, in); v != nil && !r.missed {
			rule.write(r, parent, name, v)
			break
		}
	}
	if rule.choices == nil && !isNull(in) && (rule.kind == in.Kind || rule.kind == jsontree.Null) {
		rule.applyInside(r, in)
	}
	return true
}

func (rule *modifyRule) applyInside(r *run, container *value) {
	r.top().size = len(container.Items)
	if container.Kind == jsontree.Array {
		r.lengthen(container, rule.length)
	}
	here := *r.top()
	for _, literal := range rule.literals {
		literal.apply(r, literal.key.text, here.item(placeOf(container, literal.key.text)))
	}
	firstPattern := func(name string, in *value) {
		for _, pattern := range rule.patterns {
			if rule.exclusives[name] || pattern.apply(r, name, in) {
				return
			}
		}
	}
	if !container.IsContainer() {
		firstPattern(container.String(), nil)
	} else if rule.patterns != nil {
		eachItem(container, func(i int, name string) { firstPattern(name, here.item(i)) })
	}
}

// item returns what a container has at a place. The nulls with which an array was lengthened count as missing.
func (l level) item(i int) *value {
	if i < 0 || l.value.Kind == jsontree.Array && i >= l.size && isNull(l.value.Items[i]) {
		return nil
	}
	return l.value.Items[i]
}

func (rule *modifyRule) allows(parent level, name string) bool {
	before := parent.item(placeOf(parent.value, name))
	return rule.mode == overwrite || before == nil || rule.mode == fillNull && isNull(before)
}

func (rule *modifyRule) write(r *run, parent level, name string, v *value) {
	switch {
	case !parent.value.IsContainer():
		unwind.Fail("at the key %.100q, a rule for * meets %s, which has nothing inside to modify", parent.key, parent.value.Kind)
	case !rule.allows(parent, name):
	case parent.value.Kind == jsontree.Object:
		r.put(parent.value, name, v)
	default:
		index, _ := parseIndex(name)
		r.set(parent.value, step{in: jsontree.Array, index: index}, v)
	}
}
