package flowcontrol

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"millrace/lang/units"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ControlRate", controlRate) }

const byData, byCount, byAttribute, byEither = "data rate", "flowfile count", "attribute value", "data rate or flowfile count"

// A limiter holds ControlRate's settings, and its throttles, which last while it is stopped.
type limiter struct {
	criteria, rate, attribute, grouping *proc.Prop[string]
	period                              *proc.Prop[time.Duration]
	maxBytes, maxCount                  int64 // 0 is no limit

	groups map[rateGroup]*throttles
	swept  time.Time
}

type rateGroup struct {
	value string
	set   bool
}

type throttles struct{ bytes, count throttle }

func controlRate(s *proc.Spec) proc.Run {
	const hold, route = "Hold FlowFile", "Route to 'rate exceeded'"
	s.Doc("Limits how much passes in a period of time.\n\n" +
		"A FlowFile passes whenever less than the maximum has passed in the last period. If it takes the sum over the maximum, the pause after it is that much longer. " +
		"The sums start afresh when Millrace does.").Stable().Pure().Serial()
	s.Tags("throttle", "limit", "pace", "slow", "throughput")
	l := &limiter{groups: map[rateGroup]*throttles{}}
	l.criteria = s.Enum("Rate Control Criteria", byData, byCount, byAttribute, byEither).Default(byData).
		Doc("What is added up: bytes, FlowFiles, a number in an attribute, or both bytes and FlowFiles.")
	l.period = s.Duration("Time Duration").Default("1 min").Check(proc.AtLeast(time.Second)).Doc("The period.")
	l.rate = s.String("Maximum Rate").When(l.criteria.Is(byData, byCount, byAttribute)).Doc(`The most in a period: a size such as "1 MB" for bytes, and otherwise a number.`)
	either := l.criteria.Is(byEither)
	bytes := s.Size("Maximum Data Rate").Check(proc.AtLeast[int64](1)).When(either).Doc("The most bytes in a period.")
	count := s.Int("Maximum FlowFile Rate").Check(proc.AtLeast(1)).When(either).Doc("The most FlowFiles in a period.")
	strategy := s.Enum("Rate Exceeded Strategy", hold, route).Default(hold).Doc("Whether a FlowFile that may not pass yet stays in its queue, or is sent aside.")
	l.attribute = s.String("Rate Controlled Attribute").When(l.criteria.Is(byAttribute)).Doc("The attribute whose values are added up.")
	l.grouping = s.String("Grouping Attribute").Optional().Doc("Each value of this attribute has the maximum to itself, and so have the FlowFiles without it.")
	success := s.Rel("success", "The FlowFiles, at the rate.")
	exceeded := s.Rel("rate exceeded", "A FlowFile that may not pass yet.").When(strategy.Is(route))
	s.Failure("failure", "A FlowFile whose attribute is not a whole number from 1 up, unchanged.")
	s.Validate(func() error {
		l.maxBytes, l.maxCount = bytes.Get(), int64(count.Get())
		return l.readRate()
	})

	return proc.Custom(proc.InputRequired, func(c *proc.Ctx, session *proc.Session) error {
		now := c.Now()
		l.sweep(now)
		// With one throttle for all, the queue is left as it is while that is shut.
		if all := l.groups[rateGroup{}]; all != nil && strategy.Get() == hold && !l.grouping.IsSet() && !l.attribute.IsSet() && now.Before(all.opensAt()) {
			c.WakeAt(all.opensAt())
			return nil
		}
		for _, f := range session.Get(proc.Auto()) {
			switch opensAt, err := l.admit(f, now); {
			case err != nil:
				f.Fail(err)
			case !now.Before(opensAt):
				f.To(success)
			case strategy.Get() == route:
				f.To(exceeded)
			case l.grouping.IsSet() || l.attribute.IsSet():
				f.StayUntil(opensAt)
			default:
				f.Stay()
				c.WakeAt(opensAt)
			}
		}
		return nil
	})
}

func (l *limiter) readRate() (err error) {
	switch text := l.rate.Get(); l.criteria.Get() {
	case byData:
		if l.maxBytes, err = units.ParseSize(text); err != nil || l.maxBytes < 1 {
			return fmt.Errorf(`%q is %s, which is not a size above 0, such as "1 MB"`, l.rate.Name(), proc.Quote(text))
		}
	case byCount, byAttribute:
		if l.maxCount, err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil || l.maxCount < 1 {
			return fmt.Errorf("%q is %s, which is not a whole number from 1 up", l.rate.Name(), proc.Quote(text))
		}
	}
	return nil
}

func (t *throttles) opensAt() time.Time {
	if t.bytes.opensAt.After(t.count.opensAt) {
		return t.bytes.opensAt
	}
	return t.count.opensAt
}

// admit returns when a FlowFile may pass. If that is now or earlier, it is counted.
func (l *limiter) admit(f *proc.File, now time.Time) (time.Time, error) {
	count := int64(1)
	if l.attribute.IsSet() {
		text := f.Get(l.attribute.Get())
		n, err := strconv.ParseUint(text, 10, 63)
		if count = int64(n); err != nil || n == 0 {
			return now, fmt.Errorf("Its attribute %s is %s, which is not a whole number from 1 up", proc.Quote(l.attribute.Get()), proc.Quote(text))
		}
	}
	var key rateGroup
	if l.grouping.IsSet() {
		key.value, key.set = f.Lookup(l.grouping.Get())
	}
	t := l.groups[key]
	if t == nil {
		t = &throttles{}
		l.groups[key] = t
	}
	if at := t.opensAt(); now.Before(at) {
		return at, nil
	}
	if l.maxBytes > 0 {
		t.bytes.add(f.Size(), l.maxBytes, l.period.Get(), now)
	}
	if l.maxCount > 0 {
		t.count.add(count, l.maxCount, l.period.Get(), now)
	}
	return now, nil
}

// sweep forgets the groups that have come to rest, once a period.
func (l *limiter) sweep(now time.Time) {
	if period := l.period.Get(); now.Sub(l.swept) >= period {
		maps.DeleteFunc(l.groups, func(_ rateGroup, t *throttles) bool { return t.bytes.idle(period, now) && t.count.idle(period, now) })
		l.swept = now
	}
}
