package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/flowfile"
	"millrace/internal/flow"
	"millrace/internal/store/frame"
)

// An ordering is the order in which FlowFiles leave a queue. Ties go by arrival.
type ordering struct {
	name    string // a page remembers the one under which it was sorted
	compare func(a, b *flowfile.Record) int
}

func byArrival(a, b *flowfile.Record) int { return cmp.Compare(a.Seq, b.Seq) }

var prioritizers = map[flow.Prioritizer]func(a, b *flowfile.Record) int{
	flow.FirstInFirstOut:   byArrival,
	flow.OldestFirst:       func(a, b *flowfile.Record) int { return cmp.Compare(a.LineageStart, b.LineageStart) },
	flow.NewestFirst:       func(a, b *flowfile.Record) int { return cmp.Compare(b.LineageStart, a.LineageStart) },
	flow.PriorityAttribute: byPriority,
}

func orderBy(names []flow.Prioritizer) *ordering {
	if len(names) == 0 || names[0] == flow.FirstInFirstOut {
		return &ordering{"", byArrival}
	}
	var steps []func(a, b *flowfile.Record) int
	for _, name := range names {
		steps = append(steps, prioritizers[name])
	}
	// FlowFiles that entered in one millisecond are told apart by their arrival, and newest first means the later.
	lastIn := slices.Contains(names, flow.NewestFirst)
	return &ordering{fmt.Sprint(names), func(a, b *flowfile.Record) int {
		for _, step := range steps {
			if c := step(a, b); c != 0 {
				return c
			}
		}
		if lastIn {
			return byArrival(b, a)
		}
		return byArrival(a, b)
	}}
}

// byPriority puts whole numbers first, lowest first, then other text, and then FlowFiles without the attribute.
func byPriority(a, b *flowfile.Record) int {
	rankA, numberA, textA := priorityOf(a)
	rankB, numberB, textB := priorityOf(b)
	return cmp.Or(cmp.Compare(rankA, rankB), cmp.Compare(numberA, numberB), strings.Compare(textA, textB))
}

func priorityOf(r *flowfile.Record) (rank int, number int64, text string) {
	text, ok := r.Attrs.Get("priority")
	if !ok {
		return 2, 0, ""
	}
	if digits := strings.TrimSpace(text); digits != "" && strings.Trim(digits, "-0123456789") == "" {
		if number, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return 0, number, text
		}
	}
	return 1, 0, text
}

// pageFirst reports whether a page may hold a FlowFile that should leave before r.
// One that was sorted under other prioritizers always may.
func (o *ordering) pageFirst(p *frame.Page, r *flowfile.Record) bool {
	return p.Order != o.name || o.compare(p.First, r) < 0
}

func (o *ordering) comparePages(a, b *frame.Page) int {
	switch staleA, staleB := a.Order != o.name, b.Order != o.name; {
	case staleA && staleB:
		return cmp.Compare(a.ID, b.ID)
	case staleA:
		return -1
	case staleB:
		return 1
	}
	return o.compare(a.First, b.First)
}
