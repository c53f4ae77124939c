package engine_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/proc"
	"millrace/vfs/memfs"
)

func prioritized(c *flow.Connection, by ...flow.Prioritizer) {
	c.Prioritizers = nil
	for _, name := range by {
		c.Prioritizers = append(c.Prioritizers, "org.apache.nifi.prioritizer."+string(name))
	}
}

func TestPrioritizers(t *testing.T) {
	// They are made in the order of the alphabet, a second apart, and arrive as c, d, e, f, g, a, b.
	priorities := map[string]string{"a": "10", "b": "9", "c": "high", "d": "-1", "f": "9", "g": "alpha"}
	for _, c := range []struct {
		by   []flow.Prioritizer
		want string
	}{
		{nil, "c d e f g a b"},
		{[]flow.Prioritizer{flow.FirstInFirstOut}, "c d e f g a b"},
		{[]flow.Prioritizer{flow.OldestFirst}, "a b c d e f g"},
		{[]flow.Prioritizer{flow.NewestFirst}, "g f e d c b a"},
		{[]flow.Prioritizer{flow.PriorityAttribute}, "d f b a g c e"},
		{[]flow.Prioritizer{flow.PriorityAttribute, flow.OldestFirst}, "d b f a g c e"},
	} {
		for _, inMemory := range []int{100, 2, 1} {
			r := newRig(t, swapAt(inMemory))
			p := r.between(pass, "ok")
			p.State = flow.Enabled
			prioritized(r.connection("in"), c.by...)
			r.apply()
			for _, name := range strings.Fields("a b c d e f g") {
				attributes, queue := map[string]string{"filename": name}, "in"
				if priority, ok := priorities[name]; ok {
					attributes["priority"] = priority
				}
				if name < "c" {
					queue = "late"
				}
				r.check(r.e.Put(queue, attributes, nil))
				r.advance(time.Second)
			}
			r.connect("late", "elsewhere", "", "start")
			r.apply()
			r.want("in", strings.Fields(c.want)...)
			r.restart()
			p.State = flow.Running
			r.apply()
			r.want("ok", strings.Fields(c.want)...)
		}
	}
}

// deepQueue fills "q", before the stopped processor that it returns, with FlowFiles of random priority.
func deepQueue(r *rig, count int) (p *flow.Processor, byPriority []string) {
	priorities := rand.New(rand.NewPCG(1, 2)).Perm(count)
	r.add("source", finite(count, func(f *proc.File, i int) { f.SetInt("priority", int64(priorities[i])) }))
	p = r.add("p", pass)
	p.State = flow.Enabled
	r.connect("q", "source", "ok", "p")
	r.connect("ok", "p", "ok", "end")
	r.apply()
	byPriority = make([]string, count)
	for i, priority := range priorities {
		byPriority[priority] = strconv.Itoa(i)
	}
	return p, byPriority
}

func (r *rig) inMemory() int {
	records, _ := r.e.Store().Queued()
	return len(records)
}

func TestADeepQueueSwapsAndKeepsItsOrderOverACrash(t *testing.T) {
	r := newRig(t, swapAt(100))
	p, _ := deepQueue(r, 3000)
	if n := r.inMemory(); n > 100 {
		t.Errorf("%d FlowFiles are in memory", n)
	}
	r.check(r.e.Store().Flush())
	r.resumeFrom(r.disk.PowerCut(memfs.Nothing))
	r.want("q", numbers(3000)...)
	p.State = flow.Running
	r.apply()
	r.want("ok", numbers(3000)...)
}

func TestANewPrioritizerAppliesToWhatIsSwapped(t *testing.T) {
	r := newRig(t, swapAt(100))
	p, byPriority := deepQueue(r, 1000)
	prioritized(r.connection("q"), flow.PriorityAttribute)
	p.State = flow.Running
	r.apply()
	r.want("ok", byPriority...)
}

