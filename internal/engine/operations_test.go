package engine_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/flowfile"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
	"millrace/proc"
	"millrace/vfs/memfs"
)

func (r *rig) history(q provenance.Query) []provenance.Event {
	r.t.Helper()
	events, err := r.e.Store().Search(r.patience(), q)
	r.check(err)
	return events
}

func (r *rig) dropFrom(req engine.Request) engine.Report {
	r.t.Helper()
	req.User = "alice"
	report, err := r.e.Drop(r.patience(), req)
	r.check(err)
	return report
}

func (r *rig) retryAll(queue string) engine.Report {
	r.t.Helper()
	report, err := r.e.Retry(r.patience(), engine.Request{Queue: queue, User: "alice"})
	r.check(err)
	r.advance(0)
	return report
}

// losePower keeps only what was flushed.
func (r *rig) losePower() { r.resumeFrom(r.disk.PowerCut(memfs.Nothing)) }

func isMultiple(of int) func(*flowfile.Record) bool {
	return func(r *flowfile.Record) bool { n, _ := strconv.Atoi(r.Filename()); return n%of == 0 }
}

func TestPagingAgreesWithTheOrderOfLeaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, swapAt(10))
		r.between(pass, "ok").State = flow.Enabled
		prioritizers := rapid.SampledFrom([][]string{nil, {string(flow.PriorityAttribute)}, {string(flow.NewestFirst)}})
		r.connection("in").Prioritizers = prioritizers.Draw(t, "first order")
		r.apply()
		for i, priority := range rapid.SliceOfN(rapid.IntRange(0, 9), 0, 60).Draw(t, "priorities") {
			r.check(r.e.Put("in", map[string]string{"filename": strconv.Itoa(i), "priority": strconv.Itoa(priority)}, nil))
		}
		r.connection("in").Prioritizers = prioritizers.Draw(t, "later order")
		r.apply()

		var match func(*flowfile.Record) bool
		every, limit := rapid.IntRange(1, 3).Draw(t, "every"), rapid.IntRange(1, 12).Draw(t, "limit")
		if every > 1 {
			match = isMultiple(every)
		}
		var got, want []string
		var matches int64
		for after, more := engine.Cursor(""), true; more; more = after != "" {
			listing, err := r.e.Browse(r.patience(), "in", after, limit, match)
			r.check(err)
			for _, f := range listing.Files {
				got = append(got, fmt.Sprint(f.Position, ":", f.Filename()))
				if found, err := r.e.Find(r.patience(), "in", f.UUID); err != nil || found.Filename() != f.Filename() {
					t.Fatalf("Find gives %v, %v", found, err)
				}
			}
			after, matches = listing.Next, listing.Matches
		}
		r.root.Processors[0].State = flow.Running
		r.apply()
		for i, record := range r.list("ok") {
			if isMultiple(every)(record) {
				want = append(want, fmt.Sprint(i+1, ":", record.Filename()))
			}
		}
		equal(t, "listed", got, want)
		equal(t, "matches", matches, len(want))
	})
}

func TestDropIsDurableAndKeepsTheOrderOfTheRest(t *testing.T) {
	r := newRig(t, swapAt(20))
	r.between(pass, "ok").State = flow.Enabled
	r.apply()
	r.put("in", numbers(200)...)
	records, stranger := r.list("in"), flowfile.NewUUID()

	report := r.dropFrom(engine.Request{Queue: "in", UUIDs: []flowfile.UUID{records[1].UUID, stranger, records[151].UUID}})
	equal(t, "dropped by uuid", report.Done.Count, 2)
	if len(report.Reasons) != 1 || report.Reasons[0].UUID != stranger {
		t.Errorf("the reasons are %v", report.Reasons)
	}
	equal(t, "dropped by a filter", r.dropFrom(engine.Request{Queue: "in", Match: isMultiple(2)}).Done.Count, 100)
	equal(t, "dropped by an empty choice", r.dropFrom(engine.Request{Queue: "in", UUIDs: []flowfile.UUID{}}).Done.Count, 0)
	rest := slices.DeleteFunc(numbers(200), func(name string) bool { return name == "1" || name == "151" || name[len(name)-1]%2 == 0 })
	r.want("in", rest...)
	r.losePower()
	r.want("in", rest...)

	// The engine has no flow now, so the queue is that of a connection which is gone.
	equal(t, "emptied", r.dropFrom(engine.Request{Queue: "in"}).Done.Count, len(rest))
	equal(t, "queues", r.e.Status().Queues, "[]")
	last := r.history(provenance.Query{Limit: 1})[0]
	equal(t, "event", fmt.Sprint(last.Type, " ", last.Details), "DROP FlowFile Queue emptied by alice")
	r.losePower()
	r.want("in")
}

