package javatime

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var sample = time.Date(2024, 3, 5, 14, 7, 9, 86_000_000, time.UTC)

func zone(t testing.TB, id string) *time.Location {
	t.Helper()
	z, err := Zone(id)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestFormat(t *testing.T) {
	for _, c := range []struct{ pattern, zone, want string }{
		{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "UTC", "2024-03-05T14:07:09.086Z"},
		{"y yy yyyyy G GGGG Q QQQ QQQQ", "UTC", "2024 24 02024 AD Anno Domini 1 Q1 1st quarter"},
		{"M MMM MMMM MMMMM E EEEE e c", "UTC", "3 Mar March M Tue Tuesday 3 3"},
		{"D DDD F W w Y g", "UTC", "65 065 1 2 10 2024 60374"},
		{"H k K h a B", "UTC", "14 14 2 2 PM in the afternoon"},
		{"S SSSSSS n A N", "UTC", "0 086000 86000000 50829086 50829086000000"},
		{"ppd 'o''clock' '' [HH] é", "UTC", " 5 o'clock ' 14 é"},
		{"X XX XXX Z ZZZZ O VV z", "Asia/Kolkata", "+0530 +0530 +05:30 +0530 GMT+05:30 GMT+5:30 Asia/Kolkata IST"},
		{"x xx xxx Z ZZZZ ZZZZZ VV", "Z", "+00 +0000 +00:00 +0000 GMT Z Z"},
		{"z zzzz v vvvv X", "America/New_York", "EST Eastern Standard Time ET Eastern Time -05"},
		{"z", "Australia/Sydney", "AEDT"},
		{"z", "Europe/Dublin", "GMT"},
		{"HH:mm z XXXXX", "UTC-03:30:15", "10:36 UTC-03:30:15 -03:30:15"},
	} {
		if got := MustCompile(c.pattern).Format(sample.In(zone(t, c.zone))); got != c.want {
			t.Errorf("%s in %s = %q, want %q", c.pattern, c.zone, got, c.want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for pattern, want := range map[string]string{
		"yyyy-MM-ddTHH": "column 11: T is not a pattern letter", "ddd": "d cannot be written 3 times", "V": "V cannot be written 1",
		"é'x": "column 2: the quote is never closed", "HH]": "] has no [", "#": "reserved", "p-": "padding",
		strings.Repeat("[", 100): "nest deeper",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%q) = %v, want %q", pattern, err, want)
		}
	}
}

func TestParse(t *testing.T) {
	const refused = ""
	for _, c := range []struct{ pattern, text, strict, lenient string }{
		{"yyyy-MM-dd", "2024-3-5", refused, "2024-03-04T23:00:00Z"},
		{"dd MMM yy", "05 MARCH 99", refused, "2099-03-04T23:00:00Z"},
		{"yyyyMMddHHmmssSSS", "20240305140709086", "2024-03-05T13:07:09.086Z", "2024-03-05T13:07:09.086Z"},
		{"yyyy-MM-dd", "2023-02-30", "2023-02-27T23:00:00Z", "2023-02-27T23:00:00Z"},
		{"yyyy-MM-dd", "2023-02-32", refused, refused},
		{"yyyy-MM-dd", "+12023-02-01", "+12023-01-31T23:00:00Z", "+12023-01-31T23:00:00Z"},
		{"yyyy-MM", "2023-11", "2023-10-31T23:00:00Z", "2023-10-31T23:00:00Z"},
		{"MM-dd", "02-29", refused, refused},
		{"yyyy-DDD", "2023-366", refused, refused},
		{"YYYY-ww-e", "2025-01-3", "2024-12-30T23:00:00Z", "2024-12-30T23:00:00Z"},
		{"YYYY-MM-dd", "2024-03-05", refused, refused},
		{"EEE yyyy-MM-dd", "Mon 2024-03-05", refused, refused},
		{"HH:mm[:ss]X", "24:00+05", "1970-01-01T19:00:00Z", "1970-01-01T19:00:00Z"},
		{"HH:mm", "24:01", refused, refused},
		{"hh:mma XXX", "12:15am +02", refused, "1969-12-31T22:15:00Z"},
		{"ss.SSS z", "01.5 pst", refused, "1970-01-01T08:00:01.500Z"},
		{"HH VV", "09 Asia/Tokyo", "1970-01-01T00:00:00Z", "1970-01-01T00:00:00Z"},
		{"HH O", "09 GMT+5:30", "1970-01-01T03:30:00Z", "1970-01-01T03:30:00Z"},
		{"MMM ppd HH", "Jan  2 01", "1970-01-02T00:00:00Z", "1970-01-02T00:00:00Z"},
		{"yyyy-MM-dd HH:mm", "2024-03-31 02:30", "2024-03-31T01:30:00Z", "2024-03-31T01:30:00Z"},
		{"yyyy-MM-dd HH:mm", "2024-10-27 02:30", "2024-10-27T00:30:00Z", "2024-10-27T00:30:00Z"},
	} {
		strict := MustCompile(c.pattern)
		for layout, want := range map[*Layout]string{strict: c.strict, strict.Lenient(): c.lenient} {
			got := refused
			if parsed, err := layout.Parse(c.text, zone(t, "Europe/Berlin")); err == nil {
				got = FormatInstant(parsed)
			}
			if got != want || layout.Matches(c.text) != (want != refused) {
				t.Errorf("%q by %q (lenient %v) = %q, want %q", c.text, c.pattern, layout.lenient, got, want)
			}
		}
	}
}

func TestParseErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"2024/03": `expected "-" at column 5`, "2024-x": "expected the month at column 6", "2024-13": "the month cannot be 13", "2024-03 ": "left over at column 8",
	} {
		if _, err := MustCompile("yyyy-MM").Parse(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestParts(t *testing.T) {
	layout := MustCompile("[yyyy-MM-dd][ HH:mm][XXX]")
	for text, want := range map[string][4]bool{
		"2024-03-05": {true, false, false, false}, " 14:07Z": {false, true, true, false}, "2024-04-31 14:07": {true, true, false, true},
	} {
		p, err := layout.ParseParts(text)
		if got := [4]bool{p.HasDate, p.HasTime, p.Zone != nil, p.Clamped}; err != nil || got != want {
			t.Errorf("%q: date, time, zone, clamped = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestZone(t *testing.T) {
	for id, want := range map[string]string{"GMT+8": "GMT+08:00", "-0330": "-03:30", "+00:00": "Z", "UTC+0": "UTC", "UT": "UT", "CET": "CET"} {
		if got := zone(t, id).String(); got != want {
			t.Errorf("Zone(%q) = %s, want %s", id, got, want)
		}
	}
	for _, id := range []string{"", "PST", "utc", "Local", "+19", "+1:30", "Mars/Olympus", "../UTC", "posix/UTC"} {
		if _, err := Zone(id); err == nil {
			t.Errorf("Zone(%q) succeeded", id)
		}
	}
}

func TestParseInstant(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-05t14:07:09.5+02": "2024-03-05T12:07:09.500Z", "2024-03-05T14:07Z": "2024-03-05T14:07:00Z",
		"Tue, 5 Mar 2024 14:07:09 GMT": "2024-03-05T14:07:09Z", "2016-12-31T23:59:60Z": "2016-12-31T23:59:59Z",
		"2024-3-5T14:07:09Z": "", "2024-03-05T14:07:09": "", "2024-02-30T00:00:00Z": "", "5 Mar 2024 14:07 ": "",
	} {
		got, err := ParseInstant(text)
		if (err != nil) != (want == "") || err == nil && FormatInstant(got) != want {
			t.Errorf("ParseInstant(%q) = %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		layout := MustCompile(rapid.SampledFrom([]string{"uuuu-MM-dd", "EEEE d MMMM y G", "YYYY ww e", "uuuu DDD", "g"}).Draw(r, "date") + " " +
			rapid.SampledFrom([]string{"HHmmssSSS", "h:m:s.SSS a", "K:mm:ss.n B", "A"}).Draw(r, "time") + " XXXXX")
		at := time.UnixMilli(rapid.Int64Range(-1e14, 1e15).Draw(r, "millis")).In(zone(t, "America/St_Johns"))
		if got, err := layout.Parse(layout.Format(at), nil); err != nil || !got.Equal(at) {
			r.Fatalf("%v came back as %v, %v", at, got, err)
		}
	})
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	layout, buf := MustCompile("yyyy-MM-dd'T'HH:mm:ss.SSSXXX"), make([]byte, 0, 64)
	if n := testing.AllocsPerRun(100, func() {
		layout.AppendFormat(buf, sample)
		layout.Matches("not a date")
		_, _ = layout.Parse("2024-03-05T14:07:09.086+02:00", time.UTC)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzLayout(f *testing.F) {
	f.Add("yyyy-MM-dd[ HH:mm:ss.SSS][XXX] z", "2024-03-05 14:07:09.086+02:00 PST")
	f.Add("G YYYY ww e ppH B O VV", "AD 2024 10 3  5 noon GMT+1 Z")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		_, _ = ParseInstant(text)
		strict, err := Compile(pattern)
		if err != nil {
			return
		}
		for _, layout := range []*Layout{strict, strict.Lenient()} {
			at, err := layout.Parse(text, time.UTC)
			if layout.Format(at); layout.Matches(text) != (err == nil) {
				t.Errorf("Matches disagrees with Parse: %v", err)
			}
		}
	})
}

func BenchmarkFormat(b *testing.B) {
	layout, buf := MustCompile("yyyy-MM-dd HH:mm:ss.SSS"), make([]byte, 0, 64)
	for b.Loop() {
		layout.AppendFormat(buf, sample)
	}
}

func BenchmarkMatches(b *testing.B) {
	layout := MustCompile("yyyy-MM-dd HH:mm:ss")
	for name, text := range map[string]string{"date": "2024-03-05 14:07:09", "other": "Millrace"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				layout.Matches(text)
			}
		})
	}
}
