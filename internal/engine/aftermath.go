package engine

import (
	"slices"

	"millrace/flowfile"
	"millrace/proc"
)

// Explains reports whether a FlowFile carries an error of the incident's kind.
func (a *Incident) Explains(r *flowfile.Record) bool {
	message, failed := r.Attrs.Get(proc.ErrorAttribute)
	return failed && a.ComponentID != "" && (a.Kind == Assorted || a.Cause == causeOf(message))
}

// Names reports whether a FlowFile is among the incident's latest.
func (a *Incident) Names(id flowfile.UUID) bool {
	return slices.ContainsFunc(a.FlowFiles, func(l Link) bool { return l.UUID == id })
}

func causeOf(message string) uint64 { return kindOf(proc.Error, message) }

// QueuesAfter returns the queues in which an incident's FlowFiles may be waiting: of those that they were sent to,
// and all that these lead to, the ones that hold something.
func (e *Engine) QueuesAfter(incident *Incident) (holding []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var reached []string
	seen := map[string]bool{}
	reach := func(id string) {
		if !seen[id] && e.queues[id] != nil {
			seen[id], reached = true, append(reached, id)
		}
	}
	for _, link := range incident.FlowFiles {
		reach(link.Queue)
	}
	for i := 0; i < len(reached); i++ { //nolint:intrange // it grows meanwhile
		q := e.queues[reached[i]]
		if q.count > 0 {
			holding = append(holding, q.id)
		}
		if q.link != nil {
			for _, next := range q.link.To.Outputs {
				reach(next.ID)
			}
		}
	}
	return holding
}
