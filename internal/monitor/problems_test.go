package monitor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"millrace/internal/engine"
	"millrace/internal/live"
)

func (r *rig) counted() (problems int, errors int64) {
	for _, p := range r.Problems() {
		errors += p.Count
	}
	return len(r.Problems()), errors
}

func TestProblemsAreStoredSoonAndRepeatsLater(t *testing.T) {
	r := newRig(t)
	r.addSteps(1)
	stored := func(count int) bool {
		return strings.Contains(fmt.Sprint(r.e.Store().Table(problemsTable)), fmt.Sprintf(`"count":%d,`, count))
	}
	r.put(0, 50, "line 1 is bad \xff")
	r.advance(time.Second)
	r.put(0, 50, "line 22 is bad \xff")
	r.advance(time.Second)
	r.equal("the first, and not yet the repeats", stored(50), true)
	r.advance(saveEvery)
	r.equal("the repeats", stored(100), true)
	r.put(0, 1, "line 333 is bad")
	r.close()
	r.open()
	p := r.Problems()[0]
	r.equal("after a restart", []any{p.Count, p.First, p.Last.Sub(p.First), p.Message}, []any{101, epoch, "17s", "line 333 is bad. Sent to failure unchanged"})
	r.equal("counts", []int{r.Snapshot().Of("p0").Problems, r.Snapshot().Of(r.f.View().RootID()).Problems}, "[1 1]")
}

func TestTheLimitsOnProblemsLoseNoCount(t *testing.T) {
	const steps, kinds = 110, engine.KindsKept + 5
	r := newRig(t)
	r.addSteps(steps)
	for kind := range kinds {
		r.put(0, 2, strings.Repeat("a", kind+1))
		r.advance(time.Second)
	}
	r.equal("of one component", fmt.Sprint(r.counted()), fmt.Sprint(engine.KindsKept+1, 2*kinds))
	r.equal("the latest keeps its kind", r.Problems()[0].Kind != engine.Assorted, true)
	for step := 1; step < steps; step++ {
		for kind := range kinds {
			r.put(step, 1, strings.Repeat("a", kind+1))
		}
	}
	r.close()
	r.open()
	r.equal("of all", fmt.Sprint(r.counted()), fmt.Sprint(MaxProblems, (steps+1)*kinds))
}

func TestFlowFilesWithoutAConnectionAreAProblemUntilItIsBack(t *testing.T) {
	r := newRig(t)
	r.addSteps(1)
	r.put(0, 3, "")
	r.remove("out0")
	r.advance(time.Minute)
	r.equal("problems", fmt.Sprint(r.counted()), "1 1")
	r.equal("message", strings.Contains(r.Problems()[0].Message, "3 FlowFiles (30 bytes) for the connection out0"), true)
	r.edit(func(e *live.Editing) error { return e.Add(connection("out0", "p0", "end", "ok")) })
	r.advance(time.Second)
	r.equal("problems", len(r.Problems()), 0)
}
