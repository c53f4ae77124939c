package sql

import (
	"bytes"
	"slices"

	"millrace/lang/spill"
	"millrace/record"
)

// A windowing sorts the rows for the window functions that share a partitioning and an order, and adds their results.
// A sorted entry has the length of its partition's key, the inputs of the calls, and then the row.
type windowing struct {
	spec      *window
	partition []expr
	order     []boundOrdering
	inputs    []expr
	calls     []windowCall
	columns   []column // of the rows, as far as they are not computed
	width     int
}

// A windowCall starts a function for one sorted table. That gives the result for each row in turn.
type windowCall func(w *windower) func() value

// input adds values to the entries, and returns where they are.
func (w *windowing) input(exprs ...expr) (from, to int) {
	from, w.inputs = 1+len(w.inputs), append(w.inputs, exprs...)
	return from, 1 + len(w.inputs)
}

func (q *selectQuery) addWindows(r *relation, s *scope, width int) *relation {
	var all []*windowing
	var nodes [][]*node
	for _, n := range q.windowCalls {
		spec := n.over
		i := slices.IndexFunc(all, func(w *windowing) bool {
			return slices.EqualFunc(w.spec.partition, spec.partition, s.same) && s.sameOrder(w.spec.order, spec.order)
		})
		if i < 0 {
			i, nodes = len(all), append(nodes, nil)
			all = append(all, &windowing{spec: spec, partition: s.bindAll(spec.partition), order: s.bindOrder(spec.order), columns: r.columns})
		}
		nodes[i] = append(nodes[i], n)
	}
	for i, w := range all {
		w.width = width
		for _, n := range nodes[i] {
			t, call := w.bindCall(s, n, n.over.frame)
			s.computed[n], w.calls, width = field(width, t), append(w.calls, call), width+1
		}
		r = r.then(r.columns, w.stage)
	}
	return r
}

func (w *windowing) bindCall(s *scope, n *node, f *frame) (*record.Type, windowCall) {
	if rank := aggregates[n.op].ranking; rank != nil {
		return rank.bind(&call{scope: s, node: n, in: s.bindAll(n.args)}, w, f)
	}
	return w.framed(s, n.at, s.aggregateCall(n), f)
}

func (w *windowing) stage(x *run, next pusher) sink {
	var key []byte
	var entry []value
	e, rows := x.newEnv(), x.newStore()
	return sink{func(row []value) bool {
		key = appendKeys(key[:0], e.on(row).evalRow(w.partition))
		entry = append(entry[:0], intValue(int64(len(key))))
		for _, o := range w.order {
			key = appendSortKey(key, o.by.eval(e), o.direction)
		}
		entry = appendUsed(e.evalAll(entry, w.inputs), row, w.columns)
		rows.add(key, entry)
		return true
	}, func() {
		(&windower{windowing: w, env: e, rows: rows}).emit(next)
		rows.discard()
	}}
}

// A windower goes through the sorted rows. Places count from the start of the partition.
type windower struct {
	*windowing
	*env
	rows *store

	partitions int // how many have begun
	prefix     int // the length of the partition's key
	size       int64
	stride     int64
	marks      []spill.Mark // of every stride'th row

	current            *rowReader
	place              int64
	peersFrom, peersTo int64 // the rows that the order does not tell from the current one
	rank               int64 // of those
}

const leastStride, mostMarks = 16, 1 << 15

func (w *windower) emit(next pusher) {
	results := make([]func() value, len(w.calls))
	for i, call := range w.calls {
		results[i] = call(w)
	}
	var out []value
	w.current = w.rows.reader(1 + len(w.inputs) + w.width)
	scout, peers := w.rows.reader(1), w.newSeeker()
	for more := scout.next(); more; {
		more = w.measure(scout)
		w.peersTo, w.rank = 0, 0
		for w.place = 0; w.place < w.size; w.place++ {
			w.current.next()
			if w.place == w.peersTo {
				w.peersFrom, w.rank = w.place, w.rank+1
				for w.peersTo++; w.peersTo < w.size && bytes.Equal(peers.at(w.peersTo).Key(), w.current.Key()); {
					w.peersTo++
				}
			}
			w.on(w.current.row())
			out = append(out[:0], w.row[1+len(w.inputs):]...)
			for _, result := range results {
				out = append(out, w.arena.Clone(result()))
			}
			if !next(out) {
				return
			}
		}
	}
}

// measure passes over the partition at whose first row the scout stands, and reports whether another follows.
func (w *windower) measure(scout *rowReader) (more bool) {
	w.prefix = int(long(scout.row()[0]))
	w.buffer = append(w.buffer[:0], scout.Key()[:w.prefix]...)
	w.partitions, w.size, w.stride, w.marks = w.partitions+1, 0, leastStride, w.marks[:0]
	for more = true; more && bytes.HasPrefix(scout.Key(), w.buffer); more = scout.next() {
		if len(w.marks) == mostMarks && w.size%w.stride == 0 {
			for i := range mostMarks / 2 {
				w.marks[i] = w.marks[2*i]
			}
			w.marks, w.stride = w.marks[:mostMarks/2], 2*w.stride
		}
		if w.size%w.stride == 0 {
			w.marks = append(w.marks, scout.Mark())
		}
		w.size++
	}
	return more
}

