package javaregex

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// ErrTooLong is returned when a result would pass the size given to Replacement.Apply.
var ErrTooLong = errors.New("the result of the replacement is too long")

// Replacement is a compiled replacement text for one Regexp. It is safe for concurrent use.
type Replacement struct {
	re     *Regexp
	pieces []piece
}

// piece is plain text, followed by a group unless that is -1.
type piece struct {
	text  string
	group int
}

// Replacement reads Java's replacement syntax: $1 and ${name} stand for groups, and a backslash makes the next character plain.
func (re *Regexp) Replacement(text string) (*Replacement, error) {
	r := &Replacement{re: re}
	var plain strings.Builder
	for rest := text; ; {
		i := strings.IndexAny(rest, `\$`)
		if i < 0 {
			r.pieces = append(r.pieces, piece{plain.String() + rest, -1})
			return r, nil
		}
		if i == len(rest)-1 {
			return nil, fmt.Errorf(`replacement %.100q ends in %c; write \%[2]c for the character`, text, rest[i])
		}
		plain.WriteString(rest[:i])
		if rest[i] == '\\' {
			plain.WriteByte(rest[i+1])
			rest = rest[i+2:]
			continue
		}
		number, size, err := re.groupReference(rest[i+1:])
		if err != nil {
			return nil, fmt.Errorf("replacement %.100q: %w", text, err)
		}
		r.pieces, rest = append(r.pieces, piece{plain.String(), number}), rest[i+1+size:]
		plain.Reset()
	}
}

// groupReference reads what follows a $. A further digit belongs to the number only while such a group exists.
func (re *Regexp) groupReference(s string) (number, size int, err error) {
	if name, _, closed := strings.Cut(s, "}"); closed && s[0] == '{' {
		if number = re.GroupIndex(name[1:]); number < 0 {
			return 0, 0, fmt.Errorf("the pattern has no group named %q", name[1:])
		}
		return number, len(name) + 1, nil
	}
	if !isDigit(rune(s[0])) {
		return 0, 0, errors.New(`$ must be followed by a group's number or {name}; write \$ for the character`)
	}
	if number = int(s[0] - '0'); number > re.GroupCount() {
		return 0, 0, fmt.Errorf("the pattern has no group %d", number)
	}
	for size = 1; size < len(s) && isDigit(rune(s[size])) && number*10+int(s[size]-'0') <= re.GroupCount(); size++ {
		number = number*10 + int(s[size]-'0')
	}
	return number, size, nil
}

// Append appends the replacement for the match m in s.
func (r *Replacement) Append(dst []byte, s string, m Match) []byte {
	for _, p := range r.pieces {
		dst = append(dst, p.text...)
		if p.group >= 0 {
			text, _ := m.Group(s, p.group)
			dst = append(dst, text...)
		}
	}
	return dst
}

func (r *Replacement) size(m Match) (n int) {
	for _, p := range r.pieces {
		if n += len(p.text); p.group >= 0 {
			n += m[2*p.group+1] - m[2*p.group]
		}
	}
	return n
}

// Apply replaces the first count matches in s, or all if count is negative.
// It gives up with ErrTooLong rather than build more than maxBytes.
func (r *Replacement) Apply(s string, count, maxBytes int) (string, error) {
	if count == 0 {
		return s, nil
	}
	// One variable for all that the callback changes costs one allocation.
	w := struct {
		out         []byte
		done, left  int
		hit, tooBig bool
	}{left: count}
	err := r.re.Each(s, func(m Match) bool {
		size := len(w.out) + m[0] - w.done + r.size(m)
		if w.tooBig = size > maxBytes; w.tooBig {
			return false
		}
		if !w.hit {
			w.out, w.hit = make([]byte, 0, size+len(s)-m[1]+32), true
		}
		w.out, w.done = r.Append(append(w.out, s[w.done:m[0]]...), s, m), m[1]
		w.left--
		return w.left != 0
	})
	switch {
	case err != nil:
		return "", err
	case w.tooBig || w.hit && len(w.out)+len(s)-w.done > maxBytes:
		return "", ErrTooLong
	case !w.hit:
		return s, nil
	}
	return string(append(w.out, s[w.done:]...)), nil
}

// ReplaceAll is Java's replaceAll.
func (re *Regexp) ReplaceAll(s, replacement string) (string, error) {
	return re.Replace(s, replacement, -1, math.MaxInt)
}

// ReplaceFirst is Java's replaceFirst.
func (re *Regexp) ReplaceFirst(s, replacement string) (string, error) {
	return re.Replace(s, replacement, 1, math.MaxInt)
}

// Replace compiles a replacement and applies it. As in Java, a malformed one is an error only if there is a match.
func (re *Regexp) Replace(s, replacement string, count, maxBytes int) (string, error) {
	r, malformed := re.Replacement(replacement)
	if malformed == nil {
		return r.Apply(s, count, maxBytes)
	}
	found, err := re.Find(s)
	if found {
		return "", malformed
	}
	return s, err
}

var replacementQuoter = strings.NewReplacer(`\`, `\\`, `$`, `\$`)

// QuoteReplacement returns a replacement that stands for exactly s.
func QuoteReplacement(s string) string { return replacementQuoter.Replace(s) }
