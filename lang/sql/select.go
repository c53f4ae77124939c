package sql

import (
	"slices"
	"strings"

	"millrace/record"
)

func newColumn(at pos, name string, x expr) column {
	return column{at: at, name: name, typ: x.typ, required: x.required, used: new(bool)}
}

func (q *selectQuery) bind(b *binder, outer *link) *relation {
	r, s := q.filtered(b, outer)
	items := q.expanded(s)
	width := len(s.columns)
	s.computed = map[*node]expr{}
	if q.sets != nil || q.having != nil || q.aggregates != nil {
		r, width = q.group(r, s)
	}
	if q.having != nil {
		r = r.filter(s.condition(q.having))
	}
	r = q.addWindows(r, s, width)
	if q.qualify != nil {
		r = r.filter(s.seeing(items).condition(q.qualify))
	}

	exprs, columns := make([]expr, len(items)), make([]column, len(items))
	for i, item := range items {
		exprs[i] = s.bind(item.node)
		columns[i] = newColumn(item.at, item.name, exprs[i])
	}
	var keys []sortKey
	for _, o := range q.order {
		index := orderedItem(s, items, o.by)
		if index < 0 && q.distinct {
			o.by.at.failf("with DISTINCT, ORDER BY can use only what is selected")
		} else if index < 0 {
			index, exprs = len(exprs), append(exprs, s.seeing(items).bind(o.by))
		}
		keys = append(keys, sortKey{index, o.direction})
	}
	if r = r.project(columns, exprs); q.distinct {
		r = r.distinct()
	}
	if keys != nil && q.limit < 0 {
		r = r.sort(columns, keys, 0)
	} else if keys != nil {
		r = r.sort(columns, keys, max(1, q.offset+q.limit))
	}
	if q.offset > 0 || q.limit >= 0 {
		r = r.slice(q.offset, q.limit)
	}
	return r
}

// filtered binds FROM and WHERE.
func (q *selectQuery) filtered(b *binder, outer *link) (*relation, *scope) {
	r := &relation{produce: func(_ *run, push pusher) { push(nil) }}
	conditions, before := conjuncts(q.where), outer.count()
	if j, ok := q.from.(*join); ok {
		r = j.bindUnder(b, outer, conditions)
	} else if q.from != nil {
		r = q.from.bind(b, outer)
	}
	s := &scope{binder: b, columns: r.columns, outer: outer}
	if outer != nil && outer.count() == before && q.from != nil {
		return s.lookUp(r, conditions), s
	}
	if q.where != nil {
		r = r.filter(s.condition(q.where))
	}
	return r, s
}

// conjuncts returns the conditions that must all hold.
func conjuncts(n *node) (all []*node) {
	if n == nil {
		return nil
	} else if n.op != "and" {
		return []*node{n}
	}
	for _, arg := range n.args {
		all = append(all, conjuncts(arg)...)
	}
	return all
}

// expanded returns the items with their names, and with columns in place of stars.
// A column of a star whose name is taken gets a number after it.
func (q *selectQuery) expanded(s *scope) (items []selectItem) {
	taken := map[string]bool{}
	add := func(item selectItem) { items, taken[item.name] = append(items, item), true }
	for _, item := range q.items {
		if item.node != nil {
			if item.name == "" {
				item.name = exprName(item.node, len(items))
			}
			add(item)
			continue
		}
		before := len(items)
		for i, c := range s.columns {
			if item.table == "" && c.shadowed || item.table != "" && !strings.EqualFold(item.table, c.table) {
				continue
			}
			name := c.name
			for n := 0; taken[name]; n++ {
				name = c.name + itoa(n)
			}
			add(selectItem{at: item.at, node: &node{at: item.at, op: opField, index: i}, name: name})
		}
		if q.from == nil {
			item.at.failf("* needs a FROM")
		} else if len(items) == before && item.table != "" && len(s.columns) > 0 {
			item.at.failf("no table here is named %q", item.table)
		} else if len(items) > record.MaxFields {
			item.at.failf("there are more than %d columns", record.MaxFields)
		}
	}
	return items
}

// orderedItem returns the place of the item that a key of ORDER BY numbers, names or repeats; or -1.
func orderedItem(s *scope, items []selectItem, by *node) int {
	if by.op == opLiteral && by.typ == typeInt {
		if n := int(long(by.value)); n < 1 || n > len(items) {
			by.at.failf("the result has no column %d", n)
		}
		return int(long(by.value)) - 1
	}
	aliased := s.seeing(items)
	return slices.IndexFunc(items, func(item selectItem) bool { return aliased.same(by, item.node) })
}

func (t *tableRef) bind(b *binder, _ *link) *relation {
	r := &relation{table: t.index}
	for _, f := range b.schemas[t.index].Fields() {
		r.columns = append(r.columns, newColumn(0, f.Name, expr{typ: f.Type, required: f.Required}))
	}
	return r
}

func (a *alias) bind(b *binder, outer *link) *relation { return a.rename(a.of.bind(b, outer)) }

func (a *alias) rename(r *relation) *relation {
	columns := slices.Clone(r.columns)
	if a.columns != nil && len(a.columns) != len(columns) {
		a.at.failf("%q names %d columns, and has %d", a.name, len(a.columns), len(columns))
	}
	if _, ok := a.of.(*unnest); ok && a.name != "" && len(columns) == 1 {
		columns[0].name = a.name
	}
	for i := range columns {
		if columns[i].table = a.name; a.columns != nil {
			columns[i].name = a.columns[i]
		}
	}
	return r.then(columns, nil)
}

func (q *valuesQuery) bind(b *binder, outer *link) *relation {
	s, r := &scope{binder: b, outer: outer}, &relation{}
	byColumn := make([][]expr, len(q.rows[0]))
	for _, row := range q.rows {
		if len(row) != len(byColumn) {
			row[0].at.failf("this row has %d values, and the first has %d", len(row), len(byColumn))
		}
		for i, n := range row {
			byColumn[i] = append(byColumn[i], s.bind(n))
		}
	}
	for i, exprs := range byColumn {
		r.columns = append(r.columns, newColumn(q.at, "EXPR$"+itoa(i), expr{typ: s.unify(q.at, exprs)}))
	}
	r.produce = func(x *run, push pusher) {
		e, row := x.newEnv(), make([]value, len(byColumn))
		for n := range q.rows {
			e.on(nil)
			for i := range row {
				row[i] = byColumn[i][n].eval(e)
			}
			if !push(row) {
				return
			}
		}
	}
	return r
}

func (u *unnest) bind(b *binder, outer *link) *relation {
	at, array := u.array.at, (&scope{binder: b, outer: outer}).bind(u.array)
	t, isMap := elementType(at, array, arrays, dictionaries), array.family() == dictionaries
	r, width := &relation{columns: []column{newColumn(at, "EXPR$0", expr{typ: t})}}, 1
	if isMap {
		r.columns, width = []column{newColumn(at, "KEY", expr{typ: typeString}), newColumn(at, "VALUE", expr{typ: t})}, 2
	}
	if u.ordinality {
		r.columns = append(r.columns, newColumn(at, "ORDINALITY", expr{typ: typeInt}))
	}
	length := len(r.columns)
	r.produce = func(x *run, push pusher) {
		e, row := x.newEnv(), make([]value, width+1)
		v := array.eval(e)
		values := e.elementsOf(v)
		if isMap {
			values = v.Pairs()
		}
		for i := 0; i < len(values); i += width {
			x.step()
			if row[copy(row[:width], values[i:])] = intValue(int64(i/width + 1)); !push(row[:length]) {
				return
			}
		}
	}
	return r
}
