package javaregex

import (
	"cmp"
	"slices"
	"unicode"
)

type span struct{ lo, hi rune }

// set is a character class: sorted spans that neither overlap nor touch. Sets are never changed once made.
type set []span

// spans makes a set from pairs of first and last characters.
func spans(pairs string) set {
	var s set
	for r := []rune(pairs); len(r) > 0; r = r[2:] {
		s = append(s, span{r[0], r[1]})
	}
	return union(s)
}

func single(r rune) set { return set{{r, r}} }

func fromTables(tables ...*unicode.RangeTable) set {
	var s set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for r := lo; r <= hi; r += stride {
			s = append(s, span{r, r})
		}
	}
	for _, t := range tables {
		for _, r := range t.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range t.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

// union also accepts spans that are not yet in order.
func union(sets ...set) set {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := all[:0]
	for _, sp := range all {
		if last := len(out) - 1; last >= 0 && sp.lo <= out[last].hi+1 {
			out[last].hi = max(out[last].hi, sp.hi)
		} else {
			out = append(out, sp)
		}
	}
	return out
}

func (s set) negate() set {
	var out set
	next := rune(0)
	for _, sp := range s {
		if sp.lo > next {
			out = append(out, span{next, sp.lo - 1})
		}
		next = sp.hi + 1
	}
	if next <= unicode.MaxRune {
		out = append(out, span{next, unicode.MaxRune})
	}
	return out
}

func (s set) minus(t set) set     { return union(s.negate(), t).negate() }
func (s set) intersect(t set) set { return s.minus(t.negate()) }

func (s set) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(sp span, r rune) int { return cmp.Compare(sp.hi, r) })
	return i < len(s) && s[i].lo <= r
}

// fold adds the other cases of each member, as the flags ask: none, those in ASCII, or all.
func (s set) fold(flags Flags) set {
	if flags&CaseInsensitive == 0 {
		return s
	}
	var others set
	for _, sp := range s {
		if flags&UnicodeCase == 0 {
			for r := max(sp.lo, 'A'); r <= min(sp.hi, 'z'); r++ {
				if isLetter(r) {
					others = append(others, span{r ^ 0x20, r ^ 0x20})
				}
			}
			continue
		}
		for r := sp.lo; r <= min(sp.hi, rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)); r++ {
			for f := unicode.SimpleFold(r); f != r; f = unicode.SimpleFold(f) {
				others = append(others, span{f, f})
			}
			// Java compares the lower case of the upper case, which joins the dotted and dotless i.
			if r == 'i' || r == 'I' || r == 'İ' || r == 'ı' {
				others = append(others, spans("IIiiİı")...)
			}
		}
	}
	return union(s, others)
}

func isLetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
func isDigit(r rune) bool  { return r >= '0' && r <= '9' }
