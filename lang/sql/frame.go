package sql

import (
	"bytes"

	"millrace/record"
)

// A span is the rows of a partition from one place up to another, without it. It is empty unless from is less than to.
type span struct{ from, to int64 }

// spans are the rows of a frame, in order. It takes three when the middle is excluded and the current row is not.
type spans [3]span

// bindFrame returns what starts a function that gives the frame of each row in turn.
func (w *windowing) bindFrame(s *scope, f *frame) func(w *windower) func() spans {
	if f == nil {
		f = &frame{start: bound{side: -1}}
	}
	startFrom, startTo := w.bindBound(s, f, f.start, 0), w.bindBound(s, f, f.end, 1)
	return func(w *windower) func() spans {
		findFrom, findTo := startFrom(w), startTo(w)
		return func() spans {
			from, to := min(max(findFrom(), 0), w.size), min(max(findTo(), 0), w.size)
			without, own := span{w.peersFrom, w.peersTo}, span{}
			switch f.exclude {
			case "":
				return spans{{from, to}}
			case "CURRENT":
				without = span{w.place, w.place + 1}
			case "TIES":
				own = span{max(from, w.place), min(to, w.place+1)}
			}
			return spans{{from, min(to, without.from)}, own, {max(from, without.to), to}}
		}
	}
}

// bindBound finds the first row of a frame if past is 0, and the row after its last if past is 1.
func (w *windowing) bindBound(s *scope, f *frame, b bound, past int64) func(w *windower) func() int64 {
	simply := func(find func(w *windower) int64) func(w *windower) func() int64 {
		return func(w *windower) func() int64 { return func() int64 { return find(w) } }
	}
	switch {
	case b.side != 0 && b.offset == nil:
		return simply(func(w *windower) int64 { return past * w.size })
	case f.rows:
		var distance int64
		if b.offset != nil {
			distance = int64(b.side) * place(b.offset.value)
		}
		return simply(func(w *windower) int64 { return w.place + distance + past })
	case b.side == 0:
		return simply(func(w *windower) int64 { return w.peersFrom + past*(w.peersTo-w.peersFrom) })
	case w.order[0].by.family() != numbers && !w.order[0].by.family().isTemporal():
		f.at.failf("RANGE with a distance needs an order by a number, date or time")
	}
	o, sign := w.order[0], "+"
	if (b.side < 0) != o.descending {
		sign = "-"
	}
	limit, _ := w.input(s.arithmetic(b.offset.at, sign, o.by, s.bind(b.offset)))
	return func(w *windower) func() int64 {
		var key []byte
		var found int64
		rows := w.newSeeker()
		return func() int64 {
			if w.place == 0 {
				found = 0
			}
			key = appendSortKey(key[:0], w.row[limit], o.direction)
			before := func(place int64) bool { return int64(bytes.Compare(rows.at(place).Key()[w.prefix:], key)) < past }
			for found > 0 && !before(found-1) { // a month before the 31st can be earlier than a month before the 30th
				found--
			}
			for found < w.size && before(found) {
				found++
			}
			return found
		}
	}
}

// A framer computes an aggregate over each row's frame. A frame that only grows is added to. For a large one that moves,
// it merges accumulators of whole chunks of the partition, which it keeps in a binary tree.
type framer struct {
	*windower
	start    func() accumulator
	from, to int // the inputs: whether the row passes the filter, and then the arguments
	rows     *seeker
	scratch  *env

	total   accumulator
	covered span
	tree    []accumulator // the root at 1, and the chunks in its second half; nil until needed
}

func (w *windowing) framed(s *scope, at pos, a *aggregateCall, f *frame) (*record.Type, windowCall) {
	from, to := w.input(append([]expr{{eval: func(e *env) value { return record.BoolValue(a.takes(e)) }}}, a.args...)...)
	startFrame, start := w.bindFrame(s, f), a.start
	if a.distinct {
		start = func() accumulator { return &distinctly{accumulator: a.start(), at: at, seen: map[string]bool{}} }
	}
	return a.typ, func(w *windower) func() value {
		fr, frame := &framer{windower: w, start: start, from: from, to: to, rows: w.newSeeker(), scratch: w.newEnv()}, startFrame(w)
		return func() value { return fr.over(frame()) }
	}
}

func (f *framer) over(frame spans) value {
	if f.place == 0 {
		f.total, f.tree = nil, nil
	}
	whole := frame[1].from >= frame[1].to && frame[2].from >= frame[2].to
	switch s := frame[0]; {
	case whole && (f.total == nil || s.from == f.covered.from && s.to >= f.covered.to):
		if f.total == nil {
			f.total, f.covered = f.start(), span{s.from, s.from}
		}
		f.scan(f.total, span{f.covered.to, s.to})
	default:
		f.total = f.start()
		for _, s := range frame {
			f.gather(f.total, s)
		}
	}
	result := f.total.result(f.env)
	if f.covered = (span{frame[0].from, max(frame[0].from, frame[0].to)}); !whole {
		f.covered.from = -1
	}
	return result
}

func (f *framer) scan(into accumulator, s span) {
	for place := s.from; place < s.to; place++ {
		if inputs := f.rows.at(place).row()[f.from:f.to]; inputs[0].Bool() {
			into.add(f.scratch.on(nil), inputs[1:])
		}
	}
}

func (f *framer) gather(into accumulator, s span) {
	m, merges := into.(merger)
	if !merges || s.to-s.from < 3*f.stride {
		f.scan(into, s)
		return
	}
	if f.tree == nil {
		f.plant()
	}
	chunks := span{(s.from + f.stride - 1) / f.stride, s.to / f.stride}
	f.scan(into, span{s.from, chunks.from * f.stride})
	f.mergeChunks(m, 1, span{0, int64(len(f.tree) / 2)}, chunks)
	f.scan(into, span{chunks.to * f.stride, s.to})
}

func (f *framer) plant() {
	leaves := 1
	for leaves < len(f.marks) {
		leaves *= 2
	}
	f.tree = make([]accumulator, 2*leaves)
	for i := range leaves {
		f.tree[leaves+i] = f.start()
		f.scan(f.tree[leaves+i], span{int64(i) * f.stride, min(f.size, int64(i+1)*f.stride)})
	}
	for i := leaves - 1; i > 0; i-- {
		f.tree[i] = f.start()
		f.tree[i].(merger).merge(f.scratch, f.tree[2*i])
		f.tree[i].(merger).merge(f.scratch, f.tree[2*i+1])
	}
}

// mergeChunks merges those of the wanted chunks that are under a node of the tree.
func (f *framer) mergeChunks(into merger, node int, under, wanted span) {
	switch middle := (under.from + under.to) / 2; {
	case wanted.from <= under.from && under.to <= wanted.to:
		into.merge(f.scratch, f.tree[node])
	case wanted.from < under.to && under.from < wanted.to:
		f.mergeChunks(into, 2*node, span{under.from, middle}, wanted)
		f.mergeChunks(into, 2*node+1, span{middle, under.to}, wanted)
	}
}
