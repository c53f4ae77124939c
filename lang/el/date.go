package el

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"millrace/lang/javastring"
	"millrace/lang/javatime"
)

var dateFunctions = []Function{
	define("now()", Date, "The current time.", now),
	define(":toDate(pattern?, zone?)", Date, "Reads text by a pattern, or a number as milliseconds since 1970.", toDate),
	define(":format(pattern, zone?)", Text, "Prints a date, or milliseconds since 1970, by a pattern.", format),
	define(":toInstant(pattern?, zone?)", Instant, "Like toDate, but keeps nanoseconds. A pattern needs a zone, is strict, and must give a day and an hour.", toInstant),
	define(":formatInstant(pattern, zone)", Text, "Prints an instant, an ISO 8601 time, or milliseconds since 1970, by a pattern.", formatInstant),
	define(":toMicros()", Number, "An instant as microseconds since 1970.", sinceEpoch(time.Microsecond)),
	define(":toNanos()", Number, "An instant as nanoseconds since 1970.", sinceEpoch(time.Nanosecond)),
	define(":plusDuration(amount, zone?)", Date, "Adds an amount like '2 weeks'. Days and longer units follow the zone's calendar.", shift(1)),
	define(":minusDuration(amount, zone?)", Date, "Subtracts an amount like '1 month'.", shift(-1)),
	define(":plusInstantDuration(amount)", Instant, "Adds an amount to an instant, by the calendar of UTC.", shift(1)),
	define(":minusInstantDuration(amount)", Instant, "Subtracts an amount from an instant.", shift(-1)),
	define(":isValidDate(pattern, zone?)", Boolean, "True if the subject fits the pattern, and the day and time exist.", isValidDate),
	define(":isValidInstant()", Boolean, "True for an ISO 8601 time with an offset, or an RFC 1123 time.", func(c *call) evalFunc {
		return c.onText(boolean(false), func(_ env, s string) value {
			_, err := javatime.ParseInstant(javastring.Trim(s))
			return boolean(err == nil)
		})
	}),
}

// moment returns t as the function's type of result.
func (c *call) moment(t time.Time) value {
	if seconds := t.Unix(); max(seconds, -seconds) >= math.MaxInt64/1000 {
		c.fail("the year %d is out of range", t.Year())
	}
	if c.f.Result == Date {
		return value{kind: kindDate, n: t.UnixMilli()}
	}
	return value{kind: kindInstant, n: t.UnixMilli(), nanos: int32(t.Nanosecond() % 1e6)}
}

func now(c *call) evalFunc {
	return func(e env) value {
		if clock, ok := e.scope.(Clock); ok {
			return c.moment(clock.Now())
		}
		return c.moment(time.Now())
	}
}

var (
	printedDate = javatime.MustCompile("EEE MMM dd HH:mm:ss zzz yyyy").Lenient()
	slashedDate = javatime.MustCompile("yyyy/MM/dd HH:mm:ss[.SSS]")
)

