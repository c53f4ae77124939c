package sql

import (
	"strconv"
	"strings"

	"millrace/record"
)

// A unit is a field of a date or time. An interval is a long: of months, or else of milliseconds.
type unit struct {
	name           string
	months, millis int64        // its length, in one or the other
	perMilli       int64        // or how many of it make a millisecond
	typ            *record.Type // of intervals that end in it; nil if it can only be extracted
}

const (
	secondMillis = 1000
	minuteMillis = 60 * secondMillis
	hourMillis   = 60 * minuteMillis
	dayMillis    = 24 * hourMillis
)

var (
	unitsByName = map[string]*unit{}
	unitsByType = func() map[*record.Type]*unit {
		byType := map[*record.Type]*unit{}
		for _, u := range []*unit{
			{name: "MILLENNIUM"}, {name: "CENTURY"}, {name: "DECADE"}, {name: "ISOYEAR"}, {name: "DOY"}, {name: "DOW"}, {name: "ISODOW"},
			{name: "EPOCH"}, {name: "YEAR", months: 12}, {name: "QUARTER", months: 3}, {name: "MONTH", months: 1},
			{name: "WEEK", millis: 7 * dayMillis}, {name: "DAY", millis: dayMillis}, {name: "HOUR", millis: hourMillis},
			{name: "MINUTE", millis: minuteMillis}, {name: "SECOND", millis: secondMillis}, {name: "MILLISECOND", millis: 1},
			{name: "MICROSECOND", perMilli: 1e3}, {name: "NANOSECOND", perMilli: 1e6},
		} {
			if unitsByName[u.name] = u; u.size() > 0 {
				u.typ = &record.Type{Kind: record.KindLong}
				byType[u.typ] = u
			}
		}
		return byType
	}()
)

func (u *unit) size() int64 { return u.months + u.millis }

var unitSynonyms = map[string]string{"DAYOFWEEK": "DOW", "DAYOFYEAR": "DOY", "FRAC_SECOND": "NANOSECOND"}

func unitNamed(word string) *unit {
	word = strings.TrimPrefix(word, "SQL_TSI_")
	if synonym, ok := unitSynonyms[word]; ok {
		word = synonym
	}
	return unitsByName[strings.TrimSuffix(word, "S")]
}

func (p *parser) unit() *unit {
	if unitNamed(p.peek().word) == nil {
		p.expected("a unit of time, such as DAY,")
	}
	return unitNamed(p.take().word)
}

// intervalUnit is unit for one that has a length.
func (p *parser) intervalUnit() *unit {
	at, u := p.at(), p.unit()
	if u.size() == 0 && u.perMilli == 0 {
		at.failf("%s can only be extracted", u.name)
	}
	return u
}

// intervalFields parses the likes of DAY(3) TO SECOND. The precisions restrict nothing, as in NiFi.
func (p *parser) intervalFields() (first, last *unit) {
	at := p.at()
	field := func() *unit {
		u := p.unit()
		if p.sees("(") {
			parenthesized(p, func() []int64 { return list(p, p.count) })
		}
		return u
	}
	first = field()
	if last = first; p.accept("TO") {
		last = field()
	}
	if first.typ == nil || last.typ == nil || fieldsBetween(first, last) == nil {
		at.failf("an interval cannot have these fields")
	}
	return first, last
}

func fieldsBetween(first, last *unit) (fields []*unit) {
	next := map[string]string{"YEAR": "MONTH", "DAY": "HOUR", "HOUR": "MINUTE", "MINUTE": "SECOND"}
	for u := first; u != nil; u = unitsByName[next[u.name]] {
		if fields = append(fields, u); u == last {
			return fields
		}
	}
	return nil
}

// seesInterval tells an interval from a column that is named so.
func (p *parser) seesInterval() bool {
	i := 1
	if sign := p.ahead(i).word; sign == "-" || sign == "+" {
		i++
	}
	t := p.ahead(i)
	if t.word == "(" {
		i = t.closer - p.next
	} else if p.ahead(i+1).word == "." {
		i += 2
	}
	return t.kind == tokenString || !reserved[t.word] && unitNamed(p.ahead(i+1).word) != nil
}

func (p *parser) interval() *node {
	defer p.descend()()
	at, sign := p.take().at, int64(1)
	if p.acceptAny("-", "+") == "-" {
		sign = -1
	}
	var amount *node
	if p.sees("(") {
		amount = parenthesized(p, p.expression)
	} else {
		amount = p.primary()
	}
	first, last := p.intervalFields()
	n := &node{at: at, op: opLiteral, typ: last.typ, value: record.LongValue(sign * last.size())}
	if amount.op != opLiteral || amount.value.IsNull() {
		return p.apply(at, "*", n, amount)
	}
	total, ok := parseInterval(amount.value.String(), fieldsBetween(first, last))
	if !ok {
		amount.at.failf("%s is no interval from %s to %s", record.Quote(amount.value.String()), first.name, last.name)
	}
	n.value = record.LongValue(sign * total)
	return n
}

func parseInterval(text string, fields []*unit) (total int64, ok bool) {
	text, negative := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(text), "+"), "-")
	if whole, fraction, found := strings.Cut(text, "."); found && fields[len(fields)-1].name == "SECOND" {
		millis, err := strconv.ParseUint((fraction + "000")[:3], 10, 16)
		if err != nil || strings.Trim(fraction[min(3, len(fraction)):], "0") != "" {
			return 0, false
		}
		text, total = whole, int64(millis)
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == ' ' || r == ':' })
	if len(parts) != len(fields) {
		return 0, false
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 33)
		if err != nil || i > 0 && int64(n)*fields[i].size() >= fields[i-1].size() {
			return 0, false
		}
		total += int64(n) * fields[i].size()
	}
	if negative {
		total = -total
	}
	return total, true
}
