package cron

import (
	"slices"
	"time"
)

// Next returns the first moment after t, in t's zone, and false if there is none.
//
// A time of day that a change of the clocks leaves out is skipped. One that comes twice counts once,
// unless the schedule is for every hour.
func (s *Schedule) Next(t time.Time) (time.Time, bool) {
	// Each stretch between two changes is searched at its own fixed offset, where time never runs backwards.
	for from := t.Truncate(time.Second).Add(time.Second); ; {
		_, offset := from.Zone()
		start, end := from.ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			end = from.Add(24 * time.Hour) // package time ends the last stretch of a leap year a day early
		}
		if _, before := start.Add(-time.Second).Zone(); !start.IsZero() && !s.everyHour {
			if repeatsUntil := start.Add(time.Duration(before-offset) * time.Second); from.Before(repeatsUntil) {
				from = repeatsUntil
			}
		}
		next, ok := s.nextAtFixedOffset(from.Add(-time.Second).In(time.FixedZone("", offset)))
		if !ok {
			return time.Time{}, false
		}
		if end.IsZero() || next.Before(end) {
			return next.In(t.Location()), true
		}
		from = end
	}
}

func (s *Schedule) nextAtFixedOffset(t time.Time) (time.Time, bool) {
	for t.Year() <= lastYear {
		if t = s.moments.Next(t); t.IsZero() {
			break
		}
		year, month, day := t.Date()
		switch {
		case s.years != nil && !slices.Contains(s.years, year):
			t = time.Date(year+1, 1, 1, 0, 0, -1, 0, t.Location())
		case !s.weekdays.Next(t.Add(-time.Second)).Equal(t):
			t = time.Date(year, month, day+1, 0, 0, -1, 0, t.Location())
		default:
			return t, true
		}
	}
	return time.Time{}, false
}
