package el

import (
	"slices"
	"strings"

	"millrace/lang/unwind"
)

// A Subject is a name that an expression starts with.
type Subject struct {
	Name    string
	Written string // with its quotes, if any
	Alone   bool   // the expression is outermost, and calls no function
}

// A Replacer gives the text that takes a subject's place, which may end in calls of functions.
// For one that is Alone, whole says that the text takes the place of the ${ and } too.
type Replacer func(Subject) (text string, whole bool)

// ReplaceSubjects rewrites the names that a property value reads, at any depth, and leaves all else as it is written.
// indirect says that the value may also read names in other ways, such as by working them out.
// A value whose tokens cannot be read comes back with an error.
func ReplaceSubjects(text string, replace Replacer) (rewritten string, indirect bool, err error) {
	defer unwind.Catch(&err)
	r := &rewriter{replace: replace}
	rewritten = r.template(text, 0)
	return rewritten, r.indirect, nil
}

type rewriter struct {
	replace  Replacer
	indirect bool
}

func (r *rewriter) template(text string, depth int) string {
	if depth > maxNesting {
		position{}.fail("expressions nest deeper than %d", maxNesting)
	}
	var out strings.Builder
	done := 0
	for _, sp := range findSpans(text, false) {
		before := text[done:sp.start]
		out.WriteString(before)
		expression := r.expression(text[sp.start:sp.end], depth)
		// Dollars before a bare name are halved in more places than those before a call.
		r.indirect = r.indirect || strings.HasSuffix(before, "$") && expression != text[sp.start:sp.end]
		out.WriteString(expression)
		done = sp.end
	}
	return out.String() + text[done:]
}

func (r *rewriter) expression(text string, depth int) string {
	var out strings.Builder
	l, done := &lexer{text: text, base: position{source: text}}, 0
	var previous token
	for t := l.next(); t.kind != tokenEnd; previous, t = t, l.next() {
		written, peek := text[t.offset:l.pos], *l
		next, now := peek.next(), written
		nests := t.kind == tokenString && strings.Contains(t.text, "${")
		switch starts := previous.is("{"); {
		case t.kind == tokenName && next.is("("):
			r.indirect = r.indirect || slices.Contains([]string{"evaluateELString", "anyAttribute", "allAttributes"}, t.text)
		case nests:
			r.indirect = r.indirect || starts
			if inner := r.template(t.text, depth+1); inner != t.text {
				quote := written[:1]
				now = quote + strings.NewReplacer(quote, `\`+quote, "\r", `\r`, "\n", `\n`, "\t", `\t`).Replace(inner) + quote
			}
		case starts && t.is("$"):
			r.indirect = true
		case starts && (t.kind == tokenName || t.kind == tokenString):
			alone := depth == 0 && previous.offset == 1 && next.is("}")
			var whole bool
			if now, whole = r.replace(Subject{strings.ReplaceAll(t.text, `\\`, `\`), written, alone}); whole {
				return now
			}
		}
		out.WriteString(text[done:t.offset])
		out.WriteString(now)
		done = l.pos
	}
	return out.String() + text[done:]
}

// Escape is the inverse of [Expand] for text that refers to no parameter: it doubles each # before a {...}.
func Escape(text string, supportsExpressions bool) string {
	var spans []span
	if supportsExpressions {
		spans = findSpans(text, false)
	}
	var out strings.Builder
	done := 0
	for _, sp := range append(spans, span{len(text), len(text)}) {
		s := text[done:sp.start]
		for {
			before, rest, _ := strings.Cut(s, "#{")
			inner, after, closed := strings.Cut(rest, "}")
			if !closed {
				break
			}
			out.WriteString(before + strings.Repeat("#", trailing(before, '#')+1) + "#{" + inner + "}")
			s = after
		}
		out.WriteString(s + text[sp.start:sp.end])
		done = sp.end
	}
	return out.String()
}
