package recordpath

import (
	"math"

	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

var mathFunctions = []Function{
	{Name: "add", Args: "a, b", MinArgs: 2, MaxArgs: 2, whole: addition.apply,
		Doc: "The sum of two numbers. If either is null there is no result."},
	{Name: "subtract", Args: "a, b", MinArgs: 2, MaxArgs: 2, whole: subtraction.apply,
		Doc: "a less b."},
	{Name: "multiply", Args: "a, b", MinArgs: 2, MaxArgs: 2, whole: multiplication.apply,
		Doc: "The product of two numbers."},
	{Name: "divide", Args: "a, b", MinArgs: 2, MaxArgs: 2, whole: division.apply,
		Doc: "a divided by b. Two whole numbers give a whole number, cut towards zero."},
	{Name: "toNumber", Args: "value", MinArgs: 1, MaxArgs: 1, whole: toNumber,
		Doc: "The number that text spells, or the milliseconds since 1970 of a date."},
}

// number returns v as a number, if it is one, spells one, or is a date or time.
func (e *Evaluator) number(v record.Value) (record.Value, bool) {
	switch k := v.Kind(); {
	case k.IsTemporal():
		return record.LongValue(v.Time(e.formats().Location()).UnixMilli()), true
	case k.IsText():
		n, err := record.ParseNumber(v.Bytes())
		return n, err == nil
	default:
		return v, k.IsNumber()
	}
}

// operand returns argument i as a number, or null.
func (c call) operand(i int) record.Value {
	v := c.required(i)
	n, ok := c.number(v)
	if !ok && !v.IsNull() {
		return c.refuseValue(v, "is not a number")
	}
	return n
}

func toNumber(c call) {
	n := c.operand(0)
	if whole, ok := n.Int64(); ok && n.Kind().IsInteger() {
		n = record.LongValue(whole)
	}
	c.give(n)
}

// arithmetic is one operation, on each of the three ways to hold a number.
type arithmetic struct {
	long    func(a, b int64) (result int64, fits bool)
	double  func(a, b float64) float64
	decimal func(c *apd.Context, result, a, b *apd.Decimal) (apd.Condition, error)
	divides bool
}

var (
	addition = arithmetic{
		long:    func(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) },
		double:  func(a, b float64) float64 { return a + b },
		decimal: (*apd.Context).Add,
	}
	subtraction = arithmetic{
		long:    func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		double:  func(a, b float64) float64 { return a - b },
		decimal: (*apd.Context).Sub,
	}
	multiplication = arithmetic{
		long:    func(a, b int64) (int64, bool) { return a * b, b == 0 || a*b/b == a && (a != math.MinInt64 || b != -1) },
		double:  func(a, b float64) float64 { return a * b },
		decimal: (*apd.Context).Mul,
	}
	division = arithmetic{
		long:    func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 || b != -1 },
		double:  func(a, b float64) float64 { return a / b },
		decimal: (*apd.Context).Quo,
		divides: true,
	}
)

func (op arithmetic) apply(c call) {
	a, b := c.operand(0), c.operand(1)
	switch {
	case a.IsNull() || b.IsNull():
		return
	case op.divides && b.Float64() == 0:
		c.refuse("division by zero")
		return
	case isLong(a) && isLong(b):
		x, _ := a.Int64()
		y, _ := b.Int64()
		if n, fits := op.long(x, y); fits {
			c.give(record.LongValue(n))
			return
		}
	case !a.IsFinite(), !b.IsFinite():
		c.give(record.DoubleValue(op.double(a.Float64(), b.Float64())))
		return
	case !isWide(a) && !isWide(b):
		// By their decimal digits, so that 0.1 times 3 is 0.3.
		c.give(record.DoubleValue(op.exactly(c, a.Decimal(), b.Decimal()).Float64()))
		return
	}
	c.give(op.exactly(c, a.Decimal(), b.Decimal()))
}

// quotientDigits is the precision of IEEE 754's decimal128.
const quotientDigits = 34

func (op arithmetic) exactly(c call, a, b *apd.Decimal) record.Value {
	context, result := apd.BaseContext, new(apd.Decimal)
	if op.divides {
		context.Precision = uint32(max(quotientDigits, a.NumDigits()))
	}
	if _, err := op.decimal(&context, result, a, b); err != nil {
		return c.refuse("%w", err)
	}
	if op.divides {
		result.Reduce(result)
	}
	v := record.DecimalValue(result)
	if len(v.Bytes()) > record.MaxNumberLength {
		return c.refuse("the result has more than %d digits", record.MaxNumberLength)
	}
	return v
}

func isLong(v record.Value) bool { return v.Kind().IsInteger() && !isWide(v) }
func isWide(v record.Value) bool {
	return v.Kind() == record.KindDecimal || v.Kind() == record.KindBigInt
}
