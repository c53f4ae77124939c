package engine_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"millrace/flowfile"
	"millrace/internal/clock"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/store"
	"millrace/proc"
	"millrace/vfs/memfs"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// epoch is a Saturday.
var epoch = time.Date(2026, 3, 14, 9, 0, 0, 0, time.UTC)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Cleanup(func())
	Errorf(string, ...any)
	Fatalf(string, ...any)
}

// A rig is an engine on a fake clock and a disk in memory, and the flow document that apply gives it.
type rig struct {
	t     tester
	clock *clock.Fake
	disk  *memfs.FS
	cfg   engine.Config
	root  *flow.Group
	e     *engine.Engine
}

func newRig(t tester, options ...func(*engine.Config)) *rig {
	r := &rig{t: t, clock: clock.NewFake(epoch), root: &flow.Group{Common: named("root")}}
	r.disk = memfs.New(r.clock.Now)
	r.cfg = engine.Config{Clock: r.clock, Store: store.Options{Dir: "/data", Manual: true}}
	r.cfg.Store.Sizes = store.Sizes{JournalSegment: 64 << 10, ContentSegment: 256 << 10}
	for _, option := range options {
		option(&r.cfg)
	}
	r.open()
	t.Cleanup(r.close)
	return r
}

func untilIdle(cfg *engine.Config)      { cfg.UntilIdle = true }
func swapAt(n int) func(*engine.Config) { return func(cfg *engine.Config) { cfg.SwapAt = n } }

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

// patience only turns a hang into a failure.
func (r *rig) patience() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	r.t.Cleanup(cancel)
	return ctx
}

func (r *rig) open() {
	r.t.Helper()
	var err error
	r.cfg.Store.FS = r.disk
	r.e, err = engine.Open(r.cfg)
	r.check(err)
}

func (r *rig) close() {
	r.t.Helper()
	if e := r.e; e != nil {
		r.e = nil
		r.check(e.Close(r.patience()))
	}
}

// restart leaves the engine open and without a flow, as does resumeFrom.
func (r *rig) restart() { r.t.Helper(); r.close(); r.open() }

func (r *rig) resumeFrom(disk *memfs.FS) {
	r.t.Helper()
	_ = r.e.Close(r.patience()) // this touches only the disk that is left behind
	r.disk = disk
	r.open()
}

func named(id string) flow.Common { return flow.Common{ID: id, Name: id} }

var classes atomic.Int64

func newClass() string { return fmt.Sprintf("test.Type%d", classes.Add(1)) }

func newProcessor(id string, spec func(*proc.Spec) proc.Run) *flow.Processor {
	c := flow.Configurable{Common: named(id), Type: newClass(), State: flow.Running, Properties: map[string]*string{}}
	proc.Register(c.Type, spec)
	return &flow.Processor{Configurable: c}
}

func (r *rig) add(id string, spec func(*proc.Spec) proc.Run) *flow.Processor {
	p := newProcessor(id, spec)
	r.root.Processors = append(r.root.Processors, p)
	return p
}

// between adds a processor that takes from the queue "in" and has a queue named after each of the relationships.
func (r *rig) between(spec func(*proc.Spec) proc.Run, relationships ...string) *flow.Processor {
	p := r.add("p", spec)
	r.connect("in", "start", "", "p")
	for _, rel := range relationships {
		r.connect(rel, "p", rel, "end")
	}
	return p
}

// connect adds a connection without back pressure. An end that is no processor becomes a funnel.
func (r *rig) connect(id, from, relationship, to string) *flow.Connection {
	for _, end := range []string{from, to} {
		if !slices.ContainsFunc(r.root.Processors, func(p *flow.Processor) bool { return p.ID == end }) &&
			!slices.ContainsFunc(r.root.Funnels, func(f *flow.Other) bool { return f.ID == end }) {
			r.root.Funnels = append(r.root.Funnels, &flow.Other{Common: named(end)})
		}
	}
	return connectIn(r.root, id, from, relationship, to)
}

func connectIn(g *flow.Group, id, from, relationship, to string) *flow.Connection {
	c := &flow.Connection{
		Common: named(id), Source: flow.Endpoint{ID: from}, Destination: flow.Endpoint{ID: to},
		Relationships: strings.Fields(relationship), MaxCount: new(int64), MaxSize: "0 B",
	}
	g.Connections = append(g.Connections, c)
	return c
}

