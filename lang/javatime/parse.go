package javatime

import (
	"fmt"
	"math/bits"
	"time"
	"unicode/utf8"
)

// Parsed is what a text says. Parts that it leaves out are those of 1970-01-01 00:00.
type Parsed struct {
	// Wall is the date and time as written, held in UTC.
	Wall time.Time
	// Zone is the offset or else the zone that the text names, or nil.
	Zone *time.Location
	// HasDate and HasTime tell whether the text fixes a day, and an hour of the day.
	// They are true where Java would yield a LocalDate and a LocalTime.
	HasDate, HasTime bool
	// Clamped tells that the day lay past the end of its month, and became the last day as it does in Java.
	Clamped bool
}

// In returns the instant, in the text's own zone or else in zone, which is time.Local if nil.
func (p Parsed) In(zone *time.Location) time.Time {
	if p.Zone != nil {
		zone = p.Zone
	} else if zone == nil {
		zone = time.Local
	}
	return AtWall(p.Wall, zone)
}

// Parse reads all of text, which is taken to be in zone unless it names its own.
func (l *Layout) Parse(text string, zone *time.Location) (time.Time, error) {
	p, err := l.ParseParts(text)
	if err != nil {
		return time.Time{}, err
	}
	return p.In(zone), nil
}

// ParseParts reads all of text, and tells which parts it has.
func (l *Layout) ParseParts(text string) (Parsed, error) {
	p, f := l.parse(text)
	if f.cause == noFault {
		return p, nil
	}
	return Parsed{}, fmt.Errorf("%.100q does not fit the date pattern %q: %s", text, l.pattern, f.describe(text))
}

// TryParse is ParseParts without the cost of an error message. It does not allocate.
func (l *Layout) TryParse(text string) (Parsed, bool) {
	p, f := l.parse(text)
	return p, f.cause == noFault
}

// Matches reports whether Parse would accept text. It does not allocate.
func (l *Layout) Matches(text string) bool {
	_, ok := l.TryParse(text)
	return ok
}

type cause uint8

const (
	noFault cause = iota
	misfit
	leftOver
	outOfRange
	conflict
	loneWeekYear
)

// fault is an error that costs nothing until it is described.
type fault struct {
	cause cause
	item  *item
	field field
	value int64
	pos   int
}

func (f fault) describe(text string) string {
	column, what := utf8.RuneCountInString(text[:f.pos])+1, fieldInfo[f.field].name
	switch f.cause {
	case leftOver:
		return fmt.Sprintf("text is left over at column %d", column)
	case outOfRange:
		return fmt.Sprintf("the %s cannot be %d", what, f.value)
	case conflict:
		return fmt.Sprintf("the %s contradicts the rest", what)
	case loneWeekYear:
		return "Y is the week-based year, and needs a week (w); write y for the calendar year"
	}
	return fmt.Sprintf("expected %s at column %d", f.item.describe(), column)
}

func (it *item) describe() string {
	switch it.kind {
	case literal:
		return fmt.Sprintf("%q", it.text)
	case padded:
		return it.inner[0].describe()
	case offset, gmtOffset:
		return "an offset"
	case zoneID, zoneName, genericZoneName:
		return "a time zone"
	}
	return "the " + fieldInfo[it.field].name
}

func (l *Layout) parse(text string) (Parsed, fault) {
	s := scanner{text: text, lenient: l.lenient}
	if it := s.items(l.items); it != nil {
		return Parsed{}, fault{cause: misfit, item: it, pos: s.pos}
	}
	if s.pos < len(text) {
		return Parsed{}, fault{cause: leftOver, pos: s.pos}
	}
	return s.resolve(l.year)
}

func (r *reading) or(f field, fallback int) int {
	if r.has(f) {
		return int(r.values[f])
	}
	return fallback
}

// resolve combines the fields as Java's "smart" resolver does, and then holds each against the result.
func (r *reading) resolve(defaultYear int) (Parsed, fault) {
	for left := r.seen; left != 0; left &= left - 1 {
		f := field(bits.TrailingZeros32(left))
		if v := r.values[f]; v < fieldInfo[f].min || v > fieldInfo[f].max {
			return Parsed{}, fault{cause: outOfRange, field: f, value: v}
		}
	}
	if r.has(weekYear) && !r.has(weekOfYear) && !r.has(year) && !r.has(yearOfEra) {
		return Parsed{}, fault{cause: loneWeekYear}
	}
	p := Parsed{Zone: r.zone}
	if r.has(offsetSeconds) {
		p.Zone = fixedZone("", r.or(offsetSeconds, 0))
	}
	date, clock := r.date(&p, defaultYear), r.clock(&p)
	if clock > 24*time.Hour {
		return Parsed{}, fault{cause: outOfRange, field: hour, value: 24}
	}
	p.Wall = date.Add(clock)
	const independent = 1<<yearOfEra | 1<<month | 1<<day | 1<<hour | 1<<minute | 1<<second | 1<<nano | 1<<offsetSeconds
	if r.seen&^independent == 0 && (p.HasDate || !r.has(day)) {
		return p, fault{}
	}
	c := civilOf(date.Add(clock % (24 * time.Hour)))
	for f := range offsetSeconds {
		if r.has(f) && !r.agrees(f, &c, &p) {
			return Parsed{}, fault{cause: conflict, field: f}
		}
	}
	return p, fault{}
}