// guessDate reads the texts that stand for a date without a pattern.
func guessDate(s string) (time.Time, error) {
	for _, layout := range []*javatime.Layout{slashedDate, printedDate} {
		if p, ok := layout.TryParse(s); ok {
			return p.In(time.Local), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.100q is not a date; read it with :toDate('pattern') first", s)
}

// subjectTime yields a value whose time method gives the subject. Text is milliseconds, or what guess reads.
func (c *call) subjectTime(guess func(string) (time.Time, error)) evalFunc {
	c.refuse(0, "a date", Boolean)
	return converted(c.args[0], func(v value) value {
		if v.kind != kindText {
			return v
		}
		s := javastring.Trim(v.s)
		if found, rest := cutDigits(s); found && rest == "" {
			return c.parseWhole(s, 10)
		}
		t, err := guess(s)
		c.check(err)
		return c.moment(t)
	})
}

// zone compiles the optional argument 2, for which null means the server's zone.
func (c *call) zone(validate bool) func(env) *time.Location {
	zone := prepare(c, 2, validate, javatime.Zone)
	return func(e env) *time.Location {
		if p := zone(e); p != nil {
			return p.need(c, 2)
		}
		return time.Local
	}
}

func lenientLayout(pattern string) (*javatime.Layout, error) {
	layout, err := javatime.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return layout.Lenient(), nil
}

// fromMillis is toDate and toInstant without a pattern. As in NiFi, it also serves any subject that is not text.
func (c *call) fromMillis() evalFunc {
	return converted(&node{eval: c.whole(0)}, func(v value) value {
		if v.kind = kindInstant; c.f.Result == Date {
			v.kind = kindDate
		}
		return v
	})
}

func toDate(c *call) evalFunc {
	if !c.has(1) || c.args[0].typ != Text {
		return c.fromMillis()
	}
	layout, zone := prepare(c, 1, true, lenientLayout), c.zone(c.args[1].literal)
	return c.onText(null, func(e env, s string) value {
		p := layout(e)
		if p == nil {
			return null
		}
		t, err := p.need(c, 1).Parse(s, zone(e))
		c.check(err)
		return c.moment(t)
	})
}

func toInstant(c *call) evalFunc {
	if len(c.args) == 2 {
		c.fail("a pattern needs a zone after it, like 'UTC'")
	}
	if !c.has(1) || c.args[0].typ != Text {
		return c.fromMillis()
	}
	layout, zone := prepare(c, 1, false, javatime.Compile), prepare(c, 2, false, javatime.Zone)
	return c.onText(null, func(e env, s string) value {
		p := layout(e)
		if p == nil {
			return null
		}
		parsed, err := p.need(c, 1).ParseParts(s)
		if c.check(err); !parsed.HasDate || !parsed.HasTime {
			c.fail("the pattern %q does not give both a day and an hour of %.100q; use toDate", p.source, s)
		}
		return c.moment(parsed.In(zone(e).need(c, 2)))
	})
}

func format(c *call) evalFunc {
	return c.printTime(c.subjectTime(guessDate), prepare(c, 1, true, javatime.Compile), c.zone(c.args[1].literal))
}

func formatInstant(c *call) evalFunc {
	zone := prepare(c, 2, false, javatime.Zone)
	return c.printTime(c.subjectTime(javatime.ParseInstant), prepare(c, 1, false, javatime.Compile),
		func(e env) *time.Location { return zone(e).need(c, 2) })
}

func (c *call) printTime(subject evalFunc, layout func(env) *prepared[*javatime.Layout], zone func(env) *time.Location) evalFunc {
	return func(e env) value {
		v := subject(e)
		if v == null {
			return null
		}
		return text(layout(e).need(c, 1).Format(v.time().In(zone(e))))
	}
}

func sinceEpoch(unit time.Duration) func(*call) evalFunc {
	return func(c *call) evalFunc {
		if c.args[0].typ != Instant {
			c.fail("the subject must be an instant; put :toInstant() before it")
		}
		perMilli := int64(time.Millisecond / unit)
		return converted(c.args[0], func(v value) value {
			n := v.n*perMilli + int64(v.nanos)/int64(unit)
			if v.n*perMilli/perMilli != v.n || n < v.n*perMilli {
				c.fail("%s is too far from 1970 for a 64-bit number", v)
			}
			return whole(n)
		})
	}
}

// amount is a length of time in one of three measures.
type amount struct{ nanos, seconds, days, months int64 }

var (
	amountSyntax = regexp.MustCompile(`^\s*(\d+)\s+([a-z]+?)s?\s*$`)
	amountUnits  = map[string]amount{
		"nanosecond": {nanos: 1}, "second": {seconds: 1}, "minute": {seconds: 60}, "hour": {seconds: 3600},
		"day": {days: 1}, "week": {days: 7}, "month": {months: 1}, "year": {months: 12},
	}
)

func parseAmount(s string) (amount, error) {
	m := amountSyntax.FindStringSubmatch(strings.ToLower(s))
	if m == nil || amountUnits[m[2]] == (amount{}) {
		return amount{}, fmt.Errorf("%.40q is not an amount like '3 days'; the units are nanoseconds, seconds, minutes, hours, days, weeks, months and years", s)
	}
	unit := amountUnits[m[2]]
	n, err := strconv.ParseInt(m[1], 10, 64)
	const longest = 1e16 // seconds; about 300 million years, which no date survives
	if err != nil || float64(n)*float64(unit.seconds+unit.days*86400+unit.months*31*86400) > longest {
		return amount{}, fmt.Errorf("the amount %.40q is too large", s)
	}
	return amount{n * unit.nanos, n * unit.seconds, n * unit.days, n * unit.months}, nil
}

func (a amount) addTo(t time.Time, sign int64) time.Time {
	if a.days == 0 && a.months == 0 {
		return time.Unix(t.Unix()+sign*a.seconds, int64(t.Nanosecond())).Add(time.Duration(sign * a.nanos))
	}
	_, offset := t.Zone()
	wall := t.UTC().Add(time.Duration(offset) * time.Second)
	moved := wall.AddDate(0, int(sign*a.months), int(sign*a.days))
	if a.months != 0 && moved.Day() != wall.Day() {
		moved = moved.AddDate(0, 0, -moved.Day()) // the month is too short, so stop at its last day
	}
	// Of a time that occurs twice, Java takes the one with the offset that it started from.
	same := moved.Add(-time.Duration(offset) * time.Second).In(t.Location())
	if _, found := same.Zone(); found == offset {
		return same
	}
	return javatime.AtWall(moved, t.Location())
}

func shift(sign int64) func(*call) evalFunc {
	return func(c *call) evalFunc {
		subject, zone := c.subjectTime(guessDate), c.zone(true)
		if c.f.Result == Instant {
			subject, zone = c.subjectTime(javatime.ParseInstant), func(env) *time.Location { return time.UTC }
		}
		by := prepare(c, 1, true, parseAmount)
		return func(e env) value {
			v := subject(e)
			if v == null {
				return null
			}
			return c.moment(by(e).need(c, 1).addTo(v.time().In(zone(e)), sign))
		}
	}
}

func isValidDate(c *call) evalFunc {
	const leapYear = 2000 // so that 29 February is valid in a pattern without a year
	layout, zone := prepare(c, 1, true, lenientLayout), prepare(c, 2, c.args[1].literal, javatime.Zone)
	return c.onText(boolean(false), func(e env, s string) value {
		l, z := layout(e), zone(e)
		if l == nil || l.err != nil || z != nil && z.err != nil {
			return boolean(false)
		}
		p, ok := l.value.DefaultYear(leapYear).TryParse(javastring.Trim(s))
		if !ok || p.Clamped || z == nil || !p.HasDate || !p.HasTime {
			return boolean(ok && !p.Clamped)
		}
		// A time that the zone skips comes back changed.
		t := javatime.AtWall(p.Wall, z.value)
		return boolean(t.Day() == p.Wall.Day() && t.Hour() == p.Wall.Hour() && t.Minute() == p.Wall.Minute())
	})
}
