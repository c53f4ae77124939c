package cron

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

// saturday is 14 March 2026.
var saturday = time.Date(2026, 3, 14, 9, 26, 53, 500, time.UTC)

// following returns up to n moments after t, in a layout.
func following(t *testing.T, text string, days Weekdays, from time.Time, n int, layout string) string {
	t.Helper()
	s, err := Parse(text, days)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	var moments []string
	for at, ok := s.Next(from); ok && len(moments) < n; at, ok = s.Next(at) {
		moments = append(moments, at.Format(layout))
	}
	return strings.Join(moments, " ")
}

func TestNext(t *testing.T) {
	const clock, date, day = time.TimeOnly, time.DateOnly, "Mon"
	for _, c := range []struct {
		text         string
		days         Weekdays
		layout, want string
	}{
		{"* * * * * ?", SundayIs1, clock, "09:26:54 09:26:55 09:26:56"},
		{"5/20 * * * * ?", SundayIs1, clock, "09:27:05 09:27:25 09:27:45"},
		{"0 /30 * * * ?", SundayIs1, clock, "09:30:00 10:00:00 10:30:00"},
		{"0 10,40-50/10 10 * * ?", SundayIs1, clock, "10:10:00 10:40:00 10:50:00"},
		{"0 0 22-2/2 * * ?", SundayIs1, clock, "22:00:00 00:00:00 02:00:00"},
		{" @Hourly ", MondayIs1, clock, "10:00:00 11:00:00 12:00:00"},

		{"0 0 0 ? * 1,2", SundayIs1, day, "Sun Mon Sun"},
		{"0 0 0 ? * 1,2", MondayIs1, day, "Mon Tue Mon"},
		{"0 0 0 ? * 1,2 *", MondayIs1, day, "Sun Mon Sun"},
		{"0 0 0 ? * 0", MondayIs1, day, "Sun Sun Sun"},
		{"0 0 0 ? * 6-7", MondayIs1, day, "Sun Sat Sun"},
		{"0 0 0 ? * sat-mon", SundayIs1, day, "Sun Mon Sat"},
		{"0 0 0 ? * SAT-MON", MondayIs1, day, "Sun Mon Sat"},
		{"0 0 0 ? * */3", SundayIs1, day, "Sun Wed Sat"},
		{"0 0 0 ? * */3", MondayIs1, day, "Sun Mon Thu"},
		{"0 0 0 ? * L", SundayIs1, day, "Sat Sat Sat"},

		{"0 0 0 L * ?", SundayIs1, date, "2026-03-31 2026-04-30 2026-05-31"},
		{"0 0 0 L-2 * ?", SundayIs1, date, "2026-03-29 2026-04-28 2026-05-29"},
		{"0 0 0 LW * ?", SundayIs1, date, "2026-03-31 2026-04-30 2026-05-29"},
		{"0 0 0 15W * ?", SundayIs1, date, "2026-03-16 2026-04-15 2026-05-15"},
		{"0 0 0 ? * 6L", SundayIs1, date, "2026-03-27 2026-04-24 2026-05-29"},
		{"0 0 0 ? * MON#2", MondayIs1, date, "2026-04-13 2026-05-11 2026-06-08"},
		{"0 0 0 13 * FRI", MondayIs1, date, "2026-11-13 2027-08-13 2028-10-13"},
		{"0 0 0 1 NOV-JAN ?", SundayIs1, date, "2026-11-01 2026-12-01 2027-01-01"},
		{"0 0 0 29 2 ?", SundayIs1, date, "2028-02-29 2032-02-29 2036-02-29"},
		{"0 0 0 1 1 ? 2040,2050", SundayIs1, date, "2040-01-01 2050-01-01"},
		{"0 0 0 1 1 ? 2020", SundayIs1, date, ""},
		{"0 0 0 30 2 ?", SundayIs1, date, ""},
	} {
		if got := following(t, c.text, c.days, saturday, 3, c.layout); got != c.want {
			t.Errorf("%q, %d: got %s, want %s", c.text, c.days, got, c.want)
		}
	}
}

func TestNextWhenTheClocksChange(t *testing.T) {
	for _, c := range []struct{ zone, from, text, want string }{
		{"Europe/Berlin", "2026-03-28", "0 30 2 * * ?", "28.02:30+01 30.02:30+02 31.02:30+02"},
		{"Europe/Berlin", "2026-10-24", "0 30 2 * * ?", "24.02:30+02 25.02:30+02 26.02:30+01"},
		{"America/New_York", "2026-10-31", "0 30 1 * * ?", "31.01:30-04 01.01:30-04 02.01:30-05"},
		{"America/New_York", "2026-11-01", "0 30 * * * ?", "01.00:30-04 01.01:30-04 01.01:30-05"},
		{"Europe/Berlin", "2040-12-31", "0 0 0 1 1,7 ?", "01.00:00+01 01.00:00+02 01.00:00+01"},
		// Here the last hour of a Saturday comes twice, and the first of a Sunday not at all.
		{"America/Santiago", "2026-04-04", "0 30 * ? * MON", "06.00:30-04 06.01:30-04 06.02:30-04"},
		{"America/Santiago", "2026-09-05", "0 30 * ? * SUN", "06.01:30-03 06.02:30-03 06.03:30-03"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		from, _ := time.ParseInLocation(time.DateOnly, c.from, zone)
		if got := following(t, c.text, SundayIs1, from, 3, "02.15:04-07"); got != c.want {
			t.Errorf("%q in %s: got %s, want %s", c.text, c.zone, got, c.want)
		}
	}
}

func TestErrorsNameTheField(t *testing.T) {
	for text, want := range map[string]string{
		"* * * * *":             "it has 5 fields",
		"60 * * * * ?":          `the second "60" is not from 0 to 59`,
		"0 */0 * * * ?":         `the minute "*/0" has a step of 0`,
		"0 0 1,,2 * * ?":        `the hour "" is not a value`,
		"0 0 0 0 * ?":           `the day "0" is not from 1 to 31`,
		"0 0 0 XL * ?":          `the day "XL"`,
		"0 0 0 32W * ?":         `the day "32W"`,
		"0 0 0 1 SMARCH ?":      `the month "SMARCH"`,
		"0 0 0 ? * 0":           `the weekday "0" is not from 1 to 7`,
		"0 0 0 ? * MON#6":       `the weekday "MON#6"`,
		"0 0 0 1 1 ? 2030-2020": `the year "2030-2020" ends before it starts`,
	} {
		if _, err := Parse(text, SundayIs1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"0 30 6 ? * MON-FRI", "*/5 1,2 22-2 L-3 JAN/2 ? 2030", "0 0 0 LW,1W * 6#3,2L", "@daily"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, spring bool) {
		s, err := Parse(text, map[bool]Weekdays{true: MondayIs1}[spring])
		if err != nil {
			return
		}
		next, ok := s.Next(saturday)
		if !ok {
			return
		}
		if again, _ := s.Next(next.Add(-time.Nanosecond)); !next.After(saturday) || !again.Equal(next) {
			t.Errorf("%q: the next moment is %v, and from just before that, %v", text, next, again)
		}
	})
}
