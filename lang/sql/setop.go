package sql

import (
	"millrace/record"
)

func fieldsOf(columns []column) []expr {
	exprs := make([]expr, len(columns))
	for i, c := range columns {
		exprs[i] = field(i, c.typ)
	}
	return exprs
}

// commonColumns returns those that the rows of both sides fit.
func (q *setOperation) commonColumns(b *binder, left, right []column) (columns []column) {
	if len(left) != len(right) {
		q.at.failf("the two sides of %s have %d and %d columns", q.op, len(left), len(right))
	}
	for i, c := range left {
		t := b.commonType(q.at, c.typ, right[i].typ)
		columns = append(columns, newColumn(c.at, c.name, expr{typ: t, required: c.required && right[i].required}))
	}
	return columns
}

// conformed gives a relation the types of other columns, and adds some values to each row.
func (q *setOperation) conformed(b *binder, r *relation, columns []column, more ...expr) *relation {
	exprs := fieldsOf(r.columns)
	for i := range exprs {
		exprs[i] = b.coerce(q.at, exprs[i], columns[i].typ)
	}
	return r.project(columns, append(exprs, more...))
}

func (r *relation) followedBy(other *relation) *relation {
	return r.then(r.columns, func(x *run, next pusher) sink { return sink{next, func() { other.each(x, next) }} })
}

func (q *setOperation) bind(b *binder, outer *link) *relation {
	left, right := q.left.bind(b, outer), q.right.bind(b, outer)
	columns := q.commonColumns(b, left.columns, right.columns)
	if q.op == "UNION" {
		both := q.conformed(b, left, columns).followedBy(q.conformed(b, right, columns))
		if q.all {
			return both
		}
		return both.distinct()
	}
	// Two more values, of which one is null, let a grouping count each row on either side.
	one, null, width := constant(intValue(1), typeInt), constant(record.Null(), typeInt), len(columns)
	both := q.conformed(b, left, columns, one, null).followedBy(q.conformed(b, right, columns, null, one))
	g := groupingBy(columns)
	for side := range 2 {
		g.calls = append(g.calls, &aggregateCall{args: []expr{field(width+side, typeInt)}, start: newCount})
	}
	return both.then(columns, g.stage).then(columns, func(x *run, next pusher) sink {
		return sink{push: func(row []value) bool {
			for range q.copies(long(row[width+1]), long(row[width+2])) {
				if x.step(); !next(row[:width]) {
					return false
				}
			}
			return true
		}}
	})
}

// copies returns how often INTERSECT or EXCEPT gives a row that the sides have so often.
func (q *setOperation) copies(left, right int64) int64 {
	if !q.all {
		left, right = min(left, 1), min(right, 1)
	}
	if q.op == "INTERSECT" {
		return min(left, right)
	}
	return left - right
}

func (q *withQuery) bind(b *binder, outer *link) *relation {
	for _, named := range q.named {
		if named.recursive {
			b.named[named] = named.bindRecursion(b)
		} else {
			b.named[named] = named.bind(b, nil)
		}
	}
	return q.body.bind(b, outer)
}

func (ref *namedRef) bind(b *binder, outer *link) *relation {
	if !ref.inside {
		return b.named[ref.to]
	}
	rec := b.working[ref.to]
	if rec == nil || rec.link != outer {
		ref.at.failf("%q can refer to itself only in the FROM after its UNION", ref.to.name)
	}
	outer.uses++
	return &relation{columns: rec.columns, produce: func(x *run, push pusher) {
		for r := x.working[rec].reader(len(rec.columns)); r.next() && push(r.row()); {
		}
	}}
}

// A recursion runs its step on the rows that the last round found, until one finds none.
type recursion struct {
	at          pos
	link        *link // counts the step's references to those rows
	columns     []column
	first, step *relation
	all         bool
}

func (named *namedQuery) bindRecursion(b *binder) *relation {
	union := named.of.(*setOperation)
	first := named.rename(union.left.bind(b, nil))
	rec := &recursion{at: named.at, link: &link{}, all: union.all}
	for _, c := range first.columns {
		t := c.typ
		if familyOf(t) == numbers {
			t = b.widened(t)
		} else if t == typeNull {
			t = typeAny
		}
		rec.columns = append(rec.columns, newColumn(c.at, c.name, expr{typ: t}))
	}
	b.working[named] = rec
	step := union.right.bind(b, rec.link)
	columns := union.commonColumns(b, rec.columns, step.columns)
	for i, c := range columns {
		if c.typ.Kind != rec.columns[i].typ.Kind {
			union.at.failf("%q is %v in the first rows, and %v in the step. CAST them alike", c.name, rec.columns[i].typ, step.columns[i].typ)
		}
	}
	rec.first, rec.step = union.conformed(b, first, columns), union.conformed(b, step, columns)
	return &relation{columns: columns, produce: rec.produce}
}

func (rec *recursion) produce(x *run, push pusher) {
	var key []byte
	var last *store
	seen, source, wanted := map[string]bool{}, rec.first, true
	for round, rows := 0, 1; rows > 0 && wanted; round++ {
		if round > MaxRounds {
			rec.at.failf("the recursion has not ended after %d rounds. Its data may have a cycle", MaxRounds)
		}
		found := x.newStore()
		rows, x.working[rec] = 0, last
		source.each(x, func(row []value) bool {
			if !rec.all {
				if key = appendKeys(key[:0], row); seen[string(key)] {
					return true
				}
				x.charge(rec.at, len(key)+entryBytes)
				seen[string(key)] = true
			}
			found.add(nil, row)
			rows, wanted = rows+1, push(row)
			x.working[rec] = last // a later stage may have run this same query
			return wanted
		})
		if last != nil {
			last.discard()
		}
		last, source = found, rec.step
	}
	last.discard()
}
