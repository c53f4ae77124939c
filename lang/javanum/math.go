package javanum

import "math"

// Go's elementary functions are often off in the last digit: its Log10(1000) is 2.9999999999999996.
// Java's nearly always return the closest double, so these work in twice the precision and round once.

// wide is the sum of two doubles, which holds about 32 digits.
type wide struct{ hi, lo float64 }

var (
	ln2    = wide{0.6931471805599453, 2.3190468138462996e-17}
	ln10   = wide{2.302585092994046, -2.1707562233822494e-16}
	halfPi = wide{1.5707963267948966, 6.123233995736766e-17}
)

const halfPiTail = -1.4973849048591698e-33

func w(x float64) wide { return wide{hi: x} }

func exactSum(a, b float64) wide {
	s := a + b
	t := s - a
	return wide{s, (a - (s - t)) + (b - t)}
}

func (a wide) add(b wide) wide {
	s, t := exactSum(a.hi, b.hi), exactSum(a.lo, b.lo)
	s = exactSum(s.hi, s.lo+t.hi)
	return exactSum(s.hi, s.lo+t.lo)
}

func (a wide) neg() wide       { return wide{-a.hi, -a.lo} }
func (a wide) sub(b wide) wide { return a.add(b.neg()) }

func (a wide) mul(b wide) wide {
	p := float64(a.hi * b.hi) // the conversion forbids fusing the product into a later sum
	return exactSum(p, math.FMA(a.hi, b.hi, -p)+(a.hi*b.lo+a.lo*b.hi))
}

func (a wide) div(b wide) wide {
	q := a.hi / b.hi
	return exactSum(q, a.sub(b.mul(w(q))).hi/b.hi)
}

// exp needs |a| < 710.
func (a wide) exp() wide {
	k := math.Round(a.hi / ln2.hi)
	r, sum := a.sub(ln2.mul(w(k))), w(1)
	for n := 20.0; n > 0; n-- {
		sum = sum.mul(r).div(w(n)).add(w(1))
	}
	return wide{math.Ldexp(sum.hi, int(k)), math.Ldexp(sum.lo, int(k))}
}

// log improves Go's answer by a step of Newton's method. It needs a finite x above zero.
func log(x float64) wide {
	if !ordinary(x) {
		fraction, power := math.Frexp(x)
		return log(fraction).add(ln2.mul(w(float64(power))))
	}
	y := w(math.Log(x))
	return y.add(y.neg().exp().mul(w(x)).sub(w(1)))
}

// sinCos needs |x| < 1e15.
func sinCos(x float64) (sin, cos wide) {
	k := math.Round(x / halfPi.hi)
	r := w(x).sub(w(halfPi.hi).mul(w(k))).sub(w(halfPi.lo).mul(w(k))).sub(w(halfPiTail * k))
	square := r.mul(r)
	sin, cos = w(1), w(1)
	for n := 26.0; n > 0; n -= 2 {
		sin = w(1).sub(sin.mul(square).div(w(n * (n + 1))))
		cos = w(1).sub(cos.mul(square).div(w(n * (n - 1))))
	}
	sin = sin.mul(r)
	for range int64(k) & 3 {
		sin, cos = cos, sin.neg()
	}
	return sin, cos
}

// ordinary excludes zero, NaN, the infinities, and the sizes at which a wide would overflow or lose digits.
func ordinary(x float64) bool { return math.Abs(x) > 1e-280 && math.Abs(x) < 1e280 }

// refined returns a function that improves on rough wherever the argument and the result are ordinary.
func refined(rough func(float64) float64, limit float64, better func(x, y float64) wide) func(float64) float64 {
	return func(x float64) float64 {
		y := rough(x)
		if !ordinary(x) || !ordinary(y) || math.Abs(x) > limit {
			return y
		}
		return better(x, y).hi
	}
}

const belowOne = 1 - 1e-9

