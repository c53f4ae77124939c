package monitor

import (
	"iter"

	"millrace/internal/flow"
)

// above yields a group and those above it.
func above(parts *flow.Parts, group string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for g := parts.Get(group); g != nil && yield(g.Base().ID); {
			g = parts.Get(g.Base().GroupID)
		}
	}
}

// sums hold the values of groups, as NiFi adds them up: what goes in and out of a group is what passes its own ports,
// and all else is the sum of everything in it, at any depth.
type sums map[string]*Values

func (s sums) add(parts *flow.Parts, member *flow.Common, v *Values) {
	if *v == (Values{}) {
		return
	}
	for id := range above(parts, member.GroupID) {
		if s[id] == nil {
			s[id] = &Values{}
		}
		from, to := InCount, InCount
		switch {
		case id != member.GroupID:
		case member.Kind == flow.InputPortKind:
			to = OutCount
		case member.Kind == flow.OutputPortKind:
			from, to = OutCount, BytesRead
		}
		for m := range metrics {
			if m >= BytesRead || m >= from && m < to {
				s[id][m] += v[m]
			}
		}
	}
}