// A seeker reads the inputs of any row of the partition, and is quickest going forward.
type seeker struct {
	*rowReader
	w         *windower
	partition int
	place     int64
}

func (w *windower) newSeeker() *seeker {
	return &seeker{rowReader: w.rows.reader(1 + len(w.inputs)), w: w}
}

func (s *seeker) at(place int64) *rowReader {
	if chunk := place / s.w.stride; s.partition != s.w.partitions || place < s.place || chunk*s.w.stride > s.place {
		s.partition, s.place = s.w.partitions, chunk*s.w.stride
		s.moved(s.Return(s.w.marks[chunk]))
	}
	for ; s.place < place; s.place++ {
		s.next()
	}
	return s.rowReader
}

// A ranking is a function that exists only over a window.
type ranking struct {
	needsOrder bool
	bind       func(c *call, w *windowing, f *frame) (*record.Type, windowCall)
}

func defineRanking(name string, least, most int, r ranking) {
	aggregates[name] = &aggregate{arity: arity{least, most}, ranking: &r}
}

func init() {
	positional := func(name string, t *record.Type, result func(w *windower) value) {
		defineRanking(name, 0, 0, ranking{name != "ROW_NUMBER", func(*call, *windowing, *frame) (*record.Type, windowCall) {
			return t, func(w *windower) func() value { return func() value { return result(w) } }
		}})
	}
	positional("ROW_NUMBER", typeLong, func(w *windower) value { return record.LongValue(w.place + 1) })
	positional("RANK", typeLong, func(w *windower) value { return record.LongValue(w.peersFrom + 1) })
	positional("DENSE_RANK", typeLong, func(w *windower) value { return record.LongValue(w.rank) })
	positional("PERCENT_RANK", typeDouble, func(w *windower) value {
		return record.DoubleValue(float64(w.peersFrom) / float64(max(1, w.size-1)))
	})
	positional("CUME_DIST", typeDouble, func(w *windower) value { return record.DoubleValue(float64(w.peersTo) / float64(w.size)) })
	defineRanking("NTILE", 1, 1, ranking{bind: ntile})
	defineRanking("LAG", 1, 3, ranking{bind: neighbour})
	defineRanking("LEAD", 1, 3, ranking{bind: neighbour})
	defineRanking("FIRST_VALUE", 1, 1, ranking{bind: edgeValue})
	defineRanking("LAST_VALUE", 1, 1, ranking{bind: edgeValue})
	defineRanking("NTH_VALUE", 2, 2, ranking{bind: nthValue})
}

func positive(at pos, v value) int64 {
	if long(v) < 1 {
		at.failf("this is %s, and must be at least 1", quote(v))
	}
	return place(v)
}

// ntile spreads the larger tiles evenly, as NiFi does.
func ntile(c *call, w *windowing, _ *frame) (*record.Type, windowCall) {
	tiles, _ := w.input(c.long(0))
	return typeLong, func(w *windower) func() value {
		return func() value {
			return record.LongValue(long(c.at.fitting(multiplyLongs(w.place, positive(c.args[0].at, w.row[tiles]))))/w.size + 1)
		}
	}
}

func neighbour(c *call, w *windowing, _ *frame) (*record.Type, windowCall) {
	choices, distance := []expr{c.in[0], constant(record.Null(), typeNull)}, constant(intValue(1), typeInt)
	if len(c.in) > 1 {
		distance = c.long(1)
	}
	if len(c.in) > 2 {
		choices[1] = c.in[2]
	}
	t, sign := c.unify(c.at, choices), 1-2*bit(c.op == "LAG")
	first, _ := w.input(choices[0], choices[1], distance)
	return t, func(w *windower) func() value {
		rows := w.newSeeker()
		return func() value {
			if w.row[first+2].IsNull() {
				return record.Null()
			} else if other := w.place + sign*place(w.row[first+2]); 0 <= other && other < w.size {
				return rows.at(other).row()[first]
			}
			return w.row[first+1]
		}
	}
}

func edgeValue(c *call, w *windowing, f *frame) (*record.Type, windowCall) {
	start := func() accumulator { return &edge{last: c.op == "LAST_VALUE", skipsNulls: c.ignoreNulls} }
	return w.framed(c.scope, c.at, &aggregateCall{typ: c.in[0].typ, args: c.in, start: start}, f)
}

func nthValue(c *call, w *windowing, f *frame) (*record.Type, windowCall) {
	first, _ := w.input(c.in[0], c.long(1))
	startFrame := w.bindFrame(c.scope, f)
	return c.in[0].typ, func(w *windower) func() value {
		rows, frame := w.newSeeker(), startFrame(w)
		return func() value {
			skip := positive(c.args[1].at, w.row[first+1]) - 1
			for _, s := range frame() {
				if skip < s.to-s.from {
					return rows.at(s.from + skip).row()[first]
				}
				skip -= max(0, s.to-s.from)
			}
			return record.Null()
		}
	}
}
