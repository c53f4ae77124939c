package monitor

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"go.uber.org/goleak"

	"millrace/internal/clock"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/live"
	"millrace/internal/store"
	"millrace/proc"
	"millrace/vfs/memfs"
)

func TestMain(m *testing.M) {
	// It fails a FlowFile with the message in its attribute "error", and passes on the others.
	proc.Register("test.Step", func(s *proc.Spec) proc.Run {
		ok := s.Pure().Rel("ok", "")
		s.Failure("failure", "")
		return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
			if f.To(ok); f.Get("error") != "" {
				return errors.New(f.Get("error"))
			}
			return nil
		})
	})
	goleak.VerifyTestMain(m)
}

var epoch = time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)

// A rig is a monitored flow on a fake clock and a disk in memory.
type rig struct {
	t testing.TB
	*Monitor
	clock *clock.Fake
	disk  *memfs.FS
	e     *engine.Engine
	f     *live.Flow
}

func newRig(t testing.TB) *rig {
	r := &rig{t: t, clock: clock.NewFake(epoch)}
	r.disk = memfs.New(r.clock.Now)
	r.open()
	t.Cleanup(r.close)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	var err error
	sizes := store.Sizes{JournalSegment: 256 << 10, ContentSegment: 256 << 10}
	r.e, err = engine.Open(engine.Config{Clock: r.clock, Store: store.Options{FS: r.disk, Dir: "/data", Manual: true, Sizes: sizes}})
	r.must(err)
	r.f, err = live.Open(r.t.Context(), live.Config{Engine: r.e, Dir: "/data", FS: r.disk, Now: r.clock.Now})
	r.must(err)
	r.must(r.e.Quiet(r.t.Context()))
	r.Monitor = Open(Config{Engine: r.e, Flow: r.f, Clock: r.clock, FS: r.disk})
}

func (r *rig) close() {
	r.must(errors.Join(r.Monitor.Close(), r.f.Close(), r.e.Close(context.Background())))
}

func (r *rig) advance(d time.Duration) {
	for limit := r.clock.Now().Add(d); r.clock.Step(limit); {
	}
}

func (r *rig) edit(change func(*live.Editing) error) {
	r.t.Helper()
	_, err := r.f.Edit(r.t.Context(), live.Request{User: "tester", Live: true, Queued: live.Keep}, change)
	r.must(err)
	r.must(r.e.Quiet(r.t.Context()))
}

func (r *rig) remove(id string) { r.edit(func(e *live.Editing) error { e.Remove(id); return nil }) }

// addSteps adds the group "g" with running processors "p0" and so on, each with a queue "in0" before it and "out0" after it.
func (r *rig) addSteps(count int) {
	r.edit(func(e *live.Editing) error {
		in := func(kind flow.Kind, id string) flow.Common {
			return flow.Common{ID: id, Name: id, Kind: kind, GroupID: "g"}
		}
		errs := []error{
			e.Add(&flow.Group{Common: flow.Common{ID: "g", Name: "g", Kind: flow.GroupKind, GroupID: e.RootID()}}),
			e.Add(&flow.Other{Common: in(flow.FunnelKind, "end")}),
		}
		for i := range count {
			p, start := fmt.Sprint("p", i), fmt.Sprint("start", i)
			errs = append(errs,
				e.Add(&flow.Other{Common: in(flow.FunnelKind, start)}),
				e.Add(&flow.Processor{Configurable: flow.Configurable{Common: in(flow.ProcessorKind, p), Type: "test.Step", State: flow.Running}}),
				e.Add(connection(fmt.Sprint("in", i), start, p)),
				e.Add(connection(fmt.Sprint("out", i), p, "end", "failure", "ok")))
		}
		return errors.Join(errs...)
	})
}

func connection(id, from, to string, relationships ...string) *flow.Connection {
	return &flow.Connection{
		Common: flow.Common{ID: id, Kind: flow.ConnectionKind, GroupID: "g"},
		Source: flow.Endpoint{ID: from}, Destination: flow.Endpoint{ID: to}, Relationships: relationships,
	}
}

// put sends FlowFiles of 10 bytes through a processor, which fails them unless the message is empty.
func (r *rig) put(step, count int, message string) {
	for range count {
		r.must(r.e.Put(fmt.Sprint("in", step), map[string]string{"error": message}, []byte("0123456789")))
	}
	r.must(r.e.Quiet(r.t.Context()))
}

func (r *rig) equal(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s: got %.400s, want %.400s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
