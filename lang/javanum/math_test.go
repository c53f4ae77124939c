package javanum

import (
	"math"
	"testing"
)

// The expected digits are Java's.
func TestFunctions(t *testing.T) {
	for _, c := range []struct {
		name string
		x    float64
		want string
	}{
		{"log10", 1000, "3.0"}, {"log10", 1e-300, "-300.0"}, {"log", 5e-324, "-744.4400719213812"}, {"log", 1, "0.0"},
		{"log", 0, "-Infinity"}, {"log", -1, "NaN"}, {"exp", 1, "2.718281828459045"}, {"exp", 1000, "Infinity"},
		{"sin", math.Pi, "1.2246467991473532E-16"}, {"cos", 1, "0.5403023058681398"}, {"tan", -1, "-1.5574077246549023"},
		{"asin", 0.5, "0.5235987755982989"}, {"acos", 0.5, "1.0471975511965979"}, {"atan", 1, "0.7853981633974483"},
		{"cbrt", 100, "4.641588833612779"}, {"sinh", 2, "3.626860407847019"}, {"cosh", 0, "1.0"}, {"tanh", 1, "0.7615941559557649"},
	} {
		if got := FormatDouble(Functions[c.name](c.x)); got != c.want {
			t.Errorf("%s(%g) = %s, want %s", c.name, c.x, got, c.want)
		}
	}
}

func TestTwoOperands(t *testing.T) {
	for want, got := range map[string]float64{
		"2.5937424601000023": Pow(1.1, 10), "-27.0": Pow(-3, 3), "1.0E22": Pow(10, 22), "NaN": Pow(1, math.NaN()),
		"5.0": Hypot(3, 4), "2.356194490192345": Atan2(1, -1),
	} {
		if FormatDouble(got) != want {
			t.Errorf("got %s, want %s", FormatDouble(got), want)
		}
	}
}
