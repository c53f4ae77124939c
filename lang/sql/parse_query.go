package sql

import (
	"slices"
	"strings"

	"millrace/lang/words"
)

func (p *parser) statement() query {
	q := p.query()
	if p.peek().kind != tokenEnd {
		p.expected("the end of the query")
	}
	for _, s := range p.selects {
		s.settleWindows()
	}
	return q
}

// startsQuery reports whether a query starts at a token, and not an expression or a join in parentheses.
func (p *parser) startsQuery(ahead int) bool {
	switch t := p.ahead(ahead); t.word {
	case "SELECT", "WITH", "VALUES":
		return true
	case "(":
		after := p.ahead(t.closer + 1 - p.next).word
		return slices.Contains([]string{")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"}, after) &&
			p.startsQuery(ahead+1)
	}
	return false
}

func (p *parser) seesSubquery() bool { return p.sees("(") && p.startsQuery(1) }
func (p *parser) subquery() query    { return parenthesized(p, p.query) }

func (p *parser) query() query {
	defer p.descend()()
	if p.accept("WITH") {
		return p.with()
	}
	at, bare := p.at(), p.sees("SELECT")
	body := p.setOperations(func() query { return p.setOperations(p.simpleQuery, "INTERSECT") }, "UNION", "EXCEPT")
	if !p.sees("ORDER") && !p.sees("LIMIT") && !p.sees("OFFSET") && !p.sees("FETCH") {
		return body
	}
	s, simple := body.(*selectQuery)
	if simple = simple && bare; !simple {
		s = &selectQuery{at: at, items: []selectItem{{at: at}}, from: &alias{of: body}, limit: -1}
		p.selects = append(p.selects, s)
	}
	s.order = within(p, parseContext{s, "ORDER BY", simple, true}, p.orderBy)
	p.limits(s)
	return s
}

func (p *parser) with() query {
	recursive, outside := p.accept("RECURSIVE"), len(p.named)
	w := &withQuery{}
	w.named = list(p, func() *namedQuery {
		p.deepen()
		named := &namedQuery{alias: alias{at: p.at(), name: p.name()}}
		if p.sees("(") {
			named.columns = p.names()
		}
		p.expect("AS")
		before := len(p.named)
		if recursive {
			p.named = append(p.named, &namedRef{to: named, inside: true})
		}
		named.of = p.subquery()
		if union, ok := named.of.(*setOperation); named.recursive && (!ok || union.op != "UNION") {
			named.at.failf("a recursive query must be a UNION of its first rows and of a step")
		}
		p.named = append(p.named[:before], &namedRef{to: named})
		return named
	})
	w.body = p.query()
	p.named = p.named[:outside]
	return w
}

func (p *parser) setOperations(operand func() query, ops ...string) query {
	defer p.descend()()
	for left := operand(); ; p.deepen() {
		at, op := p.at(), p.acceptAny(ops...)
		if op == "" {
			return left
		}
		left = &setOperation{at: at, op: op, all: p.acceptAny("ALL", "DISTINCT") == "ALL", left: left, right: operand()}
	}
}

func (p *parser) simpleQuery() query {
	at := p.at()
	switch {
	case p.sees("("):
		return p.subquery()
	case p.accept("TABLE"):
		return &selectQuery{at: at, items: []selectItem{{at: at}}, from: p.table(), limit: -1}
	case p.accept("VALUES"):
		return &valuesQuery{at, list(p, func() []*node { return partsOf(p.clause(nil, "VALUES")) })}
	}
	p.expect("SELECT")
	s := &selectQuery{at: at, limit: -1, distinct: p.acceptAny("ALL", "DISTINCT") == "DISTINCT"}
	p.selects = append(p.selects, s)
	s.items = within(p, parseContext{s, "SELECT", true, true}, func() []selectItem { return list(p, p.selectItem) })
	if p.accept("FROM") {
		s.from = p.joins()
	}
	if p.accept("WHERE") {
		s.where = p.clause(s, "WHERE")
	}
	if p.accept("GROUP") {
		p.expect("BY")
		s.sets = p.groupBy(s)
	}
	if p.accept("HAVING") {
		s.having = within(p, parseContext{s, "HAVING", true, false}, p.expression)
	}
	if p.accept("WINDOW") {
		s.windows = map[string]*window{}
		list(p, func() *window {
			name := strings.ToUpper(p.name())
			p.expect("AS")
			s.windows[name] = s.extend(within(p, parseContext{s, "WINDOW", true, false}, p.window))
			return s.windows[name]
		})
	}
	if p.accept("QUALIFY") {
		s.qualify = within(p, parseContext{s, "QUALIFY", true, true}, p.expression)
	}
	return s
}

