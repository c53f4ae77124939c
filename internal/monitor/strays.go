package monitor

import (
	"fmt"
	"maps"
	"time"

	"millrace/internal/engine"
	"millrace/lang/units"
	"millrace/proc"
)

const strayKind = engine.Assorted + 1

// A stray is a queue with FlowFiles that the flow has no connection for.
type stray struct {
	count    int64
	reported bool
}

// IsStray reports whether the problem is about a queue that the flow has no connection for.
func (p *Problem) IsStray() bool { return p.Kind == strayKind }

// reportStrays makes a problem of each stray, once for each start, and dismisses it when that has become untrue.
// It lets one be while it shrinks, as it does when a connection is deleted along with its FlowFiles.
func (m *Monitor) reportStrays(status engine.Status, now time.Time) {
	strays, atStart := map[string]stray{}, m.strays == nil
	for i := range status.Queues {
		q := &status.Queues[i]
		if q.Link != nil || q.Count == 0 {
			continue
		}
		before := m.strays[q.ID]
		strays[q.ID] = stray{q.Count, before.reported || atStart || before.count == q.Count}
		if strays[q.ID].reported && !before.reported {
			m.problems.note(engine.Incident{
				ComponentID: q.ID, Component: "Missing connection", Kind: strayKind, Level: proc.Warn, Count: 1, First: now, Last: now,
				Message: fmt.Sprintf("The data folder holds %s (%s) for the connection %s, which this flow does not have. "+
					"They are kept, and move on once the connection is restored", units.Plural(q.Count, "FlowFile"), units.FormatSize(q.Bytes), q.ID),
			})
		}
	}
	if atStart || !maps.Equal(strays, m.strays) {
		m.problems.remove(func(p *Problem) bool { return p.IsStray() && strays[p.ComponentID].count == 0 })
	}
	m.strays = strays
}
