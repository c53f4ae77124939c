package sql

import (
	"slices"
	"strings"

	"millrace/record"
)

// An index is a relation's rows in a store, by the values that an equality asks for.
type index struct {
	of      *relation
	keys    []expr // on its rows
	probes  []expr // what they must equal
	varies  bool   // it must be built afresh each time
	numbers bool   // it has every row, and a number at the end of each
}

func (ix *index) add(s settings, at pos, probe, key expr) {
	probe, key = s.aligned(at, probe, key)
	ix.probes, ix.keys = append(ix.probes, probe), append(ix.keys, key)
}

func (ix *index) build(x *run) *store {
	var key []byte
	var kept []value
	e, rows, count := x.newEnv(), x.newStore(), int64(0)
	ix.of.each(x, func(row []value) bool {
		values := e.on(row).evalRow(ix.keys)
		if kept = appendUsed(kept[:0], row, ix.of.columns); ix.numbers {
			kept, count = append(kept, record.LongValue(count)), count+1
		} else if hasNull(values) {
			return true
		}
		key = appendKeys(key[:0], values)
		rows.add(key, kept)
		return true
	})
	return rows
}

func (ix *index) open(x *run) *store {
	if ix.varies {
		return ix.build(x)
	}
	return remembered(x, ix, func() *store { return ix.build(x) })
}

// probe returns the key to look for, and false if no row can have it.
func (ix *index) probe(e *env, key []byte) ([]byte, bool) {
	values := e.evalRow(ix.probes)
	return appendKeys(key[:0], values), !hasNull(values)
}

// reach says what an expression's names are.
type reach uint8

const (
	reachesLeft reach = 1 << iota
	reachesRight
	reachesOutside
	reachesUnknown // it has a subquery, or gives another value each time
)

// reachOf divides the scope's columns into left and right at a place.
func (s *scope) reachOf(n *node, boundary int) (r reach) {
	if n.query != nil || strings.HasPrefix(n.op, "RAND") {
		return reachesUnknown
	}
	if isColumn(n) {
		switch i := s.find(n); {
		case i >= boundary:
			return reachesRight
		case i >= 0:
			return reachesLeft
		case s.knows(n):
			return reachesOutside
		case !bareFunctions[n.word]:
			return reachesUnknown
		}
	}
	for _, arg := range n.args {
		r |= s.reachOf(arg, boundary)
	}
	return r
}

// equality returns the two sides of a condition, if it says that something which reaches so equals something on the right.
func (s *scope) equality(n *node, boundary int, probe reach) (_, _ *node, ok bool) {
	if n.op != "=" || n.args[0].op == opRow || n.args[1].op == opRow {
		return nil, nil, false
	}
	a, b := n.args[0], n.args[1]
	if s.reachOf(a, boundary) == reachesRight {
		a, b = b, a
	}
	return a, b, s.reachOf(a, boundary) == probe && s.reachOf(b, boundary) == reachesRight
}

// allOf returns the conjunction of conditions as a filter sees it, so with null as false.
func allOf(conditions []evaluator) evaluator {
	return func(e *env) value {
		return record.BoolValue(!slices.ContainsFunc(conditions, func(holds evaluator) bool { return !holds(e).Bool() }))
	}
}

// lookUp applies a subquery's WHERE. If that refers to the outer row, the relation is read once,
// into an index on the equalities with that row, and each run finds its rows there.
func (s *scope) lookUp(r *relation, conditions []*node) *relation {
	var own, varying []evaluator
	ix := &index{}
	for _, n := range conditions {
		if probe, key, ok := s.equality(n, 0, reachesOutside); ok {
			ix.add(s.settings, n.at, s.bind(probe), s.bind(key))
			continue
		}
		before := s.outer.count()
		if condition := s.condition(n); s.outer.count() == before {
			own = append(own, condition)
		} else {
			varying = append(varying, condition)
		}
	}
	if ix.of = r.filter(allOf(own)); ix.keys == nil && varying == nil {
		return ix.of
	}
	found := &relation{columns: r.columns, produce: func(x *run, push pusher) {
		if key, possible := ix.probe(x.newEnv(), nil); possible {
			rows := ix.open(x).reader(len(r.columns))
			for more := rows.first(key); more && push(rows.row()); more = rows.another(key) {
			}
		}
	}}
	return found.filter(allOf(varying))
}

// nullable returns columns as an outer join leaves them.
func nullable(columns []column, padded bool) []column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].required = columns[i].required && !padded
	}
	return columns
}

func (j *join) bind(b *binder, outer *link) *relation { return j.bindUnder(b, outer, nil) }

