package sql

import (
	"math"

	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

// An arithmetic is one operation in each of the three kinds of number.
type arithmetic struct {
	onLongs    func(a, b int64) (_ int64, fits bool)
	onDoubles  func(a, b float64) float64
	onDecimals func(at pos, z, a, b *apd.Decimal)
}

var arithmetics = map[string]*arithmetic{
	"+": {
		addLongs,
		addDoubles,
		func(at pos, z, a, b *apd.Decimal) { at.computed(exact.Add(z, a, b)) },
	},
	"-": {
		func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		func(a, b float64) float64 { return addDoubles(a, -b) },
		func(at pos, z, a, b *apd.Decimal) { at.computed(exact.Sub(z, a, b)) },
	},
	"*": {
		multiplyLongs,
		multiplyDoubles,
		func(at pos, z, a, b *apd.Decimal) { at.computed(exact.Mul(z, a, b)) },
	},
	"/": {
		func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 || b != -1 },
		divideDoubles,
		func(at pos, z, a, b *apd.Decimal) { divide(at, z, a, b) },
	},
	"MOD": {
		onLongs:    func(a, b int64) (int64, bool) { return a % b, true },
		onDecimals: func(at pos, z, a, b *apd.Decimal) { z.Set(remainder(at, a, b)) },
	},
}

func addLongs(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

func multiplyLongs(a, b int64) (int64, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

func (p pos) fitting(n int64, fits bool) value {
	if !fits {
		p.failf("the result is beyond the range of a BIGINT. CAST the numbers AS DECIMAL first")
	}
	return record.LongValue(n)
}

func init() {
	define("+ | - | * | / | MOD", 2, 2, func(c *call) expr { return c.arithmetic(c.at, c.op, c.in[0], c.in[1]) })
	define("sign +", 1, 1, func(c *call) expr {
		if c.in[0].family().isInterval() {
			return c.in[0]
		}
		return c.number(0)
	})
	define("sign -", 1, 1, func(c *call) expr {
		minusOne := constant(record.IntValue(-1), typeInt)
		x := c.arithmetic(c.at, "*", c.in[0], minusOne)
		if x.typ.Kind == record.KindDecimal && c.in[0].typ.Kind == record.KindDecimal {
			x.typ = c.in[0].typ
		}
		return x
	})
}

func (s settings) arithmetic(at pos, op string, x, y expr) expr {
	fx, fy := x.family(), y.family()
	if fx.isTemporal() || fy.isTemporal() || fx.isInterval() || fy.isInterval() {
		return s.timeArithmetic(at, op, x, y)
	}
	// Whether a division drops its remainder must not differ from row to row.
	if op == "/" && fx == texts && isWhole(y.typ.Kind) {
		x = s.converted(x, typeLong, caster(at, x.typ, typeLong))
	} else if op == "/" && fy == texts && isWhole(x.typ.Kind) {
		y = s.converted(y, typeLong, caster(at, y.typ, typeLong))
	}
	x, y = s.asNumber(at, x), s.asNumber(at, y)
	t, a, divides := s.resultType(op, x, y), arithmetics[op], op == "/" || op == "MOD"
	return strict2(t, x, y, func(e *env, left, right value) value {
		kind := t.Kind
		if kind == record.KindChoice {
			kind = resultKind(op, left.Kind(), right.Kind())
		}
		switch {
		case kind == record.KindLong:
			divisor := long(right)
			if divides && divisor == 0 {
				at.failf("division by zero")
			}
			return at.fitting(a.onLongs(long(left), divisor))
		case kind == record.KindDouble && a.onDoubles != nil:
			operand := double(right)
			if divides && operand == 0 {
				at.failf("division by zero")
			}
			result := a.onDoubles(double(left), operand)
			if left.IsFinite() && right.IsFinite() {
				return finite(at, result)
			}
			return record.DoubleValue(result)
		}
		z := &e.decimals[2]
		if a.onDecimals(at, z, e.decimal(at, 0, left), e.decimal(at, 1, right)); kind == record.KindDouble {
			return record.DoubleValue(e.decimalValue(at, z).Float64())
		}
		return e.decimalValue(at, z)
	})
}

// resultKind is resultType for values whose type only they can tell.
func resultKind(op string, a, b record.Kind) record.Kind {
	switch {
	case isWhole(a) && isWhole(b) && op != "/":
		return record.KindLong
	case isBinary(a) && (isBinary(b) || isWhole(b)), isBinary(b) && isWhole(a):
		return record.KindDouble
	}
	return record.KindDecimal
}

func (s settings) resultType(op string, x, y expr) *record.Type {
	a, b := x.typ, y.typ
	wholeA, scaleA := s.digitsOfExpr(x)
	wholeB, scaleB := s.digitsOfExpr(y)
	exceedsDouble := func(x expr) bool {
		return !x.constant && (x.typ.Kind == record.KindBigInt || x.typ.Kind == record.KindDecimal && x.typ.Precision > doubleDigits)
	}
	switch {
	case isWhole(a.Kind) && isWhole(b.Kind):
		return typeLong
	case (isBinary(a.Kind) || isBinary(b.Kind)) && !exceedsDouble(x) && !exceedsDouble(y):
		return typeDouble
	case a == typeNumber || b == typeNumber:
		return typeNumber
	case op == "*":
		return decimalType(wholeA+wholeB, scaleA+scaleB)
	case op == "/":
		whole, scale := s.digitsOf(s.defaultDecimal())
		return decimalType(max(whole, wholeA+scaleB), max(scale, scaleA))
	}
	return decimalType(max(wholeA, wholeB)+1, max(scaleA, scaleB))
}

func (s settings) digitsOfExpr(x expr) (whole, scale int) {
	if x.constant && isWhole(x.typ.Kind) && !x.eval(nil).IsNull() {
		return int(x.eval(nil).Decimal().NumDigits()), 0
	}
	return s.digitsOf(x.typ)
}
