package sql

import (
	"bytes"
	"encoding/binary"
	"slices"

	"millrace/record"
)

// A grouping gives a row for each group: its keys, the number of its grouping set, and the results of the calls.
//
// Groups gather in a map while there is room, and the rows of all later ones are sorted by their keys.
// If some call needs its values in order, or keeps them all, every row is sorted.
type grouping struct {
	keys  []expr
	sets  [][]bool // for each, which keys it has
	calls []*aggregateCall
}

func groupingBy(columns []column) *grouping {
	return &grouping{keys: fieldsOf(columns), sets: [][]bool{slices.Repeat([]bool{true}, len(columns))}}
}

func (r *relation) distinct() *relation {
	return r.then(r.columns, groupingBy(r.columns).stage).project(r.columns, fieldsOf(r.columns))
}

// group binds GROUP BY and the aggregates, makes the scope one of groups, and returns the width of their rows.
func (q *selectQuery) group(r *relation, s *scope) (_ *relation, width int) {
	g, places := &grouping{}, make([]int, len(q.keys))
	var keys []groupKey
	for i, n := range q.keys {
		if places[i] = slices.IndexFunc(keys, func(k groupKey) bool { return s.same(n, k.node) }); places[i] < 0 {
			x := s.bind(n)
			key := field(len(keys), x.typ)
			key.required = x.required && len(q.sets) == 1
			places[i], g.keys, keys = len(keys), append(g.keys, x), append(keys, groupKey{n, key})
		}
	}
	for i := range max(1, len(q.sets)) {
		g.sets = append(g.sets, make([]bool, len(keys)))
		for k := 0; q.sets != nil && k < len(q.sets[i]); k++ {
			g.sets[i][places[q.sets[i][k]]] = true
		}
	}
	var distinct []*node
	for _, n := range q.aggregates {
		if aggregates[n.op].bind == nil {
			s.computed[n] = g.groupingBits(s, n, keys)
		} else if i := slices.IndexFunc(distinct, func(other *node) bool { return s.same(n, other) }); i >= 0 {
			s.computed[n] = s.computed[distinct[i]]
		} else {
			call := s.aggregateCall(n)
			s.computed[n] = field(len(keys)+1+len(g.calls), call.typ)
			g.calls, distinct = append(g.calls, call), append(distinct, n)
		}
	}
	s.grouped, s.keys = true, keys
	return r.then(nil, g.stage), len(keys) + 1 + len(g.calls)
}

// groupingBits is GROUPING: a bit for each argument, set if the row's grouping set lacks it.
func (g *grouping) groupingBits(s *scope, n *node, keys []groupKey) expr {
	bits := make([]int64, len(g.sets))
	for _, arg := range n.args {
		k := slices.IndexFunc(keys, func(k groupKey) bool { return s.same(arg, k.node) })
		if k < 0 {
			arg.at.failf("%s takes only what is in GROUP BY", n.op)
		}
		for i, set := range g.sets {
			bits[i] = bits[i]<<1 | bit(!set[k])
		}
	}
	return expr{typ: typeLong, eval: func(e *env) value { return record.LongValue(bits[long(e.row[len(keys)])]) }}
}

type group struct {
	head         []value // the keys, and the number of the set
	accumulators []accumulator
}

type grouper struct {
	*grouping
	*env
	next     pusher
	sortsAll bool

	byKey  map[string]*group
	groups []*group
	heads  record.Arena
	bytes  int
	sorted *store

	key         []byte
	head, entry []value
}

func (g *grouping) stage(x *run, next pusher) sink {
	r := &grouper{grouping: g, env: x.newEnv(), next: next, byKey: map[string]*group{}}
	r.sortsAll = slices.ContainsFunc(g.calls, (*aggregateCall).needsSorting)
	return sink{r.push, r.finish}
}

func (g *grouper) newGroup(head []value) *group {
	made := &group{head, make([]accumulator, len(g.calls))}
	for i, call := range g.calls {
		made.accumulators[i] = call.start()
	}
	return made
}

