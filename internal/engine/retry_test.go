package engine_test

import (
	"testing"
	"time"

	"millrace/proc"
)

func TestARetriedRelationshipBacksOffAndThenRoutes(t *testing.T) {
	r, tries := newRig(t), &diary{}
	p := r.between(each(func(c *proc.Ctx, f *proc.File) error {
		if f.Get("filename") == "good" {
			return nil
		}
		tries.noteTime(c)
		return errBroken
	}), "ok", "failure")
	p.Retried, p.RetryCount, p.Penalty, p.MaxBackoff = []string{"failure"}, new(4), "1 sec", "5 sec"
	r.put("in", "bad", "good")
	r.apply()
	r.want("ok", "good")
	r.wantBulletin("It will be retried")
	r.advance(time.Hour)
	equal(t, "tries", tries, "0s 1s 3s 7s 12s")
	r.want("failure", "bad")
}

func TestARetryThatYieldsKeepsTheOrder(t *testing.T) {
	r := newRig(t)
	p := r.between(each(func(_ *proc.Ctx, f *proc.File) error {
		if f.Get("filename") == "2" && r.elapsed() < 3*time.Second {
			return errBroken
		}
		return nil
	}), "ok", "failure")
	p.Retried, p.Backoff = []string{"failure"}, "YIELD_PROCESSOR"
	r.put("in", numbers(5)...)
	r.apply()
	r.advance(2999 * time.Millisecond)
	r.want("ok", "0", "1")
	r.advance(time.Millisecond)
	r.want("ok", numbers(5)...)
}

func TestARetryUndoesAllThatWasDone(t *testing.T) {
	r, outside := newRig(t), &diary{}
	p := r.between(func(s *proc.Spec) proc.Run {
		ok, again := s.State("A count.").Rel("ok", ""), s.Rel("again", "")
		debt := notedDebt(s, outside, nil)
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			name := f.Get("filename")
			seen, _ := c.State().Get("seen")
			c.State().Set("seen", seen+name)
			c.Count("files", 1)
			if f.To(ok); name == "b" {
				c.Owe(debt, name, "")
				c.AfterCommit(func() { outside.note("acknowledged") })
				c.OnRollback(func() { outside.note("undone") })
				f.Child(proc.Content{}).To(again)
			}
			return nil
		})
	}, "ok", "again")
	p.Retried, p.RetryCount = []string{"again"}, new(1)
	r.put("in", "a", "b", "c")
	r.apply()
	r.want("ok", "a", "c")
	equal(t, "outside", outside, "undone")
	r.advance(time.Minute)
	r.want("again", "b")
	equal(t, "outside", outside, "undone settled b acknowledged")
	equal(t, "state", r.e.State("p"), "map[seen:acb]")
	equal(t, "counters", r.e.Counters("p"), "map[files:3]")
}

func TestABatchThatOwesIsRetriedAsAWhole(t *testing.T) {
	r, outside := newRig(t), &diary{}
	p := r.between(func(s *proc.Spec) proc.Run {
		rels, debt := []*proc.Rel{s.Rel("ok", ""), s.Rel("again", "")}, notedDebt(s, outside, nil)
		return proc.Batch(func() int { return 2 }, func(c *proc.Ctx, files []*proc.File) error {
			for i, f := range files {
				c.Owe(debt, f.To(rels[i]).Get("filename"), "")
			}
			return nil
		})
	}, "ok", "again")
	p.Retried, p.RetryCount = []string{"again"}, new(1)
	r.put("in", "a", "b")
	r.apply()
	r.want("in", "a", "b")
	equal(t, "outside", outside, "")
	r.advance(time.Minute)
	r.want("again", "b")
	equal(t, "outside", outside, "settled a settled b")
}

func TestAJoinIsRetriedWithItsParentsAndItsClones(t *testing.T) {
	for _, retried := range []string{"joined", "copy", "original"} {
		r := newRig(t)
		p := r.between(func(s *proc.Spec) proc.Run {
			joined, copied, original := s.Rel("joined", ""), s.Rel("copy", ""), s.Rel("original", "")
			return proc.Manual(func(_ *proc.Ctx, q *proc.Queue) error {
				files := q.Take(2)
				q.Join(files).Set("filename", "ab").To(joined).To(copied)
				files[0].To(original)
				files[1].Drop()
				return nil
			})
		}, "joined", "copy", "original")
		p.Retried, p.RetryCount = []string{retried}, new(2)
		r.put("in", "a", "b")
		r.apply()
		r.want("in", "a", "b")
		r.advance(time.Hour)
		r.want("joined", "ab")
		r.want("copy", "ab")
		r.want("original", "a")
		equal(t, "runs", r.status("p").Runs, 3)
	}
}
