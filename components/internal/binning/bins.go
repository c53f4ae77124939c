// Package binning gathers FlowFiles into bins and hands over each bin when it is ready, for the processors that merge.
//
// A FlowFile in a bin is only held: it stays queued on disk until its bin's merge commits, so a restart bins it again.
package binning

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"millrace/proc"
)

// Rules say when a bin is ready. A zero maximum is none.
type Rules struct {
	MinCount, MaxCount int64 // of the tickets' counts. A bin below MaxCount takes a FlowFile even if that carries it past
	MinSize, MaxSize   int64
	MaxAge             time.Duration
	MaxBins            int
	// Defragment makes a bin wait for as many FlowFiles as their fragment.count says, in place of the counts and sizes.
	Defragment bool
	// Alone gives each FlowFile a bin of its own.
	Alone bool
	// Soft lets a FlowFile carry a bin past MaxSize too, and makes the maximums count only once the minimums are reached.
	Soft bool
	// Unordered leaves fragments in their order of arrival, and takes no notice of their fragment.index.
	Unordered bool
}

// A Ticket says where a FlowFile belongs.
type Ticket struct {
	Group   string
	Grouped bool  // false is a group too, apart from ""
	Count   int64 // what it adds towards the rules' counts: 1, or its records

	EndsBin, StartsBin bool // it is the last of its bin; it ends the open bin, and is the first of another
}

// A Reason says why a bin was merged, as merge.reason spells it.
type Reason string

// The reasons.
const (
	MaxSize    Reason = "MAX_BYTES_THRESHOLD_REACHED"
	MaxCount   Reason = "MAX_ENTRIES_THRESHOLD_REACHED"
	Minimums   Reason = "MIN_THRESHOLDS_REACHED"
	Timeout    Reason = "TIMEOUT"
	Crowded    Reason = "BIN_MANAGER_FULL"
	Terminated Reason = "BIN_TERMINATION_SIGNAL"
	Misfit     Reason = "UNSET" // no bin can take the FlowFile
)

type group struct {
	name string
	set  bool
}

type bin struct {
	group       group
	began       time.Time
	members     []*proc.Held
	count, size int64
	refusals    int // since it last took one
	ended       bool
	reason      Reason // set when it is ready

	fragments int64 // how many are expected; -1 until one of them says
	indexes   map[string]bool
}

// bins is one run's open and ready bins.
type bins struct {
	Rules
	open    []*bin // oldest first
	byGroup map[group][]*bin
	ready   []*bin
}

// add puts a FlowFile into the first bin of its group that takes it, or into a new one.
func (bs *bins) add(q *proc.Queue, f *proc.File, t Ticket, now time.Time) {
	key, index := group{t.Group, t.Grouped}, ""
	if bs.Defragment && !bs.Unordered {
		index = f.Get(proc.FragmentIndex)
	}
	if bs.Alone || !bs.Soft && bs.MaxSize > 0 && f.Size() > bs.MaxSize || bs.Defragment && bs.isNoFragment(t, index) {
		lone := &bin{began: now, count: t.Count, size: f.Size(), reason: Misfit, members: []*proc.Held{q.Hold(f)}}
		if bs.Alone {
			lone.reason = cmp.Or(bs.reason(lone, true, now), MaxCount)
		}
		bs.ready = append(bs.ready, lone)
		return
	}
	var b *bin
	for _, candidate := range bs.byGroup[key] {
		if t.StartsBin && !candidate.ended {
			candidate.ended = true
			break
		}
		if bs.takes(candidate, f.Size(), index) {
			b = candidate
			break
		}
		candidate.refusals++
	}
	if b == nil {
		b = &bin{group: key, began: now, fragments: -1}
		bs.open, bs.byGroup[key] = append(bs.open, b), append(bs.byGroup[key], b)
	}
	if bs.Defragment {
		b.noteFragment(index, f.Get(proc.FragmentCount))
	}
	b.count, b.size, b.refusals, b.ended = b.count+t.Count, b.size+f.Size(), 0, t.EndsBin
	b.members = append(b.members, q.Hold(f))
}

func (bs *bins) isNoFragment(t Ticket, index string) bool {
	if bs.Unordered {
		return !t.Grouped
	}
	return index == ""
}

func (b *bin) noteFragment(index, count string) {
	if b.indexes == nil {
		b.indexes = map[string]bool{}
	}
	b.indexes[index] = index != ""
	if n, ok := wholeNumber(count); ok {
		b.fragments = n
	}
}

func wholeNumber(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 63)
	return int64(n), err == nil
}

func (bs *bins) takes(b *bin, size int64, index string) bool {
	if bs.Soft {
		return !bs.enough(b) || !bs.atMaxCount(b) && (bs.MaxSize == 0 || b.size < bs.MaxSize)
	}
	return !b.ended && !bs.atMaxCount(b) && (bs.MaxSize == 0 || b.size+size <= bs.MaxSize) && !b.indexes[index]
}

func (bs *bins) enough(b *bin) bool { return b.count >= bs.MinCount && b.size >= bs.MinSize }

func (bs *bins) atMaxCount(b *bin) bool {
	if bs.Defragment {
		return b.fragments >= 0 && int64(len(b.members)) >= b.fragments
	}
	return bs.MaxCount > 0 && b.count >= bs.MaxCount
}

// reason returns why a bin is ready, or "". In a lull, one that has reached the minimums is.
func (bs *bins) reason(b *bin, lull bool, now time.Time) Reason {
	const mostRefusals = 5
	switch capped := !bs.Soft || bs.enough(b); {
	case b.ended:
		return Terminated
	case capped && bs.MaxSize > 0 && b.size >= bs.MaxSize:
		return MaxSize
	case capped && bs.atMaxCount(b):
		return MaxCount
	case !bs.Defragment && bs.enough(b) && (lull || b.refusals > mostRefusals):
		return Minimums
	case bs.MaxAge > 0 && now.Sub(b.began) >= bs.MaxAge:
		return Timeout
	}
	return ""
}

// collect makes ready the bins that are, and if none is and there are too many, the oldest.
func (bs *bins) collect(lull, flush bool, now time.Time) {
	before := len(bs.open)
	bs.open = slices.DeleteFunc(bs.open, func(b *bin) bool {
		// Fragments that may wait for ever also wait for the next run, since they could only fail.
		if b.reason = bs.reason(b, lull, now); b.reason == "" && flush && (!bs.Defragment || bs.MaxAge > 0) {
			b.reason = Timeout
		}
		if b.reason != "" {
			bs.close(b)
		}
		return b.reason != ""
	})
	if len(bs.open) == before && bs.crowded() {
		bs.open[0].reason = Crowded
		bs.close(bs.open[0])
		bs.open = slices.Delete(bs.open, 0, 1)
	}
}

func (bs *bins) crowded() bool { return len(bs.open) > bs.MaxBins }

func (bs *bins) close(b *bin) {
	bs.ready = append(bs.ready, b)
	if rest := slices.DeleteFunc(bs.byGroup[b.group], func(other *bin) bool { return other == b }); len(rest) > 0 {
		bs.byGroup[b.group] = rest
	} else {
		delete(bs.byGroup, b.group)
	}
}
