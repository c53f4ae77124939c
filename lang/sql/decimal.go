package sql

import (
	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

// exact adds, subtracts and multiplies without rounding.
var exact = apd.BaseContext

// quotientDigits is how many significant digits a quotient has at least, as in NiFi.
const quotientDigits = 16

// decimal puts a number in one of the env's scratch decimals.
func (e *env) decimal(at pos, i int, v value) *apd.Decimal {
	if !v.DecimalInto(&e.decimals[i]) {
		at.failf("%s is not a finite number", quote(v))
	}
	return &e.decimals[i]
}

func (e *env) decimalValue(at pos, d *apd.Decimal) value {
	if d.IsZero() {
		d.Negative, d.Exponent = false, min(d.Exponent, 0)
	}
	if d.NumDigits()+int64(max(d.Exponent, 0)) > record.MaxNumberLength || -d.Exponent > record.MaxNumberLength {
		at.failf("the result has more than %d digits", record.MaxNumberLength)
	}
	return e.arena.Decimal(d)
}

func (p pos) computed(_ apd.Condition, err error) { p.check(err) }

// rescale gives d so many digits after the point. With a negative scale, it also clears some before it.
func rescale(d *apd.Decimal, scale int, rounding apd.Rounder) *apd.Decimal {
	scale = min(max(scale, -2*record.MaxNumberLength), 2*record.MaxNumberLength)
	var power, rest apd.BigInt
	shift := int(d.Exponent) + scale
	setPowerOfTen(&power, max(shift, -shift))
	if d.Exponent = int32(-scale); shift >= 0 {
		d.Coeff.Mul(&d.Coeff, &power)
	} else {
		d.Coeff.QuoRem(&d.Coeff, &power, &rest)
		roundUp(d, &rest, &power, rounding)
	}
	return d
}

// roundUp adds one to a coefficient that was left by a division, if the rest calls for that.
func roundUp(d *apd.Decimal, rest, divisor *apd.BigInt, rounding apd.Rounder) {
	if rest.Sign() != 0 && rounding.ShouldAddOne(&d.Coeff, d.Negative, rest.Add(rest, rest).Cmp(divisor)) {
		d.Coeff.Add(&d.Coeff, rest.SetInt64(1))
	}
}

func setPowerOfTen(z *apd.BigInt, n int) {
	var factor apd.BigInt
	for z.SetInt64(1); n > 0; {
		small := int64(1)
		for ; n > 0 && small < 1e18; n-- {
			small *= 10
		}
		z.Mul(z, factor.SetInt64(small))
	}
}

// divide sets z to x / y. The quotient has 16 significant digits, or as many more as keep the scale of x.
// One that comes out even has no zeros at its end, beyond the difference of the scales.
func divide(at pos, z, x, y *apd.Decimal) *apd.Decimal {
	if y.IsZero() {
		at.failf("division by zero")
	}
	var dividend, divisor, power, rest apd.BigInt
	// The quotient of the coefficients has this many digits before its point, or one more.
	whole := int(x.NumDigits() - y.NumDigits())
	setPowerOfTen(&power, max(whole, -whole))
	if whole >= 0 && x.Coeff.Cmp(divisor.Mul(&y.Coeff, &power)) >= 0 || whole < 0 && dividend.Mul(&x.Coeff, &power).Cmp(&y.Coeff) >= 0 {
		whole++
	}
	natural := x.Exponent - y.Exponent
	shift := max(quotientDigits-whole, int(natural-min(x.Exponent, 0)), 0)
	setPowerOfTen(&power, shift)
	z.Form, z.Negative, z.Exponent = apd.Finite, x.Negative != y.Negative, natural-int32(shift)
	if z.Coeff.QuoRem(dividend.Mul(&x.Coeff, &power), &y.Coeff, &rest); rest.Sign() != 0 {
		roundUp(z, &rest, &y.Coeff, apd.RoundHalfEven)
		return z
	}
	for divisor.SetInt64(10); z.Exponent < min(natural, 0); z.Exponent++ {
		if dividend.QuoRem(&z.Coeff, &divisor, &rest); rest.Sign() != 0 {
			break
		}
		z.Coeff.Set(&dividend)
	}
	return z
}

// remainder sets x to what is left of it after a whole number of y.
func remainder(at pos, x, y *apd.Decimal) *apd.Decimal {
	if y.IsZero() {
		at.failf("division by zero")
	}
	scale := -int(min(x.Exponent, y.Exponent))
	rescale(x, scale, apd.RoundDown)
	rescale(y, scale, apd.RoundDown)
	x.Coeff.Rem(&x.Coeff, &y.Coeff)
	return x
}
