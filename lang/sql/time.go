package sql

import (
	"math"
	"time"

	"millrace/lang/javatime"
	"millrace/record"
)

// wall returns what clocks in the run's zone show at a date, time or timestamp, held in UTC.
func (x *run) wall(v value) time.Time {
	if v.Kind() != record.KindTimestamp || x.zone == time.UTC {
		return v.Time(time.UTC)
	}
	t := v.Time(x.zone)
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// atWall undoes wall.
func atWall(at pos, wall time.Time, k record.Kind, zone *time.Location) value {
	switch {
	case k == record.KindTime:
		return record.TimeValue(wall)
	case wall.Year() < 0 || wall.Year() > 9999:
		at.failf("%s", outOfYears)
	case k == record.KindDate:
		return record.DateValue(wall)
	}
	return record.TimestampValue(javatime.AtWall(wall, zone))
}

const outOfYears = "the result is outside the years 0 to 9999"

func (e *env) toTemporal(at pos, v value, k record.Kind) value {
	switch {
	case v.Kind() == k:
		return v
	case v.Kind().IsText():
		return parseTemporal(at, v.Bytes(), k, e.zone)
	case v.Kind().IsNumber():
		return e.addMillis(at, record.TimestampValue(time.Unix(0, 0)), long(e.toNumber(at, v, typeLong)), false)
	}
	return atWall(at, e.wall(v), k, e.zone)
}

func init() {
	for names, t := range map[string]*record.Type{
		"CURRENT_DATE | fn CURDATE": typeDate, "CURRENT_TIME | LOCALTIME | fn CURTIME": typeTime, "CURRENT_TIMESTAMP | LOCALTIMESTAMP | fn NOW": typeTimestamp,
	} {
		define(names, 0, 1, func(c *call) expr {
			return strict(t, c.as(c.long), func(e *env, digits []value) value {
				grain := time.Millisecond
				if len(digits) > 0 {
					grain = time.Duration(math.Pow10(9 - int(min(max(long(digits[0]), 0), 9))))
				}
				return e.toTemporal(c.at, record.TimestampValue(e.env.Now.Truncate(grain)), t.Kind)
			})
		}).volatile = true
	}
	define("EXTRACT", 1, 1, func(c *call) expr { return extract(c, unitsByName[c.word]) })
	define("YEAR | QUARTER | MONTH | WEEK | DAYOFYEAR | DAYOFWEEK | HOUR | MINUTE | SECOND", 1, 1, func(c *call) expr { return extract(c, unitNamed(c.op)) })
	define("DAYOFMONTH", 1, 1, func(c *call) expr { return extract(c, unitsByName["DAY"]) })
	for name, layout := range map[string]string{"fn DAYNAME": "Mon", "fn MONTHNAME": "Jan"} {
		define(name, 1, 1, func(c *call) expr {
			return strict1(typeString, c.dated(0), func(e *env, v value) value {
				e.buffer = e.wall(v).AppendFormat(e.buffer[:0], layout)
				return e.text(c.at, e.buffer)
			})
		})
	}
	define("LAST_DAY", 1, 1, func(c *call) expr {
		return strict1(typeDate, c.dated(0), func(e *env, v value) value {
			year, month, _ := e.wall(v).Date()
			return record.DateValue(day(year, month+1, 0))
		})
	})
	define("TIMESTAMPADD", 2, 2, timestampAdd)
	define("TIMESTAMPDIFF", 2, 2, func(c *call) expr { return difference(c, 0, 1, unitsByName[c.word], typeLong) })
	define("time between", 2, 2, func(c *call) expr {
		if unitsByType[c.typ].months > 0 {
			return difference(c, 1, 0, unitsByName["MONTH"], c.typ)
		}
		return difference(c, 1, 0, unitsByName["MILLISECOND"], c.typ)
	})
}

// dated is temporal for a function that needs a day.
func (c *call) dated(i int) expr {
	if c.in[i].family() == times {
		needs(c.args[i].at, c.in[i], dates)
	}
	return c.temporal(i)
}

func day(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

func (u *unit) withinDay() bool { return u.perMilli > 0 || u.millis > 0 && u.millis < dayMillis }

func (c *call) temporalWith(i int, u *unit) expr {
	if u.withinDay() {
		return c.temporal(i)
	}
	return c.dated(i)
}

func nanosOfMinute(t time.Time) int { return t.Second()*1e9 + t.Nanosecond() }

var fieldsOfTime = map[string]func(t time.Time) int{
	"MILLENNIUM": func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"CENTURY":    func(t time.Time) int { return (t.Year() + 99) / 100 },
	"DECADE":     func(t time.Time) int { return t.Year() / 10 },
	"ISOYEAR":    func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"QUARTER":    func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":      func(t time.Time) int { return int(t.Month()) },
	"WEEK":       func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"DOW":        func(t time.Time) int { return int(t.Weekday()) + 1 },
	"ISODOW":     func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"EPOCH":      func(t time.Time) int { return int(t.Unix()) },
	"YEAR":       time.Time.Year, "DOY": time.Time.YearDay, "DAY": time.Time.Day,
	"HOUR": time.Time.Hour, "MINUTE": time.Time.Minute, "SECOND": time.Time.Second,
	"MILLISECOND": func(t time.Time) int { return nanosOfMinute(t) / 1e6 },
	"MICROSECOND": func(t time.Time) int { return nanosOfMinute(t) / 1e3 },
	"NANOSECOND":  nanosOfMinute,
}

// fieldsOfInterval has the length of each field, and that of the next larger one.
var fieldsOfInterval = map[family]map[string][2]int64{
	monthIntervals: {"YEAR": {12, math.MaxInt64}, "MONTH": {1, 12}},
	milliIntervals: {
		"EPOCH": {secondMillis, math.MaxInt64}, "DAY": {dayMillis, math.MaxInt64}, "HOUR": {hourMillis, dayMillis},
		"MINUTE": {minuteMillis, hourMillis}, "SECOND": {secondMillis, minuteMillis}, "MILLISECOND": {1, minuteMillis},
	},
}

func extract(c *call, u *unit) expr {
	if f := c.in[0].family(); f.isInterval() {
		lengths, ok := fieldsOfInterval[f][u.name]
		if !ok {
			c.at.failf("%v has no %s", f, u.name)
		}
		return strict1(typeLong, c.in[0], func(_ *env, v value) value { return record.LongValue(long(v) % lengths[1] / lengths[0]) })
	}
	part, ofInstant := fieldsOfTime[u.name], u.name == "EPOCH"
	return strict1(typeLong, c.temporalWith(0, u), func(e *env, v value) value {
		if ofInstant {
			return record.LongValue(int64(part(v.Time(time.UTC))))
		}
		return record.LongValue(int64(part(e.wall(v))))
	})
}

// roundTime is FLOOR or CEIL to a unit. A week starts on Sunday.
func roundTime(c *call, up bool) expr {
	u := unitsByName[c.word]
	x := c.temporalWith(0, u)
	return strict1(x.typ, x, func(e *env, v value) value {
		wall := e.wall(v)
		year, month, date := wall.Date()
		var start, next time.Time
		switch {
		case u.months > 0:
			start = day(year, month-(month-1)%time.Month(u.months), 1)
			next = start.AddDate(0, int(u.months), 0)
		case u.name == "WEEK":
			start = day(year, month, date-int(wall.Weekday()))
			next = start.AddDate(0, 0, 7)
		default:
			start = wall.Truncate(u.duration())
			next = start.Add(u.duration())
		}
		if up && start.Before(wall) {
			start = next
		}
		if u.withinDay() && v.Kind() == record.KindTimestamp { // which of two hours with one name it is in must not change
			return record.TimestampValue(v.Time(time.UTC).Add(start.Sub(wall)))
		}
		return atWall(c.at, start, v.Kind(), e.zone)
	})
}

func (u *unit) duration() time.Duration {
	if u.perMilli > 0 {
		return time.Millisecond / time.Duration(u.perMilli)
	}
	return time.Duration(u.millis) * time.Millisecond
}

const mostMonths, mostMillis = 10_000 * 12, 10_000 * 366 * dayMillis

// addMonthsTo ends on a month's last day if the month is too short.
func addMonthsTo(wall time.Time, months int64) time.Time {
	year, month, date := wall.Date()
	last := day(year, month+time.Month(months)+1, 0)
	return day(last.Year(), last.Month(), min(date, last.Day())).Add(wall.Sub(day(year, month, date)))
}

// addMillis moves the clock's reading if onWall, and otherwise lets so much time pass.
func (e *env) addMillis(at pos, v value, millis int64, onWall bool) value {
	if millis < -mostMillis || millis > mostMillis {
		at.failf("%s", outOfYears)
	}
	if v.Kind() == record.KindDate {
		millis -= millis % dayMillis
	}
	t, zone := v.Time(time.UTC), time.UTC
	if onWall {
		t, zone = e.wall(v), e.zone
	}
	return atWall(at, t.AddDate(0, 0, int(millis/dayMillis)).Add(time.Duration(millis%dayMillis)*time.Millisecond), v.Kind(), zone)
}

// shift adds an interval. One of days keeps the time of day across a change of the clocks.
func (e *env) shift(at pos, v value, interval int64, u *unit) value {
	if u.months == 0 {
		return e.addMillis(at, v, interval, !u.withinDay())
	} else if interval < -mostMonths || interval > mostMonths {
		at.failf("%s", outOfYears)
	}
	return atWall(at, addMonthsTo(e.wall(v), interval), v.Kind(), e.zone)
}

func timestampAdd(c *call) expr {
	u := unitsByName[c.word]
	x := c.temporalWith(1, u)
	if x.family() == dates && u.withinDay() {
		x = c.coerce(c.at, x, typeTimestamp)
	}
	return strict2(x.typ, c.long(0), x, func(e *env, count, v value) value {
		if u.perMilli == 0 {
			return e.shift(c.at, v, long(c.at.fitting(multiplyLongs(long(count), u.size()))), u)
		}
		t := e.addMillis(c.at, v, long(count)/u.perMilli, false).Time(time.UTC)
		return atWall(c.at, t.Add(time.Duration(long(count)%u.perMilli)*u.duration()), v.Kind(), time.UTC)
	})
}

// difference counts the whole units from one argument to another.
func difference(c *call, from, to int, u *unit, t *record.Type) expr {
	ends := []expr{c.temporalWith(from, u), c.temporalWith(to, u)}
	c.unify(c.at, ends)
	return strict2(t, ends[0], ends[1], func(e *env, a, b value) value {
		start, end := a.Time(time.UTC), b.Time(time.UTC)
		if !u.withinDay() {
			start, end = e.wall(a), e.wall(b)
		}
		sign := int64(1)
		if end.Before(start) {
			start, end, sign = end, start, -1
		}
		if u.months > 0 {
			months := int64(12*(end.Year()-start.Year()) + int(end.Month()-start.Month()))
			intoMonth := func(t time.Time) time.Duration { return t.Sub(day(t.Year(), t.Month(), 1)) }
			return record.LongValue(sign * (months - bit(intoMonth(end) < intoMonth(start))) / u.months)
		}
		seconds, nanos := end.Unix()-start.Unix(), int64(end.Nanosecond()-start.Nanosecond())
		if nanos < 0 {
			seconds, nanos = seconds-1, nanos+1e9
		}
		if u.duration() >= time.Second {
			return record.LongValue(sign * seconds / (u.millis / secondMillis))
		}
		whole := long(c.at.fitting(multiplyLongs(seconds, int64(time.Second/u.duration()))))
		return record.LongValue(sign * long(c.at.fitting(addLongs(whole, nanos/int64(u.duration())))))
	})
}

func (s settings) timeArithmetic(at pos, op string, x, y expr) expr {
	if op == "+" && x.family().isInterval() && !y.family().isInterval() || op == "*" && y.family().isInterval() {
		x, y = y, x
	}
	fx, fy := x.family(), y.family()
	additive := op == "+" || op == "-"
	switch {
	case additive && fx.isInterval() && fx == fy:
		t := x.typ
		if unitsByType[y.typ].size() < unitsByType[t].size() {
			t = y.typ
		}
		return strict2(t, x, y, func(_ *env, a, b value) value { return at.fitting(arithmetics[op].onLongs(long(a), long(b))) })
	case additive && fy.isInterval() && (fx != times || fy != monthIntervals):
		x, u, sign := s.asTemporal(at, x), unitsByType[y.typ], 1-2*bit(op == "-")
		return strict2(x.typ, x, y, func(e *env, v, interval value) value { return e.shift(at, v, sign*long(interval), u) })
	case (op == "*" || op == "/") && fx.isInterval():
		t := x.typ
		x.typ = typeLong
		scaled := s.asLong(at, s.arithmetic(at, op, x, s.asNumber(at, y)))
		scaled.typ = t
		return scaled
	case fx == nulls || fy == nulls:
		return constant(record.Null(), typeNull)
	case op == "-" && fx.isTemporal() && fy.isTemporal():
		at.failf("a difference of times needs a unit. Write TIMESTAMPDIFF(DAY, earlier, later)")
	}
	at.failf("%s cannot be applied to %v and %v. To move a date, add an interval such as INTERVAL '1' DAY", op, fx, fy)
	return expr{}
}
