package monitor

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/internal/flow"
	"millrace/internal/live"
)

func column(points []Point, m Metric) (values []int64) {
	for _, p := range points {
		values = append(values, p.Values[m])
	}
	return values
}

func TestTotalsCoverFiveMinutesUpToNow(t *testing.T) {
	r := newRig(t)
	r.addSteps(2)
	in := func() int64 { return r.Snapshot().Of("p0").Recent[InCount] }
	r.put(0, 10, "")
	r.equal("before any sample", in(), 10)
	r.advance(time.Second)
	r.equal("rate", r.Snapshot().Of("p0").Rate(InBytes), 20)
	r.advance(2*time.Minute - time.Second)
	r.put(0, 5, "")
	r.put(1, 1, "")
	r.advance(3 * time.Minute)
	r.equal("rate at rest", r.Snapshot().Of("p0").Rate(InBytes), 0)
	r.equal("after five minutes", in(), 15)
	r.advance(time.Second)
	r.equal("a second later", in(), 5)
	root := r.Snapshot().Of(r.f.View().RootID()).Recent
	r.equal("the root's", []int64{root[InCount], root[QueuedCount], root[TransferredCount]}, "[0 16 18]")

	seconds := column(r.History("p0", BySecond), InCount)
	r.equal("by second", []any{len(seconds), slices.Index(seconds, 5)}, "[300 119]")
	r.advance(3 * time.Minute)
	r.equal("by minute", column(r.History("p0", ByMinute), InCount), "[10 10 15 15 15 5 5 0 0]")
	r.equal("queued", column(r.History("g", ByMinute), QueuedCount), "[10 10 16 16 16 16 16 16 16]")
	r.equal("time", r.History("g", ByMinute)[0].Time, epoch.Add(time.Minute))

	r.remove("p0")
	r.advance(time.Minute)
	r.equal("series of what was deleted", []any{r.series["p0"], r.series["out0"]}, "[<nil> <nil>]")
	r.equal("the group keeps its past", column(r.History("g", ByMinute), QueuedCount), "[10 10 16 16 16 16 16 16 1 1]")
}

func TestHistoryEndsAfterADayAndCostsNothingAtRest(t *testing.T) {
	r := newRig(t)
	r.advance(time.Minute)
	r.addSteps(2)
	r.put(0, 1, "")
	r.advance(time.Minute)
	r.equal("since it was added", column(r.History("p1", ByMinute), InCount), "[0 0]")
	r.advance(HistoryKept + Window)
	points, s := r.History("out0", ByMinute), r.series["out0"]
	r.equal("points", []any{len(points), points[0].Values[QueuedCount], points[0].Values[InCount]}, "[1441 1 0]")
	r.equal("memory", []any{r.series["p1"], cap(s.minutes.changes) + cap(s.recent.changes)}, "[<nil> 0]")
}

func TestATrackReadsBackWhatWasRecorded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var tr track
		model := []Values{{}} // by second
		for at := range int64(rapid.IntRange(1, 200).Draw(t, "seconds")) {
			v := model[at]
			for range rapid.IntRange(0, 2).Draw(t, "changes") {
				v[rapid.IntRange(0, len(v)-1).Draw(t, "metric")] = rapid.Int64().Draw(t, "value")
			}
			model = append(model, v)
			tr.record(at+1, &v)
			tr.forget(at - 20)
			past, read := rapid.Int64Range(max(0, at-20), at+1).Draw(t, "past"), tr
			if read.forget(past); read.first != model[past] {
				t.Fatalf("at %d it reads %v, want %v", past, read.first, model[past])
			}
		}
	})
}

func TestAWatchThatFallsBehindGetsTheLatest(t *testing.T) {
	r := newRig(t)
	r.addSteps(1)
	w, err := r.Watch()
	r.must(err)
	defer w.Close()
	scene, edits, err := w.Next(t.Context())
	r.equal("at first", []any{scene.States["g"].Running, len(edits), err}, "[1 0 <nil>]")
	for i := range EditsKept + 10 {
		r.edit(func(e *live.Editing) error {
			flow.Edit(e.Draft, e.Get("g")).Base().Name = fmt.Sprint(i)
			return nil
		})
	}
	r.put(0, 3, "")
	r.advance(time.Minute)
	scene, edits, err = w.Next(t.Context())
	r.equal("later", []any{scene.Of("out0").Recent[QueuedCount], len(edits), edits[EditsKept-1].Number, err}, []any{3, EditsKept, scene.View.Number, nil})

	for range MaxWatches - 1 {
		_, err = r.Watch()
		r.must(err)
	}
	if _, err = r.Watch(); !errors.Is(err, ErrTooManyWatches) {
		t.Errorf("one more watch got %v", err)
	}
}

// BenchmarkSecond is one second of monitoring 1,000 components and 1,000 connections that have all worked before.
func BenchmarkSecond(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, watched := range []bool{false, true} {
		b.Run(fmt.Sprint("watched=", watched), func(b *testing.B) {
			r := newRig(b)
			r.addSteps(500)
			for i := range 500 {
				r.put(i, 1, "")
			}
			before := heap()
			r.advance(time.Minute)
			held := heap() - before
			w, err := r.Watch()
			r.must(err)
			for b.Loop() {
				for range time.Second / pulseEvery {
					if r.advance(pulseEvery); watched {
						_, _, err = w.Next(b.Context())
						r.must(err)
					}
				}
			}
			b.ReportMetric(held/1e6, "MB-held")
		})
	}
}
