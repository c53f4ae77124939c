package monitor

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"millrace/internal/engine"
	"millrace/internal/live"
	"millrace/lang/units"
	"millrace/proc"
)

// MaxProblems is how many problems are told apart in the whole flow.
const MaxProblems = 2000

// A Problem is the errors or warnings of one kind that a component has had since they were last dismissed.
// It never changes: a repeat makes a new one with the same id.
type Problem struct {
	ID string `json:"-"`
	engine.Incident
}

func problemID(component string, kind uint64) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", kind, component))
	return hex.EncodeToString(sum[:8])
}

// GroupIn returns the group that the problem's component is in. If it has been deleted, that is the group that it was in.
func (p *Problem) GroupIn(v *live.View) string {
	if part := v.Get(p.ComponentID); part != nil {
		return part.Base().GroupID
	}
	return p.GroupID
}

// Within reports whether the problem's component is in a group, at any depth.
func (p *Problem) Within(v *live.View, group string) bool {
	return slices.Contains(slices.Collect(above(v.Parts, p.GroupIn(v))), group)
}

// Problems returns the problems up to now, the latest first. The slice is read-only.
func (m *Monitor) Problems() []*Problem { return m.problems.list() }

// Dismiss removes the chosen problems, durably, and returns them.
func (m *Monitor) Dismiss(chosen func(*Problem) bool) ([]*Problem, error) {
	dismissed := m.problems.remove(chosen)
	return dismissed, m.problems.save()
}

// reportStrays makes a problem of each queue that the flow has no connection for, once for each start.
func (m *Monitor) reportStrays(status engine.Status, now time.Time) {
	const kind = engine.Assorted + 1
	for i := range status.Queues {
		q := &status.Queues[i]
		if q.Link != nil || q.Count == 0 || m.strays[q.ID] {
			continue
		}
		m.strays[q.ID] = true
		m.problems.note(engine.Incident{
			ComponentID: q.ID, Component: "Missing connection", Kind: kind, Level: proc.Warn, Count: 1, First: now, Last: now,
			Message: fmt.Sprintf("The data folder holds %s (%s) for the connection %s, which this flow does not have. "+
				"They are kept, and move on once the connection is restored", units.Plural(q.Count, "FlowFile"), units.FormatSize(q.Bytes), q.ID),
		})
	}
}
