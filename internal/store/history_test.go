package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/flowfile"
	"millrace/internal/store/content"
	"millrace/internal/store/frame"
	"millrace/internal/store/layout"
	"millrace/internal/store/provenance"
	"millrace/vfs/memfs"
)

// A diary is a store with a clock, and short ways to make things happen in it.
type diary struct {
	*Store
	t    *testing.T
	disk *memfs.FS
	time time.Time
}

func newDiary(t *testing.T, retention Retention) *diary {
	d := &diary{t: t, time: epoch}
	d.disk = memfs.New(func() time.Time { return d.time })
	opt := tinyOptions(d.disk)
	opt.Retention, opt.Now = retention, func() time.Time { return d.time }
	var err error
	d.Store, err = Open(opt)
	d.must(err)
	return d
}

func (d *diary) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *diary) begin(step string) *Tx {
	return d.Begin(&frame.Step{ID: step, Name: "The " + step, Node: "node", Groups: []frame.Group{{ID: "g", Name: "Group"}}})
}

func (d *diary) commit(tx *Tx, c flowfile.Change, edits ...flowfile.Edit) *flowfile.Record {
	c.Edits, c.Next.Attrs = edits, c.Next.Attrs.With(edits)
	_, err := tx.Commit([]flowfile.Change{c}, nil, nil)
	d.must(err)
	return c.Next
}

func (d *diary) receive(name string, size int) *flowfile.Record {
	tx := d.begin("source")
	w := tx.NewWriter()
	_, _ = w.Write([]byte(strings.Repeat("x", size)))
	claim, err := w.Finish()
	d.must(err)
	next := &flowfile.Record{UUID: flowfile.NewUUID(), Queue: "q", Content: claim}
	return d.commit(tx, flowfile.Change{Next: next, Origin: flowfile.Created, Transit: flowfile.Received, URI: "file:" + name}, flowfile.Edit{Name: "filename", Value: name})
}

func (d *diary) end(r *flowfile.Record) { d.commit(d.begin("sink"), flowfile.Ended(r, "")) }

// churn passes FlowFiles through, to fill segments.
func (d *diary) churn(n, size int) {
	for i := range n {
		d.end(d.receive(fmt.Sprint("other-", i), size))
	}
}

func forkOf(r *flowfile.Record) flowfile.Change {
	c := flowfile.Moved(r, "q")
	c.Origin, c.Next.UUID = flowfile.Forked, flowfile.NewUUID()
	return c
}

func (d *diary) search(q provenance.Query) []provenance.Event {
	events, err := d.Search(context.Background(), q)
	d.must(err)
	return events
}

func typesOf(events []provenance.Event) (types []string) {
	for _, e := range events {
		types = append(types, string(e.Type))
	}
	return types
}

func (d *diary) bytesIn(dir string) (total int) {
	for _, name := range filesUnder(d.disk, dir) {
		total += len(read(d.disk, name))
	}
	return total
}

func TestSearchAndLineage(t *testing.T) {
	d := newDiary(t, Retention{})
	parent := d.receive("orders.csv", 100)
	d.churn(20, 5)
	d.time = d.time.Add(time.Hour)
	parent = d.commit(d.begin("update"), flowfile.Moved(parent, "q"), flowfile.Edit{Name: "region", Value: "eu"})
	child := d.commit(d.begin("split"), forkOf(parent), flowfile.Edit{Name: "filename", Value: "part.csv"})
	sibling := d.commit(d.begin("split"), forkOf(parent), flowfile.Edit{Name: "filename", Value: "sibling.csv"})
	d.churn(20, 5)
	sent := flowfile.Ended(child, "")
	sent.Transit, sent.URI = flowfile.Sent, "file:out"
	d.commit(d.begin("put"), sent)

	check := func() {
		t.Helper()
		for want, q := range map[string]provenance.Query{
			"DROP SEND FORK":                        {Filename: "part.csv"},
			"ATTRIBUTES_MODIFIED RECEIVE":           {UUIDs: []flowfile.UUID{parent.UUID}},
			"FORK FORK ATTRIBUTES_MODIFIED RECEIVE": {UUIDs: []flowfile.UUID{parent.UUID}, Children: true},
			"FORK FORK":                             {Component: "split"},
			"DROP SEND":                             {Limit: 2},
			"RECEIVE":                               {Filename: "orders.csv", Until: epoch.UnixMilli()},
			"ATTRIBUTES_MODIFIED":                   {Filename: "orders.csv", Since: epoch.UnixMilli() + 1},
			"":                                      {Filename: "none.csv"},
		} {
			if got := strings.Join(typesOf(d.search(q)), " "); got != want {
				t.Errorf("%+v finds %q, want %q", q, got, want)
			}
		}
		send := d.search(provenance.Query{Filename: "part.csv"})[1]
		if region, _ := send.Record.Attrs.Get("region"); region != "eu" || send.URI != "file:out" || send.Step.Name != "The put" || send.Step.Groups[0].Name != "Group" {
			t.Errorf("the event is %+v, from %+v", send, send.Step)
		}
		if byID := d.search(provenance.Query{ID: send.ID}); len(byID) != 1 || byID[0].Type != provenance.Send {
			t.Errorf("its id finds %v", byID)
		}
		lineage, complete, err := d.Lineage(context.Background(), child.UUID, 100)
		d.must(err)
		if got := strings.Join(typesOf(lineage), " "); got != "RECEIVE ATTRIBUTES_MODIFIED FORK SEND DROP" || !complete ||
			slices.ContainsFunc(lineage, func(e provenance.Event) bool { return e.Record.UUID == sibling.UUID }) {
			t.Errorf("the lineage is %s", got)
		}
	}
	check() // with indexes built from the segments
	d.must(d.Checkpoint())
	check() // with those built at commit
}

