// Package units reads and writes time periods and data sizes as NiFi spells them: "30 sec", "1.5 GB".
package units

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var quantity = regexp.MustCompile(`^\s*(\d+(?:\.\d*)?|\.\d+)\s*([A-Za-z]*)\s*$`)

var periods = spellings(map[string]int64{
	"ns nano nanos nanosecond nanoseconds":     int64(time.Nanosecond),
	"us micro micros microsecond microseconds": int64(time.Microsecond),
	"ms milli millis millisecond milliseconds": int64(time.Millisecond),
	"s sec secs second seconds":                int64(time.Second),
	"m min mins minute minutes":                int64(time.Minute),
	"h hr hrs hour hours":                      int64(time.Hour),
	"d day days":                               int64(24 * time.Hour),
	"w wk wks week weeks":                      int64(7 * 24 * time.Hour),
})

var sizes = spellings(map[string]int64{"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40})

func spellings(groups map[string]int64) map[string]int64 {
	units := map[string]int64{}
	for names, factor := range groups {
		for name := range strings.FieldsSeq(names) {
			units[name] = factor
		}
	}
	return units
}

// ParseDuration reads a time period. Its error continues a sentence that ends with the text: `"30", which has no unit...`.
// A period beyond 292 years is read as that.
func ParseDuration(text string) (time.Duration, error) {
	n, err := parse(text, periods, "a time period", `Write it like "30 sec" or "5 min"`)
	return time.Duration(n), err
}

// ParseSize reads a data size, in which a KB is 1,024 bytes. Its error reads like ParseDuration's.
func ParseSize(text string) (int64, error) {
	return parse(text, sizes, "a data size", `Write it like "512 B" or "10 MB"`)
}

func parse(text string, units map[string]int64, what, advice string) (int64, error) {
	m := quantity.FindStringSubmatch(text)
	if m != nil && m[2] == "" {
		return 0, errors.New("which has no unit. " + advice)
	}
	if m == nil || units[strings.ToLower(m[2])] == 0 || len(m[1]) > 40 {
		return 0, errors.New("which is not " + what + ". " + advice)
	}
	amount, _ := new(big.Rat).SetString(m[1])
	amount.Mul(amount, big.NewRat(units[strings.ToLower(m[2])], 1))
	whole := new(big.Int).Quo(amount.Num(), amount.Denom())
	if !whole.IsInt64() {
		return math.MaxInt64, nil
	}
	return whole.Int64(), nil
}

// FormatSize writes a size for people: "0 bytes", "1,024 bytes", "4.39 KB".
func FormatSize(n int64) string {
	if n <= 1024 {
		return Plural(n, "byte")
	}
	amount, unit := float64(n)/1024, 0
	for ; amount > 1024 && unit < 3; unit++ {
		amount /= 1024
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(amount, 'f', 2, 64), ".")
	return grouped(whole) + strings.TrimRight("."+fraction, ".0") + " " + [...]string{"KB", "MB", "GB", "TB"}[unit]
}

// FormatCount writes a number with commas between thousands.
func FormatCount(n int64) string { return grouped(strconv.FormatInt(n, 10)) }

// Plural writes a count with its noun: "1 FlowFile", "1,200 FlowFiles".
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatCount(n) + " " + noun
}

func grouped(digits string) string {
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
