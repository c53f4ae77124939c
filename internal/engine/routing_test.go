package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"millrace/flowfile"
	"millrace/internal/flow"
	"millrace/proc"
)

var errBroken = errors.New("it is broken")

func failing(names ...string) spec {
	return each(func(_ *proc.Ctx, f *proc.File) error {
		for _, name := range names {
			if f.Get("filename") == name {
				f.Set("touched", "yes")
				return errors.Join(f.WriteBytes([]byte("half")), errBroken)
			}
		}
		return nil
	})
}

func TestFlowFilesCrossNestedGroups(t *testing.T) {
	r := newRig(t)
	port := func(id string) []*flow.Port { return []*flow.Port{{Common: named(id), State: flow.Running}} }
	inner := &flow.Group{Common: named("inner"), InputPorts: port("inner in"), OutputPorts: port("inner out")}
	inner.Processors = []*flow.Processor{newProcessor("p", pass)}
	connectIn(inner, "3", "inner in", "", "p")
	connectIn(inner, "4", "p", "ok", "inner out")
	outer := &flow.Group{Common: named("outer"), InputPorts: port("outer in"), OutputPorts: port("outer out"), Groups: []*flow.Group{inner}}
	connectIn(outer, "2", "outer in", "", "inner in")
	connectIn(outer, "5", "inner out", "", "outer out")
	r.root.Groups = []*flow.Group{outer}
	r.connect("left", "a", "", "funnel")
	r.connect("right", "b", "", "funnel")
	connectIn(r.root, "1", "funnel", "", "outer in")
	connectIn(r.root, "6", "outer out", "", "last")
	r.connect("out", "last", "", "end")

	inner.OutputPorts[0].State = flow.Enabled
	r.put("left", "a", "b")
	r.apply()
	r.put("right", "c")
	r.advance(0)
	r.want("4", "a", "b", "c")
	contains(t, r.queue("4").Why, "inner out is stopped")

	inner.OutputPorts[0].State = flow.Running
	r.apply()
	r.want("out", "a", "b", "c")
	equal(t, "stuck at the last funnel", r.queue("out").Stuck, false)
	equal(t, "path", r.status("p").Path(), "outer / inner / p")
}

func TestEachFurtherConnectionGetsAClone(t *testing.T) {
	r := newRig(t)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error { f.Set("seen", "yes"); return nil }), "ok", "failure")
	r.connect("second", "p", "ok", "fan")
	r.connect("third", "fan", "", "end")
	r.connect("fourth", "fan", "", "end")
	r.put("in", "a")
	original := r.list("in")[0].UUID
	r.apply()
	r.restart()

	ids := map[flowfile.UUID]bool{}
	for _, queue := range []string{"ok", "third", "fourth"} {
		r.want(queue, "a")
		equal(t, "attribute in "+queue, r.attributes(queue, "seen"), "[yes]")
		equal(t, "content in "+queue, r.content(r.list(queue)[0]), "a")
		ids[r.list(queue)[0].UUID] = true
	}
	if len(ids) != 3 || r.list("ok")[0].UUID != original {
		t.Errorf("the uuids are %v, from %v", ids, original)
	}
	events, _, err := r.e.Store().Lineage(context.Background(), r.list("fourth")[0].UUID, 100)
	if r.check(err); len(events) < 3 {
		t.Errorf("the last clone's lineage does not go back through two clones to its making: %v", events)
	}
}

func TestAFailureIsUndoneAloneInItsBatch(t *testing.T) {
	r := newRig(t)
	r.between(failing("5"), "ok", "failure")
	r.put("in", numbers(8)...)
	r.apply()
	r.want("ok", "0", "1", "2", "3", "4", "6", "7")
	r.want("failure", "5")
	failed := r.list("failure")[0]
	equal(t, "attributes", failed.Attrs.Map(), map[string]string{"filename": "5", "error.message": "it is broken"})
	equal(t, "content", r.content(failed), "5")
	equal(t, "failures", r.status("p").Failed, 1)
	r.wantBulletin("it is broken. Sent to failure unchanged")
}