func TestDropLeavesWhatARunningProcessorHolds(t *testing.T) {
	r := newRig(t)
	p := r.between(bin(5), "ok")
	r.apply()
	r.put("in", "a", "b", "c")
	r.advance(0)
	report := r.dropFrom(engine.Request{Queue: "in"})
	equal(t, "dropped and left", []int64{report.Done.Count, report.InHand}, "[0 3]")
	listing, err := r.e.Browse(r.patience(), "in", "", 10, nil)
	r.check(err)
	equal(t, "listed as held", listing.Files[2].Held, true)

	p.State = flow.Enabled
	r.launch()
	equal(t, "dropped once it is stopped", r.dropFrom(engine.Request{Queue: "in"}).Done.Count, 3)
}

func TestDropWhileTheFlowRunsAccountsForEveryFlowFile(t *testing.T) {
	const count = 20_000
	r := newRig(t, swapAt(200))
	r.add("source", finite(count, nil))
	r.add("p", pass)
	r.connect("in", "source", "ok", "p")
	r.connect("ok", "p", "ok", "end")
	r.launch()
	var dropped int64
	for i := 0; i < 20 || r.status("source").Out.Count < count; i++ {
		dropped += r.dropFrom(engine.Request{Queue: []string{"in", "ok"}[i%2], Match: isMultiple(3)}).Done.Count
		_, err := r.e.Browse(r.patience(), "in", "", 5, nil)
		r.check(err)
	}
	r.advance(0)
	dropped += r.dropFrom(engine.Request{Queue: "ok", Match: isMultiple(3)}).Done.Count
	rest := slices.DeleteFunc(numbers(count), func(name string) bool { n, _ := strconv.Atoi(name); return n%3 == 0 })
	equal(t, "dropped", dropped, count-len(rest))
	r.want("ok", rest...)
}

func failingUntil(fixed *atomic.Bool) spec {
	return func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		s.Failure("failure", "").AlsoWrites("reason")
		return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
			if !fixed.Load() {
				return errors.New("broken")
			}
			return f.To(ok).WriteBytes([]byte("converted"))
		})
	}
}

func TestRetryGoesBackToTheFailure(t *testing.T) {
	var fixed atomic.Bool
	r := newRig(t, swapAt(20))
	r.between(failingUntil(&fixed), "ok")
	r.add("note", each(func(_ *proc.Ctx, f *proc.File) error { f.Set("seen", "yes"); return nil })).AutoTerminated = []string{"failure"}
	r.connect("failed", "p", "failure", "funnel")
	r.connect("gathered", "funnel", "", "note")
	r.connect("parked", "note", "ok", "end")
	r.apply()
	names := numbers(1500) // their history takes several segments
	r.put("in", names...)
	r.advance(0)
	r.check(r.e.Store().Checkpoint())

	equal(t, "retried while it is broken", r.retryAll("parked").Done.Count, len(names))
	r.want("parked", names...)
	fixed.Store(true)
	equal(t, "retried", r.retryAll("parked").Done.Count, len(names))
	r.want("parked")
	r.want("ok", names...)
	first := r.list("ok")[0]
	equal(t, "attributes", first.Attrs.Map(), "map[filename:0 seen:yes]")
	events := r.history(provenance.Query{UUIDs: []flowfile.UUID{first.UUID}})
	equal(t, "the retry", fmt.Sprint(events[1].Type, " ", events[1].Details), "ROUTE Retried by alice: sent back to p")
	equal(t, "the failure", fmt.Sprint(events[3].Type, " ", events[3].Error), "ROUTE broken")

	report := r.retryAll("ok")
	equal(t, "refused and explained", []int{int(report.Refused), len(report.Reasons)}, []int{len(names), engine.MaxReasons})
	contains(t, report.Reasons[0].Why, `"p" changed its content`)
	r.want("ok", names...)
}

func TestRetryOfWhatWasOnlyRouted(t *testing.T) {
	r := newRig(t)
	p := r.between(each(func(_ *proc.Ctx, f *proc.File) error { f.Set("tries", f.Get("tries")+"x"); return nil }), "ok", "failure")
	r.connect("one", "end", "", "further")
	r.connect("two", "end", "", "further")
	r.apply()
	r.put("in", "a")
	r.advance(0)
	p.State = flow.Enabled
	r.apply()
	r.retryAll("one")
	r.retryAll("two") // the funnel's clone
	r.want("in", "a", "a")
	equal(t, "attributes", r.list("in")[1].Attrs.Map(), "map[filename:a]")
}