func TestADeepPriorityQueueIsNotRewrittenForEachMemoryful(t *testing.T) {
	const count = 16_000
	// paged returns the bytes of all the pages that were written, since nothing here reclaims any.
	paged := func(by flow.Prioritizer) (bytes float64) {
		r := newRig(t, swapAt(160), func(cfg *engine.Config) { cfg.Store.Sizes.Inline = 1 })
		left := 0
		p := r.between(each(func(_ *proc.Ctx, f *proc.File) error {
			if left++; by == flow.PriorityAttribute && f.Get("priority") != strconv.Itoa(left-1) {
				return errBroken
			}
			return nil
		}), "failure")
		p.State, p.AutoTerminated = flow.Enabled, []string{"ok"}
		prioritized(r.connection("in"), by)
		r.apply()
		for _, priority := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
			r.check(r.e.Put("in", map[string]string{"priority": strconv.Itoa(priority)}, nil))
		}
		p.State = flow.Running
		r.apply()
		equal(t, "in order", r.status("p").Routed, map[string]int{"ok": count})
		entries, err := r.disk.ReadDir("/data/content")
		r.check(err)
		for _, entry := range entries {
			info, err := entry.Info()
			r.check(err)
			bytes += float64(info.Size())
		}
		return bytes
	}
	times := paged(flow.PriorityAttribute) / paged(flow.FirstInFirstOut)
	if t.Logf("each FlowFile was written %.1f times", times); times < 1.1 || times > 3 {
		t.Error("a hundred memoryfuls should take a few passes")
	}
}

func TestSwappedPenaltiesAreKept(t *testing.T) {
	r := newRig(t, swapAt(10))
	r.between(each(func(_ *proc.Ctx, f *proc.File) error { f.Penalize(); return nil }), "failure")
	r.connect("mid", "p", "ok", "funnel")
	r.connect("out", "funnel", "", "end")
	r.put("in", numbers(100)...)
	r.apply()
	r.advance(29 * time.Second)
	if r.want("out"); r.inMemory() > 10 {
		t.Errorf("%d FlowFiles are in memory", r.inMemory())
	}
	r.advance(time.Second)
	r.want("out", numbers(100)...)
}

func TestAQueueThatCannotSwapStaysWhole(t *testing.T) {
	r := newRig(t, swapAt(100), func(cfg *engine.Config) { cfg.Store.Sizes.Inline = 1 })
	var writes atomic.Int64
	r.disk.SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Write && strings.Contains(op.Path, "content") && writes.Add(1) > 6 {
			return syscall.ENOSPC
		}
		return nil
	})
	p, _ := deepQueue(r, 500)
	r.wantBulletin("a long queue stays in memory")
	r.want("q", numbers(500)...)
	r.disk.SetHook(nil)
	p.State = flow.Running
	r.apply()
	r.advance(time.Second)
	r.want("ok", numbers(500)...)
}

func TestFlowFilesExpireBeforeAStoppedProcessor(t *testing.T) {
	for _, inMemory := range []int{1000, 4} {
		r := newRig(t, swapAt(inMemory))
		r.between(pass, "ok").State = flow.Enabled
		r.connection("in").Expiration = "1 min"
		r.apply()
		r.put("in", numbers(20)...)
		r.advance(30 * time.Second)
		r.put("in", "young")
		r.advance(30 * time.Second)
		r.wantCount("in", 21)
		r.advance(time.Second)
		r.want("in", "young")
		equal(t, "expired", r.queue("in").Expired, 20)

		r.restart()
		r.apply()
		r.want("in", "young")
		r.advance(30 * time.Second)
		r.want("in")
	}
}

func TestAnExpiredFlowFileIsNeverProcessed(t *testing.T) {
	r := newRig(t)
	r.between(pass, "ok")
	r.connection("in").Expiration = "1 min"
	r.put("in", "old", "older")
	r.advance(time.Hour)
	r.put("in", "young")
	r.apply()
	r.want("ok", "young")
	r.want("in")
}

func TestExpiryLiftsBackPressure(t *testing.T) {
	r := newRig(t)
	r.add("source", endless(0))
	q := r.connect("q", "source", "ok", "end")
	q.MaxCount, q.Expiration = new(int64(2)), "10 sec"
	r.apply()
	r.advance(11 * time.Second)
	r.want("q", "2", "3")
}
