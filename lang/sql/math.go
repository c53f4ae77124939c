package sql

import (
	"math"
	"math/rand/v2"

	"github.com/cockroachdb/apd/v3"

	"millrace/lang/javanum"
	"millrace/record"
)

func init() {
	java := javanum.Functions
	for names, f := range map[string]func(float64) float64{
		"SQRT": math.Sqrt, "CBRT": java["cbrt"], "EXP": java["exp"], "LN | fn LOG": java["log"], "LOG10": java["log10"],
		"SIN": java["sin"], "COS": java["cos"], "TAN": java["tan"], "ASIN": java["asin"], "ACOS": java["acos"], "ATAN": java["atan"],
		"COT":     func(x float64) float64 { return 1 / java["tan"](x) },
		"DEGREES": func(x float64) float64 { return x * (180 / math.Pi) },
		"RADIANS": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		define(names, 1, 1, func(c *call) expr {
			return strict1(typeDouble, c.number(0), func(_ *env, v value) value { return finite(c.at, f(double(v))) })
		})
	}
	for name, f := range map[string]func(x, y float64) float64{"POWER": javanum.Pow, "ATAN2": javanum.Atan2} {
		define(name, 2, 2, func(c *call) expr {
			return strict2(typeDouble, c.number(0), c.number(1), func(_ *env, a, b value) value { return finite(c.at, f(double(a), double(b))) })
		})
	}
	for name, f := range bitwise {
		define("BIT"+name, 2, 2, func(c *call) expr {
			return strict2(typeLong, c.long(0), c.long(1), func(_ *env, a, b value) value { return record.LongValue(f(long(a), long(b))) })
		})
	}
	define("PI", 0, 0, func(*call) expr { return constant(record.DoubleValue(math.Pi), typeDouble) })
	define("ABS", 1, 1, abs)
	define("SIGN", 1, 1, func(c *call) expr {
		x := c.number(0)
		return c.coerce(c.at, strict1(typeInt, x, func(_ *env, v value) value {
			return record.IntValue(int32(order(v, record.IntValue(0))))
		}), c.commonType(c.at, typeInt, x.typ))
	})
	define("ROUND", 1, 2, func(c *call) expr { return round(c, apd.RoundHalfUp) })
	define("TRUNCATE", 1, 2, func(c *call) expr { return round(c, apd.RoundDown) })
	define("FLOOR", 1, 1, func(c *call) expr { return round(c, apd.RoundFloor) })
	define("CEIL | CEILING", 1, 1, func(c *call) expr { return round(c, apd.RoundCeiling) })
	define("RAND", 0, 1, func(c *call) expr {
		return random(c, typeDouble, 0, func(r *rand.Rand, _ []value) value { return record.DoubleValue(r.Float64()) })
	}).volatile = true
	define("RAND_INTEGER", 1, 2, func(c *call) expr {
		return random(c, typeLong, 1, func(r *rand.Rand, v []value) value {
			if long(v[0]) < 1 {
				c.at.failf("the bound is %s, and must be at least 1", quote(v[0]))
			}
			return record.LongValue(r.Int64N(long(v[0])))
		})
	}).volatile = true
}

var bitwise = map[string]func(a, b int64) int64{
	"AND": func(a, b int64) int64 { return a & b },
	"OR":  func(a, b int64) int64 { return a | b },
	"XOR": func(a, b int64) int64 { return a ^ b },
}

// widened is the type of a function of one number: its own, with room for the result.
func (s settings) widened(t *record.Type) *record.Type {
	switch {
	case isWhole(t.Kind):
		return typeLong
	case isBinary(t.Kind):
		return typeDouble
	case t.Kind == record.KindBigInt:
		return decimalType(s.digitsOf(t))
	}
	return t
}

func abs(c *call) expr {
	x := c.in[0]
	t := x.typ
	if !x.family().isInterval() {
		x = c.number(0)
		t = c.widened(x.typ)
	}
	return strict1(t, x, func(e *env, v value) value {
		switch k := v.Kind(); {
		case isWhole(k):
			n := long(v)
			return c.at.fitting(max(n, -n), n != math.MinInt64)
		case isBinary(k):
			return record.DoubleValue(math.Abs(double(v)))
		}
		d := e.decimal(c.at, 0, v)
		return e.decimalValue(c.at, d.Abs(d))
	})
}

// round works on the digits with which a number prints, so 1.005 goes up to 1.01.
func round(c *call, rounding apd.Rounder) expr {
	if c.word != "" {
		return roundTime(c, rounding == apd.RoundCeiling)
	}
	x, places := c.number(0), constant(record.IntValue(0), typeInt)
	if len(c.in) > 1 {
		places = c.long(1)
	}
	t := c.widened(x.typ)
	if t.Kind == record.KindDecimal {
		whole, scale := c.digitsOf(t)
		if places.constant {
			scale = int(long(places.eval(nil)))
		}
		t = decimalType(whole+1, scale)
	}
	return strict2(t, x, places, func(e *env, v, places value) value {
		if !v.IsFinite() {
			return v
		}
		rounded := e.decimalValue(c.at, rescale(e.decimal(c.at, 0, v), int(long(places)), rounding))
		if isWhole(v.Kind()) {
			return c.at.fitting(rounded.Int64())
		} else if isBinary(v.Kind()) {
			return finite(c.at, rounded.Float64())
		}
		return rounded
	})
}

// random draws from a generator of the call's own. A first argument beyond those that draw needs is its seed.
func random(c *call, t *record.Type, needed int, draw func(r *rand.Rand, args []value) value) expr {
	return strict(t, c.as(c.long), func(e *env, v []value) value {
		return draw(remembered(e.run, c.node, func() *rand.Rand {
			if len(v) > needed {
				return rand.New(rand.NewPCG(uint64(long(v[0])), 0))
			}
			return rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		}), v[len(v)-needed:])
	})
}