// bindUnder binds a join whose rows will have to meet the conditions of a WHERE. Equalities among those serve as keys too.
func (j *join) bindUnder(b *binder, outer *link, where []*node) *relation {
	var left *relation
	if inner, ok := j.left.(*join); ok && !j.keepRight && j.using == nil && !j.natural {
		left = inner.bindUnder(b, outer, where)
	} else {
		left = j.left.bind(b, outer)
	}
	leftScope := &scope{binder: b, columns: left.columns, outer: outer}
	rightLink, before := outer, outer.count()
	if j.lateral {
		rightLink = &link{scope: leftScope}
	}
	right := j.right.bind(b, rightLink)
	p := &joinPlan{join: j, boundary: len(left.columns), index: &index{of: right, varies: outer.count() != before, numbers: j.keepRight}}
	columns := append(nullable(left.columns, j.keepRight), nullable(right.columns, j.keepLeft)...)
	if p.width = len(columns); p.width > record.MaxFields {
		j.at.failf("there are more than %d columns", record.MaxFields)
	}
	both, rightScope := &scope{binder: b, columns: columns, outer: outer}, &scope{binder: b, columns: right.columns}

	on, shared := conjuncts(j.on), j.sharedColumns(leftScope, rightScope)
	keyed := func(n *node) bool {
		probe, key, ok := both.equality(n, p.boundary, reachesLeft)
		if ok = ok && !j.lateral; ok {
			p.index.add(b.settings, n.at, leftScope.bind(probe), rightScope.bind(key))
		}
		return ok
	}
	var rest []evaluator
	for _, n := range on {
		if !keyed(n) {
			rest = append(rest, both.condition(n))
		}
	}
	for _, pair := range shared {
		if j.lateral {
			rest = append(rest, both.condition(&node{at: j.at, op: "=", args: []*node{j.field(pair[0]), j.field(p.boundary + pair[1])}}))
		} else {
			p.index.add(b.settings, j.at, leftScope.bind(j.field(pair[0])), rightScope.bind(j.field(pair[1])))
		}
	}
	if !j.keepLeft && !j.keepRight && shared == nil {
		for _, n := range where {
			keyed(n)
		}
	}
	if p.condition = allOf(rest); j.lateral {
		p.link = rightLink
	}
	return j.merged(left.then(columns, p.stage), both, p.boundary, shared)
}

func (j *join) field(i int) *node { return &node{at: j.at, op: opField, index: i} }

// sharedColumns returns the places, on either side, of the columns of USING or NATURAL.
func (j *join) sharedColumns(left, right *scope) (pairs [][2]int) {
	names := j.using
	for i := 0; j.natural && i < len(left.columns); i++ {
		if c := left.columns[i]; !c.shadowed && right.find(&node{at: j.at, name: c.name}) >= 0 {
			names = append(names, c.name)
		}
	}
	for _, name := range names {
		n := &node{at: j.at, name: name}
		if left.find(n) < 0 || right.find(n) < 0 {
			j.at.failf("the column %q must be on both sides of the join", name)
		}
		pairs = append(pairs, [2]int{left.find(n), right.find(n)})
	}
	return pairs
}

// merged puts one column for each shared pair before all others.
func (j *join) merged(r *relation, s *scope, boundary int, shared [][2]int) *relation {
	if shared == nil {
		return r
	}
	var columns []column
	var exprs []expr
	for _, pair := range shared {
		x := s.coalesce(j.at, s.bindAll([]*node{j.field(pair[0]), j.field(boundary + pair[1])}))
		columns, exprs = append(columns, newColumn(j.at, r.columns[pair[0]].name, x)), append(exprs, x)
		r.columns[pair[0]].shadowed, r.columns[boundary+pair[1]].shadowed = true, true
	}
	return r.project(append(columns, r.columns...), append(exprs, fieldsOf(r.columns)...))
}

// A joinPlan streams the left side past an index of the right, so the result keeps the order of the left.
type joinPlan struct {
	*join
	boundary, width int
	index           *index
	condition       evaluator // what the keys leave to test
	link            *link     // of a lateral join, whose right side runs for each row
}

type joining struct {
	*joinPlan
	next      pusher
	left, all *env
	row       []value
	matched   bool

	rows   *store
	reader *rowReader
	key    []byte
	found  []uint64 // a bit for each row on the right
}

func (p *joinPlan) stage(x *run, next pusher) sink {
	j := &joining{joinPlan: p, next: next, left: x.newEnv(), all: x.newEnv(), row: make([]value, p.width)}
	return sink{j.push, j.finish}
}

func (j *joining) open() *rowReader {
	if j.rows == nil {
		j.rows = j.index.open(j.left.run)
		if j.reader = j.rows.reader(j.width - j.boundary + int(bit(j.keepRight))); j.keepRight {
			j.found = make([]uint64, j.rows.table.Len()/64+1)
		}
	}
	return j.reader
}

func (j *joining) push(left []value) (more bool) {
	copy(j.row, left)
	j.left.on(left)
	if j.matched = false; j.link != nil {
		more = j.pairLateral()
	} else {
		more = j.pairIndexed()
	}
	if j.matched || !j.keepLeft {
		return more
	}
	clear(j.row[j.boundary:])
	return j.next(j.row)
}

func (j *joining) pair(right []value) bool {
	if copy(j.row[j.boundary:], right); !j.condition(j.all.on(j.row)).Bool() {
		return true
	}
	if j.matched = true; j.keepRight {
		number := long(right[len(right)-1])
		j.found[number/64] |= 1 << (number % 64)
	}
	return j.next(j.row)
}

func (j *joining) pairIndexed() bool {
	var possible bool
	j.key, possible = j.index.probe(j.left, j.key)
	for more := possible && j.open().first(j.key); more; more = j.reader.another(j.key) {
		if !j.pair(j.reader.row()) {
			return false
		}
	}
	return true
}

func (j *joining) pairLateral() bool {
	more := true
	j.link.enter(j.left)
	j.index.of.each(j.left.run, func(right []value) bool {
		more = j.pair(right)
		j.link.enter(j.left) // a later stage may have run this same join, as part of a WITH query
		return more
	})
	return more
}

func (j *joining) finish() {
	if j.keepRight {
		clear(j.row)
		r := j.open()
		for more := r.moved(r.Return(0)); more; more = r.next() {
			right := r.row()
			number := long(right[len(right)-1])
			if copy(j.row[j.boundary:], right); j.found[number/64]&(1<<(number%64)) == 0 && !j.next(j.row) {
				break
			}
		}
	}
	if j.rows != nil && j.index.varies {
		j.rows.discard()
	}
}
