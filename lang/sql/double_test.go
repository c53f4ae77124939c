package sql

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestDoublesComputeByTheirDigits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operand := func() (*big.Rat, float64) {
		r := big.NewRat(2*random.Int64N(1e7)-1e7+1, []int64{1, 10, 100, 10_000}[random.IntN(4)])
		f, _ := r.Float64()
		return r, f
	}
	exactly := map[string]func(z, x, y *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}
	for range 2000 {
		x, a := operand()
		y, b := operand()
		for op, compute := range exactly {
			want, _ := compute(new(big.Rat), x, y).Float64()
			if got := arithmetics[op].onDoubles(a, b); got != want {
				t.Fatalf("%v %s %v is %v, want %v", a, op, b, got, want)
			}
		}
	}
}

func TestPricesAddUp(t *testing.T) {
	checkResults(t, &table{text: strings.Repeat(`{"p":1234567.89} {"p":0.20} {"p":0.1}`, 100)}, map[string]string{
		"SELECT SUM(p) s, SUM(p * 3) t, AVG(p) a FROM FLOWFILE":                                        `[{"s":1.23456819E8,"t":3.70370457E8,"a":411522.73}]`,
		"SELECT SUM(p) s FROM FLOWFILE WHERE p < 1 GROUP BY p ORDER BY p":                              `[{"s":10.0},{"s":20.0}]`,
		"SELECT SUM(p) OVER (ROWS 1 PRECEDING) s FROM (SELECT p FROM FLOWFILE LIMIT 3)":                `[{"s":1234567.89},{"s":1234568.09},{"s":0.3}]`,
		"SELECT COUNT(*) n FROM FLOWFILE WHERE p + 0.2 = 0.3":                                          `[{"n":100}]`,
		"SELECT 1e0 / 3 * 3 a, 1e300 + 1e300 b, SUM(1e0 / 3) > 99.9 c, SUM(1e-20 * 0) d FROM FLOWFILE": `[{"a":1.0,"b":2.0E300,"c":true,"d":0.0}]`,
	})
}
