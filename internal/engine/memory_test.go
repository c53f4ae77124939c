package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/proc"
)

func budget(cfg *engine.Config) { cfg.Memory = 1 << 20 }

func TestARequestBeyondTheBudgetFailsAtOnce(t *testing.T) {
	r := newRig(t, budget)
	r.between(each(func(_ *proc.Ctx, f *proc.File) error { _, err := f.Bytes(); return err }), "ok", "failure")
	for name, size := range map[string]int{"fits": 1 << 20, "too large": 2 << 20} {
		r.check(r.e.Put("in", map[string]string{"filename": name}, make([]byte, size)))
	}
	r.apply()
	r.want("ok", "fits")
	r.want("failure", "too large")
	r.wantBulletin("it needs 2 MB in memory at once, and the budget is 1,024 KB")
}

func TestTasksTakeTurnsAtTheBudgetAndAPanicReturnsIt(t *testing.T) {
	r := newRig(t, budget)
	var arrived, inside, overlaps atomic.Int64
	all := make(chan bool)
	r.between(each(func(c *proc.Ctx, f *proc.File) error {
		if arrived.Add(1) == 4 {
			close(all)
		}
		if err := c.Reserve(600 << 10); err != nil {
			return err
		}
		overlaps.Add(inside.Add(1) - 1)
		<-all
		if inside.Add(-1); f.Get("filename") == "0" {
			panic("oops")
		}
		return nil
	}), "ok", "failure").Tasks = 4
	r.put("in", numbers(20)...)
	r.apply()
	r.wantCount("ok", 19)
	equal(t, "overlaps", overlaps.Load(), 0)
}

func TestTasksThatEachWantMoreDoNotDeadlock(t *testing.T) {
	r := newRig(t, budget)
	var holding atomic.Int64
	both := make(chan bool)
	r.between(each(func(c *proc.Ctx, _ *proc.File) error {
		if err := c.Reserve(500 << 10); err != nil {
			return err
		}
		if holding.Add(1) == 2 {
			close(both)
		}
		<-both
		return c.Reserve(500 << 10)
	}), "ok", "failure").Tasks = 2
	r.put("in", "a", "b")
	r.apply()
	r.wantBulletin("other processors are using the memory budget. It stays queued")
	r.advance(time.Hour)
	r.wantCount("ok", 2)
}

func TestAHopAllocatesOnlyTheNextVersion(t *testing.T) {
	const files, hops = 1000, 10
	r := newRig(t, func(cfg *engine.Config) { cfg.Store.Sizes.JournalSegment = 0 })
	from := "start"
	for i, id := range numbers(hops) {
		r.add(id, each(func(_ *proc.Ctx, f *proc.File) error { f.Set("a", "1"); return nil })).AutoTerminated = []string{"failure"}
		r.connect("to "+id, from, "ok", id)
		if from = id; i == hops-1 {
			r.root.Processors[i].AutoTerminated = []string{"ok", "failure"}
		}
	}
	r.add("split", split(files, nil)).AutoTerminated = []string{"failure"}
	r.connect("in", "elsewhere", "", "split")
	r.connect("children", "split", "ok", "start")
	r.apply()
	round := func() { r.put("in", "parent"); r.advance(0) }
	round()
	each := testing.AllocsPerRun(5, round) / (files * hops)
	equal(t, "arrived", r.status(from).In.Count, 7*files)
	// A record and a layer of attributes, and a share of the split and the funnel.
	if t.Log(each); each > 2.7 {
		t.Errorf("%.2f allocations for each hop", each)
	}
}
