package api

import (
	"cmp"
	"slices"

	"millrace/internal/engine"
	"millrace/internal/flow"
	"millrace/lang/units"
)

// This file has the functions that make one answer of those of all nodes. See [onEach].

func (s *queueSize) add(other queueSize) { s.Count, s.Bytes = s.Count+other.Count, s.Bytes+other.Bytes }

func mergeReports(_ *call, got replies[queueReport]) (sum queueReport) {
	for _, r := range got.values() {
		sum.Done.add(r.Done)
		sum.InHand, sum.Refused = sum.InHand+r.InHand, sum.Refused+r.Refused
		sum.Reasons = append(sum.Reasons, r.Reasons[:min(len(r.Reasons), engine.MaxReasons-len(sum.Reasons))]...)
	}
	sum.Lacking = got.lacking
	return sum
}

func sumHeld(queues []heldQueue) []heldQueue {
	queues = mergeBy(queues, func(q heldQueue) string { return q.ID }, func(sum *heldQueue, q heldQueue) { sum.QueueSize.add(q.QueueSize) })
	slices.SortFunc(queues, compareHeld)
	return queues
}

func mergeHeldQueues(_ *call, got replies[heldQueueList]) heldQueueList {
	return heldQueueList{sumHeld(joined(got, func(l heldQueueList) []heldQueue { return l.Queues }))}
}

func mergeSetAside(_ *call, got replies[setAsideList]) setAsideList {
	all := joined(got, func(l setAsideList) []setAsideQueue { return l.Queues })
	return setAsideList{mergeBy(all, func(q setAsideQueue) string { return q.ID }, func(sum *setAsideQueue, q setAsideQueue) { sum.QueueSize.add(q.QueueSize) })}
}

func mergeProblemFiles(_ *call, got replies[problemFiles]) (sum problemFiles) {
	for _, r := range got.all {
		sum.Waiting, sum.ConnectionID = sum.Waiting+r.is.Waiting, cmp.Or(sum.ConnectionID, r.is.ConnectionID)
		if r.is.EventID != 0 && sum.Error == "" {
			sum.EventID, sum.Error, sum.NodeID = r.is.EventID, r.is.Error, r.node.Name
		}
	}
	sum.Queues = sumHeld(joined(got, func(f problemFiles) []heldQueue { return f.Queues }))
	return sum
}

func sumProblems(problems []problem) []problem {
	slices.SortStableFunc(problems, func(a, b problem) int { return cmp.Compare(b.Last, a.Last) })
	return mergeBy(problems, func(p problem) string { return p.ID }, func(sum *problem, p problem) {
		sum.Count, sum.First, sum.Nodes = sum.Count+p.Count, min(sum.First, p.First), append(sum.Nodes, p.Nodes...)
	})
}

func mergeProblemLists(_ *call, got replies[problemList]) problemList {
	return problemList{sumProblems(joined(got, func(l problemList) []problem { return l.Problems }))}
}

func mergeProblem(_ *call, got replies[problem]) problem { return sumProblems(got.values())[0] }

func mergeCleared(_ *call, got replies[bulletinsCleared]) (sum bulletinsCleared) {
	for _, r := range got.values() {
		sum.Count += r.Count
	}
	return sum
}

func mergeComponentCleared(_ *call, got replies[componentBulletinsCleared]) (sum componentBulletinsCleared) {
	for _, r := range got.values() {
		sum.ComponentID, sum.Count, sum.Left = r.ComponentID, sum.Count+r.Count, append(sum.Left, r.Left...)
	}
	slices.SortFunc(sum.Left, func(a, b bulletinEntity) int { return cmp.Compare(a.ID, b.ID) })
	sum.Left = sum.Left[max(0, len(sum.Left)-BulletinsShown):]
	return sum
}

func mergeCounters(c *call, got replies[countersEntity]) countersEntity {
	all := joined(got, func(e countersEntity) []counter { return e.Counters.Snapshot.Counters })
	all = mergeBy(all, func(one counter) string { return one.ID }, func(sum *counter, one counter) {
		sum.Count += one.Count
		sum.Value = units.FormatCount(sum.Count)
	})
	slices.SortFunc(all, compareCounters)
	nodes := partsOf(c, got, func(e countersEntity) counterSnapshot { return e.Counters.Snapshot })
	return countersEntity{counterList{counterSnapshot{clockText(c.Now()), all}, nodes}}
}

// stateAcross leaves state that the cluster has in common to this node.
func stateAcross(kind flow.Kind) spread {
	return func(c *call, body []byte) error {
		if part, err := find[flow.Part](c, kind); err != nil || c.Engine.HasCommonState(part.Base().ID) {
			return c.route.serve(c)
		}
		return onEach(searchWithin, mergeStates)(c, body)
	}
}