func (r *reading) agrees(f field, c *civil, p *Parsed) bool {
	got, want := c.get(f), r.values[f]
	switch f {
	case hour, clockHour:
		return got%24 == want%24
	case halfDayClockHour:
		return got%12 == want%12
	case day:
		return got == want || p.Clamped
	case dayPeriod:
		return got == want || !p.HasTime || got <= 1 && int64(periodAt(c.seconds/60+1)) == want
	case weekday, weekOfYear, weekOfMonth, alignedWeek, weekYear:
		return got == want || !p.HasDate
	}
	return got == want
}

func midnight(y, m, d int) time.Time { return time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC) }

// inWeek returns the given day of a week, counting the week that holds first as 1.
func (r *reading) inWeek(first time.Time, week field) time.Time {
	return first.AddDate(0, 0, (r.or(week, 1)-1)*7+r.or(weekday, 1)-1-int(first.Weekday()))
}

func (r *reading) date(p *Parsed, defaultYear int) time.Time {
	y := r.or(yearOfEra, defaultYear)
	if r.or(era, 1) == 0 {
		y = 1 - y
	}
	y = r.or(year, y)
	hasYear := r.has(year) || r.has(yearOfEra)
	m := r.or(month, r.or(quarter, 1)*3-2)
	switch {
	case r.has(julianDay):
		p.HasDate = true
		return time.Unix((r.values[julianDay]-julianEpoch)*secondsPerDay, 0).UTC()
	case r.has(day) && (r.has(month) || !r.has(dayOfYear)):
		p.HasDate = hasYear && r.has(month)
		date := midnight(y, m, r.or(day, 1))
		// Without a year, a day past the end of its month may be a true 29 February, so it is refused rather than moved.
		if r.values[day] > 28 && hasYear && int(date.Month()) != m {
			p.Clamped = true
			return midnight(y, m+1, 0)
		}
		return date
	case r.has(dayOfYear):
		p.HasDate = hasYear
		return midnight(y, 1, r.or(dayOfYear, 1))
	case r.has(weekOfYear):
		p.HasDate = r.has(weekYear) && r.has(weekday)
		if !r.has(weekYear) && r.values[weekOfYear] == 1 && !r.has(weekday) {
			return midnight(y, 1, 1)
		}
		return r.inWeek(midnight(r.or(weekYear, y), 1, 1), weekOfYear)
	case r.has(weekOfMonth) && r.has(weekday):
		p.HasDate = hasYear && r.has(month)
		return r.inWeek(midnight(y, m, 1), weekOfMonth)
	case r.has(alignedWeek) && r.has(weekday):
		p.HasDate = hasYear && r.has(month)
		first := midnight(y, m, r.or(alignedWeek, 1)*7-6)
		return first.AddDate(0, 0, (r.or(weekday, 1)+6-int(first.Weekday()))%7)
	}
	return midnight(y, m, 1)
}

// clock returns the time since midnight, which is 24 hours for "24:00".
func (r *reading) clock(p *Parsed) time.Duration {
	p.HasTime = true
	switch {
	case r.has(nanoOfDay):
		return time.Duration(r.values[nanoOfDay])
	case r.has(milliOfDay):
		return time.Duration(r.values[milliOfDay]) * time.Millisecond
	}
	h := r.or(hour, r.or(clockHour, 0)%24)
	if !r.has(hour) && !r.has(clockHour) {
		h = r.or(halfDayHour, r.or(halfDayClockHour, 0)%12)
		period := periodAt(h*60 + r.or(minute, 0))
		if r.or(amPM, 0) == 1 || r.or(dayPeriod, period) != period && r.or(dayPeriod, 0) != periodAt(h*60+1) {
			h += 12
		}
		p.HasTime = (r.has(halfDayHour) || r.has(halfDayClockHour)) && (r.has(amPM) || r.has(dayPeriod))
	}
	return time.Duration((h*60+r.or(minute, 0))*60+r.or(second, 0))*time.Second + time.Duration(r.or(nano, 0))
}
