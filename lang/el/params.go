package el

import (
	"fmt"
	"slices"
	"strings"
)

// Expand substitutes the parameter references #{name} and #{'a name'}; a doubled # before the brace stands for one.
// With supportsExpressions it leaves the inside of ${...} to Compile. params may be nil.
func Expand(text string, supportsExpressions bool, params Params) (string, error) {
	if !strings.Contains(text, "#{") {
		return text, nil
	}
	var spans []span
	if supportsExpressions {
		spans = findSpans(text, false)
	}
	var out strings.Builder
	var err error
	done := 0
	for _, sp := range append(spans, span{len(text), len(text)}) {
		out.WriteString(substitute(text[done:sp.start], func(name string) string {
			v, undefined := params.lookup(name)
			if err == nil {
				err = undefined
			}
			return v
		}))
		out.WriteString(text[sp.start:sp.end])
		done = sp.end
	}
	if err != nil {
		return "", err
	}
	return out.String(), nil
}

// ParamRefs lists the parameters that text refers to, inside expressions or outside, once each and in order.
func ParamRefs(text string) (names []string) {
	substitute(text, func(name string) string {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		return ""
	})
	return names
}

func (p Params) lookup(name string) (string, error) {
	if p != nil {
		if v, ok := p(name); ok {
			return v, nil
		}
	}
	return "", fmt.Errorf("parameter %q is not defined", name)
}

func substitute(s string, lookup func(name string) string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(s, "#{")
		inner, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + s
		}
		hashes := trailing(before, '#') + 1
		name := unquoteName(inner)
		if hashes%2 == 1 && strings.Contains(name, "'") {
			out.WriteString(before + "#{" + inner + "}")
		} else if out.WriteString(before[:len(before)-(hashes-1)/2]); hashes%2 == 1 {
			out.WriteString(lookup(name))
		} else {
			out.WriteString("{" + inner + "}")
		}
		s = after
	}
}

func unquoteName(s string) string {
	if len(s) >= 2 && (s[0] == '\'' || s[0] == '"') && s[len(s)-1] == s[0] {
		return s[1 : len(s)-1]
	}
	return s
}
