package javaregex

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// An engine runs a pattern. Positions are in bytes.
type engine interface {
	contains(s string) (bool, error)
	// each yields successive matches until told to stop. It may reuse the slice.
	each(s string, yield func(Match) bool) error
}

// A wholeMatcher is an engine that can test a whole input without an anchored copy of the pattern.
type wholeMatcher interface{ matches(s string) bool }

// literalEngine runs a pattern that is plain text, and not empty.
type literalEngine string

func (e literalEngine) matches(s string) bool           { return s == string(e) }
func (e literalEngine) contains(s string) (bool, error) { return strings.Contains(s, string(e)), nil }

func (e literalEngine) each(s string, yield func(Match) bool) error {
	for m := make(Match, 2); ; {
		i := strings.Index(s[m[1]:], string(e))
		if i < 0 {
			return nil
		}
		m[0], m[1] = m[1]+i, m[1]+i+len(e)
		if !yield(m) {
			return nil
		}
	}
}

// classEngine runs a pattern that is one class, alone or followed by +.
type classEngine struct {
	set   set
	ascii [utf8.RuneSelf]bool
	run   bool
}

// step returns whether the character at i is in the class, and its size.
func (e *classEngine) step(s string, i int) (bool, int) {
	if s[i] < utf8.RuneSelf {
		return e.ascii[s[i]], 1
	}
	r, size := utf8.DecodeRuneInString(s[i:])
	return e.set.has(r), size
}

// find returns the first match from i on, which is empty if there is none.
func (e *classEngine) find(s string, i int) (start, stop int) {
	for start = i; i < len(s); {
		in, size := e.step(s, i)
		if !in && i > start {
			break
		}
		if i += size; !in {
			start = i
		} else if !e.run {
			break
		}
	}
	return start, i
}

func (e *classEngine) matches(s string) bool {
	start, stop := e.find(s, 0)
	return start == 0 && stop == len(s) && s != ""
}

func (e *classEngine) contains(s string) (bool, error) {
	start, stop := e.find(s, 0)
	return start < stop, nil
}

func (e *classEngine) each(s string, yield func(Match) bool) error {
	for m := make(Match, 2); ; {
		if m[0], m[1] = e.find(s, m[1]); m[0] == m[1] || !yield(m) {
			return nil
		}
	}
}

// everythingEngine runs (?s)^.*$, with or without a group round it, which is how flows say "all of the text".
type everythingEngine struct{ grouped bool }

func (e everythingEngine) matches(string) bool           { return true }
func (e everythingEngine) contains(string) (bool, error) { return true, nil }

func (e everythingEngine) each(s string, yield func(Match) bool) error {
	m := Match{0, len(s), 0, len(s)}
	if !e.grouped {
		m = m[:2]
	}
	yield(m)
	return nil
}

func isEverything(n *node) bool {
	if n.op == opSequence && len(n.subs) == 1 {
		n = n.subs[0]
	}
	if n.op != opSequence || len(n.subs) != 3 {
		return false
	}
	first, run, last := n.subs[0], n.subs[1], n.subs[2]
	return first.op == opAnchor && first.anchored() && last.op == opAnchor && last.text == "$" &&
		run.op == opRepeat && run.min == 0 && run.max < 0 && !run.lazy && run.subs[0].op == opSet && len(run.subs[0].set.negate()) == 0
}

// simpleEngine returns an engine for a pattern that needs no automaton, or nil.
func simpleEngine(tree *node) engine {
	if grouped := tree.op == opCapture && len(tree.subs) == 1 && isEverything(tree.subs[0]); grouped || isEverything(tree) {
		return everythingEngine{grouped}
	}
	if text := literalText(tree); text != "" {
		return literalEngine(text)
	}
	run := tree.op == opRepeat && tree.min == 1 && tree.max < 0 && !tree.lazy
	if run {
		tree = tree.subs[0]
	}
	if tree.op != opSet {
		return nil
	}
	e := &classEngine{set: tree.set, run: run}
	for c := range e.ascii {
		e.ascii[c] = e.set.has(rune(c))
	}
	return e
}

func literalText(tree *node) string {
	parts := []*node{tree}
	if tree.op == opSequence {
		parts = tree.subs
	}
	var text []rune
	for _, n := range parts {
		r, ok := n.set.only()
		if !ok || !utf8.ValidRune(r) || r == utf8.RuneError {
			return ""
		}
		text = append(text, r)
	}
	return string(text)
}

// linearEngine runs a pattern on Go's regexp, in time proportional to the input.
type linearEngine struct {
	search   *regexp.Regexp
	anchored bool
	// resume finds a match after one character of context, since regexp cannot start in the middle of an input.
	// It is nil if the pattern needs no context.
	resume func() (*regexp.Regexp, error)
}

func newLinearEngine(source string, t traits, anchored bool) (*linearEngine, error) {
	search, err := regexp.Compile(source)
	if err != nil {
		return nil, err
	}
	e := &linearEngine{search: search, anchored: anchored}
	if t.looksBehind {
		e.resume = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`(?s:.)(` + source + `)`) })
	}
	return e, nil
}

