package sql

import "strings"

func (p *parser) aggregateCall(n *node, f *aggregate) *node {
	outside, isWindow := p.context, p.overFollows()
	switch {
	case isWindow && !outside.windows:
		n.at.failf("a window function cannot stand in %s", outside.clause)
	case !isWindow && f.ranking != nil:
		n.at.failf("%s needs OVER (...)", n.op)
	case !isWindow && !outside.aggregates:
		n.at.failf("the aggregate %s cannot stand in %s", n.op, outside.clause)
	}
	p.context = parseContext{in: outside.in, clause: "a call of " + n.op, aggregates: isWindow && outside.aggregates}
	defer func() { p.context = outside }()

	n.distinct = p.acceptAny("ALL", "DISTINCT") == "DISTINCT"
	if !p.jsonArguments(n) && !p.sees(")") && (n.op != "COUNT" || n.distinct || !p.accept("*")) {
		n.args = p.expressions()
	} else if n.op == "COUNT" && p.ahead(-1).word != "*" {
		p.expected("* or an expression")
	}
	p.nullTreatment(n)
	p.expect(")")
	f.arity.check(n, n.op)
	p.nullTreatment(n)
	if p.accept("WITHIN", "GROUP") {
		n.order = parenthesized(p, p.orderBy)
	}
	if p.accept("FILTER", "(") {
		p.expect("WHERE")
		n.filter = p.expression()
		p.expect(")")
	}
	if !isWindow {
		outside.in.aggregates = append(outside.in.aggregates, n)
		return p.made(n)
	}
	if p.expect("OVER"); p.sees("(") {
		n.over = p.window()
	} else {
		n.over = &window{at: p.at(), base: p.name()}
	}
	switch {
	case n.order != nil:
		n.at.failf("a window function takes its order in OVER (...)")
	case n.op == "GROUPING" || n.op == "GROUPING_ID" || n.op == "MODE":
		n.at.failf("%s is not supported as a window function", n.op)
	case f.ranking != nil && (n.distinct || n.filter != nil):
		n.at.failf("%s takes neither DISTINCT nor FILTER", n.op)
	}
	outside.in.windowCalls = append(outside.in.windowCalls, n)
	return p.made(n)
}

// overFollows reports whether OVER follows the call whose "(" was just taken, and the clauses after it.
func (p *parser) overFollows() bool {
	for i := p.ahead(-1).closer + 1 - p.next; ; i++ {
		switch t := p.ahead(i); t.word {
		case "(":
			i = t.closer - p.next
		case "IGNORE", "RESPECT", "NULLS", "WITHIN", "GROUP", "FILTER":
		default:
			return t.word == "OVER"
		}
	}
}

func (p *parser) nullTreatment(n *node) {
	if at := p.at(); !p.accept("RESPECT", "NULLS") && p.accept("IGNORE", "NULLS") {
		if n.ignoreNulls = true; n.op != "FIRST_VALUE" && n.op != "LAST_VALUE" {
			at.failf("IGNORE NULLS is supported only with FIRST_VALUE and LAST_VALUE")
		}
	}
}

func (p *parser) window() *window {
	w := &window{at: p.at()}
	p.expect("(")
	if p.seesName() && !p.sees("PARTITION") && !p.sees("ROWS") && !p.sees("RANGE") {
		w.base = p.name()
	}
	if p.accept("PARTITION", "BY") {
		w.partition = p.expressions()
	}
	w.order = p.orderBy()
	if at, kind := p.at(), p.acceptAny("ROWS", "RANGE"); kind != "" {
		w.frame = p.frame(&frame{at: at, rows: kind == "ROWS"})
	}
	p.expect(")")
	return w
}

func (p *parser) frame(f *frame) *frame {
	between := p.accept("BETWEEN")
	if f.start = p.bound(); between {
		p.expect("AND")
		f.end = p.bound()
	}
	if f.start.side > f.end.side || f.start == (bound{side: 1}) || f.end == (bound{side: -1}) {
		f.at.failf("the frame ends before it starts")
	}
	if p.accept("EXCLUDE") && !p.accept("NO", "OTHERS") {
		if f.exclude = p.expectAny("CURRENT", "GROUP", "TIES"); f.exclude == "CURRENT" {
			p.expect("ROW")
		}
	}
	return f
}

func (p *parser) bound() (b bound) {
	if p.accept("CURRENT", "ROW") {
		return b
	}
	if !p.accept("UNBOUNDED") {
		if b.offset = p.primary(); b.offset.op != opLiteral || !b.offset.value.Kind().IsNumber() || b.offset.value.Float64() < 0 {
			b.offset.at.failf("a frame's bound must be a number or an interval, and not negative")
		}
	}
	if b.side = 1; p.expectAny("PRECEDING", "FOLLOWING") == "PRECEDING" {
		b.side = -1
	}
	return b
}

// extend returns a window with the parts that it takes from the one that it names.
func (q *selectQuery) extend(w *window) *window {
	if w.base == "" {
		return w
	}
	base := q.windows[strings.ToUpper(w.base)]
	switch {
	case base == nil:
		w.at.failf("there is no window named %q", w.base)
	case w.partition != nil, w.order != nil && base.order != nil, w.frame != nil && base.frame != nil:
		w.at.failf("this window cannot replace a part of %q", w.base)
	}
	whole := *base
	if w.order != nil {
		whole.order = w.order
	}
	if w.frame != nil {
		whole.frame = w.frame
	}
	return &whole
}

// settleWindows completes the calls' windows from those that they name, which may be defined after them.
func (q *selectQuery) settleWindows() {
	for _, n := range q.windowCalls {
		n.over = q.extend(n.over)
		if r := aggregates[n.op].ranking; r != nil && r.needsOrder && n.over.order == nil {
			n.at.failf("%s needs an ORDER BY in its window", n.op)
		}
		f := n.over.frame
		if f == nil {
			continue
		}
		for _, offset := range []*node{f.start.offset, f.end.offset} {
			if offset != nil && f.rows && offset.typ != typeInt && offset.typ != typeLong {
				offset.at.failf("ROWS takes a whole number")
			} else if offset != nil && !f.rows && len(n.over.order) != 1 {
				f.at.failf("RANGE with a distance needs exactly one key in ORDER BY")
			}
		}
	}
}
