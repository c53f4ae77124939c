package javatime

import "time"

type field uint8

// The fields of a date come first, up to julianDay.
const (
	era field = iota
	year
	yearOfEra
	weekYear
	quarter
	month
	weekOfYear
	weekOfMonth
	alignedWeek
	dayOfYear
	day
	weekday // 1 is Sunday, which starts the week in the US locale
	julianDay
	amPM
	dayPeriod
	hour
	clockHour
	halfDayHour
	halfDayClockHour
	minute
	second
	nano
	milliOfDay
	nanoOfDay
	offsetSeconds
	fieldCount
)

const (
	maxYear       = 999_999_999
	secondsPerDay = 86400
	maxOffset     = 18 * 3600
	julianEpoch   = 40587 // the modified Julian day of 1970-01-01
)

var fieldInfo = [fieldCount]struct {
	name     string
	min, max int64
}{
	era: {"era", 0, 1}, year: {"year", -maxYear, maxYear}, yearOfEra: {"year", 1, maxYear}, weekYear: {"week-based year", -maxYear, maxYear},
	quarter: {"quarter", 1, 4}, month: {"month", 1, 12}, weekOfYear: {"week", 1, 53}, weekOfMonth: {"week of the month", 0, 6},
	alignedWeek: {"week of the month", 1, 5}, dayOfYear: {"day of the year", 1, 366}, day: {"day", 1, 31}, weekday: {"day of the week", 1, 7},
	julianDay: {"Julian day", -365 * maxYear, 365 * maxYear}, amPM: {"AM or PM", 0, 1}, dayPeriod: {"part of the day", 0, 5},
	hour: {"hour", 0, 24}, clockHour: {"hour", 0, 24}, halfDayHour: {"hour", 0, 11}, halfDayClockHour: {"hour", 0, 12},
	minute: {"minute", 0, 59}, second: {"second", 0, 59}, nano: {"fraction of a second", 0, 1e9 - 1},
	milliOfDay: {"millisecond of the day", 0, secondsPerDay*1e3 - 1}, nanoOfDay: {"nanosecond of the day", 0, secondsPerDay*1e9 - 1},
	offsetSeconds: {"offset", -maxOffset, maxOffset},
}

type style uint8

const (
	short style = iota
	full
	narrow
)

func styleOf(letters int) style { return style(max(letters-3, 0)) }

var dayPeriods = []string{"midnight", "noon", "in the morning", "in the afternoon", "in the evening", "at night"}

// names holds a field's names by style, starting with that of its least value.
var names = [fieldCount][3][]string{
	era:     {{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}},
	quarter: {{"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"1", "2", "3", "4"}},
	month: {
		{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"},
		{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"},
		{"J", "F", "M", "A", "M", "J", "J", "A", "S", "O", "N", "D"},
	},
	weekday: {
		{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"},
		{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"},
		{"S", "M", "T", "W", "T", "F", "S"},
	},
	amPM:      {{"AM", "PM"}, {"AM", "PM"}, {"a", "p"}},
	dayPeriod: {dayPeriods, dayPeriods, append([]string{"mi", "n"}, dayPeriods[2:]...)},
}

// civil is a time as a wall clock shows it.
type civil struct {
	wall             time.Time // the same reading in UTC, so that no field looks the zone up again
	year, month, day int
	seconds          int // since midnight
	offset           int
}

func civilOf(t time.Time) civil {
	_, off := t.Zone()
	wall := time.Unix(t.Unix()+int64(off), int64(t.Nanosecond())).UTC()
	y, m, d := wall.Date()
	return civil{wall: wall, year: y, month: int(m), day: d, seconds: int(floorMod(wall.Unix(), secondsPerDay)), offset: off}
}

func floorMod(a, b int64) int64 { return (a%b + b) % b }

func (c *civil) get(f field) int64 {
	switch f {
	case julianDay:
		return (c.wall.Unix()-int64(c.seconds))/secondsPerDay + julianEpoch
	case nanoOfDay:
		return int64(c.seconds)*1e9 + int64(c.wall.Nanosecond())
	case milliOfDay:
		return c.get(nanoOfDay) / 1e6
	}
	if f < julianDay {
		return int64(c.dateField(f))
	}
	return int64(c.timeField(f))
}

func (c *civil) dateField(f field) int {
	switch f {
	case era:
		return min(max(c.year, 0), 1)
	case year:
		return c.year
	case yearOfEra:
		return max(c.year, 1-c.year)
	case quarter:
		return (c.month + 2) / 3
	case month:
		return c.month
	case day:
		return c.day
	case dayOfYear:
		return c.wall.YearDay()
	case alignedWeek:
		return (c.day + 6) / 7
	case weekday:
		return int(c.wall.Weekday()) + 1
	}
	// The first week is the one that holds the first day, so a week belongs to the year of its Saturday.
	toSaturday := int(time.Saturday - c.wall.Weekday())
	switch saturday := c.wall.AddDate(0, 0, toSaturday); f {
	case weekYear:
		return saturday.Year()
	case weekOfYear:
		return (saturday.YearDay() + 6) / 7
	}
	return (c.day + toSaturday + 6) / 7
}

func (c *civil) timeField(f field) int {
	switch h := c.seconds / 3600; f {
	case hour:
		return h
	case minute:
		return c.seconds / 60 % 60
	case second:
		return c.seconds % 60
	case amPM:
		return h / 12
	case clockHour:
		return (h+23)%24 + 1
	case halfDayHour:
		return h % 12
	case halfDayClockHour:
		return (h+11)%12 + 1
	case dayPeriod:
		return periodAt(c.seconds / 60)
	}
	return c.wall.Nanosecond()
}

// periodAt returns the index in dayPeriods of a minute of the day.
func periodAt(minutes int) int {
	switch h := minutes / 60; {
	case minutes == 0:
		return 0
	case minutes == 12*60:
		return 1
	case h >= 21:
		return 5
	default:
		return max(h/6, 1) + 1
	}
}
