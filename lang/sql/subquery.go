package sql

import (
	"cmp"
	"slices"

	"millrace/lang/spill"
	"millrace/record"
)

// A subquery is a query inside an expression.
type subquery struct {
	*relation
	link *link
	at   pos
}

func (c *call) subquery() *subquery {
	l := &link{scope: c.scope}
	return &subquery{c.query.bind(c.binder, l), l, c.at}
}

func (q *subquery) onlyType() *record.Type {
	if len(q.columns) != 1 {
		q.at.failf("this subquery must have one column, and has %d", len(q.columns))
	}
	return q.columns[0].typ
}

// entryBytes is about what an entry of a map takes, apart from its key.
const entryBytes = 96

func (d *driver) memory() int { return cmp.Or(d.env.Memory, spill.DefaultMemory) }

// answers are a subquery's results, by what it took from outside.
type answers struct {
	byKey map[string]value
	arena record.Arena
	bytes int
}

// answered returns an expression that computes a result from the subquery's rows, unless it remembers one for the same
// outer values and operands. The result must not refer to those rows.
func (q *subquery) answered(t *record.Type, operands []expr, compute func(e *env, operands []value) value) expr {
	return expr{typ: t, eval: func(e *env) value {
		values := e.evalRow(operands)
		q.link.enter(e)
		// Packed values tell 1.0 from 1.00, as keys would not.
		e.buffer = e.packer.AppendValues(e.buffer[:0], values)
		for _, c := range q.link.captures {
			e.buffer = e.packer.AppendValues(e.buffer, e.slots[c.slot:c.slot+1])
		}
		known := remembered(e.run, q, func() *answers { return &answers{byKey: map[string]value{}} })
		if v, ok := known.byKey[string(e.buffer)]; ok {
			return v
		}
		if known.bytes+known.arena.Size() > e.memory() {
			*known = answers{byKey: map[string]value{}}
		}
		key := string(e.buffer)
		v := known.arena.Clone(compute(e, values))
		known.byKey[key], known.bytes = v, known.bytes+len(key)+entryBytes
		return v
	}}
}

func init() {
	define("exists", 0, 0, func(c *call) expr {
		q := c.subquery()
		return q.answered(typeBool, nil, func(e *env, _ []value) value {
			found := false
			q.each(e.run, func([]value) bool { found = true; return false })
			return record.BoolValue(found)
		})
	}).raw = true
	define("scalar query", 0, 0, func(c *call) expr {
		q := c.subquery()
		return q.answered(q.onlyType(), nil, func(e *env, _ []value) (only value) {
			found := false
			q.each(e.run, func(row []value) bool {
				if found {
					q.at.failf("the subquery gives more than one row, where one value is needed")
				}
				found, only = true, e.arena.Clone(row[0])
				return true
			})
			return only
		})
	}).raw = true
	define("array query", 0, 0, func(c *call) expr {
		q := c.subquery()
		return q.answered(arrayOf(q.onlyType()), nil, func(e *env, _ []value) value {
			all := &collector{at: q.at, nulls: true}
			q.each(e.run, func(row []value) bool { all.add(e, row); return true })
			return all.result(e)
		})
	}).raw = true
	define("any row", 1, 1, anyRow).raw = true
}

func anyRow(c *call) expr {
	left, q := rowOf(c.bind(c.args[0])), c.subquery()
	right := fieldsOf(q.columns)
	test := c.rowTest(c.at, c.word, left, right)
	if q.link.uses == 0 && (c.word == "=" || len(left) == 1) {
		return q.summarized(c, left, right)
	}
	return q.answered(typeBool, left, func(e *env, values []value) value {
		inner, result := e.newEnv(), record.BoolValue(false)
		q.each(e.run, func(row []value) bool {
			if v := test(inner.on(row), values); v.IsNull() || v.Bool() {
				result = v
			}
			return !result.Bool()
		})
		return result
	})
}

// A summary is all that ANY needs to know of a subquery that is the same for every row.
type summary struct {
	whole, partial *rowReader // for =, the rows without nulls by their keys, and the others
	extremes       [2]extreme // for the other signs, the least and the greatest value
	rows, nulls    bool
}

func (q *subquery) summarize(x *run, exprs []expr, equality bool) *summary {
	s, e := &summary{extremes: [2]extreme{{sign: -1}, {sign: 1}}}, x.newEnv()
	whole, partial := x.newStore(), x.newStore()
	var key []byte
	q.each(x, func(row []value) bool {
		values := e.on(row).evalRow(exprs)
		null := hasNull(values)
		switch s.rows, s.nulls = true, s.nulls || null; {
		case !equality:
			s.extremes[0].add(e, values)
			s.extremes[1].add(e, values)
		case len(values) == 1 && !null:
			key = appendKeys(key[:0], values)
			whole.add(key, nil)
		case !null:
			key = appendKeys(key[:0], values)
			whole.add(key, values)
		case len(values) > 1:
			partial.add(nil, values)
		}
		return true
	})
	s.whole, s.partial = whole.reader(len(exprs)), partial.reader(len(exprs))
	return s
}

func (q *subquery) summarized(c *call, left, right []expr) expr {
	left = slices.Clone(left)
	for i := range left {
		toLeft, toRight := align(c.at, c.word, left[i].typ, right[i].typ)
		left[i], right[i] = c.converted(left[i], typeAny, toLeft), c.converted(right[i], typeAny, toRight)
	}
	outcome := outcomes[c.word]
	return expr{typ: typeBool, eval: func(e *env) value {
		s := remembered(e.run, q, func() *summary { return q.summarize(e.run, right, c.word == "=") })
		values := e.evalRow(left)
		null := hasNull(values)
		if e.buffer = appendKeys(e.buffer[:0], values); !null && c.word == "=" && s.whole.first(e.buffer) {
			return record.BoolValue(true)
		}
		for _, x := range s.extremes {
			if !null && !x.best.IsNull() && outcome[order(values[0], x.best)+1] {
				return record.BoolValue(true)
			}
		}
		if len(values) == 1 && s.rows && (null || s.nulls) || len(values) > 1 && (mayMatch(s.partial, values) || null && mayMatch(s.whole, values)) {
			return record.Null()
		}
		return record.BoolValue(false)
	}}
}

// mayMatch reports whether some row differs from the values only where either is null.
func mayMatch(r *rowReader, values []value) bool {
	for more := r.moved(r.Return(0)); more; more = r.next() {
		if slices.EqualFunc(r.row(), values, func(a, b value) bool { return a.IsNull() || b.IsNull() || order(a, b) == 0 }) {
			return true
		}
	}
	return false
}
