package engine_test

import (
	"slices"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/proc"
	"millrace/vfs/memfs"
)

// manyChildren is more than a session keeps in memory.
const manyChildren = 9000

func TestAHugeSplitIsSpilledInOrderAndSurvivesACrash(t *testing.T) {
	r := newRig(t)
	r.between(split(manyChildren, nil), "ok", "failure")
	r.connect("copy", "p", "ok", "end")
	r.put("in", "parent")
	r.apply()
	equal(t, "in memory", r.inMemory(), 0)
	equal(t, "out", r.status("p").Out, engine.Amount{Count: 2 * manyChildren, Bytes: 2 * manyChildren})

	r.check(r.e.Store().Flush())
	r.resumeFrom(r.disk.PowerCut(memfs.Nothing))
	r.connect("out", "end", "", "beyond")
	r.connection("copy").Destination.ID = "beyond"
	r.apply()
	r.want("in")
	for _, queue := range []string{"out", "copy"} {
		r.want(queue, numbers(manyChildren)...)
		equal(t, "what was set after the spill", slices.Compact(r.attributes(queue, "of")), []int{manyChildren})
		equal(t, "content", r.content(r.list(queue)[0]), "p")
	}
}

func TestASpilledSplitThatFailsLeavesNoChild(t *testing.T) {
	r := newRig(t)
	r.between(split(manyChildren, func(*proc.Ctx) error { return errBroken }), "ok", "failure")
	r.put("in", "parent")
	r.apply()
	r.want("ok")
	r.restart()
	r.want("ok")
	r.want("failure", "parent")
}

func TestACrashDuringASpillLeavesTheParent(t *testing.T) {
	r := newRig(t)
	var crashed *memfs.FS
	r.between(split(manyChildren, func(*proc.Ctx) error {
		err := r.e.Store().Flush()
		crashed = r.disk.PowerCut(memfs.Nothing)
		return err
	}), "ok", "failure")
	r.put("in", "parent")
	r.apply()
	r.resumeFrom(crashed)
	r.want("in", "parent")
	r.want("ok")
}

func TestARetryUndoesASpill(t *testing.T) {
	r := newRig(t)
	p := r.between(split(manyChildren, nil), "ok", "failure")
	p.Retried, p.RetryCount = []string{"ok"}, new(1)
	r.put("in", "parent")
	r.apply()
	r.want("in", "parent")
	r.want("ok")
	r.advance(time.Minute)
	r.wantCount("ok", manyChildren)
}

func TestAChildThatIsSpilledBetweenItsRoutesTakesThemAll(t *testing.T) {
	r := newRig(t)
	r.between(func(s *proc.Spec) proc.Run {
		rels := []*proc.Rel{s.Rel("a", ""), s.Rel("b", ""), s.Rel("c", ""), s.Rel("d", ""), s.Rel("e", "")}
		return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
			for range 2000 {
				child := f.Child(proc.Content{})
				for _, rel := range rels {
					child.To(rel)
				}
			}
			f.Drop()
			return nil
		})
	}, "a", "b", "c", "d", "e")
	r.put("in", "parent")
	r.apply()
	equal(t, "routed", r.status("p").Routed, "map[a:2000 b:2000 c:2000 d:2000 e:2000]")
}
