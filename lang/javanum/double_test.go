package javanum

import (
	"math"
	"testing"
)

func TestFormatDouble(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "42.0": 42, "0.001": 0.001, "9.9E-4": 0.00099, "9999999.0": 9999999,
		"1.0E7": 1e7, "-1.23456789125E8": -123456789.125, "4.9E-324": 5e-324, "1.7976931348623157E308": math.MaxFloat64,
		"1.0E23": 1e23, "NaN": math.NaN(), "Infinity": math.Inf(1), "-Infinity": math.Inf(-1),
	} {
		if got := FormatDouble(f); got != want {
			t.Errorf("FormatDouble(%g) = %s, want %s", f, got, want)
		}
	}
}

func TestAppendFloat(t *testing.T) {
	for want, f := range map[string]float32{"x.0.1": 0.1, "x.3.0": 3, "x.1.0E10": 1e10, "x.1.4E-45": 1e-45} {
		if got := string(AppendFloat([]byte("x."), f)); got != want {
			t.Errorf("AppendFloat(%g) = %s, want %s", f, got, want)
		}
	}
}

func TestLong(t *testing.T) {
	for want, f := range map[int64]float64{0: math.NaN(), -2: -2.9, math.MaxInt64: 1e30, math.MinInt64: math.Inf(-1)} {
		if got := Long(f); got != want {
			t.Errorf("Long(%g) = %d, want %d", f, got, want)
		}
	}
}
