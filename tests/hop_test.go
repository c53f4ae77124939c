//go:build linux || darwin

package tests

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/store"
	"millrace/internal/store/provenance"
)

func processCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkHop sends FlowFiles through a row of UpdateAttributes, with every default, on the real disk.
// The hops bear all of the process's CPU time: making the FlowFiles, flushes, checkpoints, indexes and garbage collection too.
func BenchmarkHop(b *testing.B) {
	const hops, files = 10, 5000
	row := pipeline{{name: "source", kind: "GenerateFlowFile", properties: settings(fmt.Sprint("Batch Size=", files), "Custom Text=hello", "region=eu")}}
	for i := range hops {
		row = append(row, stage{name: fmt.Sprintf("%08d-0000-4000-8000-000000000000", i), kind: "UpdateAttribute", // NiFi's ids are this long
			properties: settings(fmt.Sprint("stage=number ", i), fmt.Sprintf("label.%d=${region:toUpper()}-${filename}", i))})
	}
	var steps []string
	for _, s := range row[1:] {
		steps = append(steps, s.name)
	}
	e, err := engine.Open(engine.Config{Store: store.Options{Dir: b.TempDir()}})
	must(b, err)
	must(b, e.Apply(b.Context(), row.plan(steps...)))

	before := processCPU(b)
	for b.Loop() {
		must(b, e.RunOnce("source"))
		must(b, e.Quiet(b.Context()))
	}
	must(b, e.Store().Checkpoint())
	made := int64(b.N) * files
	b.ReportMetric(float64(processCPU(b)-before)/1e3/float64(made*hops), "cpu-µs/hop")
	b.ReportMetric(float64(made*hops)/b.Elapsed().Seconds(), "hops/s")

	last := row[hops].name
	for _, c := range e.Status().Components {
		if c.ID == last && c.In.Count != made {
			b.Errorf("%d of %d FlowFiles got through", c.In.Count, made)
		}
	}
	events, err := e.Store().Search(b.Context(), provenance.Query{Component: last, Limit: 1})
	if must(b, err); len(events) != 1 || events[0].Record.Attrs.Map()["label.0"] != "EU-"+events[0].Record.Filename() {
		b.Errorf("provenance has %+v", events)
	}
	must(b, e.Close(b.Context()))
}

// BenchmarkStep gives the CPU time for making a small FlowFile and sending it through one step, on the real disk.
func BenchmarkStep(b *testing.B) {
	const files = 5000
	for _, step := range []stage{
		{kind: "DetectDuplicate", properties: settings("Distributed Cache Service=cache", "Cache Entry Identifier=${uuid}")},
		{kind: "MergeContent"},
		{kind: "CompressContent", properties: settings("Compression Format=gzip")},
	} {
		b.Run(step.kind, func(b *testing.B) {
			step.name = "step"
			row := pipeline{
				{name: "cache", kind: "MapCacheClientService", properties: settings("Server Hostname=localhost")},
				{name: "server", kind: "MapCacheServer"},
				{name: "source", kind: "GenerateFlowFile", properties: settings(fmt.Sprint("Batch Size=", files), "Custom Text=hello")}, step,
			}
			e, err := engine.Open(engine.Config{Store: store.Options{Dir: b.TempDir()}})
			must(b, err)
			must(b, e.Apply(b.Context(), row.plan("step")))
			before := processCPU(b)
			for b.Loop() {
				must(b, e.RunOnce("source"))
				must(b, e.Quiet(b.Context()))
			}
			b.ReportMetric(float64(processCPU(b)-before)/1e3/float64(b.N*files), "cpu-µs/FlowFile")
			if left := e.Queued("source/success").Count + e.Queued("step/failure").Count; left > 0 {
				b.Errorf("%d FlowFiles did not get through", left)
			}
			must(b, e.Close(b.Context()))
		})
	}
}
