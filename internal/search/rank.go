package search

import (
	"cmp"
	"slices"
	"strings"

	"millrace/internal/flow"
	"millrace/internal/live"
)

// leastID is how much of an id must be given to [Best]. Almost every id holds a shorter text such as "add".
const leastID = 8

// lesser are the kinds that give way to a component whose name is as near.
var lesser = map[flow.Kind]int{flow.ConnectionKind: 1, flow.LabelKind: 2}

// Best is [Find] for someone who is typing: the nearer a hit's name is to the text, the earlier it stands,
// and a connection that matches only by one of its ends comes last.
func Best(f *live.Flow, v *live.View, text, active string) ([]Hit, error) {
	q, err := parse(text)
	if err != nil {
		return nil, err
	}
	q.noIDs = len(q.term) < leastID
	hits, err := q.find(f, v, active)
	for i := range hits {
		hits[i].distance = q.distance(hits[i])
	}
	slices.SortStableFunc(hits, func(a, b Hit) int {
		return cmp.Or(a.distance-b.distance, lesser[a.Part.Base().Kind]-lesser[b.Part.Base().Kind], len(a.Name())-len(b.Name()), strings.Compare(a.Name(), b.Name()))
	})
	return hits, err
}

// Name is what the canvas shows of a hit. It may be empty.
func (h Hit) Name() string {
	if h.Parameter != nil {
		return h.Parameter.Name
	}
	switch part := h.Part.(type) {
	case *flow.Connection:
		return cmp.Or(part.Name, strings.Join(part.Relationships, ", "))
	case *flow.Label:
		line, _, _ := strings.Cut(strings.TrimSpace(part.Text), "\n")
		return line
	}
	return h.Part.Base().Name
}

func (q query) distance(h Hit) int {
	name := strings.ToLower(h.Name())
	byEnd := strings.HasPrefix(h.Matches[0], source) || strings.HasPrefix(h.Matches[0], destination) // those are the last to be tried
	return slices.Index([]bool{
		name == q.term || h.Parameter == nil && h.Part.Base().ID == q.term,
		strings.HasPrefix(name, q.term),
		strings.Contains(name, " "+q.term),
		strings.Contains(name, q.term),
		!byEnd,
		true,
	}, true)
}
