// Package match tests text and FlowFiles against what a person searches for. Case never matters.
package match

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/flowfile"
)

// A Pattern is a whole value, in which * stands for any text and ? for any one character.
type Pattern struct {
	Text    string
	Inverse bool // it matches what Text does not, and the lack of a value
}

// IsExact reports whether the pattern matches one value only, case aside.
func (p Pattern) IsExact() bool { return !p.Inverse && !strings.ContainsAny(p.Text, "*?") }

// Matches tests a value.
func (p Pattern) Matches(value string) bool { return glob(p.Text, value) != p.Inverse }

// MatchesAny tests a field that has any number of values.
func (p Pattern) MatchesAny(values ...string) bool {
	for _, value := range values {
		if glob(p.Text, value) {
			return !p.Inverse
		}
	}
	return p.Inverse
}

// glob goes back only to the last star, so it takes at worst the product of the two lengths.
func glob(pattern, text string) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		want, wantSize := utf8.DecodeRuneInString(pattern[p:])
		got, gotSize := utf8.DecodeRuneInString(text[t:])
		switch {
		case want == '*':
			p++
			star, resume = p, t
		case wantSize > 0 && (want == '?' || want == got || unicode.ToLower(want) == unicode.ToLower(got)):
			p, t = p+wantSize, t+gotSize
		case star >= 0:
			_, skipped := utf8.DecodeRuneInString(text[resume:])
			resume += skipped
			p, t = star, resume
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}

// Words is free text, each word of which must occur somewhere.
type Words []Pattern

// WordsOf splits free text at its spaces.
func WordsOf(text string) (words Words) {
	for word := range strings.FieldsSeq(text) {
		words = append(words, Pattern{Text: "*" + word + "*"})
	}
	return words
}

// In reports whether each word is in the FlowFile's uuid, in the value of one of its attributes, or in one of also.
func (words Words) In(r *flowfile.Record, also ...string) bool {
	if len(words) == 0 {
		return true
	}
	attributes, uuid := r.Attrs.Sorted(), r.UUID.String()
	for _, word := range words {
		found := word.MatchesAny(also...) || word.Matches(uuid)
		for i := 0; !found && i < len(attributes); i++ {
			found = word.Matches(attributes[i].Value)
		}
		if !found {
			return false
		}
	}
	return true
}

// Attributes are patterns by the name of the attribute that each must match.
type Attributes map[string]Pattern

// Match reports whether all of them do.
func (patterns Attributes) Match(r *flowfile.Record) bool {
	for name, p := range patterns {
		value, has := r.Attrs.Get(name)
		if name == "uuid" {
			value, has = r.UUID.String(), true
		}
		if has && !p.Matches(value) || !has && !p.Inverse {
			return false
		}
	}
	return true
}
