package jolt

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/jsontree"
)

// javaType is the class that a number has in Jolt, whose functions are particular about it.
type javaType uint8

const (
	notNumber javaType = iota
	javaInt
	javaLong
	javaBigInteger
	javaDouble
)

func typeOf(v *value) javaType {
	switch {
	case v.Kind != jsontree.Number:
		return notNumber
	case !v.IsWhole():
		return javaDouble
	}
	n, err := strconv.ParseInt(v.Text, 10, 64)
	switch {
	case err != nil:
		return javaBigInteger
	case v.Long || n != int64(int32(n)):
		return javaLong
	}
	return javaInt
}

func asInt(v *value) (int, bool) {
	n, _ := strconv.Atoi(v.Text)
	return n, typeOf(v) == javaInt
}

func asFloat(v *value) float64 {
	f, _ := strconv.ParseFloat(v.Text, 64) // out of range is infinity, as in Java
	return f
}

func asBig(whole *value) *big.Int {
	n, _ := new(big.Int).SetString(whole.Text, 10)
	return n
}

func compareNumbers(a, b *value) int {
	order, _ := jsontree.CompareNumbers(a.Text, b.Text)
	return order
}

func equalNumbers(a, b *value) bool { return compareNumbers(a, b) == 0 }

var javaNumber = regexp.MustCompile(`^([-+]?)(\d*)(\.\d*)?([eE][-+]?\d+)?([dDfF]?)$`)

// toNumber returns a number, or the one that a string spells in Java, with all its digits.
func toNumber(v *value) *value {
	if v.Kind == jsontree.Number {
		return v
	}
	if v.Kind != jsontree.String || len(v.Text) > jsontree.MaxNumberLength {
		return nil
	}
	m := javaNumber.FindStringSubmatch(javastring.Trim(v.Text))
	if m == nil || m[2] == "" && len(m[3]) < 2 {
		return nil
	}
	text := strings.TrimPrefix(m[1], "+") + cmp.Or(strings.TrimLeft(m[2], "0"), "0")
	if m[1]+m[2] != v.Text {
		text += "." + cmp.Or(strings.TrimPrefix(m[3], "."), "0") + m[4]
	}
	return &value{Kind: jsontree.Number, Text: text}
}

func numbers(items []*value) (found []*value) {
	for _, item := range items {
		if n := toNumber(item); n != nil {
			found = append(found, n)
		}
	}
	return found
}

// truncate drops a number's fraction. It returns nil if what is left would be too long to be a number.
func truncate(n *value) *value {
	if n.IsWhole() {
		return n
	}
	switch f := math.Abs(asFloat(n)); {
	case f < 1:
		return jsontree.NewInt(0)
	case math.IsInf(f, 0):
		return nil
	}
	exact, _ := new(big.Rat).SetString(n.Text)
	return newWhole(new(big.Int).Quo(exact.Num(), exact.Denom()), false)
}

func newWhole(n *big.Int, long bool) *value {
	return &value{Kind: jsontree.Number, Text: n.String(), Long: long}
}

// toWhole keeps the digits of a number that is too large for Java's type, where Jolt wraps round.
func toWhole(long bool) func(*run, *value) *value {
	return func(_ *run, v *value) *value {
		if v = toNumber(v); v != nil {
			v = truncate(v)
		}
		if v == nil {
			return nil
		}
		return &value{Kind: jsontree.Number, Text: v.String(), Long: long}
	}
}

func toDouble(_ *run, v *value) *value {
	if v = toNumber(v); v != nil && v.IsWhole() {
		return &value{Kind: jsontree.Number, Text: v.String() + ".0"}
	}
	return v
}

func abs(_ *run, v *value) *value {
	if v = toNumber(v); v == nil {
		return nil
	}
	return &value{Kind: jsontree.Number, Text: strings.TrimPrefix(v.Text, "-"), Long: typeOf(v) == javaLong}
}

// extreme is max for a sign of 1 and min for -1. Of equal numbers it takes the one of the narrowest type.
func extreme(sign int) function {
	return onWhole(func(_ *run, v *value) (best *value) {
		if v.Kind == jsontree.Number {
			return v
		}
		for _, n := range numbers(v.Elements()) {
			if best == nil || cmp.Or(sign*compareNumbers(n, best), cmp.Compare(typeOf(best), typeOf(n))) > 0 {
				best = n
			}
		}
		return best
	})
}

func sum(found []*value) (total float64) {
	for _, n := range found {
		total += asFloat(n)
	}
	return total
}

func doubleSum(_ *run, items []*value) *value { return jsontree.NewFloat(sum(numbers(items))) }

func average(_ *run, items []*value) *value {
	found := numbers(items)
	if len(found) == 0 {
		return nil
	}
	return jsontree.NewFloat(sum(found) / float64(len(found)))
}

func wholeSum(long bool) function {
	return func(_ *run, items []*value) *value {
		total := new(big.Int)
		for _, n := range numbers(items) {
			if n = truncate(n); n == nil {
				return nil
			}
			total.Add(total, asBig(n))
		}
		return newWhole(total, long)
	}
}

func subtract(of javaType) function {
	return func(_ *run, items []*value) *value {
		switch {
		case len(items) != 2 || typeOf(items[0]) != of || typeOf(items[1]) != of:
			return nil
		case of == javaDouble:
			return jsontree.NewFloat(asFloat(items[0]) - asFloat(items[1]))
		}
		return newWhole(new(big.Int).Sub(asBig(items[0]), asBig(items[1])), of == javaLong)
	}
}

func divide(_ *run, items []*value) *value {
	found := numbers(items)
	if len(items) != 2 || len(found) != 2 || asFloat(found[1]) == 0 {
		return nil
	}
	return jsontree.NewFloat(asFloat(found[0]) / asFloat(found[1]))
}

// divideAndRound rounds the quotient's exact binary value, halves away from zero.
func divideAndRound(r *run, digits *value, items []*value) *value {
	const beyondAnyDouble = 1100
	places, ok := asInt(digits)
	quotient := divide(r, items)
	if !ok || quotient == nil || quotient.Kind != jsontree.Number {
		return nil
	}
	places = max(-beyondAnyDouble, min(places, beyondAnyDouble))
	scaled, _ := new(big.Rat).SetString("1e" + strconv.Itoa(places))
	scaled.Mul(scaled, new(big.Rat).SetFloat64(asFloat(quotient)))
	rounded, _ := strconv.ParseFloat(scaled.FloatString(0)+"e"+strconv.Itoa(-places), 64)
	if rounded == 0 {
		rounded = 0 // not -0
	}
	return jsontree.NewFloat(rounded)
}
