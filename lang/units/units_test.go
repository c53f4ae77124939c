package units

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0 sec": 0, "30 sec": 30 * time.Second, "30s": 30 * time.Second, " 5  MINS ": 5 * time.Minute, "010 ms": 10 * time.Millisecond,
		"1.5 hours": 90 * time.Minute, ".5 day": 12 * time.Hour, "2. weeks": 14 * 24 * time.Hour, "0.3 sec": 300 * time.Millisecond,
		"7 nanos": 7, "0.9 ns": 0, "3 micros": 3 * time.Microsecond, "9999999 weeks": math.MaxInt64,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"0 B": 0, "512b": 512, "1 KB": 1024, "1.5 mb": 3 << 19, "1 GB": 1 << 30, "2 TB": 2 << 40, "0.001 KB": 1,
		"9007199254740993 B": 1<<53 + 1, "99999999 TB": math.MaxInt64,
	} {
		if got, err := ParseSize(text); err != nil || got != want {
			t.Errorf("%q: %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestErrorsSayHowToWriteIt(t *testing.T) {
	const period, size = `. Write it like "30 sec" or "5 min"`, `. Write it like "512 B" or "10 MB"`
	check := func(text string, err error, want string) {
		t.Helper()
		if err == nil || err.Error() != want {
			t.Errorf("%q: %v; want %s", text, err, want)
		}
	}
	for _, text := range []string{"", "sec", "-1 sec", "1,000 ms", "1e3 B", "1 parsec", "1 min 30 sec", "٣ B", strings.Repeat("9", 50) + " s"} {
		_, err := ParseDuration(text)
		check(text, err, "which is not a time period"+period)
		_, err = ParseSize(text)
		check(text, err, "which is not a data size"+size)
	}
	_, err := ParseDuration("30")
	check("30", err, "which has no unit"+period)
	_, err = ParseSize("30")
	check("30", err, "which has no unit"+size)
}

func TestFormats(t *testing.T) {
	for _, c := range [][2]string{
		{FormatSize(0), "0 bytes"}, {FormatSize(1024), "1,024 bytes"}, {FormatSize(4500), "4.39 KB"}, {FormatSize(1536), "1.5 KB"},
		{FormatSize(100 << 20), "100 MB"}, {FormatSize(3 << 30), "3 GB"}, {FormatSize(5000 << 40), "5,000 TB"},
		{FormatCount(999), "999"}, {FormatCount(1234567), "1,234,567"}, {FormatCount(-123456), "-123,456"},
		{Plural(0, "file"), "0 files"}, {Plural(1, "file"), "1 file"}, {Plural(1200, "file"), "1,200 files"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

// What is accepted must be, as nearly as floats tell, its number times one of its unit.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"30 sec", "1.5GB", ".5 d", "08. b", "30", "99999999999999999999 w"} {
		f.Add(seed)
	}
	duration := func(text string) (int64, error) { d, err := ParseDuration(text); return int64(d), err }
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (int64, error){duration, ParseSize} {
			got, err := parse(text)
			if err != nil {
				continue
			}
			unitAt := strings.LastIndexAny(text, "0123456789.") + 1
			number, _ := strconv.ParseFloat(strings.TrimSpace(text[:unitAt]), 64)
			unit, _ := parse("1" + text[unitAt:])
			if want := min(number*float64(unit), math.MaxInt64); math.Abs(float64(got)-want) > 1+want*1e-12 {
				t.Errorf("%q is %d, want %g", text, got, want)
			}
		}
	})
}
