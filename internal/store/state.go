package store

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"millrace/flowfile"
	"millrace/internal/store/frame"
)

// state is what a checkpoint saves and recovery rebuilds.
type state struct {
	next   uint64             // the first free Seq
	slots  []*flowfile.Record // a record knows its slot, so a hop needs no lookup
	vacant []uint32
	pages  map[uint64]*frame.Page
	tables map[string]map[string]string
}

func newState() state {
	return state{next: 1, pages: map[uint64]*frame.Page{}, tables: map[string]map[string]string{}}
}

func (st *state) has(r *flowfile.Record) bool {
	return int(r.Slot) < len(st.slots) && st.slots[r.Slot] == r
}

func (st *state) add(r *flowfile.Record) {
	if n := len(st.vacant); n > 0 {
		r.Slot, st.vacant = st.vacant[n-1], st.vacant[:n-1]
		st.slots[r.Slot] = r
		return
	}
	r.Slot, st.slots = uint32(len(st.slots)), append(st.slots, r)
}

func (st *state) remove(r *flowfile.Record) {
	st.slots[r.Slot], st.vacant = nil, append(st.vacant, r.Slot)
}

func (st *state) records() []*flowfile.Record {
	records := make([]*flowfile.Record, 0, len(st.slots)-len(st.vacant))
	for _, r := range st.slots {
		if r != nil {
			records = append(records, r)
		}
	}
	return records
}

func (st *state) sortedPages() []*frame.Page {
	return slices.SortedFunc(maps.Values(st.pages), func(a, b *frame.Page) int { return cmp.Compare(a.ID, b.ID) })
}

// apply does all that a frame says but move records, which commit and recovery each do in their own way.
func (st *state) apply(f *frame.Frame) {
	st.next = f.Next
	for _, p := range f.Puts {
		st.put(p)
	}
	for _, p := range f.Spilled {
		st.pages[p.ID] = p
	}
	if p := f.SwappedOut; p != nil {
		st.pages[p.ID] = p
	}
	delete(st.pages, f.SwappedIn)
}

func (st *state) put(p frame.Put) {
	table := st.tables[p.Table]
	if p.Op == frame.Delete {
		if delete(table, p.Key); len(table) == 0 {
			delete(st.tables, p.Table)
		}
		return
	}
	if table == nil {
		table = map[string]string{}
		st.tables[p.Table] = table
	}
	if p.Op == frame.Add {
		sum, _ := strconv.ParseInt(table[p.Key], 10, 64) // a missing entry counts as 0
		delta, _ := strconv.ParseInt(p.Value, 10, 64)
		p.Value = strconv.FormatInt(sum+delta, 10)
	}
	table[p.Key] = p.Value
}
