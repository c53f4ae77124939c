package javaregex

import (
	"fmt"
	"time"
)

// An Allowance bounds the time of a series of searches, each of which may be within its own limit.
// It grows with the input that the series gets through, so a large input is no fault. The zero value is ready for use.
type Allowance struct {
	began  time.Time
	passed int64
}

// Passed notes that the series has got through n more bytes. It fails once that has taken too long since the first call.
func (a *Allowance) Passed(n int) error {
	const perByte = matchTimeout / (1 << 20)
	a.passed += int64(n)
	if a.began.IsZero() {
		a.began = time.Now()
	} else if time.Since(a.began) > matchTimeout+time.Duration(a.passed)*perByte {
		return fmt.Errorf("%w: its searches together may take %v, and as long again for each MB", ErrTooCostly, matchTimeout)
	}
	return nil
}
