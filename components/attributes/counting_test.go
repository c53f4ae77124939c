package attributes

import (
	"maps"
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/proc/proctest"
)

func TestCountersLastAndSkipWhatStays(t *testing.T) {
	f := proctest.New(t)
	f.Add("count", "UpdateCounter", map[string]string{"Counter Name": "rows ${unit}", "Delta": "${n}"})
	for _, pair := range [][2]string{{"kg", "7"}, {"kg", "-2"}, {"t", "5000000000"}, {"kg", "many"}} {
		f.Put("count", proctest.FlowFile{Attributes: map[string]string{"unit": pair[0], "n": pair[1]}})
		f.Start()
		f.Stop()
	}
	if got := f.Counters("count"); !maps.Equal(got, map[string]int64{"rows kg": 5, "rows t": 5e9}) || len(f.Queued("count")) != 1 {
		t.Errorf("the counters are %v, with %d queued", got, len(f.Queued("count")))
	}
}

func TestWindowAgreesWithItsValues(t *testing.T) {
	type sample struct {
		at time.Time
		x  float64
	}
	values := rapid.SliceOfN(rapid.IntRange(-1000, 1000), 300, 300).Example(1)
	pauses := rapid.SliceOfN(rapid.IntRange(0, 4), 300, 300).Example(2)
	f := proctest.New(t)
	f.Add("window", "AttributeRollingWindow", map[string]string{"Value to Track": "${x}", "Time Window": "10 sec"})
	var samples []sample
	for i, x := range values {
		if i%70 == 0 {
			f.Stop()
			f.Start()
		}
		f.Advance(time.Duration(pauses[i]) * time.Second)
		f.Put("window", proctest.FlowFile{Attributes: map[string]string{"x": strconv.Itoa(x)}})
		samples = append(samples, sample{f.Now(), float64(x)})
	}
	out := f.Output("window", "success")
	if len(out) != len(values) {
		t.Fatalf("%d FlowFiles came out", len(out))
	}
	for i, file := range out {
		var n, sum, squares float64
		for _, s := range samples[:i+1] {
			if samples[i].at.Sub(s.at) <= 10*time.Second {
				n, sum, squares = n+1, sum+s.x, squares+s.x*s.x
			}
		}
		for name, want := range map[string]float64{"count": n, "value": sum, "variance": (squares - sum*sum/n) / max(n-1, 1)} {
			if got, err := strconv.ParseFloat(file.Attributes["rolling_window_"+name], 64); err != nil || math.Abs(got-want) > 1e-6 {
				t.Fatalf("FlowFile %d has the %s %v, want %v", i, name, got, want)
			}
		}
	}
}

func FuzzQuotedNames(f *testing.F) {
	f.Add(`a,"b`, `c""`)
	f.Fuzz(func(t *testing.T, a, b string) {
		_, _ = splitQuotedNames(a)
		a, b = "<"+a+">", "<"+b+">"
		if got, _ := splitQuotedNames(string(appendCSV(nil, []string{a, b}))); len(got) != 2 || got[0] != a || got[1] != b {
			t.Errorf("got %q", got)
		}
	})
}
