package text

import (
	"bytes"
	"slices"
)

// A termSet finds any of many terms in one pass, by Aho and Corasick's method.
// Its states are the terms' prefixes, shortest first, so that those which extend one state lie together. State 0 is the empty one.
type termSet struct {
	terms  []string
	states []termState
	labels []byte     // each state's last byte
	first  [256]int32 // the states of one byte
}

type termState struct {
	from, to int32 // the states that are one byte longer
	fallback int32 // the longest other state that this one ends in
	term     int32 // the longest term that this one ends in, counted from 1
}

func newTermSet(terms []string) *termSet {
	terms = slices.DeleteFunc(terms, func(term string) bool { return term == "" })
	slices.Sort(terms)
	t := &termSet{terms: slices.Compact(terms), states: make([]termState, 1), labels: make([]byte, 1)}
	type prefix struct{ from, to int } // the terms that start with a state
	level, state := []prefix{{0, len(t.terms)}}, int32(0)
	for depth := 0; len(level) > 0; depth++ {
		var longer []prefix
		for _, p := range level {
			t.states[state].from = int32(len(t.states))
			if p.from < p.to && len(t.terms[p.from]) == depth {
				p.from++
			}
			for p.from < p.to {
				label, end := t.terms[p.from][depth], p.from+1
				for end < p.to && t.terms[end][depth] == label {
					end++
				}
				t.extend(state, label, len(t.terms[p.from]) == depth+1, p.from)
				longer, p.from = append(longer, prefix{p.from, end}), end
			}
			t.states[state].to = int32(len(t.states))
			state++
		}
		level = longer
	}
	return t
}

// extend adds a state, which needs all that are shorter than its parent to be complete.
func (t *termSet) extend(parent int32, label byte, isTerm bool, term int) {
	var s termState
	if parent == 0 {
		t.first[label] = int32(len(t.states))
	} else {
		s.fallback = t.step(t.states[parent].fallback, label)
	}
	if s.term = t.states[s.fallback].term; isTerm {
		s.term = int32(term) + 1
	}
	t.states, t.labels = append(t.states, s), append(t.labels, label)
}

func (t *termSet) step(state int32, c byte) int32 {
	for state != 0 {
		s := &t.states[state]
		if i := bytes.IndexByte(t.labels[s.from:s.to], c); i >= 0 {
			return s.from + int32(i)
		}
		state = s.fallback
	}
	return t.first[c]
}

// A termSearch goes through one text, a block at a time.
type termSearch struct {
	*termSet
	state int32
}

func (s *termSearch) next(block []byte) (term string, found bool) {
	for _, c := range block {
		s.state = s.step(s.state, c)
		if n := s.states[s.state].term; n > 0 {
			return s.terms[n-1], true
		}
	}
	return "", false
}
