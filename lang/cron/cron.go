// Package cron reads NiFi's CRON schedules: Quartz's syntax, with seconds first and an optional year last.
package cron

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gocron "github.com/gdgvda/cron"
)

// Weekdays says how a schedule numbers the days of the week. Names, such as MON, mean the same in both.
type Weekdays int

// NiFi 1 ran schedules on Quartz, and NiFi 2 runs them on Spring, whose numbers are one lower.
const (
	SundayIs1 Weekdays = iota // 1 to 7
	MondayIs1                 // 0 to 7, with Sunday at both ends
)

// A Schedule is a set of moments.
type Schedule struct {
	moments   *gocron.DefaultSchedule
	weekdays  *gocron.DefaultSchedule // apart, since a day must fit both day fields and the library takes either
	years     []int                   // nil for all
	everyHour bool
}

const firstYear, lastYear = 1970, 2199

var (
	months   = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	weekdays = strings.Fields("SUN MON TUE WED THU FRI SAT")
	macros   = map[string]string{
		"@yearly": "0 0 0 1 1 *", "@annually": "0 0 0 1 1 *", "@monthly": "0 0 0 1 * *", "@weekly": "0 0 0 * * SUN",
		"@daily": "0 0 0 * * *", "@midnight": "0 0 0 * * *", "@hourly": "0 0 * * * *",
	}
	item    = regexp.MustCompile(`^(?:[*?]|(\w+)(?:-(\w+))?)?(?:/(\d{1,4}))?$`)
	nthDay  = regexp.MustCompile(`^(\w+?)(L|#[1-5])$`)
	lastDay = regexp.MustCompile(`[LW]`)
)

// A field is the range of one of a schedule's parts.
type field struct {
	name     string
	min, max int
	names    []string // of min and on
	wraps    int      // how many distinct values there are; 0 if a range cannot run over the end
}

// Parse reads a schedule. One with a year is Quartz's, whatever days says.
func Parse(text string, days Weekdays) (*Schedule, error) {
	if expanded, ok := macros[strings.ToLower(strings.TrimSpace(text))]; ok {
		text = expanded
	}
	parts := strings.Fields(strings.ToUpper(text))
	if len(parts) != 6 && len(parts) != 7 {
		return nil, fmt.Errorf(`it has %d fields. Write second, minute, hour, day, month, weekday and perhaps year, like "0 30 6 ? * MON-FRI"`, len(parts))
	}
	parser, err := gocron.NewDefaultParser(gocron.Second | gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month | gocron.Dow)
	if err != nil {
		return nil, err
	}
	s := &Schedule{}
	var errs [7]error
	if len(parts) == 7 {
		if days = SundayIs1; parts[6] != "*" {
			s.years, errs[6] = field{name: "year", min: firstYear, max: lastYear}.values(parts[6])
		}
	}
	for i, f := range []field{{"second", 0, 59, nil, 60}, {"minute", 0, 59, nil, 60}, {"hour", 0, 23, nil, 24}, {"day", 1, 31, nil, 31}, {"month", 1, 12, months, 12}} {
		if f.name != "day" || !lastDay.MatchString(parts[i]) {
			var values []int
			values, errs[i] = f.values(parts[i])
			parts[i] = joined(values)
			s.everyHour = s.everyHour || f.name == "hour" && len(values) == 24
		} else if _, err := parser.Parse("* * * " + parts[i] + " * *"); err != nil {
			errs[i] = fmt.Errorf("the day %q is neither a number nor like L, L-3, LW or 15W", parts[i])
		}
	}
	parts[5], errs[5] = weekdayList(parts[5], days)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	if s.moments, err = parser.Parse(strings.Join(parts[:5], " ") + " *"); err == nil {
		s.weekdays, err = parser.Parse("* * * * * " + parts[5])
	}
	return s, err
}

// weekdayList rewrites the field in the library's numbers, which start from Sunday as 0.
func weekdayList(text string, days Weekdays) (string, error) {
	f, shift := field{"weekday", 1, 7, weekdays, 7}, 6
	if days == MondayIs1 {
		f, shift = field{"weekday", 0, 7, weekdays, 7}, 0
		text = strings.ReplaceAll(text, "*/", "1/")
	}
	var list []string
	for part := range strings.SplitSeq(text, ",") {
		suffix := ""
		if m := nthDay.FindStringSubmatch(part); m != nil {
			part, suffix = m[1], m[2]
		} else if part == "L" {
			part = "7"
		}
		values, err := f.values(part)
		if err != nil {
			return "", err
		}
		for _, v := range values {
			list = append(list, strconv.Itoa((v+shift)%7)+suffix)
		}
	}
	return strings.Join(list, ","), nil
}

// values expands lists, steps and ranges, including one that runs over the end, such as the hours 22-2.
func (f field) values(text string) (values []int, err error) {
	for part := range strings.SplitSeq(text, ",") {
		m := item.FindStringSubmatch(part)
		if m == nil || part == "" {
			return nil, fmt.Errorf("the %s %q is not a value, a range or a step", f.name, part)
		}
		from, to, step := f.min, f.max, 1
		if m[3] != "" {
			if step, _ = strconv.Atoi(m[3]); step == 0 {
				return nil, fmt.Errorf("the %s %q has a step of 0", f.name, part)
			}
		}
		if m[1] != "" {
			if from, err = f.value(m[1]); m[3] == "" {
				to = from
			}
		}
		if m[2] != "" && err == nil {
			if to, err = f.value(m[2]); to < from {
				to += f.wraps
			}
		}
		if err == nil && to < from {
			err = fmt.Errorf("the %s %q ends before it starts", f.name, part)
		}
		if err != nil {
			return nil, err
		}
		for v := from; v <= to; v += step {
			if v > f.max {
				values = append(values, v-f.wraps)
			} else {
				values = append(values, v)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values), nil
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.names, text); i >= 0 {
		return f.min + i, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < f.min || n > f.max {
		return 0, fmt.Errorf("the %s %q is not from %d to %d", f.name, text, f.min, f.max)
	}
	return n, nil
}

func joined(values []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(values), "[]"), " ", ",")
}
