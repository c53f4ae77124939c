package live

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/internal/flow"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
	"millrace/vfs/memfs"
)

// TestRandomEditsComeUndone edits a flow at random while FlowFiles move through it, and then undoes everything.
func TestRandomEditsComeUndone(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		s := start(t, memfs.New(time.Now))
		defer func() { must(t, s.stop()) }()
		s.edit("setup", buildChain)
		first, put, made := document(t, s.View().Parts), 0, 0

		for range rapid.IntRange(1, 25).Draw(t, "edits") {
			for range 8 {
				must(t, s.engine.Put("c0", map[string]string{"n": fmt.Sprint(put)}, []byte("content")))
				put++
			}
			var err error
			switch rapid.IntRange(0, 19).Draw(t, "action") {
			case 0:
				s.restart()
			case 1, 2:
				err = s.undo("user", false)
			case 3:
				_, err = s.Redo(context.Background(), Request{User: "user", Queued: Keep}, false)
			case 4:
				_, err = s.Restore(context.Background(), Request{User: "user", Queued: Keep}, rapid.Uint64Range(1, s.View().Number).Draw(t, "version"))
			default:
				err = s.try("user", func(e *Editing) error { made++; return randomEdit(t, e, fmt.Sprint("new", made)) })
			}
			if err != nil && refusal.ReasonOf(err) == 0 {
				t.Fatal(err)
			}
		}
		for len(s.View().Stacks("user").Undo) > 0 {
			must(t, s.undo("user", false))
		}
		if last := document(t, s.View().Parts); last != first {
			t.Fatalf("the flow began as\n%s\nand ended as\n%s", first, last)
		}
		checkAccounts(t, s, put)
	})
}

func buildChain(e *Editing) error {
	last := "in"
	for _, id := range []string{"in", "out"} {
		_ = e.Add(&flow.Other{Common: flow.Common{ID: id, Kind: flow.FunnelKind, GroupID: e.RootID()}})
	}
	for i, next := range []string{"p1", "p2", "p3", "out"} {
		if next != "out" {
			addProcessor(e, next, e.RootID(), "UpdateAttribute").State = flow.Running
		}
		if err := connect(e, fmt.Sprint("c", i), last, next); err != nil {
			return err
		}
		last = next
	}
	return nil
}

func randomEdit(t *rapid.T, e *Editing, id string) error {
	all := append(slices.Clone(e.Before.Within(e.RootID())), e.Get(e.RootID()))
	pick := func(kinds ...flow.Kind) flow.Part {
		fit := slices.DeleteFunc(slices.Clone(all), func(p flow.Part) bool { return !slices.Contains(kinds, p.Base().Kind) })
		if len(fit) == 0 {
			return nil
		}
		return fit[rapid.IntRange(0, len(fit)-1).Draw(t, "part")]
	}
	group, p, c := pick(flow.GroupKind).(*flow.Group), pick(flow.ProcessorKind), pick(flow.ConnectionKind)
	if p == nil || c == nil {
		return nil
	}
	switch rapid.IntRange(0, 10).Draw(t, "edit") {
	case 0:
		return setProperty(p.Base().ID, "tag", id, rapid.SampledFrom([]string{"", "tag"}).Draw(t, "secret"))(e)
	case 1:
		return e.SetState(p, rapid.SampledFrom([]flow.State{flow.Running, flow.Enabled, flow.Disabled}).Draw(t, "state"))
	case 2:
		e.Remove(pick(flow.ProcessorKind, flow.ConnectionKind, flow.GroupKind, flow.FunnelKind).Base().ID)
	case 3: // a processor in the middle of a connection
		added, queue := addProcessor(e, id, c.Base().GroupID, "UpdateAttribute"), flow.Edit(e.Draft, c).(*flow.Connection)
		to := queue.Destination.ID
		queue.Destination, added.State = flow.Endpoint{ID: id}, flow.Running
		return connect(e, id+"-out", id, to)
	case 4: // a branch, which clones
		_ = e.Add(&flow.Other{Common: flow.Common{ID: id, Kind: flow.FunnelKind, GroupID: group.ID}})
		return connect(e, id+"-in", p.Base().ID, id)
	case 5:
		inner := &flow.Group{Common: flow.Common{ID: id, Name: id, Kind: flow.GroupKind, GroupID: p.Base().GroupID}}
		_ = e.Add(inner)
		return e.Move([]flow.Part{p}, inner, true)
	case 6:
		return e.Move([]flow.Part{p}, group, true)
	case 7:
		queue := flow.Edit(e.Draft, c).(*flow.Connection)
		queue.MaxCount, queue.Prioritizers = new(rapid.Int64Range(1, 5).Draw(t, "limit")), []string{string(flow.NewestFirst)}
	case 8:
		_, err := e.Insert(e.Before.Copy(e.Before.Members(group.ID)), e.RootID(), flow.Insertion{Copy: true})
		return err
	case 9:
		context := &flow.ParameterContext{Common: flow.Common{Name: id, Kind: flow.ContextKind}, Parameters: []*flow.Parameter{{Name: "x", Value: &id}}}
		flow.Edit(e.Draft, e.Get(p.Base().GroupID)).(*flow.Group).ParameterContext = id
		_ = e.Add(context)
		return setProperty(p.Base().ID, "x", "#{x}")(e)
	case 10:
		flow.Edit(e.Draft, p).(*flow.Processor).Tasks = rapid.IntRange(1, 3).Draw(t, "tasks")
	}
	return nil
}

// checkAccounts finds each FlowFile that was put in or cloned in exactly one queue. None of the edits drops any.
func checkAccounts(t *rapid.T, s *server, put int) {
	must(t, s.engine.Quiet(context.Background()))
	events, err := s.engine.Store().Search(context.Background(), provenance.Query{})
	must(t, err)
	missing, created := map[string]bool{}, 0
	for _, e := range events {
		if e.Type == provenance.Create || e.Type == provenance.Clone {
			missing[e.Record.UUID.String()] = true
		}
		if e.Type == provenance.Create {
			created++
		}
	}
	for _, q := range s.engine.Status().Queues {
		if q.Link != nil && q.ID != "c3" && q.Count > 0 {
			t.Fatalf("%d FlowFiles are stuck in %s: %s", q.Count, q.ID, q.Why)
		}
		records, err := s.engine.List(q.ID)
		must(t, err)
		for _, r := range records {
			if !missing[r.UUID.String()] {
				t.Fatalf("%s is queued twice, or came from nowhere", r.UUID)
			}
			delete(missing, r.UUID.String())
		}
	}
	if len(missing) > 0 || created != put {
		t.Fatalf("%d FlowFiles are lost, and %d of %d were recorded", len(missing), created, put)
	}
}
