package tests

import (
	"context"
	"fmt"
	"testing"
	"time"

	"millrace/internal/clock"
	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/internal/store"
	"millrace/vfs/memfs"
)

// A pressed flow is processors whose connections push back at three FlowFiles, which scripts cannot set up.
type pressedFlow struct {
	t *testing.T
	e *engine.Engine
}

// newPressedFlow takes connections as from, relationship and to. An end that is no stage is a funnel, and the queue is named after all three.
func newPressedFlow(t *testing.T, stages pipeline, connections ...[3]string) pressedFlow {
	g, known := &flow.Group{Common: flow.Common{ID: "root"}}, map[string]bool{}
	g.Services = []*flow.Service{{Configurable: stage{name: "cache", kind: "MapCacheClientService", properties: settings("Server Hostname=localhost")}.configurable()}}
	for _, s := range stages {
		known[s.name], g.Processors = true, append(g.Processors, &flow.Processor{Configurable: s.configurable(), AutoTerminated: []string{"failure", "expired", "success"}})
	}
	for _, c := range connections {
		for _, end := range []string{c[0], c[2]} {
			if !known[end] {
				known[end], g.Funnels = true, append(g.Funnels, &flow.Other{Common: flow.Common{ID: end}})
			}
		}
		g.Connections = append(g.Connections, &flow.Connection{
			Common: flow.Common{ID: c[0] + "-" + c[1] + "-" + c[2]}, Relationships: []string{c[1]}, MaxCount: new(int64(3)),
			Source: flow.Endpoint{ID: c[0]}, Destination: flow.Endpoint{ID: c[2]},
		})
	}
	now := clock.NewFake(time.Unix(1e9, 0))
	e, err := engine.Open(engine.Config{Clock: now, Store: store.Options{FS: memfs.New(now.Now), Dir: "/data", Manual: true}})
	must(t, err)
	t.Cleanup(func() { must(t, e.Close(context.Background())) })
	plan := flow.Compile(&flow.Document{Root: g}, flow.Options{StartAll: true})
	if problems := plan.Blockers(); len(problems) > 0 {
		t.Fatal(problems)
	}
	must(t, e.Apply(t.Context(), plan))
	return pressedFlow{t, e}
}

func (p pressedFlow) put(queue string, count int) {
	for range count {
		must(p.t, p.e.Put(queue, nil, nil))
	}
	must(p.t, p.e.Quiet(p.t.Context()))
}

func (p pressedFlow) want(counts string, queues ...string) {
	p.t.Helper()
	var got []int64
	for _, q := range queues {
		got = append(got, p.e.Queued(q).Count)
	}
	if fmt.Sprint(got) != counts {
		p.t.Errorf("%v hold %v, want %s", queues, got, counts)
	}
}

func TestDistributeLoadAndFullQueues(t *testing.T) {
	for strategy, want := range map[string]string{"round robin": "[7 3 0]", "next available": "[4 3 3]", "overflow": "[4 3 3]"} {
		t.Run(strategy, func(t *testing.T) {
			p := newPressedFlow(t, pipeline{{name: "d", kind: "DistributeLoad", properties: settings("Number of Relationships=2", "1=9", "Distribution Strategy="+strategy)}},
				[3]string{"in", "", "d"}, [3]string{"d", "1", "end"}, [3]string{"d", "2", "end"})
			p.put("in--d", 10)
			p.want(want, "in--d", "d-1-end", "d-2-end")
		})
	}
}

func TestASignalReachesAWaitWhoseLoopIsFull(t *testing.T) {
	signal := []string{"Distributed Cache Service=cache", "Release Signal Identifier=gate"}
	p := newPressedFlow(t, pipeline{
		{name: "wait", kind: "Wait", properties: settings(append(signal, "Releasable FlowFile Count=0")...)},
		{name: "notify", kind: "Notify", properties: settings(signal...)},
	}, [3]string{"in", "", "wait"}, [3]string{"wait", "wait", "wait"}, [3]string{"in", "", "notify"})
	p.put("in--wait", 10)
	p.want("[7 3]", "in--wait", "wait-wait-wait")
	p.put("in--notify", 1)
	p.want("[0 0]", "in--wait", "wait-wait-wait")
}
