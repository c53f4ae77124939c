package engine_test

import (
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/internal/flow"
	"millrace/proc"
	"millrace/vfs/memfs"
)

// unreliable makes a processor that routes by a hash of the FlowFile's path so far, and that fails in every
// way now and then. It counts each change that it makes to the number of an origin's descendants.
func unreliable(id string, batched bool) spec {
	var calls atomic.Int64
	hash := func(parts ...any) uint32 {
		h := fnv.New32a()
		fmt.Fprint(h, parts...)
		return h.Sum32() >> 8
	}
	return func(s *proc.Spec) proc.Run {
		on, exit := s.Pure().Rel("on", ""), s.Rel("exit", "")
		s.Failure("failure", "")
		step := func(c *proc.Ctx, f *proc.File) error {
			origin, path := f.Get("filename"), f.Get("path")+id
			f.Set("path", path)
			switch fate := hash(origin, path) % 8; {
			case len(path) > 5 || fate == 0:
				f.To(exit)
			case fate == 1 && !batched:
				c.Count(origin, -1)
				f.Drop()
			case fate == 2 && !batched:
				c.Count(origin, 1)
				f.To(on).Child(f.Content()).Set("path", path+"'").To(on)
			case fate == 3:
				f.To(on).Penalize()
			default:
				f.To(on)
			}
			switch hash(origin, path, calls.Add(1)) % 16 {
			case 0:
				panic("oops")
			case 1:
				return errBroken
			case 2:
				return proc.Retry(errBroken)
			case 3:
				c.Yield()
			}
			return nil
		}
		if !batched {
			return proc.Each(step)
		}
		return proc.Batch(func() int { return 3 }, func(c *proc.Ctx, files []*proc.File) error {
			for _, f := range files {
				if err := step(c, f); err != nil {
					f.Fail(err)
				}
			}
			return nil
		})
	}
}

func randomFlow(t *rapid.T, r *rig, files int) {
	ids := numbers(rapid.IntRange(1, 4).Draw(t, "processors"))
	r.add("source", finite(files, func(f *proc.File, i int) {
		_ = f.Set("path", "").SetInt("priority", int64(i%5)).WriteBytes([]byte(strings.Repeat(f.Get("filename"), 700)))
	}))
	for _, id := range ids {
		p := r.add(id, unreliable(id, rapid.Bool().Draw(t, "batched")))
		p.Tasks, p.Penalty, p.RetryCount = rapid.IntRange(1, 3).Draw(t, "tasks"), "2 sec", new(2)
		p.Retried = rapid.SampledFrom([][]string{nil, {"failure"}, {"on"}}).Draw(t, "retried")
		p.Backoff = rapid.SampledFrom([]string{"PENALIZE_FLOWFILE", "YIELD_PROCESSOR"}).Draw(t, "back-off")
	}
	link := func(from, relationship, to string) {
		c := r.connect(from+" "+relationship+" "+to, from, relationship, to)
		c.MaxCount = new(int64(rapid.SampledFrom([]int{0, 1, 3, 10}).Draw(t, "threshold")))
		c.MaxSize = rapid.SampledFrom([]string{"0 B", "4 KB"}).Draw(t, "size threshold")
		prioritized(c, rapid.SampledFrom([][]flow.Prioritizer{nil, {flow.NewestFirst}, {flow.PriorityAttribute}}).Draw(t, "order")...)
	}
	link("source", "ok", ids[0])
	for _, id := range ids {
		r.connect("into "+id, "nowhere", "", id)
		link(id, "on", rapid.SampledFrom(ids).Draw(t, "next"))
		link(id, "failure", rapid.SampledFrom(ids).Draw(t, "after a failure"))
		r.connect("exit "+id, id, "exit", "end")
	}
}

// audit checks that each origin has as many descendants as the counters say, and returns how many are still on their way.
func audit(r *rig) (made, moving int) {
	r.t.Helper()
	made, _ = strconv.Atoi(r.e.State("source")["next"])
	missing := map[string]int64{}
	for _, origin := range numbers(made) {
		missing[origin]++
	}
	for _, p := range r.root.Processors {
		for origin, change := range r.e.Counters(p.ID) {
			missing[origin] += change
		}
	}
	for _, q := range r.e.Status().Queues {
		records, bytes := r.list(q.ID), int64(0)
		for _, record := range records {
			if missing[record.Filename()]--; r.content(record) != strings.Repeat(record.Filename(), 700) {
				r.t.Fatalf("%s in %s has another's content", record.Filename(), q.ID)
			}
			bytes += record.Content.Len
		}
		if q.Count != int64(len(records)) || q.Bytes != bytes {
			r.t.Fatalf("%s counts %v, and holds %d of %d bytes", q.ID, q.Amount, len(records), bytes)
		}
		if !strings.HasPrefix(q.ID, "exit") {
			moving += len(records)
		}
	}
	if maps.DeleteFunc(missing, func(_ string, n int64) bool { return n == 0 }); len(missing) > 0 {
		r.t.Fatalf("lost, or if negative duplicated, by origin: %v", missing)
	}
	return made, moving
}

func TestEveryFlowFileIsAccountedFor(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		r, files := newRig(t, swapAt(rapid.SampledFrom([]int{2, 8, 1000}).Draw(t, "in memory"))), rapid.IntRange(1, 40).Draw(t, "files")
		randomFlow(t, r, files)
		r.launch()
		for _, event := range rapid.SliceOfN(rapid.SampledFrom(strings.Fields("wait stop change restart crash flush")), 0, 10).Draw(t, "events") {
			p := r.root.Processors[rapid.IntRange(0, len(r.root.Processors)-1).Draw(t, "processor")]
			switch event {
			case "wait":
				r.advance(time.Duration(rapid.IntRange(0, 5000).Draw(t, "milliseconds")) * time.Millisecond)
				audit(r)
			case "stop":
				p.State = flow.Enabled
			case "change":
				p.Name += "'"
			case "restart":
				r.restart()
				audit(r)
			case "crash":
				r.resumeFrom(r.disk.PowerCut(memfs.Random(rapid.Uint64().Draw(t, "what survives"))))
				audit(r)
			case "flush":
				r.check(r.e.Store().Flush())
			}
			r.launch()
		}
		for _, p := range r.root.Processors {
			p.State = flow.Running
		}
		for r.apply(); ; r.advance(time.Minute) {
			if made, moving := audit(r); made == files && moving == 0 {
				return
			} else if r.elapsed() > 2*time.Hour {
				t.Fatalf("the flow is stuck with %d of %d made: %+v", made, files, r.e.Status().Queues)
			}
		}
	})
}