func (r *rig) connection(id string) *flow.Connection {
	return r.root.Connections[slices.IndexFunc(r.root.Connections, func(c *flow.Connection) bool { return c.ID == id })]
}

func (r *rig) plan() *flow.Plan {
	return flow.Compile(&flow.Document{Root: r.root}, flow.Options{Now: r.clock.Now})
}

// launch applies the flow, and does not wait for it.
func (r *rig) launch() {
	r.t.Helper()
	plan := r.plan()
	if blockers := plan.Blockers(); len(blockers) > 0 {
		r.t.Fatalf("the flow is invalid: %v", blockers)
	}
	r.check(r.e.Apply(r.patience(), plan))
}

func (r *rig) apply() { r.t.Helper(); r.launch(); r.advance(0) }

func (r *rig) advance(d time.Duration) {
	r.t.Helper()
	ctx := r.patience()
	for limit, more := r.clock.Now().Add(d), true; more; more = r.clock.Step(limit) {
		r.check(r.e.Quiet(ctx))
	}
}

// drain runs an engine that is untilIdle to its end.
func (r *rig) drain() {
	r.t.Helper()
	r.launch()
	for ctx := r.patience(); ; {
		until, err := r.e.Settle(ctx)
		if r.check(err); until.IsZero() {
			return
		}
		r.clock.Step(until)
	}
}

func (r *rig) elapsed() time.Duration { return r.clock.Now().Sub(epoch) }

// put queues FlowFiles whose content is their filename.
func (r *rig) put(queue string, names ...string) {
	r.t.Helper()
	for _, name := range names {
		r.check(r.e.Put(queue, map[string]string{"filename": name}, []byte(name)))
	}
}

func (r *rig) list(queue string) []*flowfile.Record {
	r.t.Helper()
	records, err := r.e.List(queue)
	r.check(err)
	return records
}

func (r *rig) attributes(queue, name string) (values []string) {
	r.t.Helper()
	for _, record := range r.list(queue) {
		value, _ := record.Attrs.Get(name)
		values = append(values, value)
	}
	return values
}

func (r *rig) content(record *flowfile.Record) string {
	r.t.Helper()
	data, err := io.ReadAll(r.e.Store().NewReader().Open(record.Content))
	r.check(err)
	return string(data)
}

// want checks the filenames in a queue, in order, and that the queue counts just those.
func (r *rig) want(queue string, names ...string) {
	r.t.Helper()
	if got := r.attributes(queue, "filename"); !slices.Equal(got, names) {
		r.t.Fatalf("after %v, %s holds %d: %.300s\nwant %d: %.300s", r.elapsed(), queue, len(got), fmt.Sprint(got), len(names), fmt.Sprint(names))
	}
	r.wantCount(queue, len(names))
}

func (r *rig) wantCount(queue string, count int) {
	r.t.Helper()
	if got := r.queue(queue).Count; got != int64(count) {
		r.t.Fatalf("after %v, %s counts %d, want %d", r.elapsed(), queue, got, count)
	}
}

func (r *rig) queue(id string) engine.QueueStatus {
	for _, q := range r.e.Status().Queues {
		if q.ID == id {
			return q
		}
	}
	return engine.QueueStatus{}
}

func (r *rig) status(id string) engine.ComponentStatus {
	all := r.e.Status().Components
	return all[slices.IndexFunc(all, func(c engine.ComponentStatus) bool { return c.ID == id })]
}

func (r *rig) bulletins(part string) []engine.Bulletin {
	return slices.DeleteFunc(r.e.Bulletins(), func(b engine.Bulletin) bool { return !strings.Contains(b.Message, part) })
}

func (r *rig) wantBulletin(part string) {
	r.t.Helper()
	if len(r.bulletins(part)) == 0 {
		r.t.Errorf("no bulletin has %q: %v", part, r.e.Bulletins())
	}
}

func equal(t tester, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %.500s, want %.500s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t tester, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q does not have %q", got, part)
	}
}

func numbers(n int) (names []string) {
	for i := range n {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

// A diary is what processors note for a test.
type diary struct {
	mu      sync.Mutex
	entries []string
}

func (d *diary) note(entry any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entries = append(d.entries, fmt.Sprint(entry))
}

func (d *diary) noteTime(c *proc.Ctx) { d.note(c.Now().Sub(epoch)) }

func (d *diary) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.Join(d.entries, " ")
}

type closer func() error

func (c closer) Close() error { return c() }
