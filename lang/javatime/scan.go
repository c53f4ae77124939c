package javatime

import (
	"math"
	"strings"
	"time"
)

// reading is what has been read from a text so far. An optional section that fails restores a copy of it.
type reading struct {
	values [fieldCount]int64
	seen   uint32
	zone   *time.Location
	pos    int
}

func (r *reading) has(f field) bool { return r.seen&(1<<f) != 0 }

// set reports false if the field already has another value.
func (r *reading) set(f field, v int64) bool {
	if r.has(f) {
		return r.values[f] == v
	}
	r.values[f], r.seen = v, r.seen|1<<f
	return true
}

type scanner struct {
	reading
	text    string
	lenient bool
}

// items reads a sequence. On failure it returns the item that does not fit, and leaves pos at its start.
func (s *scanner) items(items []item) *item {
	for i := range items {
		if start := s.pos; !s.item(&items[i]) {
			s.pos = start
			return &items[i]
		}
	}
	return nil
}

func (s *scanner) item(it *item) bool {
	switch it.kind {
	case literal:
		return s.take(it.text)
	case number, shortYear:
		return s.number(it)
	case fraction:
		return s.fraction(it)
	case name:
		return s.name(it)
	case offset:
		seconds, ok := s.offset(it.min, it.text)
		return ok && s.set(offsetSeconds, seconds)
	case gmtOffset:
		return s.gmtOffset(it.style)
	case optional:
		if before := s.reading; s.items(it.inner) != nil {
			s.reading = before
		}
		return true
	case padded:
		return s.padded(it)
	}
	return s.zoneText(it)
}

func (s *scanner) at(word string) bool {
	rest := s.text[s.pos:]
	return len(rest) >= len(word) && (rest[:len(word)] == word || s.lenient && strings.EqualFold(rest[:len(word)], word))
}

func (s *scanner) take(word string) bool {
	if !s.at(word) {
		return false
	}
	s.pos += len(word)
	return true
}

func (s *scanner) sign() int64 {
	if s.pos == len(s.text) || s.text[s.pos] != '+' && s.text[s.pos] != '-' {
		return 0
	}
	s.pos++
	if s.text[s.pos-1] == '-' {
		return -1
	}
	return 1
}

// countDigits counts the digits ahead, up to most.
func (s *scanner) countDigits(most int) int {
	n := 0
	for n < most && s.pos+n < len(s.text) && isDigit(s.text[s.pos+n]) {
		n++
	}
	return n
}

// digits consumes n digits that have been counted. The value saturates, which no field's range admits.
func (s *scanner) digits(n int) int64 {
	var v uint64
	for _, c := range []byte(s.text[s.pos : s.pos+n]) {
		v = v*10 + uint64(c-'0')
	}
	s.pos += n
	return int64(min(v, math.MaxInt64))
}

func (s *scanner) number(it *item) bool {
	sign := s.sign()
	if sign != 0 && it.sign == unsigned && (!s.lenient || it.min == it.max) || sign > 0 && it.sign == minusOnly && !s.lenient {
		return false
	}
	least, most := it.min, it.max
	inRun := it.fixed || it.reserve > 0 && it.min == it.max && it.sign == unsigned
	if s.lenient && (!inRun || it.kind == shortYear) {
		least, most = 1, 9
	}
	n := s.countDigits(most + it.reserve)
	if n < least {
		return false
	}
	n = max(least, n-it.reserve)
	v := s.digits(n)
	if !s.lenient && (sign < 0 && v == 0 || sign >= 0 && it.sign == plusWhenWider && (sign > 0) != (n > it.min)) {
		return false
	}
	if sign < 0 {
		v = -v
	} else if it.kind == shortYear && n == 2 {
		v += 2000
	}
	return s.set(it.field, v)
}

func (s *scanner) fraction(it *item) bool {
	least, most := it.min, it.max
	if s.lenient {
		least, most = 0, 9
	}
	if s.pos == len(s.text) {
		return least == 0
	}
	n := s.countDigits(most)
	return n >= least && s.set(nano, s.digits(n)*powersOfTen[9-n])
}

