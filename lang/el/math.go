package el

import (
	"maps"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"

	"millrace/lang/javanum"
)

// NiFi finds a method of java.lang.Math by the exact types of its operands, so each table holds one signature.

var ofDecimal = func() map[string]func(float64) float64 {
	m := map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "rint": math.RoundToEven, "ulp": ulp,
		"toRadians": func(x float64) float64 { return x * (math.Pi / 180) },
		"toDegrees": func(x float64) float64 { return x * (180 / math.Pi) },
		"nextUp":    func(x float64) float64 { return math.Nextafter(x, math.Inf(1)) },
		"nextDown":  func(x float64) float64 { return math.Nextafter(x, math.Inf(-1)) },
		"signum": func(x float64) float64 {
			if x == 0 || math.IsNaN(x) {
				return x
			}
			return math.Copysign(1, x)
		},
	}
	maps.Copy(m, javanum.Functions)
	return m
}()

var decimalToWhole = map[string]func(float64) int64{
	"getExponent": exponent,
	"round": func(x float64) int64 {
		floor := math.Floor(x)
		if x-floor >= 0.5 {
			floor++
		}
		return javanum.Long(floor)
	},
}

var ofDecimals = map[string]func(a, b float64) float64{
	"pow": javanum.Pow, "atan2": javanum.Atan2, "hypot": javanum.Hypot, "IEEEremainder": math.Remainder,
	"copySign": math.Copysign, "nextAfter": math.Nextafter,
	"max": func(a, b float64) float64 { return max(a, b) },
	"min": func(a, b float64) float64 { return min(a, b) },
}

// A method on whole numbers reports false for an overflow or a division by zero.
var ofWhole = map[string]func(int64) (int64, bool){
	"abs":            func(n int64) (int64, bool) { return max(n, -n), true },
	"absExact":       func(n int64) (int64, bool) { return max(n, -n), n != math.MinInt64 },
	"negateExact":    func(n int64) (int64, bool) { return -n, n != math.MinInt64 },
	"incrementExact": func(n int64) (int64, bool) { return n + 1, n != math.MaxInt64 },
	"decrementExact": func(n int64) (int64, bool) { return n - 1, n != math.MinInt64 },
	"toIntExact":     func(n int64) (int64, bool) { return n, n == int64(int32(n)) },
}

type wholesMethod func(a, b int64) (int64, bool)

var ofWholes = map[string]wholesMethod{
	"max":      func(a, b int64) (int64, bool) { return max(a, b), true },
	"min":      func(a, b int64) (int64, bool) { return min(a, b), true },
	"addExact": exactly((*big.Int).Add), "subtractExact": exactly((*big.Int).Sub), "multiplyExact": exactly((*big.Int).Mul),
	"multiplyHigh": exactly(func(z, a, b *big.Int) *big.Int { return z.Rsh(z.Mul(a, b), 64) }),
	"unsignedMultiplyHigh": func(a, b int64) (int64, bool) {
		high, _ := bits.Mul64(uint64(a), uint64(b))
		return int64(high), true
	},
	"divideExact": quotient(0, true), "floorDiv": quotient(-1, false), "floorDivExact": quotient(-1, true),
	"ceilDiv": quotient(1, false), "ceilDivExact": quotient(1, true), "floorMod": remainder(-1), "ceilMod": remainder(1),
}

func exactly(op func(z, a, b *big.Int) *big.Int) wholesMethod {
	return func(a, b int64) (int64, bool) {
		z := op(new(big.Int), big.NewInt(a), big.NewInt(b))
		return z.Int64(), z.IsInt64()
	}
}

// quotient rounds down (-1), toward zero (0) or up (1).
func quotient(toward int64, exact bool) wholesMethod {
	return func(a, b int64) (int64, bool) {
		if b == 0 || exact && a == math.MinInt64 && b == -1 {
			return 0, false
		}
		if a%b != 0 && (a^b < 0) == (toward < 0) {
			return a/b + toward, true
		}
		return a / b, true
	}
}

func remainder(toward int64) wholesMethod {
	divide := quotient(toward, false)
	return func(a, b int64) (int64, bool) {
		q, ok := divide(a, b)
		return a - q*b, ok
	}
}

func exponent(x float64) int64 { return int64(math.Float64bits(x)>>52&0x7FF) - 1023 }

func ulp(x float64) float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return math.Abs(x)
	}
	return math.Ldexp(1, int(max(exponent(x), -1022)-52))
}

func mathCall(c *call) evalFunc {
	subject, method, second := c.number(0), c.text(1), evalFunc(nil)
	if c.has(2) {
		second = c.number(2)
	}
	return func(e env) value {
		name := method(e)
		if name == null {
			return null
		}
		a := subject(e)
		switch {
		case a == null:
			return null
		case second == nil:
			return c.unaryMath(name.s, a)
		}
		if b := second(e); b != null {
			return c.binaryMath(name.s, a, b)
		}
		return null
	}
}

func (c *call) unaryMath(name string, a value) value {
	if a.kind == kindWhole && ofWhole[name] != nil {
		return c.mathResult(ofWhole[name](a.n))
	}
	f, g := ofDecimal[name], decimalToWhole[name]
	switch {
	case f == nil && g == nil:
		c.fail("there is no method %.40q for one operand of this type", name)
	case a.kind == kindWhole:
		c.fail("%s needs a decimal; put :toDecimal() before it", name)
	case g != nil:
		return whole(g(a.float()))
	}
	return decimal(f(a.float()))
}

func (c *call) binaryMath(name string, a, b value) value {
	switch {
	case a.kind == kindWhole && b.kind == kindWhole && ofWholes[name] != nil:
		return c.mathResult(ofWholes[name](a.n, b.n))
	case a.kind == kindDecimal && b.kind == kindWhole && name == "scalb":
		return decimal(math.Ldexp(a.float(), int(int32(b.n))))
	case ofDecimals[name] == nil:
		c.fail("there is no method %.40q for two operands of these types", name)
	case a.kind == kindWhole || b.kind == kindWhole:
		c.fail("%s needs two decimals; use :toDecimal(), and write 2 as 2.0", name)
	}
	return decimal(ofDecimals[name](a.float(), b.float()))
}

func (c *call) mathResult(n int64, ok bool) value {
	if !ok {
		c.fail("the result overflows, or the divisor is zero")
	}
	return whole(n)
}

func mathWithoutSubject(c *call) evalFunc {
	return c.onText(null, func(_ env, name string) value {
		if name != "random" {
			c.fail("without a subject the only method is 'random', not %.40q", name)
		}
		return decimal(rand.Float64())
	})
}
