package engine_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"millrace/flowfile"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/store"
	"millrace/internal/store/provenance"
)

// BenchmarkDeepQueue times each operation once, on a real disk, on a queue of a million FlowFiles that have failed.
func BenchmarkDeepQueue(b *testing.B) {
	const count = 1_000_000
	r := newRig(b)
	p := r.add("p", failingUntil(new(atomic.Bool)))
	p.AutoTerminated = []string{"ok"}
	r.add("split", split(count, nil)).AutoTerminated = []string{"failure"}
	r.connect("whole", "start", "", "split")
	r.connect("in", "split", "ok", "p")
	r.connect("failed", "p", "failure", "end")
	r.close()
	var err error
	r.e, err = engine.Open(engine.Config{Store: store.Options{Dir: b.TempDir()}})
	r.check(err)
	defer r.close()
	r.launch()
	r.put("whole", "x")
	r.check(r.e.Quiet(b.Context()))
	p.State = flow.Enabled
	r.launch()

	var peak uint64
	watch := func(engine.Report) {
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		peak = max(peak, m.HeapAlloc)
	}
	timed := func(name string, work func() error) {
		began := time.Now()
		r.check(work())
		b.ReportMetric(float64(time.Since(began).Microseconds())/1000, name+"-ms")
	}
	browse := func(match func(*flowfile.Record) bool) func() error {
		return func() error { _, err := r.e.Browse(b.Context(), "failed", "", 100, match); return err }
	}
	timed("page", browse(nil))
	timed("filter", browse(isMultiple(100_000)))
	timed("search", func() error {
		_, _, err := r.e.Store().History().Find(b.Context(), provenance.Criteria{Text: "absent", Limit: 1})
		return err
	})
	timed("retry", func() error {
		_, err := r.e.Retry(b.Context(), engine.Request{Queue: "failed", Progress: watch})
		return err
	})
	r.wantCount("in", count)
	timed("drop", func() error {
		_, err := r.e.Drop(b.Context(), engine.Request{Queue: "in", Progress: watch})
		return err
	})
	r.wantCount("in", 0)
	b.ReportMetric(float64(peak>>20), "heap-MB")
}
