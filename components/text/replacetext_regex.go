package text

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"millrace/lang/javaregex"
	"millrace/proc"
)

// errNoMatch calls off the rewriting of an entire text, which so keeps its stored content.
var errNoMatch = errors.New("nothing matches")

func (r *replacer) regexRewrite(c *proc.Ctx, f *proc.File) (rewrite, error) {
	re := r.pattern
	if re == nil {
		source, err := r.search.ForEscaped(f, javaregex.Quote)
		if err != nil {
			return nil, err
		}
		if re, err = r.compile(source); err != nil {
			return nil, fmt.Errorf("%q: %w", r.search.Name(), err)
		}
	}
	match := &matchScope{File: f, template: r.template}
	return func(w *bufio.Writer, text string) error {
		err := replaceMatches(c, w, re, text, func(text string, m javaregex.Match) error {
			match.text, match.groups = text, m
			if r.template == nil {
				if err := match.evaluate(r.value); err != nil {
					return err
				}
			}
			if fault := match.template.fault; fault != nil {
				// No FlowFile is to blame, so they all wait for the setting to be corrected.
				return proc.Retry(fmt.Errorf("%q %w", r.value.Name(), fault))
			}
			match.template.write(w, text, m, match.results)
			return nil
		})
		if err == nil && match.groups == nil && r.mode.Get() == entireText {
			return errNoMatch
		}
		return err
	}, nil
}

// replaceMatches writes text, and has replace write what stands for each match.
func replaceMatches(c *proc.Ctx, w *bufio.Writer, re *javaregex.Regexp, text string, replace func(text string, m javaregex.Match) error) error {
	mark, text := cutMark(text, re)
	put(w, mark)
	// One variable for all that the callback changes costs one allocation.
	var state struct {
		done int
		err  error
	}
	err := re.Each(text, func(m javaregex.Match) bool {
		put(w, text[state.done:m[0]])
		state.done, state.err = m[1], cmp.Or(replace(text, m), c.Context().Err())
		return state.err == nil
	})
	put(w, text[state.done:])
	return cmp.Or(state.err, err)
}

// A matchScope is what the expressions of a replacement see: the FlowFile, and one match's groups as $0, $1 and so on.
type matchScope struct {
	*proc.File
	text   string
	groups javaregex.Match

	outline  string // the replacement, with a resultSlot for each expression
	template *replacement
	results  []string
}

func (m *matchScope) Attr(name string) (string, bool) {
	if digits, ok := strings.CutPrefix(name, "$"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n >= 0 && n < len(m.groups)/2 {
			return m.groups.Group(m.text, n)
		}
	}
	return m.File.Attr(name)
}

// evaluate keeps the expressions' results apart from what the user wrote, so that no data is read as a reference to a group.
func (m *matchScope) evaluate(value *proc.PerFile[string]) error {
	m.results = m.results[:0]
	outline, err := value.ForEscaped(m, func(result string) string {
		if !hasLoneDollar(result) {
			result = dropBackslashes(result) // as in NiFi, where flows double them for this reason
		}
		m.results = append(m.results, result)
		return resultSlot
	})
	if m.template == nil || outline != m.outline {
		m.outline, m.template = outline, parseReplacement(outline, len(m.groups)/2-1)
	}
	return err
}

func dropBackslashes(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	plain := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) {
			i++
		}
		plain = append(plain, s[i])
	}
	return string(plain)
}
