package jolt

import (
	"slices"
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A shiftRule has either targets, to which it copies what it matches, or further rules for what is inside.
type shiftRule struct {
	key     *key
	targets []path

	nested   bool
	specials []*shiftRule // @, $ and #, which apply whatever the input's keys are
	literals []*shiftRule
	computed []*shiftRule
	byName   map[string]*shiftRule // the literals, if a computed key may match one of them too
}

func compileShift(spec *value) operation {
	root := newShiftRule(&key{text: "root"}, spec)
	return func(r *run, doc *value) *value {
		s := shifter{r, jsontree.NewObject()}
		r.start(doc, false)
		s.apply(root, "root", doc)
		return orNull(s.out.Member("root"))
	}
}

func newShiftRule(k *key, spec *value) *shiftRule {
	rule := &shiftRule{key: k}
	targets := []*value{spec}
	switch spec.Kind {
	case jsontree.Object:
		rule.nest(spec)
		return rule
	case jsontree.Array, jsontree.Null:
		targets = spec.Items
	}
	for _, target := range targets {
		if target.Kind != jsontree.String {
			unwind.Fail("a target must be a path in quotes, not %s", target.Kind)
		}
		p := path{{text: "root"}}
		if strings.TrimSpace(target.Text) != "" {
			p = append(p, parsePath(target.Text)...)
		}
		rule.targets = append(rule.targets, p)
	}
	return rule
}

func (rule *shiftRule) nest(spec *value) {
	if rule.nested = true; rule.key.kind == selfKey || rule.key.kind == nameKey {
		unwind.Fail("@ and $ take a target, not further rules")
	}
	seen := keySet{}
	eachRule(spec, func(written string, spec *value) {
		for _, alternative := range alternatives(written) {
			child := newShiftRule(parseKey(alternative), spec)
			switch seen.add(child.key); child.key.kind {
			case literalKey:
				rule.literals = append(rule.literals, child)
			case selfKey, lookupKey, nameKey, constantKey:
				rule.specials = append(rule.specials, child)
			default:
				rule.computed = append(rule.computed, child)
			}
		}
	})
	if len(seen) == 0 {
		unwind.Fail("an object of rules cannot be empty")
	}
	sortByPrecedence(rule.computed, func(r *shiftRule) *key { return r.key })
	if slices.ContainsFunc(rule.literals, rule.isContested) {
		rule.byName = map[string]*shiftRule{}
		for _, literal := range rule.literals {
			rule.byName[literal.key.text] = literal
		}
	}
}

func (rule *shiftRule) isContested(literal *shiftRule) bool {
	return slices.ContainsFunc(rule.computed, func(other *shiftRule) bool {
		_, ok := other.key.match(literal.key.text)
		return ok || other.key.kind != starKey
	})
}

type shifter struct {
	*run
	out *value
}

// apply tries a rule on an item of the input, and reports whether it matched.
func (s shifter) apply(rule *shiftRule, name string, in *value) bool {
	data, isItem := orNull(in), false
	switch k := rule.key; k.kind {
	case selfKey:
		s.stay(in)
	case lookupKey:
		if data = s.lookup(k); data == nil {
			return false
		}
		if rule.nested {
			in = data
		}
		s.stay(in)
	case nameKey, constantKey:
		text, _ := s.name(k)
		s.charge(jsontree.ValueCost)
		data = jsontree.NewString(text)
		s.enter(in, text, nil)
	default:
		stars, ok := s.match(k, name)
		if isItem = true; !ok {
			return false
		}
		s.enter(in, name, stars)
	}
	for _, target := range rule.targets {
		s.write(s.out, target, data)
	}
	if rule.nested {
		s.descendInto(rule, name, orNull(in))
	}
	if s.leave(); isItem || rule.nested {
		s.levels[s.top().counter].matches++
	}
	return true
}

func (s shifter) match(k *key, name string) ([]string, bool) {
	switch k.kind {
	case literalKey, starKey:
		return k.match(name)
	case templateKey:
		own, _ := s.name(k)
		return nil, own == name
	}
	return nil, false // Jolt takes an index on the left, and never matches it
}

// descendInto applies a rule's own rules. Literals go in the specification's order, unless they are contested: then all go in the input's.
// A scalar is matched as if it were a key.
func (s shifter) descendInto(rule *shiftRule, name string, in *value) {
	for _, special := range rule.specials {
		s.apply(special, name, in)
	}
	if isNull(in) {
		return
	}
	if rule.byName == nil {
		for _, literal := range rule.literals {
			if !in.IsContainer() {
				s.apply(literal, in.String(), nil)
			} else if i := placeOf(in, literal.key.text); i >= 0 {
				s.apply(literal, literal.key.text, in.Items[i])
			}
		}
	}
	if !in.IsContainer() {
		s.applyFirst(rule, in.String(), nil)
	} else if rule.computed != nil {
		eachItem(in, func(i int, key string) { s.applyFirst(rule, key, in.Items[i]) })
	}
}

func (s shifter) applyFirst(rule *shiftRule, name string, in *value) {
	if literal := rule.byName[name]; literal != nil {
		s.apply(literal, name, in)
		return
	}
	for _, computed := range rule.computed {
		if s.apply(computed, name, in) {
			return
		}
	}
}
