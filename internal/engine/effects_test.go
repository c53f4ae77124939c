package engine_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/internal/flow"
	"millrace/proc"
	"millrace/vfs/memfs"
)

// numberer counts FlowFiles in its state and in a counter, and then fails one named "bad".
func numberer(s *proc.Spec) proc.Run {
	s.State("A count.")
	return each(func(c *proc.Ctx, f *proc.File) error {
		text, _ := c.State().Get("n")
		n, _ := strconv.Atoi(text)
		c.State().Set("n", strconv.Itoa(n+1))
		c.Count("files", 1)
		if f.SetInt("n", int64(n+1)).Get("filename") == "bad" {
			return errBroken
		}
		return nil
	})(s)
}

// notedDebt declares a debt that is settled by noting it, unless try fails.
func notedDebt(s *proc.Spec, outside *diary, try func(*proc.Ctx) error) *proc.Debt {
	return s.Debt("remove", func(c *proc.Ctx, owed []proc.Owed) error {
		if try != nil {
			if err := try(c); err != nil {
				return err
			}
		}
		for _, debt := range owed {
			outside.note("settled " + debt.Key)
		}
		return nil
	})
}

func debtor(outside *diary, try func(*proc.Ctx) error) spec {
	return func(s *proc.Spec) proc.Run {
		debt := notedDebt(s, outside, try)
		return each(func(c *proc.Ctx, f *proc.File) error { c.Owe(debt, f.Get("filename"), ""); return nil })(s)
	}
}

func TestStateAndCountersCommitWithTheirFlowFiles(t *testing.T) {
	r := newRig(t)
	r.between(numberer, "ok", "failure")
	r.put("in", "a", "b", "bad", "c")
	r.apply()
	r.put("later", "d")
	r.check(r.e.Store().Flush())
	r.connect("later", "elsewhere", "", "p")
	r.apply()
	r.resumeFrom(r.disk.PowerCut(memfs.Nothing))
	equal(t, "state after the crash", r.e.State("p"), "map[n:3]")
	r.apply()
	equal(t, "numbers", r.attributes("ok", "n"), "[1 2 3 4]")
	equal(t, "counters", r.e.Counters("p"), "map[files:4]")
}

func TestStateShowsWhatIsNotYetCommitted(t *testing.T) {
	r, seen := newRig(t), &diary{}
	r.between(func(s *proc.Spec) proc.Run {
		s.State("Names.")
		return each(func(c *proc.Ctx, f *proc.File) error {
			if name, remove := strings.CutPrefix(f.Get("filename"), "-"); remove {
				c.State().Delete(name)
			} else {
				c.State().Set(name, "")
			}
			seen.note(slices.Sorted(c.State().Keys()))
			return nil
		})(s)
	}, "ok", "failure")
	r.put("in", "a", "b", "-a", "c", "-b", "a")
	r.apply()
	equal(t, "keys", seen, "[a] [a b] [b] [b c] [c] [a c]")
	equal(t, "stored keys", slices.Sorted(maps.Keys(r.e.State("p"))), "[a c]")
}

func TestNothingIsAcknowledgedBeforeItIsDurable(t *testing.T) {
	r := newRig(t)
	var crashed *memfs.FS
	r.between(each(func(c *proc.Ctx, _ *proc.File) error {
		c.AfterCommit(func() { crashed = r.disk.PowerCut(memfs.Nothing) })
		return nil
	}), "ok", "failure")
	r.put("in", "a")
	r.apply()
	r.resumeFrom(crashed)
	r.want("ok", "a")
}

func TestAStepThatWritesSeesOnlyDurableFlowFiles(t *testing.T) {
	r := newRig(t)
	var crashed *memfs.FS
	r.between(func(*proc.Spec) proc.Run {
		return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
			crashed = r.disk.PowerCut(memfs.Nothing)
			f.Drop()
			return nil
		})
	})
	r.put("in", "a")
	r.apply()
	r.resumeFrom(crashed)
	r.want("in", "a")
}

func TestAFailedFlushAcknowledgesNothingAndStopsTheFlow(t *testing.T) {
	r, outside := newRig(t), &diary{}
	r.between(debtor(outside, nil), "ok", "failure")
	r.apply()
	r.disk.SetHook(func(op memfs.Op) error {
		if op.IsFlush() {
			return syscall.EIO
		}
		return nil
	})
	r.put("in", "a")
	r.advance(time.Hour)
	equal(t, "outside", outside, "")
	equal(t, "running", r.status("p").Running, false)
	contains(t, r.e.Wait(r.patience()).Error(), "a flush failed")
	r.resumeFrom(r.disk.PowerCut(memfs.Nothing))
}