// mergeStates ends a page with a whole key, since the next page begins after one.
func mergeStates(_ *call, got replies[stateEntity]) stateEntity {
	sum := stateMap{Scope: "LOCAL"}
	for _, r := range got.values() {
		if local := r.State.Local; local != nil {
			sum.Total, sum.Entries = sum.Total+local.Total, append(sum.Entries, local.Entries...)
		}
	}
	slices.SortStableFunc(sum.Entries, func(a, b stateEntry) int { return cmp.Compare(a.Key, b.Key) })
	end := min(len(sum.Entries), MaxStateEntries)
	for end < len(sum.Entries) && sum.Entries[end].Key == sum.Entries[end-1].Key {
		end++
	}
	out := got.all[0].is
	sum.Entries, out.State.Local = sum.Entries[:end], &sum
	return out
}

func mergeSamples(_ *call, got replies[sampleList]) (out sampleList) {
	pick := func(list func(sampleList) []offeredSample, before func(a, b offeredSample) bool) []offeredSample {
		picked, _ := interleave(each(nil, got.values(), func(_ *call, l sampleList) []offeredSample { return list(l) }), maxSamples, before)
		return picked
	}
	out.Queued = pick(func(l sampleList) []offeredSample { return l.Queued }, func(a, b offeredSample) bool { return a.Millis < b.Millis })
	out.Past = pick(func(l sampleList) []offeredSample { return l.Past }, func(a, b offeredSample) bool { return a.Millis > b.Millis })
	return out
}

func isNewer(a, b provenanceEvent) bool { return a.Millis > b.Millis }

func mergeLatestEvents(c *call, got replies[latestEventsEntity]) latestEventsEntity {
	out := got.all[0].is
	lists := each(c, got.values(), func(_ *call, e latestEventsEntity) []provenanceEvent { return e.Latest.Events })
	out.Latest.Events, _ = interleave(lists, c.count("limit", usualLatest), isNewer)
	out.Latest.Cut = slices.ContainsFunc(got.values(), func(e latestEventsEntity) bool { return e.Latest.Cut })
	return out
}

func lastReplayAcross(c *call, body []byte) error {
	var in lastReplayInput
	if err := decode(body, &in); err != nil {
		return err
	}
	nodes, primary := c.nodes(), c.Cluster.View().Primary
	if in.Nodes == "PRIMARY" {
		var err error
		if nodes, err = c.nodesNamed(primary); err != nil || primary == "" {
			return errNoPrimary
		}
	}
	return respondMerged(c, nodes, body, searchWithin, func(_ *call, got replies[lastReplayEntity]) lastReplayEntity {
		out := lastReplayEntity{lastReplayInput: in}
		for _, r := range got.all {
			sum, one := &out.Snapshot, r.is.Snapshot
			sum.Replayed, sum.Available, sum.Failure = append(sum.Replayed, one.Replayed...), sum.Available || one.Available, cmp.Or(sum.Failure, one.Failure)
			out.ByNode = append(out.ByNode, nodePart[lastReplay]{headOf(r.node), one})
		}
		return out
	})
}

// mergeDiagnostics adds up memory, cores and disks. The uptime, the collector's figures and the version are this node's.
func mergeDiagnostics(c *call, got replies[diagnosticsEntity]) (out diagnosticsEntity) {
	out.Diagnostics.Nodes = partsOf(c, got, func(e diagnosticsEntity) diagnostics { return e.Diagnostics.Snapshot })
	own := max(0, slices.IndexFunc(got.all, func(r reply[diagnosticsEntity]) bool { return r.node.Name == c.self().Name }))
	sum := got.all[own].is.Diagnostics.Snapshot
	for i, r := range got.values() {
		d := r.Diagnostics.Snapshot
		if i == own {
			continue
		}
		sum.TotalHeapBytes, sum.UsedHeapBytes = sum.TotalHeapBytes+d.TotalHeapBytes, sum.UsedHeapBytes+d.UsedHeapBytes
		sum.UsedNonHeapBytes, sum.Processors, sum.Goroutines = sum.UsedNonHeapBytes+d.UsedNonHeapBytes, sum.Processors+d.Processors, sum.Goroutines+d.Goroutines
		if min(sum.MaxHeapBytes, d.MaxHeapBytes) < 0 {
			sum.MaxHeapBytes = -1
		} else {
			sum.MaxHeapBytes += d.MaxHeapBytes
		}
		if sum.Load != nil && d.Load != nil {
			sum.Load = new(*sum.Load + *d.Load)
		}
		sum.FlowFiles = sum.FlowFiles.plus(d.FlowFiles)
		sum.Content, sum.Provenance = []diskUsage{sum.Content[0].plus(d.Content[0])}, []diskUsage{sum.Provenance[0].plus(d.Provenance[0])}
	}
	sum.spellMemory()
	out.Diagnostics.Snapshot = sum
	return out
}