func TestIndexSparesSegments(t *testing.T) {
	d := newDiary(t, Retention{})
	d.churn(20, 5)
	wanted := d.receive("wanted", 5)
	d.churn(20, 5)
	d.must(d.Checkpoint())
	var noticed []error
	d.opt.Notice = func(err error) { noticed = append(noticed, err) }
	d.must(d.disk.FlipBit(layout.Path(d.journalDir(), 1, ".log"), 8*100))
	if len(d.search(provenance.Query{Filename: "wanted"})) != 1 || len(d.search(provenance.Query{UUIDs: []flowfile.UUID{wanted.UUID}})) != 1 || noticed != nil {
		t.Errorf("a search read a segment that cannot match: %v", noticed)
	}
	if len(d.search(provenance.Query{})) != 81 || len(noticed) != 1 {
		t.Errorf("a search that reads a flipped bit should report it and go on: %v", noticed)
	}
}

func TestSpilledEventsCountOnlyIfCommitted(t *testing.T) {
	d := newDiary(t, Retention{})
	parent := d.receive("big", 100)
	for _, commits := range []bool{false, true} {
		tx, c := d.begin("split"), forkOf(parent)
		d.must(tx.Spill([]flowfile.Change{c}))
		_, err := tx.SpillPage([]*flowfile.Record{c.Next}, "")
		d.must(err)
		if d.churn(20, 5); commits {
			_, err = tx.Commit(nil, nil, []flowfile.Edit{{Name: "fragment.count", Value: "1"}})
			d.must(err)
		}
		tx.Abort()
	}
	events := d.search(provenance.Query{Component: "split"})
	if len(events) != 1 || events[0].Record.Attrs.Map()["fragment.count"] != "1" {
		t.Errorf("the events are %+v", events)
	}
}

func TestRetentionByAge(t *testing.T) {
	d := newDiary(t, Retention{})
	old, parked := d.receive("old", 50_000), d.receive("parked", 100)
	d.end(old)
	d.churn(10, 20_000)
	d.must(d.Checkpoint())
	d.time = d.time.Add(29 * 24 * time.Hour)
	d.must(d.Upkeep())
	if _, err := io.ReadAll(d.NewReader().Open(old.Content)); err != nil || len(d.search(provenance.Query{Filename: "old"})) != 2 {
		t.Fatalf("history went early: %v", err)
	}

	d.time = d.time.Add(2 * 24 * time.Hour)
	d.must(d.Upkeep())
	if _, err := io.ReadAll(d.NewReader().Open(old.Content)); !errors.Is(err, content.ErrGone) || len(d.search(provenance.Query{})) != 0 {
		t.Errorf("history was kept: %v", err)
	}
	if size := d.bytesIn("/var/data"); size > 2000 {
		t.Errorf("one parked FlowFile of 100 bytes pins %d", size)
	}
	if data, err := io.ReadAll(d.NewReader().Open(parked.Content)); err != nil || len(data) != 100 {
		t.Errorf("its content reads as %q, %v", data, err)
	}
	d.end(parked)
	if events := d.search(provenance.Query{Filename: "parked"}); len(events) != 1 {
		t.Errorf("its last event has lost the attributes that it builds on: %v", events)
	}
}

func TestRetentionBySize(t *testing.T) {
	d := newDiary(t, Retention{Bytes: 300_000})
	d.churn(100, 20_000)
	d.must(d.Checkpoint())
	if size := d.bytesIn("/var/data"); size > 330_000 || size < 200_000 {
		t.Errorf("the folder holds %d bytes", size)
	}
	if n := len(d.search(provenance.Query{})); n != 200 {
		t.Errorf("content crowded events out: %d are left", n)
	}
}

func TestFillingDisk(t *testing.T) {
	d := newDiary(t, Retention{})
	d.disk.SetCapacity(20 << 20)
	d.churn(300, 100_000) // more than the disk, so history has to go
	var queued []*flowfile.Record
	for !d.LowOnSpace() {
		queued = append(queued, d.receive("queued", 100_000))
		d.must(d.Upkeep())
	}
	if len(queued) < 190 {
		t.Errorf("sources pause at %d FlowFiles, while history could still go", len(queued))
	}
	w := d.begin("big").NewWriter()
	_, _ = w.Write(make([]byte, 2<<20))
	if _, err := w.Finish(); err == nil || !strings.Contains(err.Error(), "no history is left") {
		t.Errorf("content that would take the journal's room gives %v", err)
	}
	for _, r := range queued[:50] {
		d.end(r)
		d.must(d.Flush())
	}
	if d.must(d.Upkeep()); d.LowOnSpace() {
		t.Error("draining made no room")
	}
}
