package engine_test

import (
	"os"
	"strconv"
	"testing"
	"time"

	"millrace/internal/flow"
	"millrace/proc"
)

func TestBackPressureStopsASourceAtItsThreshold(t *testing.T) {
	for name, limit := range map[string]func(*flow.Connection){
		"count": func(c *flow.Connection) { c.MaxCount = new(int64(5)) },
		"size":  func(c *flow.Connection) { c.MaxSize = "450 B" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.add("source", endless(100))
			sink := r.add("sink", pass)
			sink.Period, sink.AutoTerminated, sink.State = "1 min", []string{"ok"}, flow.Enabled
			limit(r.connect("q", "source", "ok", "sink"))
			r.apply()
			r.advance(time.Hour)
			r.want("q", "0", "1", "2", "3", "4")
			contains(t, r.status("source").Trouble, "held back by the full queue to sink")

			sink.State = flow.Running
			r.apply()
			r.want("q", "1", "2", "3", "4", "5")
		})
	}
}

func TestABatchDoesNotOvershootBackPressure(t *testing.T) {
	for name, limit := range map[string]func(*flow.Connection){
		"count": func(c *flow.Connection) { c.MaxCount = new(int64(7)) },
		"size":  func(c *flow.Connection) { c.MaxSize = "7 B" },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.between(pass)
			r.connect("mid", "p", "ok", "funnel")
			limit(r.connection("mid"))
			limit(r.connect("out", "funnel", "", "end"))
			for range 50 {
				r.put("in", "x")
			}
			r.apply()
			r.wantCount("out", 7)
			r.wantCount("mid", 7)
			r.wantCount("in", 36)
			contains(t, r.queue("in").Why, "held back")

			r.connection("out").MaxCount, r.connection("out").MaxSize = new(int64), "0 B"
			r.apply()
			r.wantCount("out", 50)
		})
	}
}

// laps sends a FlowFile to "again" twice, and then to "ok".
func laps(input proc.Input) spec {
	return func(s *proc.Spec) proc.Run {
		ok, again := s.Pure().Rel("ok", ""), s.Rel("again", "")
		return proc.Custom(input, func(_ *proc.Ctx, s *proc.Session) error {
			for _, f := range s.Get(1) {
				if lap, _ := strconv.Atoi(f.Get("lap")); lap < 2 {
					f.SetInt("lap", int64(lap+1)).To(again)
				} else {
					f.To(ok)
				}
			}
			return nil
		})
	}
}

func TestACycleOfFullQueuesKeepsMoving(t *testing.T) {
	for name, ring := range map[string][]string{"self": {"p", "p"}, "three": {"p", "a", "b", "p"}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.between(laps(proc.InputRequired), "ok")
			for i := range ring[1:] {
				r.connect("from "+ring[i], ring[i], "again", ring[i+1]).MaxCount = new(int64(2))
				r.put("from "+ring[i], "x", "y")
			}
			r.put("in", numbers(30)...)
			r.apply()
			r.wantCount("ok", 30+2*len(ring[1:]))
		})
	}
}

func TestASourceEmptiesItsOwnFullLoop(t *testing.T) {
	r := newRig(t)
	r.add("p", laps(proc.InputAllowed))
	r.connect("loop", "p", "again", "p").MaxCount = new(int64(2))
	r.connect("ok", "p", "ok", "end")
	r.put("loop", "a", "b")
	r.apply()
	r.want("ok", "a", "b")
}

func TestAFullCycleStillYieldsToAFullExit(t *testing.T) {
	r := newRig(t)
	r.between(laps(proc.InputRequired), "ok")
	r.connection("ok").MaxCount = new(int64(3))
	r.connect("loop", "p", "again", "p").MaxCount = new(int64(2))
	r.put("in", numbers(30)...)
	r.apply()
	r.wantCount("ok", 3)
	if loop, in := r.queue("loop").Count, r.queue("in").Count; loop > 2 || loop+in != 27 {
		t.Errorf("%d in the loop and %d before it", loop, in)
	}
}

func TestALowDiskPausesSourcesAndNotSinks(t *testing.T) {
	r := newRig(t)
	r.add("source", endless(0)).Period = "1 sec"
	r.connect("made", "source", "ok", "end")
	r.between(pass, "ok")
	r.apply()
	r.advance(time.Second)
	r.wantCount("made", 2)

	r.disk.SetCapacity(20 << 20)
	hog, err := r.disk.OpenFile("/hog", os.O_CREATE|os.O_WRONLY, 0o600)
	r.check(err)
	r.check(hog.Truncate(19 << 20))
	r.check(hog.Close())
	r.check(r.e.Store().Upkeep())
	r.put("in", "a")
	r.advance(time.Minute)
	r.wantCount("made", 2)
	r.want("ok", "a")
	r.wantBulletin("nearly full")
	contains(t, r.status("source").Trouble, "paused")

	r.check(r.disk.Remove("/hog"))
	r.check(r.e.Store().Upkeep())
	r.advance(0)
	r.wantCount("made", 3)
}
