package jolt

import (
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// An expression is the right side of a modifying rule. It gets the value that is there now, and returns nil if it has no result.
type expression func(r *run, current *value) *value

func constant(v *value) expression { return func(r *run, _ *value) *value { return r.literal(v) } }

func nothing(*run, *value) *value { return nil }

func parseExpression(spec *value) expression {
	switch {
	case spec.Kind != jsontree.String || spec.Text == "":
	case spec.Text[0] == '=':
		return parseCall(spec.Text[1:])
	case spec.Text[0] == '@' || spec.Text[0] == '^':
		return parseArgument(spec.Text)
	}
	return constant(spec)
}

func parseArgument(text string) expression {
	switch {
	case text == "":
		return constant(null)
	case text[0] == '^':
		return nothing // it reads a context, which NiFi leaves empty
	case text[0] == '@':
		p := parsePath(text)
		last := p[len(p)-1]
		if last.kind != lookupKey {
			unwind.Fail("nothing can follow the lookup in %.100q. Write the whole path inside, like @(1,a.b)", text)
		}
		return func(r *run, _ *value) *value { return r.lookup(last) }
	case len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'':
		return constant(jsontree.NewString(text[1 : len(text)-1]))
	}
	word := jsontree.NewString(text)
	for _, v := range []*value{toBoolean(nil, word), toNumber(word)} {
		if v != nil {
			return constant(v)
		}
	}
	return constant(word)
}

// parseCall reads "name", which takes the current value, or "name(arguments)". Calls do not nest.
func parseCall(text string) expression {
	name, list, hasList := strings.Cut(text, "(")
	if hasList && list == "" || !hasList && strings.HasSuffix(text, ")") {
		unwind.Fail("the parentheses of %.100q do not pair up", "="+text)
	}
	args := []expression{func(_ *run, current *value) *value { return current }}
	if hasList {
		args = nil
		for _, arg := range splitArguments(list[:len(list)-1]) {
			args = append(args, parseArgument(arg))
		}
	}
	call := functions[name]
	switch {
	case call == nil && hasList:
		return args[0] // Jolt takes a function that it does not know for one that changes nothing
	case call == nil:
		return nothing
	}
	return func(r *run, current *value) *value {
		values := make([]*value, len(args))
		for i, arg := range args {
			if values[i] = arg(r, current); values[i] == nil && len(args) == 1 {
				return nil
			}
			values[i] = orNull(values[i])
		}
		result := call(r, values)
		if result != nil {
			r.charge(jsontree.ValueCost)
		}
		return result
	}
}

func splitArguments(list string) (args []string) {
	start, quoted, inParentheses := 0, false, false
	for i, c := range []byte(list) {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(' || c == ')':
			inParentheses = c == '('
		case c == ',' && !inParentheses:
			args, start = append(args, javastring.Trim(list[start:i])), i+1
		}
	}
	return append(args, javastring.Trim(list[start:]))
}
