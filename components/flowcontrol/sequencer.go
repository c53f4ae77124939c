package flowcontrol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"millrace/proc"
)

// A sequencer is the FlowFiles that a running EnforceOrder holds, by group.
type sequencer struct {
	*orderSettings
	waiting map[string]*sequence
	due     time.Time // no sequence is due before this
	swept   time.Time
}

type sequence struct {
	entrants []entrant
	due      time.Time // when time alone moves one of them
}

// An entrant is held even if it leaves in the same run, since FlowFiles are queued in the order in which they are resumed.
type entrant struct {
	held   *proc.Held
	number int64
	began  time.Time
	moveOn time.Time // when it is to go to wait; zero if it rests here
}

func (s *sequencer) run(c *proc.Ctx, q *proc.Queue) {
	now, stirred := c.Now(), map[string]bool{}
	for _, f := range q.Take(s.batch.Get()) {
		group, e, err := s.place(c, f, now)
		if err != nil {
			f.Fail(err)
			f.Set(resultAttribute, "failure").Remove(expectedAttribute)
			continue
		}
		if s.waiting[group] == nil {
			s.waiting[group] = &sequence{}
		}
		e.held, stirred[group] = q.Hold(f), true
		s.waiting[group].entrants = append(s.waiting[group].entrants, e)
	}
	if !now.Before(s.due) {
		s.due = time.Time{}
		for group, seq := range s.waiting {
			if now.Before(seq.due) {
				s.due = sooner(s.due, seq.due)
			} else {
				stirred[group] = true
			}
		}
	}
	for _, group := range slices.Sorted(maps.Keys(stirred)) {
		s.advance(c, q, group, now)
	}
	if s.forgetInactive(c.State(), now); len(s.waiting) > 0 {
		q.WakeAt(s.due)
	}
}

// advance sends on what can go of one group.
func (s *sequencer) advance(c *proc.Ctx, q *proc.Queue, group string, now time.Time) {
	seq, state := s.waiting[group], c.State()
	first, _ := storedNumber(state, group+targetSuffix)
	last, hasLast := storedNumber(state, group+maxSuffix)
	slices.SortStableFunc(seq.entrants, func(a, b entrant) int { return cmp.Compare(a.number, b.number) })
	target, kept := first, seq.entrants[:0]
	seq.due = time.Time{}
	for _, e := range seq.entrants {
		timeout := e.began.Add(s.patience.Get()).Add(time.Millisecond)
		to := s.wait
		switch {
		case e.number == target:
			to = s.success
		case e.number < target:
			to = s.skipped
		case !now.Before(timeout):
			to = s.overtook
		case e.moveOn.IsZero() || now.Before(e.moveOn):
			kept, seq.due = append(kept, e), sooner(seq.due, sooner(timeout, e.moveOn))
			continue
		}
		if s.send(c, q.Resume(e.held), e, to, target); to == s.success || to == s.overtook {
			if target = e.number; !hasLast || e.number != last {
				target++
			}
		}
	}
	if target != first {
		setTarget(state, group, target, now)
		if len(kept) > 0 && kept[0].number < target {
			seq.due = now // they were overtaken
		}
	}
	if seq.entrants, s.due = kept, sooner(s.due, seq.due); len(kept) == 0 {
		delete(s.waiting, group)
	}
}

func (s *sequencer) send(c *proc.Ctx, f *proc.File, e entrant, to *proc.Rel, expected int64) {
	f.To(to).SetInt(startedAttribute, e.began.UnixMilli()).Set(resultAttribute, to.Name()).Remove(detailAttribute)
	if to == s.success {
		f.Remove(expectedAttribute)
		return
	}
	if f.SetInt(expectedAttribute, expected); to == s.skipped {
		why := fmt.Errorf("%s has the number %d, and its group has moved on to %d", proc.Quote(f.Get("filename")), e.number, expected)
		f.Set(detailAttribute, why.Error())
		c.Warn(why)
	}
}

// forgetInactive looks through the whole state, so it does that only a few times in each timeout.
func (s *sequencer) forgetInactive(state proc.State, now time.Time) {
	const sweepsPerTimeout = 10
	if now.Sub(s.swept) < s.inactivity.Get()/sweepsPerTimeout {
		return
	}
	s.swept = now
	for key := range state.Keys() {
		group, ok := strings.CutSuffix(key, updatedSuffix)
		if millis, _ := storedNumber(state, key); ok && s.waiting[group] == nil && now.Sub(time.UnixMilli(millis)) > s.inactivity.Get() {
			for _, suffix := range []string{targetSuffix, updatedSuffix, maxSuffix} {
				state.Delete(group + suffix)
			}
		}
	}
}

// sooner returns the earlier of two times, where the zero time is never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
