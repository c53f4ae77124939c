package engine_test

import (
	"testing"
	"time"

	"millrace/internal/clock"
	"millrace/internal/engine"
	"millrace/proc"
)

func TestDrainRunsATimerSourceOnceAndAPollingOneToItsEnd(t *testing.T) {
	r := newRig(t, untilIdle)
	onCron(r.add("timer", endless(0)), "0 0 0 1 1 ?")
	r.add("poll", finite(2500, nil)).Period = "1 hour"
	r.connect("once", "timer", "ok", "end")
	r.connect("all", "poll", "ok", "end")
	r.drain()
	r.want("once", "0")
	r.wantCount("all", 2500)
	equal(t, "time", r.elapsed(), "0s")
}

func TestDrainFlushesBinsUpstreamFirst(t *testing.T) {
	r := newRig(t, untilIdle)
	r.add("second", bin(10))
	r.between(bin(2))
	r.connect("mid", "p", "ok", "second")
	r.connect("out", "second", "ok", "end")
	r.put("in", "a", "b", "c")
	r.drain()
	r.want("out", "abc")
}

func TestDrainFlushesForAsLongAsSomethingComesOut(t *testing.T) {
	r := newRig(t, untilIdle)
	r.between(hoard(letGo), "ok")
	r.put("in", "a", "b", "c")
	r.drain()
	r.want("ok", "a", "b", "c")
}

func TestDrainEndsThoughFailuresWouldComeRoundAgain(t *testing.T) {
	r := newRig(t, untilIdle)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error {
		return map[string]error{"loops": errBroken, "stays": proc.Retry(errBroken)}[f.Get("filename")]
	}), "ok")
	r.connect("loop", "p", "failure", "p")
	r.put("in", "loops", "stays", "good")
	r.drain()
	r.want("ok", "good")
	for queue, name := range map[string]string{"loop": "loops", "in": "stays"} {
		r.want(queue, name)
		equal(t, "stuck", r.queue(queue).Stuck, true)
		contains(t, r.queue(queue).Why, "it is broken")
	}
}

func TestDrainWaitsForASourceThatHasSeenSomething(t *testing.T) {
	r, calls := newRig(t, untilIdle), &diary{}
	r.add("source", looks(calls, func(c *proc.Ctx) error {
		if ready := epoch.Add(500 * time.Millisecond); c.Now().Before(ready) {
			c.WakeAt(ready)
		}
		return nil
	}))
	r.drain()
	equal(t, "time", r.elapsed(), "500ms")
}

// A consumer that wakes just as its queue starts to swap finds nothing, and must not count as stalled.
func TestDrainOnTheRealClockLeavesNothingInSwappingQueues(t *testing.T) {
	for range 10 {
		r := newRig(t, untilIdle, swapAt(8), func(cfg *engine.Config) { cfg.Clock, cfg.Store.Manual = clock.Real{}, false })
		r.add("source", finite(200, nil))
		r.add("p", pass).Tasks = 2
		r.add("q", pass).AutoTerminated = []string{"ok"}
		r.connect("1", "source", "ok", "p").MaxCount = new(int64(20))
		r.connect("2", "p", "ok", "q").MaxCount = new(int64(20))
		r.launch()
		r.check(r.e.Drain(r.patience()))
		equal(t, "arrived", r.status("q").In.Count, 200)
		r.close()
	}
}