func (g *grouper) push(row []value) bool {
	keys := g.on(row).evalRow(g.keys)
	for number, set := range g.sets {
		g.head = g.head[:0]
		for i, v := range keys {
			if !set[i] {
				v = record.Null()
			}
			g.head = append(g.head, v)
		}
		g.key = appendKeys(binary.BigEndian.AppendUint16(g.key[:0], uint16(number)), g.head)
		g.head = append(g.head, intValue(int64(number)))
		into := g.byKey[string(g.key)]
		if into == nil && !g.sortsAll && g.bytes+g.heads.Size() < g.memory() {
			into = g.admit()
		}
		if into == nil {
			g.setAside()
			continue
		}
		for i, call := range g.calls {
			if call.takes(g.env) {
				into.accumulators[i].add(g.env, g.evalRow(call.args))
			}
		}
	}
	return true
}

func (g *grouper) admit() *group {
	made := g.newGroup(g.heads.Clone(record.ArrayValue(g.head)).Elems())
	g.byKey[string(g.key)], g.groups = made, append(g.groups, made)
	g.bytes += len(g.key) + entryBytes*(1+len(g.calls))
	for _, call := range g.calls {
		for _, v := range g.evalRow(call.keeps) {
			g.bytes += len(v.Bytes())
		}
	}
	return made
}

// setAside sorts the row in hand into its group. An entry has the length of the group's key, the head, and an array for
// each call: its arguments, or null if it does not take this entry. A call with an order of its own gets an entry of its own.
func (g *grouper) setAside() {
	if g.sorted == nil {
		g.sorted = g.newStore()
	}
	length := len(g.key)
	g.entry = append(append(g.entry[:0], intValue(int64(length))), g.head...)
	g.entry = slices.Grow(g.entry, len(g.calls))[:len(g.entry)+len(g.calls)]
	arguments := g.entry[1+len(g.head):]
	clear(arguments)
	for i, call := range g.calls {
		if !call.hasOrder() && call.takes(g.env) {
			arguments[i] = record.ArrayValue(g.evalRow(call.args))
		}
	}
	g.sorted.add(g.key, g.entry)
	for i, call := range g.calls {
		if !call.hasOrder() || !call.takes(g.env) {
			continue
		}
		g.key = binary.BigEndian.AppendUint32(g.key[:length], uint32(i))
		for _, o := range call.order {
			g.key = appendSortKey(g.key, o.by.eval(g.env), o.direction)
		}
		clear(arguments)
		if arguments[i] = record.ArrayValue(g.evalRow(call.args)); call.distinct {
			g.key = appendKeys(g.key, arguments[i].Elems())
		}
		g.sorted.add(g.key, g.entry)
	}
}

func (g *grouper) emit(done *group) bool {
	g.step()
	g.on(nil)
	g.entry = append(g.entry[:0], done.head...)
	for _, a := range done.accumulators {
		g.entry = append(g.entry, a.result(g.env))
	}
	return g.next(g.entry)
}

func (g *grouper) finish() {
	if len(g.keys) == 0 && g.groups == nil && g.sorted == nil {
		g.groups = []*group{g.newGroup([]value{intValue(0)})}
	}
	more := !slices.ContainsFunc(g.groups, func(done *group) bool { return !g.emit(done) })
	if g.byKey, g.groups = nil, nil; g.sorted != nil {
		if more {
			g.emitSorted()
		}
		g.sorted.discard()
	}
}

func (g *grouper) emitSorted() {
	var current *group
	var previous []byte
	headEnd := 1 + len(g.keys) + 1
	for r := g.sorted.reader(headEnd + len(g.calls)); r.next(); previous = append(previous[:0], r.Key()...) {
		entry := r.row()
		if current == nil || !bytes.HasPrefix(previous, r.Key()[:long(entry[0])]) {
			if current != nil && !g.emit(current) {
				return
			}
			g.heads.Reset()
			current = g.newGroup(g.heads.Clone(record.ArrayValue(entry[1:headEnd])).Elems())
		}
		for i, arguments := range entry[headEnd:] {
			if !arguments.IsNull() && (!g.calls[i].distinct || !bytes.Equal(previous, r.Key())) {
				current.accumulators[i].add(g.on(nil), arguments.Elems())
			}
		}
	}
	g.emit(current)
}
