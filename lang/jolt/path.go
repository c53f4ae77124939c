package jolt

import (
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// A path leads to a place in the output or, in a lookup, in the input.
type path []*key

func parsePath(written string) (p path) {
	for _, mark := range []string{"*", "$"} {
		if strings.Contains(written, mark) && !strings.Contains(written, `\`+mark) {
			unwind.Fail(`the path %.100q cannot have %s. For the character itself, write \\%[2]s`, written, mark)
		}
	}
	for _, step := range splitPath(written) {
		k := parseKey(step)
		if k.kind == selfKey || k.kind == starKey || k.kind == constantKey {
			unwind.Fail("%.100q cannot be a step of a path", step)
		}
		p = append(p, k)
	}
	return p
}

// splitPath cuts a path at dots, before brackets and after lookups. It resolves \. and \\, and leaves other escapes to the steps.
func splitPath(rest string) (steps []string) {
	var step strings.Builder
	cut := func() {
		if step.Len() > 0 {
			steps = append(steps, step.String())
		}
		step.Reset()
	}
	for rest != "" {
		n := 1
		switch rest[0] {
		case '\\':
			n = min(2, len(rest))
			if escaped := rest[1:n]; escaped == "." || escaped == `\` || escaped == "" {
				step.WriteString(escaped)
			} else {
				step.WriteString(rest[:n])
			}
		case '.':
			cut()
		case '[':
			cut()
			step.WriteByte('[')
		case '@':
			n = lookupLength(rest)
			inIndex := strings.HasPrefix(step.String(), "[")
			if step.WriteString(rest[:n]); !inIndex {
				cut()
			}
		default:
			step.WriteByte(rest[0])
		}
		rest = rest[n:]
	}
	cut()
	return steps
}

// lookupLength returns how much of text, which starts with @, is a lookup.
func lookupLength(text string) int {
	if strings.HasPrefix(text, "@(") {
		n := strings.IndexByte(text, ')') + 1
		if n == 0 || strings.Contains(text[2:n], "(") {
			unwind.Fail("the lookup in %.100q needs one pair of parentheses, and no more", text)
		}
		return n
	}
	from := min(2, len(text))
	if n := strings.IndexAny(text[from:], ".["); n >= 0 && text[1] != '.' {
		return from + n
	} else if strings.HasPrefix(text, "@.") {
		unwind.Fail("a path cannot have @ before a dot")
	}
	return len(text)
}

// A step is a key of a path, evaluated.
type step struct {
	in    jsontree.Kind
	name  string
	index int // -1 is a new element at the end
}

// evaluate reports false if some key has no value here, and so the path leads nowhere.
func (r *run) evaluate(p path, steps []step) ([]step, bool) {
	for _, k := range p {
		s, ok := step{in: jsontree.Array, index: -1}, true
		switch k.kind {
		case appendKey:
		case counterKey:
			s.index = r.levels[r.up(k.up).counter].matches
		case indexKey:
			if s.name, ok = r.name(k.inner); ok {
				s.index, ok = parseIndex(s.name)
			}
		default:
			s.in = jsontree.Object
			s.name, ok = r.name(k)
		}
		if !ok {
			return nil, false
		}
		steps = append(steps, s)
	}
	return steps, true
}

func (s step) get(container *value) *value {
	switch {
	case container == nil || container.Kind != s.in:
	case s.in == jsontree.Object:
		return container.Member(s.name)
	case s.index >= 0 && s.index < len(container.Items):
		return container.Items[s.index]
	}
	return nil
}

func (r *run) set(container *value, s step, v *value) {
	if s.in == jsontree.Object {
		r.put(container, s.name, v)
		return
	}
	if s.index < 0 {
		s.index = len(container.Items)
	}
	r.lengthen(container, s.index+1)
	container.Items[s.index] = v
}

func (r *run) lookup(k *key) *value {
	v := r.up(k.up).value
	steps, ok := r.evaluate(k.path, make([]step, 0, 4))
	if !ok {
		return nil
	}
	for _, s := range steps {
		v = s.get(v)
	}
	return v
}

// write puts v at a path, and makes the containers on the way. Where a value is already, the two make a list.
// Nothing is written if the way leads through a value of another kind.
func (r *run) write(at *value, p path, v *value) {
	steps, ok := r.evaluate(p, make([]step, 0, 6))
	if !ok {
		return
	}
	last := len(steps) - 1
	for i, s := range steps[:last] {
		next := s.get(at)
		if isNull(next) {
			next = r.container(steps[i+1].in)
			r.set(at, s, next)
		}
		if at = next; at.Kind != steps[i+1].in {
			return
		}
	}
	switch before := steps[last].get(at); {
	case isNull(before):
		r.set(at, steps[last], v)
	case before.Kind == jsontree.Array:
		r.set(before, step{in: jsontree.Array, index: -1}, v)
	default:
		r.charge(jsontree.ValueCost)
		r.set(at, steps[last], jsontree.NewArray(before, v))
	}
}
