package jolt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

type keyKind uint8

const (
	literalKey  keyKind = iota // name
	starKey                    // * or a*b
	templateKey                // &1 or a&(1,2)b
	selfKey                    // @
	lookupKey                  // @(1,a.b)
	nameKey                    // $1: a key of the input, as a value
	constantKey                // #text
	indexKey                   // [2], [&1], [@(1,a)]
	counterKey                 // [#2]
	appendKey                  // []
)

// A key is the left side of a rule, or one step of a path.
type key struct {
	kind keyKind
	text string // a literal or a constant; otherwise one spelling for all the ways to write the key

	pieces []string    // the text round the stars, or round the references of a template
	refs   []reference // of a template or a name
	up     int         // of a lookup or a counter
	path   path        // of a lookup
	inner  *key        // of an index
}

// A reference is to the key so many levels up: all of it, or what its n'th star matched.
type reference struct{ up, star int }

func parseKey(written string) *key {
	text, marks := unescape(written)
	has := func(mark string) bool { return strings.Contains(marks, mark) }
	switch {
	case marks == "@" && text == "@":
		return &key{kind: selfKey, text: text}
	case strings.HasPrefix(marks, "["):
		return parseIndexKey(text, marks)
	case has("@"):
		return parseLookup(written)
	case has("$"):
		ref := parseReference(text, "$")
		return &key{kind: nameKey, text: fmt.Sprint("$", ref), refs: []reference{ref}}
	case has("["):
		return parseIndexKey(text, marks)
	case has("&") && has("*"):
		unwind.Fail("a key cannot have both & and *")
	case has("&"):
		return parseTemplate(text)
	case has("*") && strings.Count(marks, "*") != strings.Count(text, "*"):
		unwind.Fail(`a key cannot have both * and \*`)
	case has("*"):
		return parsePattern(text)
	case has("#"):
		return parseConstant(text)
	}
	return &key{text: text}
}

// unescape returns a key without its backslashes, and the characters of it that were not escaped.
func unescape(written string) (text, marks string) {
	var all, bare []byte
	for i := 0; i < len(written); i++ {
		if c := written[i]; c != '\\' {
			all, bare = append(all, c), append(bare, c)
		} else if i++; i < len(written) {
			all = append(all, written[i])
		}
	}
	return string(all), string(bare)
}

// parsePattern reads a key in which nothing but * is special.
func parsePattern(text string) *key {
	if !strings.Contains(text, "*") {
		return &key{text: text}
	}
	return &key{kind: starKey, text: text, pieces: strings.Split(text, "*")}
}

func parseConstant(text string) *key {
	rest, ok := strings.CutPrefix(text, "#")
	if !ok || rest == "" {
		unwind.Fail(`# must come first, and before some text. For the character itself, write \\#`)
	}
	return &key{kind: constantKey, text: unwrap(rest)}
}

// unwrap removes the parentheses round text, if it starts with one.
func unwrap(text string) string {
	if !strings.HasPrefix(text, "(") {
		return text
	}
	if !strings.HasSuffix(text, ")") {
		unwind.Fail("%.100q lacks its closing parenthesis", text)
	}
	return text[1 : len(text)-1]
}

// parseReference reads the forms &, &1, &(1) and &(1,2).
func parseReference(text, mark string) (ref reference) {
	rest, ok := strings.CutPrefix(text, mark)
	if ok && rest != "" {
		up, star := rest, ""
		if rest[0] == '(' {
			up, star, _ = strings.Cut(strings.TrimRight(unwrap(rest), ","), ",")
		}
		if ref.up, ok = parseIndex(up); ok && star != "" {
			ref.star, ok = parseIndex(star)
		}
	}
	if !ok {
		unwind.Fail(`%.100q is not like %s, %[2]s1 or %[2]s(1,2). For the character itself, write \\%[2]s`, text, mark)
	}
	return ref
}

func parseTemplate(text string) *key {
	parts := strings.Split(text, "&")
	k := &key{kind: templateKey, text: parts[0], pieces: []string{parts[0]}}
	for _, part := range parts[1:] {
		piece := strings.TrimLeft(part, "0123456789(),")
		ref := parseReference("&"+part[:len(part)-len(piece)], "&")
		k.refs, k.pieces = append(k.refs, ref), append(k.pieces, piece)
		k.text += fmt.Sprintf("&(%d,%d)%s", ref.up, ref.star, piece)
	}
	return k
}