// clause parses an expression in which neither aggregates nor windows may stand.
func (p *parser) clause(s *selectQuery, name string) *node {
	return within(p, parseContext{in: s, clause: name}, p.expression)
}

// partsOf returns the parts of a row, or else the expression alone.
func partsOf(n *node) []*node {
	if n.op == opRow {
		return n.args
	}
	return []*node{n}
}

func (p *parser) selectItem() selectItem {
	item := selectItem{at: p.at()}
	if p.seesName() && p.ahead(1).word == "." && p.ahead(2).word == "*" {
		item.table = p.name()
		p.next++
	}
	if !p.accept("*") {
		item.node = p.expression()
		item.name = p.aliasName()
	}
	return item
}

func (p *parser) aliasName() string {
	word, after := p.peek().word, p.ahead(1)
	// A word that leads what we lack is reported as that, unless it is plainly a name.
	lacking := (missing[word] || foreignWords[word] != "") && after.kind != tokenEnd && after.word != "," && after.word != "FROM"
	if p.accept("AS") || p.seesName() && !lacking {
		return p.name()
	}
	return ""
}

func (p *parser) orderBy() []ordering {
	if !p.accept("ORDER") {
		return nil
	}
	p.expect("BY")
	return list(p, func() ordering {
		o := ordering{by: p.expression()}
		o.descending = p.acceptAny("ASC", "DESC") == "DESC"
		o.nullsFirst = o.descending
		if p.accept("NULLS") {
			o.nullsFirst = p.expectAny("FIRST", "LAST") == "FIRST"
		}
		return o
	})
}

func (p *parser) limits(s *selectQuery) {
	limit := func() {
		if s.limit < 0 && p.accept("LIMIT") && !p.accept("ALL") {
			if s.limit = p.count(); p.sees(",") {
				p.at().failf("LIMIT takes one number. Write LIMIT count OFFSET start")
			}
		}
	}
	if limit(); p.accept("OFFSET") {
		s.offset = p.count()
		p.acceptAny("ROW", "ROWS")
	}
	if limit(); s.limit < 0 && p.accept("FETCH") {
		p.expectAny("FIRST", "NEXT")
		if s.limit = 1; p.peek().kind == tokenNumber {
			s.limit = p.count()
		}
		p.expectAny("ROW", "ROWS")
		p.expect("ONLY")
	}
}

// groupBy returns the grouping sets, each as places in s.keys.
func (p *parser) groupBy(s *selectQuery) [][]int {
	at, sets := p.at(), [][]int{nil}
	for _, element := range list(p, func() [][]int { return p.groupingElement(s) }) {
		sets = product(at, sets, element)
	}
	return sets
}

func checkSets(at pos, n int) {
	if n > MaxGroupingSets {
		at.failf("there are more than %d grouping sets", MaxGroupingSets)
	}
}

func product(at pos, a, b [][]int) (sets [][]int) {
	checkSets(at, len(a)*len(b))
	for _, x := range a {
		for _, y := range b {
			sets = append(sets, slices.Concat(x, y))
		}
	}
	return sets
}