// Functions holds the elementary functions of java.lang.Math that take one double, by name.
var Functions = map[string]func(float64) float64{
	"exp":   refined(math.Exp, 700, func(x, _ float64) wide { return w(x).exp() }),
	"log":   logarithm(w(1)),
	"log10": logarithm(ln10),
	"sin":   refined(math.Sin, 1e15, func(x, _ float64) wide { sin, _ := sinCos(x); return sin }),
	"cos":   refined(math.Cos, 1e15, func(x, _ float64) wide { _, cos := sinCos(x); return cos }),
	"tan":   refined(math.Tan, 1e15, func(x, _ float64) wide { sin, cos := sinCos(x); return sin.div(cos) }),
	"asin": refined(math.Asin, belowOne, func(x, y float64) wide {
		sin, cos := sinCos(y)
		return w(y).sub(sin.sub(w(x)).div(cos))
	}),
	"acos": refined(math.Acos, belowOne, func(x, y float64) wide {
		sin, cos := sinCos(y)
		return w(y).add(cos.sub(w(x)).div(sin))
	}),
	"atan": func(x float64) float64 { return Atan2(x, 1) },
	"cbrt": refined(math.Cbrt, math.MaxFloat64, func(x, y float64) wide {
		return w(y).sub(w(y).mul(w(y)).mul(w(y)).sub(w(x)).div(w(3 * y * y)))
	}),
	"sinh": refined(math.Sinh, 22, sinh),
	"cosh": refined(math.Cosh, 22, cosh),
	"tanh": refined(math.Tanh, 22, func(x, y float64) wide {
		if math.Abs(x) < 1e-9 {
			return w(y)
		}
		t := w(2 * x).exp()
		return t.sub(w(1)).div(t.add(w(1)))
	}),
	"sqrt": math.Sqrt, "expm1": math.Expm1, "log1p": math.Log1p,
}

// Java does not round sinh and cosh closely, so these take its route through the exponential.

func sinh(x, _ float64) wide {
	t := math.Expm1(math.Abs(x))
	if math.Abs(x) < 1 {
		return w(math.Copysign(0.5, x) * (2*t - t*t/(t+1)))
	}
	return w(math.Copysign(0.5, x) * (t + t/(t+1)))
}

func cosh(x, _ float64) wide {
	if x = math.Abs(x); x < math.Ln2/2 {
		t := math.Expm1(x)
		return w(1 + t*t/(2*(1+t)))
	}
	t := math.Exp(x)
	return w(0.5*t + 0.5/t)
}

// logarithm also serves the least doubles, for which Go's Log is far off on some processors.
func logarithm(base wide) func(float64) float64 {
	return func(x float64) float64 {
		if !(x > 0) || math.IsInf(x, 1) {
			return math.Log(x)
		}
		return log(x).div(base).hi
	}
}

// Pow is Math.pow.
func Pow(x, y float64) float64 {
	if math.Abs(x) == 1 && (math.IsNaN(y) || math.IsInf(y, 0)) {
		return math.NaN()
	}
	rough := math.Pow(x, y)
	if !ordinary(x) || !ordinary(y) || !ordinary(rough) {
		return rough
	}
	if y == 2 {
		return x * x
	}
	return math.Copysign(log(math.Abs(x)).mul(w(y)).exp().hi, rough)
}

// Atan2 is Math.atan2.
func Atan2(y, x float64) float64 {
	angle := math.Atan2(y, x)
	if !ordinary(x) || !ordinary(y) || !ordinary(angle) {
		return angle
	}
	sin, cos := sinCos(angle)
	return angle - sin.mul(w(x)).sub(cos.mul(w(y))).hi/(x*cos.hi+y*sin.hi)
}

// Hypot is Math.hypot.
func Hypot(x, y float64) float64 {
	rough := math.Hypot(x, y)
	if !ordinary(rough * rough) {
		return rough
	}
	excess := w(rough).mul(w(rough)).sub(w(x).mul(w(x))).sub(w(y).mul(w(y)))
	return rough - excess.hi/(2*rough)
}