func (e *linearEngine) contains(s string) (bool, error) { return e.search.MatchString(s), nil }

// each does not use regexp's FindAll, which drops an empty match that follows another match.
func (e *linearEngine) each(s string, yield func(Match) bool) error {
	var allowance Allowance
	for pos := 0; ; {
		m, err := e.findFrom(s, pos)
		if m == nil {
			return err
		}
		start, stop := m[0], m[1]
		if !yield(m) || e.anchored || start == len(s) {
			return nil
		}
		// Each search may read to the end of the input, so many together can take quadratic time.
		if len(s) > shortInput {
			if err := allowance.Passed(stop - pos); err != nil {
				return err
			}
		}
		if pos = stop; start == stop {
			_, size := utf8.DecodeRuneInString(s[pos:])
			pos += size
		}
	}
}

func (e *linearEngine) findFrom(s string, pos int) (Match, error) {
	re, skip := e.search, 0
	if pos > 0 && e.resume != nil {
		var err error
		if re, err = e.resume(); err != nil {
			return nil, err
		}
		_, size := utf8.DecodeLastRuneInString(s[:pos])
		pos, skip = pos-size, 2
	}
	m := re.FindStringSubmatchIndex(s[pos:])
	if m == nil {
		return nil, nil
	}
	for i, at := range m {
		if at >= 0 {
			m[i] += pos
		}
	}
	return m[skip:], nil
}

// shortInput is a size at which quadratic time is still no time.
const shortInput = 1 << 10

// Limits on one search by a backtracking engine.
const (
	matchTimeout = 5 * time.Second
	maxStack     = 1 << 23 // slots of 8 bytes
)

// ErrTooCostly is wrapped by the error of a search that backtracks for too long or too deep.
var ErrTooCostly = errors.New("the regular expression backtracks too much on this input")

// backtrackingEngine runs a pattern on regexp2.
type backtrackingEngine struct {
	search func() (*regexp2.Regexp, error)
	groups int
}

func newBacktrackingEngine(tree *node, groups int, timeout time.Duration) *backtrackingEngine {
	return &backtrackingEngine{groups: groups, search: sync.OnceValues(func() (*regexp2.Regexp, error) {
		source, _ := emit(tree, groups, true)
		re, err := regexp2.Compile(source, regexp2.OptionMaxBacktrackingStackSize(maxStack))
		if err == nil {
			re.MatchTimeout = timeout
		}
		return re, err
	})}
}

// costly replaces regexp2's errors, which quote the whole input.
func costly(err error) error {
	switch {
	case errors.Is(err, regexp2.ErrMatchTimeout):
		return fmt.Errorf("%w: a search may take %v", ErrTooCostly, matchTimeout)
	case errors.Is(err, regexp2.ErrBacktrackingStackLimit):
		return fmt.Errorf("%w: a search may keep %d steps to return to", ErrTooCostly, maxStack)
	}
	return err
}

func (e *backtrackingEngine) contains(s string) (bool, error) {
	re, err := e.search()
	if err != nil {
		return false, err
	}
	ok, err := re.MatchString(s)
	return ok, costly(err)
}

func (e *backtrackingEngine) each(s string, yield func(Match) bool) error {
	re, err := e.search()
	if err != nil {
		return err
	}
	runes := []rune(s)
	var offsets []int // by rune; nil if each rune is one byte
	if len(runes) != len(s) {
		offsets = make([]int, 0, len(runes)+1)
		for at := range s {
			offsets = append(offsets, at)
		}
		offsets = append(offsets, len(s))
	}
	m := make(Match, 2*e.groups+2)
	var allowance Allowance
	var spent error
	err = re.FindRunesMatches(runes, 0, func(view regexp2.MatchView) bool {
		previous := m[1]
		for g := range e.groups + 1 {
			switch at, size, ok := view.GroupRange(g); {
			case !ok:
				m[2*g], m[2*g+1] = -1, -1
			case offsets == nil:
				m[2*g], m[2*g+1] = at, at+size
			default:
				m[2*g], m[2*g+1] = offsets[at], offsets[at+size]
			}
		}
		if spent = allowance.Passed(m[1] - previous); spent != nil {
			return false
		}
		return yield(m)
	})
	return cmp.Or(costly(err), spent)
}

// in reports whether s has one of the hazards.
func (h hazards) in(s string) bool {
	if h&finalLineEnd != 0 {
		if last, _ := utf8.DecodeLastRuneInString(s); s == "" || lineEnds.has(last) {
			return true
		}
	}
	if h&(otherLineEnd|combiningMark) == 0 {
		return false
	}
	for _, r := range s {
		if r != '\r' && r < utf8.RuneSelf {
			continue
		}
		if h&otherLineEnd != 0 && lineEnds.has(r) || h&combiningMark != 0 && unicode.Is(unicode.Mn, r) {
			return true
		}
	}
	return false
}
