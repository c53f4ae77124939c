package sql

import "math"

// Inference makes a price such as 19.99 a double, which is only near that number. The operations here compute with the digits
// that the double stands for, and round once. Where operands or result have too many digits for that, they compute in binary.

// exactBelow bounds the whole numbers that a double holds exactly.
const exactBelow = 1 << 53

// unscaled returns f as whole / 10^scale, if f is the double of a number with at most doubleDigits digits.
func unscaled(f float64) (whole float64, scale int, ok bool) {
	for scale = range doubleDigits + 1 {
		power := math.Pow10(scale)
		if whole = math.Round(f * power); math.Abs(whole) < math.Pow10(doubleDigits) && whole/power == f {
			return whole, scale, true
		}
	}
	return 0, 0, false
}

// aligned returns whole numbers that give a and b when divided by power. Their sum is exact.
func aligned(a, b float64) (x, y, power float64) {
	x, scaleA, okA := unscaled(a)
	y, scaleB, okB := unscaled(b)
	scale := max(scaleA, scaleB)
	x, y = x*math.Pow10(scale-scaleA), y*math.Pow10(scale-scaleB)
	if !okA || !okB || math.Abs(x)+math.Abs(y) >= exactBelow {
		return a, b, 1
	}
	return x, y, math.Pow10(scale)
}

func addDoubles(a, b float64) float64 {
	x, y, power := aligned(a, b)
	return (x + y) / power
}

func divideDoubles(a, b float64) float64 {
	x, y, _ := aligned(a, b)
	return x / y
}

func multiplyDoubles(a, b float64) float64 {
	const exactPowers = 22 // of ten, in a double
	x, scaleA, okA := unscaled(a)
	y, scaleB, okB := unscaled(b)
	if !okA || !okB || math.Abs(x*y) >= exactBelow || scaleA+scaleB > exactPowers {
		return a * b
	}
	return x * y / math.Pow10(scaleA+scaleB)
}