// name reads the longest name that fits. A lenient layout takes any style, and failing that a number.
func (s *scanner) name(it *item) bool {
	best, size := 0, 0
	for st, list := range &names[it.field] {
		if style(st) != it.style && (!s.lenient || it.field == dayPeriod) {
			continue
		}
		for i, word := range list {
			if len(word) >= size && s.at(word) {
				best, size = i, len(word)
			}
		}
	}
	if size > 0 {
		s.pos += size
		return s.set(it.field, int64(best)+fieldInfo[it.field].min)
	}
	n := s.countDigits(9)
	if !s.lenient || n == 0 {
		return false
	}
	v := s.digits(n)
	if it.field == weekday && v >= 1 && v <= 7 {
		v = v%7 + 1 // as a stand-in for a name, 1 is Monday
	}
	return s.set(it.field, v)
}

// sixtieth reads a separator and two digits below 60, or nothing.
func (s *scanner) sixtieth(separator string) (int64, bool) {
	start := s.pos
	if s.take(separator) && s.countDigits(2) == 2 && s.text[s.pos] < '6' {
		return s.digits(2), true
	}
	s.pos = start
	return 0, false
}

// offset reads the forms of appendOffset.
func (s *scanner) offset(letters int, zero string) (int64, bool) {
	// "+00" is also how "+0030" starts.
	if zero == "Z" && s.take(zero) {
		return 0, true
	}
	sign := s.sign()
	if sign == 0 || s.countDigits(2) < 2 {
		return 0, false
	}
	colon := ""
	if letters == 3 || letters == 5 {
		colon = ":"
	}
	total := s.digits(2) * 3600
	minutes, hasMinutes := s.sixtieth(colon)
	if hasMinutes && (letters >= 4 || s.lenient) {
		seconds, _ := s.sixtieth(colon)
		total += seconds
	}
	return sign * (total + minutes*60), hasMinutes || letters == 1 || s.lenient
}

func (s *scanner) gmtOffset(st style) bool {
	if !s.take("GMT") {
		return false
	}
	sign := s.sign()
	if sign == 0 {
		return s.set(offsetSeconds, 0)
	}
	n := s.countDigits(2)
	hours := s.digits(n)
	minutes, hasMinutes := s.sixtieth(":")
	seconds, _ := s.sixtieth(":")
	return n > 0 && (st != full || n == 2 && hasMinutes) && s.set(offsetSeconds, sign*(hours*3600+minutes*60+seconds))
}

func (s *scanner) padded(it *item) bool {
	whole, end := s.text, min(s.pos+it.min, len(s.text))
	if end-s.pos < it.min && !s.lenient {
		return false
	}
	for s.pos < end && whole[s.pos] == ' ' {
		s.pos++
	}
	s.text = whole[:end]
	ok := s.items(it.inner) == nil && (s.lenient || s.pos == end)
	s.text = whole
	return ok
}

// zoneText reads an offset with or without a prefix, a zone id or, for the letters z and v, a zone's name.
func (s *scanner) zoneText(it *item) bool {
	word, id := zones().longest(s, it)
	for _, prefix := range [...]string{"UTC", "GMT", "UT", ""} {
		if !s.at(prefix) || prefix != "" && len(word) > len(prefix) {
			continue
		}
		start := s.pos
		s.pos += len(prefix)
		if s.at("+") || s.at("-") {
			if seconds, ok := s.offset(5, ""); ok && max(seconds, -seconds) <= maxOffset {
				s.zone = fixedZone(prefix, int(seconds))
				return true
			}
		}
		s.pos = start
		if prefix != "" {
			word, id = prefix, prefix
		}
		break
	}
	if word == "" {
		word, id = "Z", "Z"
	}
	if !s.take(word) {
		return false
	}
	zone, err := Zone(id)
	s.zone = zone
	return err == nil
}
