package engine_test

import (
	"io"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/proc"
)

// A turnstile holds a component at each point that it passes, until the test has looked.
type turnstile chan struct{}

func (s turnstile) pass() { s <- struct{}{}; <-s }

func (s turnstile) look(r *rig, id string, phase engine.Phase) {
	r.t.Helper()
	<-s
	equal(r.t, "activity", r.e.Activity(id), engine.Activity{Phase: phase, Tasks: 1})
	s <- struct{}{}
}

func (s turnstile) processor(spec *proc.Spec) proc.Run {
	proc.Open(spec, func(*proc.Ctx) (io.Closer, error) {
		s.pass()
		return closer(func() error { s.pass(); return nil }), nil
	})
	return each(func(*proc.Ctx, *proc.File) error { s.pass(); return nil })(spec)
}

func TestAProcessorHasATaskUntilItHasStopped(t *testing.T) {
	r, gate := newRig(t), make(turnstile)
	p := r.between(gate.processor, "ok", "failure")
	r.put("in", "a")
	r.launch()
	gate.look(r, "p", engine.Starting)
	gate.look(r, "p", engine.Running)
	r.advance(0)
	equal(t, "idle", r.e.Activity("p"), engine.Activity{Phase: engine.Running})
	equal(t, "queued", r.e.Queued("ok"), engine.Amount{Count: 1, Bytes: 1})

	p.State = flow.Enabled
	r.launch()
	gate.look(r, "p", engine.Stopping)
	r.advance(0)
	equal(t, "stopped", r.e.Activity("p"), engine.Activity{Phase: engine.Stopped})

	r.put("in", "b")
	r.check(r.e.RunOnce("p"))
	for range 3 {
		gate.look(r, "p", engine.Running)
	}
	r.advance(0)
	equal(t, "after a single run", r.e.Activity("p"), engine.Activity{Phase: engine.Stopped})
}

func TestAServiceIsEnablingWhileItFails(t *testing.T) {
	r, gate := newRig(t), make(turnstile)
	s := addService(r.root, "s", func(_ *proc.Ctx, word string) (greeter, error) {
		if r.elapsed() < 10*time.Second {
			return greeter{}, errBroken
		}
		return greeter{word, func() error { gate.pass(); return nil }}, nil
	})
	r.apply()
	equal(t, "phase", r.e.Activity("s").Phase, engine.Enabling)
	contains(t, r.e.Activity("s").Trouble, "it is broken")
	r.advance(time.Minute)
	equal(t, "enabled", r.e.Activity("s"), engine.Activity{Phase: engine.Enabled})

	s.State = flow.Disabled
	applied := make(chan error)
	go func() { applied <- r.e.Apply(t.Context(), r.plan()) }()
	gate.look(r, "s", engine.Disabling)
	r.check(<-applied)
	equal(t, "disabled", r.e.Activity("s"), engine.Activity{Phase: engine.Disabled})
}
