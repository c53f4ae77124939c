// Package javaregex runs regular expressions with the syntax and meaning of java.util.regex.
//
// A pattern is parsed here and runs on Go's regexp where that gives Java's answer. Lookaround, backreferences,
// atomic and possessive forms, and the inputs on which Go's anchors differ from Java's, run on a backtracking
// engine under a time limit, which is why matching can fail with ErrTooCostly.
// Positions are byte offsets, and a byte that is not UTF-8 counts as one U+FFFD.
package javaregex

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Flags are the options of Pattern.compile.
type Flags uint8

// The flags, with the letters that set them inside a pattern.
const (
	UnixLines       Flags = 1 << iota // d: only \n ends a line
	CaseInsensitive                   // i: ignore the case of ASCII letters
	Comments                          // x: ignore spaces, and text from # to the end of the line
	Multiline                         // m: ^ and $ match at every line
	Literal                           // the pattern is plain text
	DotAll                            // s: . matches line ends too
	UnicodeCase                       // u: CaseInsensitive covers all of Unicode
	UnicodeClasses                    // U: so do \w, \d, \s, \b and the POSIX classes
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern     string
	names       []string
	fast, exact engine // fast is nil, or right for an input without the hazards
	hazards     hazards
	whole       func() (*Regexp, error)
}

// Compile parses a pattern. An error names the column and the cause.
func Compile(pattern string) (*Regexp, error) { return CompileFlags(pattern, 0) }

// MustCompile is Compile for a pattern that is known to be valid.
func MustCompile(pattern string) *Regexp {
	re, err := Compile(pattern)
	if err != nil {
		panic(err)
	}
	return re
}

// CompileFlags is Compile with options.
func CompileFlags(pattern string, flags Flags) (*Regexp, error) {
	tree, names, err := parse(pattern, flags)
	if err != nil {
		return nil, err
	}
	re, err := build(pattern, tree, names)
	if err != nil {
		return nil, err
	}
	re.whole = sync.OnceValues(func() (*Regexp, error) {
		return build(pattern, group(opSequence, []*node{{op: opAnchor, text: "A"}, tree, {op: opAnchor, text: "z"}}), names)
	})
	return re, nil
}

func build(pattern string, tree *node, names []string) (*Regexp, error) {
	re := &Regexp{pattern: pattern, names: names, fast: simpleEngine(tree)}
	if re.fast != nil {
		return re, nil
	}
	exact := newBacktrackingEngine(tree, re.GroupCount(), matchTimeout)
	re.exact = exact
	if source, t := emit(tree, re.GroupCount(), false); !t.backtracks {
		// Go's regexp refuses counts above 1000, which the other engine takes.
		if linear, err := newLinearEngine(source, t, tree.anchored()); err == nil {
			re.fast, re.hazards = linear, t.hazards
			return re, nil
		}
	}
	if _, err := exact.search(); err != nil {
		return nil, fmt.Errorf("regular expression %.200q cannot be run: %.200w", pattern, err)
	}
	return re, nil
}

func (re *Regexp) engineFor(s string) engine {
	if re.fast == nil || re.hazards.in(s) {
		return re.exact
	}
	return re.fast
}

// String returns the pattern.
func (re *Regexp) String() string { return re.pattern }

// GroupCount returns the number of capturing groups, not counting the whole match.
func (re *Regexp) GroupCount() int { return len(re.names) - 1 }

// GroupNames returns the groups' names by number, with "" for group 0 and each unnamed group.
func (re *Regexp) GroupNames() []string { return slices.Clone(re.names) }

// GroupIndex returns the number of a named group, or -1.
func (re *Regexp) GroupIndex(name string) int { return groupIndex(re.names, name) }

func groupIndex(names []string, name string) int {
	if name == "" {
		return -1
	}
	return slices.Index(names, name)
}

// Match holds the start and end of the whole match and then of each group: -1 for a group that took no part.
type Match []int

// Group returns the text of a group in the input s, and whether the group took part.
func (m Match) Group(s string, number int) (string, bool) {
	if m[2*number] < 0 {
		return "", false
	}
	return s[m[2*number]:m[2*number+1]], true
}

// Matches reports whether all of s matches.
func (re *Regexp) Matches(s string) (bool, error) {
	if simple, ok := re.fast.(wholeMatcher); ok {
		return simple.matches(s), nil
	}
	whole, err := re.whole()
	if err != nil {
		return false, err
	}
	return whole.Find(s)
}

// Find reports whether some part of s matches.
func (re *Regexp) Find(s string) (bool, error) { return re.engineFor(s).contains(s) }

// FindMatch returns the first match, or nil.
func (re *Regexp) FindMatch(s string) (first Match, err error) {
	err = re.Each(s, func(m Match) bool {
		first = m
		return false
	})
	return first, err
}

// WholeMatch is Matches with the groups. It returns nil if s does not match.
func (re *Regexp) WholeMatch(s string) (Match, error) {
	whole, err := re.whole()
	if err != nil {
		return nil, err
	}
	return whole.FindMatch(s)
}

// Each yields the matches that repeated calls of Java's find would, until yield returns false.
// The Match is valid only during the call.
func (re *Regexp) Each(s string, yield func(Match) bool) error { return re.engineFor(s).each(s, yield) }

// Split is Java's split. A positive limit is the most parts to return, the last holding the rest;
// zero drops the empty parts at the end, and a negative limit keeps them.
func (re *Regexp) Split(s string, limit int) ([]string, error) {
	var parts []string
	rest := 0
	err := re.Each(s, func(m Match) bool {
		if len(parts) == limit-1 {
			return false
		}
		if m[1] > 0 {
			parts, rest = append(parts, s[rest:m[0]]), m[1]
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	parts = append(parts, s[rest:])
	for limit == 0 && rest > 0 && len(parts) > 0 && parts[len(parts)-1] == "" {
		parts = parts[:len(parts)-1]
	}
	return parts, nil
}

// Quote returns a pattern that matches exactly s.
func Quote(s string) string { return `\Q` + strings.ReplaceAll(s, `\E`, `\E\\E\Q`) + `\E` }
