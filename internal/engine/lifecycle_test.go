package engine_test

import (
	"context"
	"fmt"
	"io"
	"testing"
	"time"

	"go.uber.org/goleak"

	"millrace/internal/clock"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/proc"
)

// stamp sets the attribute "stamp" to its property, and notes its starts and stops.
func stamp(events *diary) spec {
	return func(s *proc.Spec) proc.Run {
		value := s.String("Stamp")
		proc.Open(s, func(c *proc.Ctx) (io.Closer, error) {
			events.note("open " + value.Get())
			return closer(func() error { events.note("close " + value.Get()); return nil }), nil
		})
		return each(func(_ *proc.Ctx, f *proc.File) error { f.Set("stamp", value.Get()); return nil })(s)
	}
}

func TestApplyRestartsOnlyWhatHasChanged(t *testing.T) {
	r, events := newRig(t), &diary{}
	p, other := r.between(stamp(events), "ok", "failure"), r.add("other", stamp(events))
	other.AutoTerminated = []string{"ok", "failure"}
	r.connect("other in", "elsewhere", "", "other")
	p.State, p.Properties["Stamp"], other.Properties["Stamp"] = flow.Enabled, new("old"), new("other")
	r.apply()
	p.State = flow.Running
	r.put("in", "a")
	r.apply()
	p.Properties["Stamp"] = new("new")
	r.apply()
	r.put("in", "b")
	r.advance(0)
	equal(t, "stamps", r.attributes("ok", "stamp"), "[old new]")
	equal(t, "events", events, "open other open old close old open new")
	equal(t, "totals", r.status("p").In.Count, 2)
}

func TestApplyUnderLoadLosesAndReordersNothing(t *testing.T) {
	r := newRig(t, swapAt(50))
	r.add("source", finite(3000, nil))
	p := r.add("p", stamp(&diary{}))
	p.AutoTerminated = []string{"failure"}
	r.connect("in", "source", "ok", "p").MaxCount = new(int64(70))
	r.connect("ok", "p", "ok", "end")
	for i := 0; r.queue("ok").Count < 3000 && i < 2000; i++ {
		p.Properties["Stamp"], p.State = new(fmt.Sprint(i)), []flow.State{flow.Running, flow.Running, flow.Enabled}[i%3]
		r.launch()
	}
	p.State = flow.Running
	r.apply()
	r.want("ok", numbers(3000)...)
}

func TestAStopInterruptsAStepAndKeepsItsFlowFile(t *testing.T) {
	r, entered := newRig(t), make(chan bool)
	p := r.between(each(func(c *proc.Ctx, f *proc.File) error {
		f.Set("filename", "changed")
		close(entered)
		<-c.Context().Done()
		return fmt.Errorf("waiting: %w", c.Context().Err())
	}), "ok", "failure")
	r.put("in", "a", "b")
	r.launch()
	<-entered
	p.State = flow.Enabled
	r.apply()
	r.want("in", "a", "b")
	equal(t, "bulletins", r.e.Bulletins(), "[]")
}

func TestApplyChangesNothingIfATaskDoesNotEndInTime(t *testing.T) {
	r, entered, proceed := newRig(t), make(chan bool, 2), make(chan bool)
	r.between(each(func(*proc.Ctx, *proc.File) error { entered <- true; <-proceed; return nil }), "ok", "failure")
	r.put("in", "a", "b")
	r.launch()
	<-entered
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	r.root = &flow.Group{}
	equal(t, "error", r.e.Apply(ended, r.plan()), context.Canceled)
	close(proceed)
	r.advance(0)
	r.want("ok", "a", "b")
}

func TestFlowFilesOfAnUnknownConnectionAreKept(t *testing.T) {
	r := newRig(t, swapAt(4))
	p := r.between(pass, "ok")
	p.State = flow.Enabled
	r.put("in", numbers(20)...)
	r.apply()
	known := r.root
	r.root = &flow.Group{}
	r.apply()
	r.restart()
	r.apply()
	r.wantCount("in", 20)
	contains(t, r.queue("in").Why, "this flow does not have")

	r.root, p.State = known, flow.Running
	r.apply()
	r.want("ok", numbers(20)...)
}

func TestAPanicFailsOneFlowFile(t *testing.T) {
	r := newRig(t)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error {
		if f.Get("filename") == "c" {
			panic("oops")
		}
		return nil
	}), "ok", "failure")
	r.put("in", "a", "b", "c", "d")
	r.apply()
	r.want("ok", "a", "b", "d")
	r.want("failure", "c")
	r.wantBulletin("a fault in the component: oops")
}

func TestAPanicInAHookLeavesTheCommitStanding(t *testing.T) {
	r := newRig(t)
	r.between(each(func(c *proc.Ctx, _ *proc.File) error { c.AfterCommit(func() { panic("oops") }); return nil }), "ok", "failure")
	r.put("in", "a", "b")
	r.apply()
	r.advance(time.Minute)
	r.want("ok", "a", "b")
	r.wantBulletin("oops")
}

func TestAResourceThatPanicsIsOpenedAgainWithBackOff(t *testing.T) {
	r, events := newRig(t), &diary{}
	p := r.between(func(s *proc.Spec) proc.Run {
		proc.Open(s, func(*proc.Ctx) (io.Closer, error) {
			return closer(func() error { events.note("closed"); return nil }), nil
		})
		proc.Open(s, func(c *proc.Ctx) (io.Closer, error) {
			if events.noteTime(c); r.elapsed() < 3*time.Second {
				panic("cannot open")
			}
			return closer(func() error { panic("cannot close") }), nil
		})
		return pass(s)
	}, "ok")
	r.put("in", "a")
	r.apply()
	contains(t, r.queue("in").Why, "It cannot start: a fault in the component: cannot open")
	r.advance(time.Minute)
	r.want("ok", "a")
	p.State = flow.Enabled
	r.apply()
	equal(t, "events", events, "0s closed 1s closed 3s closed")
	r.wantBulletin("It did not stop cleanly: a fault in the component: cannot close")
}

func TestCloseLeavesNoGoroutine(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r, entered := newRig(t, func(cfg *engine.Config) { cfg.Clock, cfg.Store.Manual = clock.Real{}, false }), make(chan bool)
	r.between(each(func(c *proc.Ctx, _ *proc.File) error { close(entered); <-c.Context().Done(); return c.Context().Err() }), "ok", "failure")
	r.add("busy", endless(10)).AutoTerminated = []string{"ok"}
	r.add("idle", looks(&diary{}, nil))
	addService(r.root, "down", func(*proc.Ctx, string) (greeter, error) { return greeter{}, errBroken })
	r.connection("in").Expiration = "1 hour"
	r.put("in", "a")
	r.launch()
	<-entered
	e := r.e
	r.close()
	if e.Apply(context.Background(), r.plan()) == nil {
		t.Error("a closed engine has taken a flow")
	}
}