func (p *parser) groupingElement(s *selectQuery) (sets [][]int) {
	defer p.descend()()
	at := p.at()
	keys := func() (places []int) {
		for _, key := range partsOf(p.clause(s, "GROUP BY")) {
			if places, s.keys = append(places, len(s.keys)), append(s.keys, key); len(s.keys) > MaxNesting {
				key.at.failf("GROUP BY has more than %d expressions", MaxNesting)
			}
		}
		return places
	}
	switch {
	case p.accept("(", ")"):
		return [][]int{nil}
	case p.accept("GROUPING", "SETS", "("):
		list(p, func() int {
			sets = append(sets, p.groupingElement(s)...)
			checkSets(at, len(sets))
			return 0
		})
	case p.accept("ROLLUP", "("):
		parts := list(p, keys)
		for n := len(parts); n >= 0; n-- {
			sets = append(sets, slices.Concat(parts[:n]...))
		}
	case p.accept("CUBE", "("):
		sets = [][]int{nil}
		for _, part := range list(p, keys) {
			sets = product(at, sets, [][]int{part, nil})
		}
	default:
		return [][]int{keys()}
	}
	p.expect(")")
	return sets
}

func (p *parser) joins() query {
	defer p.descend()()
	for left := p.fromItem(); ; p.deepen() {
		j := &join{at: p.at(), left: left}
		cross := p.accept(",") || p.accept("CROSS", "JOIN")
		if !cross && !p.joinKind(j) {
			return left
		}
		j.lateral = p.accept("LATERAL") || p.sees("UNNEST", "(")
		if j.lateral && j.keepRight {
			j.at.failf("a RIGHT or FULL join cannot be with UNNEST or LATERAL")
		}
		j.right = p.fromItem()
		switch {
		case cross || j.natural:
		case p.expectAny("ON", "USING") == "ON":
			j.on = p.clause(nil, "ON")
		default:
			j.using = p.names()
		}
		left = j
	}
}

func (p *parser) joinKind(j *join) bool {
	j.natural = p.accept("NATURAL")
	kind := p.acceptAny("INNER", "LEFT", "RIGHT", "FULL")
	j.keepLeft, j.keepRight = kind == "LEFT" || kind == "FULL", kind == "RIGHT" || kind == "FULL"
	if j.keepLeft || j.keepRight {
		p.accept("OUTER")
	}
	if kind == "" && !j.natural {
		return p.accept("JOIN")
	}
	p.expect("JOIN")
	return true
}

func (p *parser) fromItem() query {
	a := &alias{at: p.at()}
	switch {
	case p.seesSubquery():
		a.of = p.subquery()
	case p.sees("("):
		return parenthesized(p, p.joins)
	case p.accept("UNNEST", "("):
		array := p.clause(nil, "UNNEST")
		p.expect(")")
		a.of = &unnest{array, p.accept("WITH", "ORDINALITY")}
	default:
		a = p.table()
	}
	if !p.seesPivot() {
		p.rename(a)
	}
	if p.seesPivot() {
		a = &alias{at: p.at(), of: p.pivot(a)}
		p.rename(a)
	}
	return a
}

func (p *parser) rename(a *alias) {
	if name := p.aliasName(); name != "" {
		if a.name = name; p.sees("(") {
			a.columns = p.names()
		}
	}
}

func (p *parser) table() *alias {
	a := &alias{at: p.at(), name: p.name()}
	if p.sees("(") && p.ahead(-1).word == "TABLE" {
		a.at.failf("table functions are not supported")
	}
	for _, ref := range slices.Backward(p.named) {
		if strings.EqualFold(ref.to.name, a.name) {
			ref.to.recursive = ref.to.recursive || ref.inside
			a.of = &namedRef{a.at, ref.to, ref.inside}
			return a
		}
	}
	index := slices.IndexFunc(p.tables, func(name string) bool { return strings.EqualFold(name, a.name) })
	if index < 0 {
		a.at.failf("there is no table %q. Select from %s", a.name, words.List(p.tables))
	}
	a.of = &tableRef{index}
	return a
}
