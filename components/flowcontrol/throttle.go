package flowcontrol

import (
	"math"
	"time"
)

// A throttle lets an amount through in any one period. Whatever comes while it is below that passes, however large,
// and the excess is made up for by a longer pause.
type throttle struct {
	steps   []step // oldest first
	sum     int64
	opensAt time.Time
}

// A step is what passed at about one time, so that a high rate needs little memory.
type step struct {
	began, last time.Time
	amount      int64
}

func (t *throttle) add(amount, limit int64, period time.Duration, now time.Time) {
	for len(t.steps) > 0 && !now.Before(t.steps[0].last.Add(period)) {
		t.sum, t.steps = t.sum-t.steps[0].amount, t.steps[1:]
	}
	amount = min(amount, math.MaxInt64-t.sum)
	const stepsPerPeriod = 20
	if n := len(t.steps); n > 0 && now.Sub(t.steps[n-1].began) < period/stepsPerPeriod {
		t.steps[n-1].last, t.steps[n-1].amount = now, t.steps[n-1].amount+amount
	} else {
		t.steps = append(t.steps, step{now, now, amount})
	}
	t.sum += amount
	const longestPause = float64(100 * 365 * 24 * time.Hour)
	pause := time.Duration(min(longestPause, float64(period)*float64(t.sum-limit)/float64(limit)))
	for i, left := 0, t.sum; left >= limit; i++ {
		left, t.opensAt = left-t.steps[i].amount, t.steps[i].last.Add(period).Add(pause)
	}
}

// idle reports whether the throttle is as good as new.
func (t *throttle) idle(period time.Duration, now time.Time) bool {
	return !now.Before(t.opensAt) && (len(t.steps) == 0 || !now.Before(t.steps[len(t.steps)-1].last.Add(period)))
}
