package provenance

import "millrace/flowfile"

// A load weighs the events that an answer holds, by their attributes before and after.
type load struct {
	most, bytes int64 // a most of 0 is no bound
	events      int
}

// admits adds an event, and reports whether all so far fit. The first always does.
func (l *load) admits(e *Event) bool {
	if l.bytes += e.Record.Attrs.Size(); e.Previous != nil {
		l.bytes += e.Previous.Attrs.Size()
	}
	l.events++
	return l.events == 1 || l.most == 0 || l.bytes <= l.most
}

// brief returns a record with no attribute but its filename.
func brief(r *flowfile.Record) *flowfile.Record {
	if r == nil {
		return nil
	}
	stripped := *r
	stripped.Attrs = flowfile.Attrs{}.With([]flowfile.Edit{{Name: "filename", Value: r.Filename()}})
	return &stripped
}