func TestAutoTerminatedFlowFilesEnd(t *testing.T) {
	r := newRig(t)
	r.between(failing("b")).AutoTerminated = []string{"ok", "failure"}
	r.put("in", "a", "b", "c")
	r.apply()
	equal(t, "routed", r.status("p").Routed, map[string]int{"ok": 2, "failure": 1})
	r.wantBulletin("auto-terminated, so it is dropped")
	r.restart()
	equal(t, "queues", r.e.Status().Queues, "[]")
}

func TestAnUnroutedFlowFileFails(t *testing.T) {
	r := newRig(t)
	r.between(func(s *proc.Spec) proc.Run {
		ok := s.Rel("ok", "")
		s.Failure("failure", "")
		return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
			f.To(ok).Child(proc.Content{})
			return nil
		})
	}, "ok", "failure")
	r.put("in", "a")
	r.apply()
	r.want("ok")
	r.want("failure", "a")
	r.wantBulletin("neither routed nor dropped")
}

func TestAPenalizedFlowFileWaitsAndOthersPassIt(t *testing.T) {
	r := newRig(t)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error {
		if f.Get("filename") == "slow" {
			f.Penalize()
		}
		return nil
	}), "failure").Penalty = "10 sec"
	r.connect("mid", "p", "ok", "funnel")
	r.connect("out", "funnel", "", "end")
	r.put("in", "slow", "quick")
	r.apply()
	r.advance(10*time.Second - time.Millisecond)
	r.want("out", "quick")
	r.advance(time.Millisecond)
	r.want("out", "quick", "slow")
}

func TestAPassingErrorLeavesTheFlowFileQueued(t *testing.T) {
	r, tries := newRig(t), &diary{}
	r.between(each(func(c *proc.Ctx, _ *proc.File) error {
		if tries.noteTime(c); r.elapsed() < time.Minute {
			return proc.Retry(errBroken)
		}
		return nil
	}), "ok", "failure")
	r.put("in", "a")
	r.apply()
	contains(t, r.queue("in").Why, "it is broken")
	r.advance(time.Hour)
	equal(t, "tries", tries, "0s 30s 1m0s")
	r.want("ok", "a")
}

func TestErrorsDoNotSpinWithoutAPenalty(t *testing.T) {
	r := newRig(t)
	r.between(each(func(*proc.Ctx, *proc.File) error { return proc.Retry(errBroken) }), "ok", "failure").Penalty = "0 sec"
	r.put("in", "a")
	r.apply()
	r.advance(10 * time.Second)
	if runs := r.status("p").Runs; runs < 10 || runs > 20 {
		t.Errorf("%d runs in ten seconds", runs)
	}
}

func TestAFailureThatLoopsStraightBackWaits(t *testing.T) {
	for _, back := range []string{"p", "start"} { // the second is the funnel before it
		r := newRig(t)
		r.between(failing("a"), "ok")
		r.connect("loop", "p", "failure", back)
		r.put("in", "a")
		r.apply()
		r.advance(time.Minute)
		equal(t, "failures", r.status("p").Failed, 3)
		r.want("loop", "a")
	}
}

func TestABatchFailsOneMemberOrAll(t *testing.T) {
	r := newRig(t)
	r.between(func(s *proc.Spec) proc.Run {
		ok := s.Rel("ok", "")
		s.Failure("failure", "")
		return proc.Batch(func() int { return 3 }, func(c *proc.Ctx, files []*proc.File) error {
			c.Count("calls", 1)
			files[0].To(ok)
			files[1].Fail(errors.New("alone"))
			if files[2].To(ok).Get("filename") == "5" {
				return errBroken
			}
			return nil
		})
	}, "ok", "failure")
	r.put("in", numbers(6)...)
	r.apply()
	r.want("ok", "0", "2")
	r.want("failure", "1", "3", "4", "5")
	equal(t, "reasons", r.attributes("failure", proc.ErrorAttribute), "[alone it is broken alone it is broken]")
	equal(t, "counters", r.e.Counters("p"), "map[calls:1]")
}
