package engine_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/proc"
)

// tallying adds one to a number in a shared table, gives it to the FlowFile, and then fails those named "bad".
var tallying = each(func(c *proc.Ctx, f *proc.File) error {
	table, err := c.Shared("tally", time.Minute)
	if err != nil {
		return err
	}
	text, _ := table.Get("n")
	n, _ := strconv.Atoi(text)
	table.Set("n", strconv.Itoa(n+1))
	if f.SetInt("n", int64(n+1)); f.Get("filename") == "bad" {
		return errors.New("bad")
	}
	return nil
})

func TestTasksThatShareATableLoseNoChange(t *testing.T) {
	r := newRig(t, untilIdle)
	for _, name := range []string{"p", "q"} {
		p := r.add(name, tallying)
		p.Tasks, p.AutoTerminated = 3, []string{"failure"}
		r.connect(name+".in", "start", "", name)
		r.connect(name+".out", name, "ok", "end")
		r.put(name+".in", append(numbers(500), "bad", "last")...)
	}
	r.drain()
	seen := map[string]bool{}
	for _, n := range append(r.attributes("p.out", "n"), r.attributes("q.out", "n")...) {
		seen[n] = true
	}
	equal(t, "different numbers", len(seen), 1002)
	equal(t, "the table", r.e.Store().Table("shared/tally"), map[string]string{"n": "1002"})
}

func TestASharedTableIsListedAndClearedThroughItsService(t *testing.T) {
	r := newRig(t)
	class := newClass()
	proc.RegisterService(class, func(s *proc.Spec) proc.Enable[int] {
		s.Shares("A number.", func() (string, any) { return "tally", nil })
		return func(*proc.Ctx) (int, error) { return 0, nil }
	})
	r.root.Services = []*flow.Service{{Configurable: flow.Configurable{Common: named("s"), Type: class, State: flow.Disabled}}}
	r.between(tallying, "ok", "failure")
	r.put("in", numbers(12)...)
	r.apply()
	equal(t, "the state", r.e.State("s"), map[string]string{"n": "2 bytes"})
	r.check(r.e.ClearState("s", nil, "ada"))
	r.put("in", "again")
	r.advance(0)
	equal(t, "the next number", r.attributes("ok", "n")[12], "1")
}

func TestARehearsalStartsFromTheRealTableAndLeavesItAlone(t *testing.T) {
	real := newRig(t)
	real.between(tallying, "ok", "failure")
	real.put("in", "a", "b")
	real.apply()

	r := newRig(t, func(cfg *engine.Config) {
		own := cfg.Store
		*cfg = real.e.Rehearsal()
		cfg.Store = own
	})
	r.between(tallying, "ok", "failure")
	r.put("in", "c")
	r.drain()
	equal(t, "its number", r.attributes("ok", "n"), []string{"3"})
	equal(t, "the real table", real.e.Store().Table("shared/tally"), map[string]string{"n": "2"})
}
