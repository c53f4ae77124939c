package engine_test

import (
	"testing"
	"time"

	"millrace/internal/flow"
	"millrace/proc"
)

func TestHeldFlowFilesStayQueuedOverAStopAndARestart(t *testing.T) {
	r := newRig(t)
	p := r.between(bin(3), "ok")
	r.put("in", "a", "b", "c", "d")
	r.apply()
	r.want("ok", "abc")
	r.want("in", "d")
	contains(t, r.queue("in").Why, "holding them")

	for _, p.State = range []flow.State{flow.Enabled, flow.Running} {
		r.apply()
	}
	r.put("in", "e")
	r.advance(time.Hour)
	r.restart()
	r.put("in", "f")
	r.apply()
	r.want("ok", "abc", "def")
	r.want("in")
}

func TestAJoinKeepsCommonAttributesAndTheOldestLineage(t *testing.T) {
	r := newRig(t)
	r.between(bin(2), "ok")
	r.apply()
	r.check(r.e.Put("in", map[string]string{"filename": "a", "both": "1", "differs": "1", "one": "1"}, nil))
	r.advance(time.Minute)
	r.check(r.e.Put("in", map[string]string{"filename": "b", "both": "1", "differs": "2"}, nil))
	r.advance(0)
	joined := r.list("ok")[0]
	equal(t, "attributes", joined.Attrs.Map(), "map[both:1 filename:ab path:./]")
	equal(t, "lineage start", joined.LineageStart, epoch.UnixMilli())
}

// hoard holds every FlowFile, and at each call without any gives let the first that it holds.
func hoard(let func(q *proc.Queue, h *proc.Held, ok *proc.Rel) error) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Rel("ok", "")
		var held []*proc.Held
		return proc.Manual(func(c *proc.Ctx, q *proc.Queue) error {
			files := q.Take(10)
			for _, f := range files {
				held = append(held, q.Hold(f))
				q.WakeAt(c.Now().Add(time.Minute))
			}
			if len(files) > 0 || len(held) == 0 {
				return nil
			}
			first := held[0]
			held = held[1:]
			return let(q, first, ok)
		})
	}
}

func letGo(q *proc.Queue, h *proc.Held, ok *proc.Rel) error { q.Resume(h).To(ok); return nil }

func TestAManualProcessorIsWokenWhenItAsks(t *testing.T) {
	r := newRig(t)
	r.between(hoard(letGo), "ok")
	r.put("in", "a")
	r.apply()
	r.advance(time.Minute - time.Millisecond)
	r.want("ok")
	r.advance(time.Millisecond)
	r.want("ok", "a")
}

func TestAnErrorReturnsWhatWasResumed(t *testing.T) {
	for reason, let := range map[string]func(*proc.Queue, *proc.Held, *proc.Rel) error{
		"it is broken": func(q *proc.Queue, h *proc.Held, ok *proc.Rel) error { q.Resume(h).To(ok); return errBroken },
		"is not held":  func(q *proc.Queue, h *proc.Held, ok *proc.Rel) error { q.Resume(h).To(ok); return letGo(q, h, ok) },
	} {
		r := newRig(t)
		r.between(hoard(let), "ok")
		r.put("in", "a")
		r.apply()
		r.advance(time.Minute)
		r.want("ok")
		r.want("in", "a")
		contains(t, r.queue("in").Why, "penalized")
		r.wantBulletin(reason)
	}
}

func TestAHandleFromBeforeAStopCannotDuplicateItsFlowFile(t *testing.T) {
	r := newRig(t)
	var stale *proc.Held
	p := r.between(func(s *proc.Spec) proc.Run {
		ok := s.Rel("ok", "")
		return proc.Manual(func(_ *proc.Ctx, q *proc.Queue) error {
			if stale != nil {
				return letGo(q, stale, ok)
			}
			stale = q.Hold(q.Take(1)[0])
			return nil
		})
	}, "ok")
	r.put("in", "a")
	for _, p.State = range []flow.State{flow.Running, flow.Enabled, flow.Running} {
		r.apply()
	}
	r.want("in", "a")
	r.want("ok")
}
