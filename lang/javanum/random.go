package javanum

import "math"

// Random gives the sequence that the specification of java.util.Random lays down for a seed.
type Random struct{ state uint64 }

const randomMultiplier, randomMask = 0x5DEECE66D, 1<<48 - 1

// NewRandom starts a sequence.
func NewRandom(seed int64) *Random { return &Random{(uint64(seed) ^ randomMultiplier) & randomMask} }

func (r *Random) next31() int64 {
	r.state = (r.state*randomMultiplier + 11) & randomMask
	return int64(r.state >> 17)
}

// Below returns a number from 0 up to a positive bound, as nextInt does for the bounds that it takes.
func (r *Random) Below(bound int64) int64 {
	switch {
	case bound > math.MaxInt32:
		return (r.next31()<<31 | r.next31()) % bound
	case bound&(bound-1) == 0:
		return bound * r.next31() >> 31
	}
	for {
		if n := r.next31(); n-n%bound+bound-1 <= math.MaxInt32 { // the last, partial round would favour small numbers
			return n % bound
		}
	}
}