func parseIndexKey(text, marks string) *key {
	if text[0] != '[' || text[len(text)-1] != ']' || strings.Count(marks, "[") != 1 || strings.Count(marks, "]") != 1 {
		unwind.Fail(`%.100q is not an index like [0], [&1] or []. For a bracket itself, write \\[`, text)
	}
	inside, k := text[1:len(text)-1], &key{kind: indexKey, text: text}
	_, isNumber := parseIndex(inside)
	switch {
	case inside == "":
		k.kind = appendKey
	case isNumber:
		k.inner = &key{text: inside}
	case inside[0] == '&':
		k.inner = &key{kind: templateKey, pieces: []string{"", ""}, refs: []reference{parseReference(inside, "&")}}
	case inside[0] == '@':
		k.inner = parseLookup(inside)
	case inside[0] == '#' && !strings.Contains(inside, "("):
		k.kind, k.up = counterKey, parseReference(inside, "#").up
	default:
		unwind.Fail("%.100q is not an index like [0], [&1], [#2] or [@(1,n)]", text)
	}
	return k
}

// parseLookup reads the forms @name, @1, @(a.b) and @(1,a.b).
func parseLookup(written string) *key {
	rest, ok := strings.CutPrefix(written, "@")
	if ok {
		rest = unwrap(rest)
	}
	k := &key{kind: lookupKey}
	if ok = ok && rest != "" && !strings.ContainsAny(rest, "@*") && !strings.Contains(rest, "[]"); ok && rest[0] >= '0' && rest[0] <= '9' {
		var up string
		up, rest, _ = strings.Cut(rest, ",")
		k.up, ok = parseIndex(up)
	}
	if ok && rest != "" {
		k.path = parsePath(rest)
		ok = len(k.path) > 0
	}
	if !ok {
		unwind.Fail(`%.100q is not a lookup like @name or @(1,a.b). For the character itself, write \\@`, written)
	}
	k.text = fmt.Sprint("@", k.up)
	for _, step := range k.path {
		k.text += fmt.Sprintf(".%q", step.text)
	}
	return k
}

// alternatives splits a key at each |. Empty ones at the end do not count.
func alternatives(written string) []string {
	if trimmed := strings.TrimRight(written, "|"); trimmed != "" || written == "" {
		return strings.Split(trimmed, "|")
	}
	return nil
}

// keySet notices a key that an object of a specification has twice, under any spelling.
type keySet map[string]bool

func (s keySet) add(k *key) {
	id := fmt.Sprint(k.kind, " ", k.text)
	if s[id] {
		unwind.Fail("another key of the same object means the same")
	}
	s[id] = true
}

func (k *key) matchesAll() bool { return k.kind == starKey && k.text == "*" }

// match tests a literal or a pattern. A star in a pattern takes as little as it can, but at least one character.
func (k *key) match(name string) (stars []string, ok bool) {
	if k.kind != starKey || k.matchesAll() {
		return nil, k.kind == starKey || k.text == name
	}
	last := len(k.pieces) - 1
	if name, ok = strings.CutPrefix(name, k.pieces[0]); ok {
		name, ok = strings.CutSuffix(name, k.pieces[last])
	}
	if !ok {
		return nil, false
	}
	for _, piece := range k.pieces[1:last] {
		_, first := utf8.DecodeRuneInString(name)
		i := strings.Index(name[first:], piece)
		if i < 0 {
			return nil, false
		}
		stars, name = append(stars, name[:first+i]), name[first+i+len(piece):]
	}
	return append(stars, name), name != ""
}

// sortByPrecedence orders the rules that compete for a key: templates, then more stars before fewer, then the longer first.
func sortByPrecedence[R any](rules []R, keyOf func(R) *key) {
	rank := func(k *key) int {
		switch {
		case k.kind != starKey:
			return 4
		case k.matchesAll():
			return 0
		}
		return min(len(k.pieces)-1, 3)
	}
	slices.SortStableFunc(rules, func(x, y R) int {
		a, b := keyOf(x), keyOf(y)
		return cmp.Or(rank(b)-rank(a), javastring.Length(b.text)-javastring.Length(a.text), javastring.Compare(a.text, b.text))
	})
}

func (r *run) resolve(ref reference) string {
	at := r.up(ref.up)
	if ref.star == 0 {
		return at.key
	}
	if ref.star > len(at.stars) {
		r.miss(fmt.Sprintf("a reference asks for star %d of the key %.100q, which was matched by %d", ref.star, at.key, len(at.stars)))
		return ""
	}
	return at.stars[ref.star-1]
}

// name returns the key that k stands for at this point of the input. It reports false if a lookup finds nothing that can be a key.
func (r *run) name(k *key) (string, bool) {
	switch k.kind {
	case nameKey:
		return r.resolve(k.refs[0]), true
	case templateKey:
		name := k.pieces[0]
		for i, ref := range k.refs {
			name += r.resolve(ref) + k.pieces[i+1]
		}
		return name, true
	case lookupKey:
		v := r.lookup(k)
		if isNull(v) || v.IsContainer() {
			return "", false
		}
		if v.Kind == jsontree.Number {
			if whole := truncate(v); whole != nil && equalNumbers(whole, v) {
				v = whole
			}
		}
		return v.String(), true
	}
	return k.text, true
}