func TestADebtIsTriedAgainWithBackOff(t *testing.T) {
	r, outside := newRig(t), &diary{}
	var broken atomic.Bool
	r.between(debtor(outside, func(c *proc.Ctx) error {
		if outside.noteTime(c); broken.Load() {
			panic("oops")
		}
		return nil
	}), "ok", "failure")
	r.apply()
	for _, name := range []string{"a", "b"} {
		broken.Store(true)
		r.put("in", name)
		r.advance(5 * time.Second)
		contains(t, r.status("p").Trouble, "1 change outside the flow still to make")
		broken.Store(false)
		r.advance(5 * time.Second)
	}
	r.want("ok", "a", "b")
	r.restart()
	r.apply()
	equal(t, "outside", outside, "0s 1s 3s 7s settled a 10s 11s 13s 17s settled b")
}

// crashWhileOwing leaves r after a crash between a commit and the settling of its debt.
func crashWhileOwing(r *rig, outside *diary) *flow.Processor {
	var crashed *memfs.FS
	p := r.between(debtor(outside, func(*proc.Ctx) error {
		if crashed == nil {
			crashed = r.disk.PowerCut(memfs.Nothing)
			return errBroken
		}
		return nil
	}), "ok", "failure")
	r.put("in", "a")
	r.apply()
	r.resumeFrom(crashed)
	r.want("ok", "a")
	return p
}

func TestAStoppedProcessorShowsItsDebtsAndSettlesThemWhenStarted(t *testing.T) {
	r, outside := newRig(t), &diary{}
	p := crashWhileOwing(r, outside)
	p.State = flow.Enabled
	r.apply()
	r.advance(time.Hour)
	equal(t, "outside", outside, "")
	equal(t, "trouble", r.status("p").Trouble, "It has 1 change outside the flow still to make: it makes them when it is started")

	p.State = flow.Running
	r.apply()
	equal(t, "outside", outside, "settled a")
	equal(t, "trouble", r.status("p").Trouble, "")
}

func TestTheDebtsOfARemovedProcessorAreReportedOnce(t *testing.T) {
	r := newRig(t)
	crashWhileOwing(r, &diary{})
	r.root = &flow.Group{}
	r.apply()
	r.apply()
	equal(t, "bulletins", len(r.bulletins(`p is no longer in the flow, and had 1 change outside it still to make, such as remove "a"`)), 1)
}

func TestABatchOwesNothingForContentThatWasNotStored(t *testing.T) {
	r, outside := newRig(t), &diary{}
	r.between(func(s *proc.Spec) proc.Run {
		ok, debt := s.Rel("ok", ""), notedDebt(s, outside, nil)
		return proc.Batch(proc.Auto, func(c *proc.Ctx, files []*proc.File) error {
			c.Owe(debt, "a", "")
			_, _ = files[0].To(ok).Create().Write(make([]byte, 2000))
			return nil
		})
	}, "ok")
	r.disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Write && strings.Contains(op.Path, "content") {
			return syscall.ENOSPC
		}
		return nil
	})
	r.put("in", "a")
	r.apply()
	r.want("in", "a")
	equal(t, "outside", outside, "")
	r.disk.SetHook(nil)
	r.advance(time.Minute)
	r.want("ok", "a")
	equal(t, "outside", outside, "settled a")
}

func TestAnInterruptedIntentIsCleanedUpAndShownToTheNextTry(t *testing.T) {
	r, outside := newRig(t), &diary{}
	var crashed *memfs.FS
	r.between(func(s *proc.Spec) proc.Run {
		s.OnInterrupted(func(_ *proc.Ctx, notes []string) error { outside.note(notes); return nil })
		return each(func(c *proc.Ctx, f *proc.File) error {
			if note, ok := f.Interrupted(); ok {
				f.Set("after", note)
				return nil
			}
			f.Intend("write a.tmp")
			err := c.LogIntents()
			crashed = r.disk.PowerCut(memfs.Nothing)
			return err
		})(s)
	}, "ok", "failure")
	r.put("in", "a")
	r.apply()
	r.resumeFrom(crashed)
	r.apply()
	equal(t, "the next try saw", r.attributes("ok", "after"), "[write a.tmp]")
	r.restart()
	r.apply()
	equal(t, "cleaned up", outside, "[write a.tmp]")
}
