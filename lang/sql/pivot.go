package sql

import (
	"cmp"
	"slices"
	"strings"

	"millrace/record"
)

// A pivot is a grouping by all the columns that it does not mention, with a filtered aggregate for each value.
type pivot struct {
	selectQuery // its items and aggregates are those for the values
	mentioned   []*node
}

// An unpivot gives a row for each of some columns, with that column's label and value.
type unpivot struct {
	at        pos
	from      query
	keepNulls bool
	measures  []string
	label     string
	columns   [][]*node // for each row, one for each measure
	labels    []*node
}

func (p *parser) seesPivot() bool {
	return p.sees("PIVOT", "(") || p.sees("UNPIVOT", "(") || p.sees("UNPIVOT", "INCLUDE") || p.sees("UNPIVOT", "EXCLUDE")
}

// columnList parses one name, or several in parentheses.
func (p *parser) columnList() []*node {
	column := func() *node { return &node{at: p.at(), op: opName, name: p.name()} }
	if !p.sees("(") {
		return []*node{column()}
	}
	return parenthesized(p, func() []*node { return list(p, column) })
}

func namesOf(nodes []*node) (names []string) {
	for _, n := range nodes {
		names = append(names, n.name)
	}
	return names
}

func (p *parser) pivot(from query) query {
	at := p.at()
	if p.take().word == "UNPIVOT" {
		return p.unpivot(&unpivot{at: at, from: from})
	}
	q := &pivot{selectQuery: selectQuery{at: at, from: from, limit: -1}}
	p.expect("(")
	measures := within(p, parseContext{&selectQuery{}, "PIVOT", true, false}, func() []selectItem { return list(p, p.selectItem) })
	for _, m := range measures {
		if m.node == nil || aggregates[m.node.op] == nil || m.node.filter != nil {
			m.at.failf("PIVOT takes aggregates, such as SUM(amount)")
		}
		q.mentioned = append(q.mentioned, m.node.args...)
	}
	p.expect("FOR")
	axes := p.columnList()
	q.mentioned = append(q.mentioned, axes...)
	p.expect("IN", "(")
	for _, heading := range within(p, parseContext{clause: "PIVOT"}, func() []selectItem { return list(p, p.selectItem) }) {
		if heading.node == nil || len(measures)*len(q.items) > record.MaxFields {
			heading.at.failf("PIVOT takes a list of values, for at most %d columns", record.MaxFields)
		}
		values := partsOf(heading.node)
		filter := p.apply(heading.at, "=", p.apply(at, opRow, axes...), p.apply(at, opRow, values...))
		for _, m := range measures {
			call, name := *m.node, cmp.Or(heading.name, headingOf(values))
			if call.filter = filter; m.name != "" {
				name += "_" + m.name
			}
			q.aggregates, q.items = append(q.aggregates, &call), append(q.items, selectItem{at: heading.at, node: &call, name: name})
		}
	}
	p.expect(")", ")")
	return q
}

// headingOf spells values as SQL does, which is how Calcite names a column that has no alias.
func headingOf(values []*node) string {
	var parts []string
	for _, n := range values {
		if n.op != opLiteral {
			n.at.failf("this value needs a name. Give it one with AS")
		} else if n.typ == typeString {
			parts = append(parts, "'"+n.value.String()+"'")
		} else {
			parts = append(parts, strings.ToUpper(n.value.String()))
		}
	}
	return strings.Join(parts, "_")
}

// unmentioned returns an item for each column that none of the expressions names.
func (s *scope) unmentioned(at pos, nodes []*node) (items []selectItem) {
	mentioned := map[int]bool{}
	var visit func(nodes []*node)
	visit = func(nodes []*node) {
		for _, n := range nodes {
			if visit(n.args); isColumn(n) {
				mentioned[s.find(n)] = true
			}
		}
	}
	visit(nodes)
	for i, c := range s.columns {
		if !mentioned[i] {
			items = append(items, selectItem{at: at, node: &node{at: at, op: opField, index: i}, name: c.name})
		}
	}
	return items
}

// A relation is a query that is bound already.
func (r *relation) bind(*binder, *link) *relation { return r }

func (q *pivot) bind(b *binder, outer *link) *relation {
	from, grouped := q.from.bind(b, outer), q.selectQuery
	kept := (&scope{binder: b, columns: from.columns}).unmentioned(q.at, q.mentioned)
	grouped.from, grouped.items, grouped.sets = from, append(kept, q.items...), [][]int{nil}
	for i, item := range kept {
		grouped.keys, grouped.sets[0] = append(grouped.keys, item.node), append(grouped.sets[0], i)
	}
	return grouped.bind(b, outer)
}

func (p *parser) unpivot(q *unpivot) query {
	if word := p.acceptAny("INCLUDE", "EXCLUDE"); word != "" {
		p.expect("NULLS")
		q.keepNulls = word == "INCLUDE"
	}
	p.expect("(")
	q.measures = namesOf(p.columnList())
	p.expect("FOR")
	q.label = p.name()
	p.expect("IN", "(")
	q.labels = list(p, func() *node {
		at, columns := p.at(), p.columnList()
		if q.columns = append(q.columns, columns); len(columns) != len(q.measures) {
			at.failf("UNPIVOT needs %d columns here", len(q.measures))
		}
		if p.accept("AS") {
			return p.clause(nil, "UNPIVOT")
		}
		return literal(at, record.StringValue(strings.Join(namesOf(columns), "_")))
	})
	p.expect(")", ")")
	return q
}

func (q *unpivot) bind(b *binder, outer *link) *relation {
	from := q.from.bind(b, outer)
	s := &scope{binder: b, columns: from.columns, outer: outer}
	var columns []column
	var kept []expr
	for _, item := range s.unmentioned(q.at, slices.Concat(q.columns...)) {
		kept = append(kept, s.bind(item.node))
		columns = append(columns, newColumn(q.at, item.name, kept[len(kept)-1]))
	}
	added := [][]expr{s.bindAll(q.labels)} // for each further column, its value in each row
	for i := range q.measures {
		added = append(added, nil)
		for _, names := range q.columns {
			added[i+1] = append(added[i+1], s.bind(names[i]))
		}
	}
	for i, name := range append([]string{q.label}, q.measures...) {
		columns = append(columns, newColumn(q.at, name, expr{typ: s.unify(q.at, added[i])}))
	}
	return from.then(columns, func(x *run, next pusher) sink {
		e, out := x.newEnv(), make([]value, len(columns))
		return sink{push: func(row []value) bool {
			e.on(row).evalAll(out[:0], kept)
			for n := range q.columns {
				for i := range added {
					out[len(kept)+i] = added[i][n].eval(e)
				}
				if (q.keepNulls || slices.ContainsFunc(out[len(kept)+1:], func(v value) bool { return !v.IsNull() })) && !next(out) {
					return false
				}
			}
			return true
		}}
	})
}