func TestRetrySaysWhyNot(t *testing.T) {
	r := newRig(t)
	r.between(failingUntil(new(atomic.Bool)), "ok", "failure")
	r.apply()
	r.put("in", "a")
	r.advance(0)
	r.connection("in").Destination.ID = "end"
	r.connect("other", "start", "", "p")
	r.apply()
	contains(t, r.retryAll("failure").Reasons[0].Why, "now leads elsewhere")
	r.root.Connections = r.root.Connections[1:]
	r.apply()
	r.put("failure", "b")
	reasons := r.retryAll("failure").Reasons
	contains(t, reasons[0].Why, `by which it came to "p" is no longer in the flow`)
	contains(t, reasons[1].Why, "has not failed")
	r.want("failure", "a", "b")
}

func TestReplay(t *testing.T) {
	var fixed atomic.Bool
	fixed.Store(true)
	r := newRig(t)
	p := r.between(failingUntil(&fixed), "ok", "failure")
	r.apply()
	input := strings.Repeat("input ", 10_000)
	r.check(r.e.Put("in", map[string]string{"filename": "a"}, []byte(input)))
	r.advance(0)
	p.State = flow.Enabled
	r.apply()
	events := r.history(provenance.Query{})
	converted, created := &events[0], &events[1]

	replay, err := r.e.Replay(r.patience(), converted, "alice")
	r.check(err)
	r.losePower()
	r.apply()
	stored := r.history(provenance.Query{ID: replay.ID})[0]
	equal(t, "event", fmt.Sprint(stored.Type, stored.Parents), fmt.Sprint("REPLAY", []flowfile.UUID{converted.Record.UUID}))
	contains(t, stored.Details, "by alice")
	equal(t, "content", r.content(r.list("in")[0]) == input, true)
	equal(t, "mark", r.attributes("in", "flowfile.replay"), "[true]")

	refused := func(event *provenance.Event, why string) {
		t.Helper()
		_, err := r.e.Replay(r.patience(), event, "alice")
		equal(t, "reason", refusal.ReasonOf(err), refusal.IsConflict)
		contains(t, fmt.Sprint(err), why)
	}
	refused(created, "no input")
	r.connection("in").ID = "another"
	r.apply()
	refused(converted, "no longer in the flow")

	// Retention passes over content while it is being read, and takes it afterwards.
	expire := func() { r.advance(31 * 24 * time.Hour); r.check(r.e.Store().Checkpoint()) }
	download, err := r.e.Store().OpenContent(r.patience(), converted.Previous.Content)
	r.check(err)
	expire()
	data, err := io.ReadAll(download)
	r.check(err)
	equal(t, "download", string(data) == input, true)
	download.Close()
	expire()
	refused(converted, "content is no longer kept")
	equal(t, "the copy", r.content(r.list("in")[0]) == input, true)
}

func TestClearingStateAndCounters(t *testing.T) {
	r := newRig(t)
	p := r.between(func(s *proc.Spec) proc.Run {
		ok := s.Pure().State("The names seen.").Rel("ok", "")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			c.State().Set(f.To(ok).Get("filename"), "seen")
			c.Count("files", 1)
			return nil
		})
	}, "ok")
	r.apply()
	r.put("in", "a", "b", "c")
	r.advance(0)
	equal(t, "clearing while it runs", refusal.ReasonOf(r.e.ClearState("p", nil, "alice")), refusal.IsConflict)
	equal(t, "forgetting while it is there", refusal.ReasonOf(r.e.Forget("p")), refusal.IsConflict)
	r.check(r.e.ResetCounters("p", []string{"files"}, "alice"))
	r.put("in", "d")
	r.advance(0)
	p.State = flow.Enabled
	r.apply()
	r.check(r.e.ClearState("p", []string{"b"}, "alice"))
	r.losePower()
	equal(t, "state", r.e.State("p"), "map[a:seen c:seen d:seen]")
	equal(t, "counters", r.e.Counters("p"), "map[files:1]")
	r.check(r.e.ClearState("p", nil, "alice"))
	equal(t, "state", r.e.State("p"), "map[]")
	r.check(r.e.Forget("p"))
	r.losePower()
	equal(t, "tables", r.e.Store().Tables(), "[]")
}
