package engine_test

import (
	"slices"
	"testing"

	"millrace/internal/flow"
	"millrace/proc"
)

// gated adds a group in which a processor stands between the ports NAME.in and NAME.out, with the queues NAME.todo and NAME.done.
func (r *rig) gated(name, concurrency, policy string, work spec) (*flow.Group, *flow.Processor) {
	p := newProcessor(name+".work", work)
	g := &flow.Group{
		Common: named(name), FlowFileConcurrency: concurrency, OutboundPolicy: policy, Processors: []*flow.Processor{p},
		InputPorts:  []*flow.Port{{Common: named(name + ".in"), State: flow.Running}},
		OutputPorts: []*flow.Port{{Common: named(name + ".out"), State: flow.Running}},
	}
	p.AutoTerminated = []string{"failure"}
	connectIn(g, name+".todo", name+".in", "", p.ID)
	connectIn(g, name+".done", p.ID, "ok", name+".out")
	r.root.Groups = append(r.root.Groups, g)
	return g, p
}

// around leads the queue "in" to one port, and another port to the queue "out".
func (r *rig) around(first, last string) {
	r.root.Funnels = append(r.root.Funnels, &flow.Other{Common: named("start")}, &flow.Other{Common: named("end")})
	connectIn(r.root, "in", "start", "", first)
	connectIn(r.root, "out", last, "", "end")
}

func TestAGroupTakesOneFlowFileAtATime(t *testing.T) {
	r := newRig(t)
	g, p := r.gated("g", flow.SingleFlowFile, flow.StreamOutput, pass)
	r.around("g.in", "g.out")
	p.State = flow.Enabled
	r.apply()
	r.put("in", "a", "b", "c", "d")
	r.advance(0)
	r.want("g.todo", "a")
	contains(t, r.queue("in").Why, "until it is empty")

	r.restart()
	r.apply()
	r.want("g.todo", "a")

	g.FlowFileConcurrency = flow.Unbounded
	r.apply()
	r.want("g.todo", "a", "b", "c", "d")

	g.FlowFileConcurrency, p.State = flow.SingleFlowFile, flow.Running
	r.put("in", "e", "f")
	r.apply()
	r.want("out", "a", "b", "c", "d", "e", "f")
}

func TestTwoPortsNeverLetTwoIn(t *testing.T) {
	r := newRig(t, untilIdle, swapAt(16))
	g, _ := r.gated("g", flow.SingleFlowFile, flow.StreamOutput, each(func(*proc.Ctx, *proc.File) error {
		equal(t, "FlowFiles in the group", r.e.Queued("g.todo").Count+r.e.Queued("g.todo2").Count+r.e.Queued("g.done").Count, 1)
		return nil
	}))
	g.InputPorts = append(g.InputPorts, &flow.Port{Common: named("g.in2"), State: flow.Running, Tasks: 4})
	connectIn(g, "g.todo2", "g.in2", "", "g.work")
	r.around("g.in", "g.out")
	connectIn(r.root, "in2", "start", "", "g.in2")
	r.put("in", numbers(200)...)
	r.put("in2", numbers(200)...)
	r.drain()
	r.wantCount("out", 400)
}

func TestBatchOutputWaitsForTheWholeAndCountsIt(t *testing.T) {
	r := newRig(t)
	g, _ := r.gated("g", flow.SingleFlowFile, flow.BatchOutput, split(3, nil))
	slow := newProcessor("slow", pass)
	slow.State, g.Processors = flow.Enabled, append(g.Processors, slow)
	connectIn(g, "g.side", "g.work", "ok", "slow")
	*connectIn(g, "g.late", "slow", "ok", "g.out").MaxCount = 1
	r.around("g.in", "g.out")
	r.put("in", "a", "b")
	r.apply()
	r.want("out")
	contains(t, r.queue("g.done").Why, "until all of it is done")

	slow.State = flow.Running
	r.apply()
	equal(t, "the counts", r.attributes("out", "batch.output.g.out"), slices.Repeat([]string{"6"}, 12))
	equal(t, "the group's state", r.e.State("g"), map[string]string{})
}

// handOver has each FlowFile become a batch of five in one group, and another group join whatever it is given at once.
func (r *rig) handOver() (from, to *flow.Group) {
	from, _ = r.gated("a", flow.SingleFlowFile, flow.BatchOutput, split(5, nil))
	to, _ = r.gated("b", flow.SingleBatch, flow.StreamOutput, bin(100))
	r.around("a.in", "b.out")
	*connectIn(r.root, "between", "a.out", "", "b.in").MaxCount = 2
	*to.Connections[0].MaxCount = 2
	r.put("in", "x", "y", "z")
	return from, to
}

func TestBatchesAreHandedOverWhole(t *testing.T) {
	r := newRig(t, untilIdle)
	r.handOver()
	r.drain()
	r.want("out", "01234", "01234", "01234")
}

// A port's first run moves one FlowFile, so running it once leaves a batch half way through.
func TestAHalfMovedBatchGoesOnAfterARestart(t *testing.T) {
	for _, halted := range []string{"a.out", "b.in"} {
		r := newRig(t, untilIdle)
		from, to := r.handOver()
		port := map[string]*flow.Port{"a.out": from.OutputPorts[0], "b.in": to.InputPorts[0]}[halted]
		port.State = flow.Enabled
		r.drain()
		r.check(r.e.RunOnce(halted))
		r.advance(0)
		r.wantCount(map[string]string{"a.out": "between", "b.in": "b.todo"}[halted], 1)

		r.restart()
		port.State = flow.Running
		r.drain()
		r.want("out", "01234", "01234", "01234")
	}
}
