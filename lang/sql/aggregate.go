package sql

import (
	"slices"
	"strings"

	"millrace/record"
)

// An aggregate is a function of many rows: those of a group, or of a window's frame.
type aggregate struct {
	arity
	// bind sets the call's type and start, and may convert its arguments. It is nil for GROUPING and for a ranking.
	bind    func(c *call, a *aggregateCall)
	ranking *ranking // if it can only be a window function
}

var aggregates = map[string]*aggregate{}

func defineAggregate(names string, least, most int, bind func(c *call, a *aggregateCall)) {
	for name := range strings.SplitSeq(names, " | ") {
		aggregates[name] = &aggregate{arity: arity{least, most}, bind: bind}
	}
}

type aggregateCall struct {
	typ   *record.Type
	start func() accumulator
	args  []expr
	keeps []expr // those of which an accumulator holds one value
	grows bool   // an accumulator holds all its values

	filter   evaluator
	distinct bool
	order    []boundOrdering
}

type boundOrdering struct {
	by expr
	direction
}

func (s *scope) bindOrder(order []ordering) (bound []boundOrdering) {
	for _, o := range order {
		bound = append(bound, boundOrdering{s.bind(o.by), o.direction})
	}
	return bound
}

func (a *aggregateCall) takes(e *env) bool  { return a.filter == nil || a.filter(e).Bool() }
func (a *aggregateCall) hasOrder() bool     { return a.distinct || a.order != nil }
func (a *aggregateCall) needsSorting() bool { return a.hasOrder() || a.grows }

func (s *scope) aggregateCall(n *node) *aggregateCall {
	a := &aggregateCall{args: s.bindAll(n.args), distinct: n.distinct, order: s.bindOrder(n.order)}
	if n.filter != nil {
		a.filter = s.condition(n.filter)
	}
	for _, o := range n.order {
		if n.distinct && !slices.ContainsFunc(n.args, func(arg *node) bool { return s.same(o.by, arg) }) {
			o.by.at.failf("with DISTINCT, %s can be ordered only by its arguments", n.op)
		}
	}
	aggregates[n.op].bind(&call{scope: s, node: n, in: a.args}, a)
	return a
}

func init() {
	defineAggregate("GROUPING | GROUPING_ID", 1, 62, nil)
	defineAggregate("COUNT", 0, many, bindCount)
	defineAggregate("REGR_COUNT", 2, 2, bindCount)
	defineAggregate("APPROX_COUNT_DISTINCT", 1, many, func(c *call, a *aggregateCall) {
		bindCount(c, a)
		a.distinct = true
	})
	defineAggregate("SUM | AVG", 1, 1, bindSum)
	defineAggregate("MIN | MAX | ANY_VALUE", 1, 1, bindExtreme) // NiFi's ANY_VALUE is the greatest
	defineAggregate("ARG_MIN | ARG_MAX", 2, 2, bindExtreme)
	defineAggregate("EVERY | SOME", 1, 1, func(c *call, a *aggregateCall) {
		bindExtreme(c, a)
		a.typ, a.args = typeBool, c.as(c.truth)
	})
	for name, f := range bitwise {
		defineAggregate("BIT_"+name, 1, 1, func(c *call, a *aggregateCall) {
			a.typ, a.args, a.start = typeLong, c.as(c.long), func() accumulator { return &bitFold{combine: f} }
		})
	}
	defineAggregate("VAR_POP | VAR_SAMP | VARIANCE | STDDEV_POP | STDDEV_SAMP | STDDEV", 1, 1, bindSpread)
	defineAggregate("COVAR_POP | COVAR_SAMP | REGR_SXX | REGR_SYY", 2, 2, bindSpread)
	defineAggregate("SINGLE_VALUE", 1, 1, func(c *call, a *aggregateCall) {
		a.typ, a.keeps, a.start = c.in[0].typ, c.in, func() accumulator { return &single{at: c.at} }
	})
	defineAggregate("MODE", 1, 1, func(c *call, a *aggregateCall) {
		a.typ, a.order, a.start = c.in[0].typ, []boundOrdering{{by: c.in[0]}}, func() accumulator { return &mode{} }
	})
	defineAggregate("COLLECT", 1, 1, func(c *call, a *aggregateCall) {
		a.typ, a.grows, a.start = arrayOf(c.in[0].typ), true, func() accumulator { return &collector{at: c.at} }
	})
	defineAggregate("LISTAGG", 1, 2, bindText)
	defineAggregate("JSON_ARRAYAGG", 1, 1, bindText)
	defineAggregate("JSON_OBJECTAGG", 2, 2, bindText)
}

func bindCount(_ *call, a *aggregateCall) { a.typ, a.start = typeLong, newCount }

func bindExtreme(c *call, a *aggregateCall) {
	sign := 1
	if strings.HasSuffix(c.op, "MIN") || c.op == "EVERY" {
		sign = -1
	}
	a.typ, a.keeps, a.start = c.in[0].typ, c.in, func() accumulator { return &extreme{sign: sign} }
}

func bindSum(c *call, a *aggregateCall) {
	if a.typ = c.in[0].typ; !c.in[0].family().isInterval() {
		a.args = c.as(c.number)
		a.typ = c.widened(a.args[0].typ)
	}
	if whole, scale := c.digitsOf(a.typ); a.typ.Kind == record.KindDecimal && c.op == "SUM" {
		a.typ = decimalType(max(whole+10, 38-scale), scale)
	} else if a.typ.Kind == record.KindDecimal {
		a.typ = decimalType(whole, max(scale, c.scale))
	}
	kind := &sumKind{c.at, c.op == "AVG", a.typ.Kind == record.KindLong}
	a.start = func() accumulator { return &sum{sumKind: kind} }
}

func bindSpread(c *call, a *aggregateCall) {
	a.args, a.typ = c.as(c.number), typeDouble
	if !slices.ContainsFunc(a.args, func(x expr) bool { return !isWhole(x.typ.Kind) }) {
		a.typ = typeLong
	}
	a.start = func() accumulator { return &spread{node: c.node, whole: a.typ == typeLong} }
}

func bindText(c *call, a *aggregateCall) {
	a.typ, a.args, a.grows = typeString, c.as(c.text), true
	brackets := map[string]string{"JSON_ARRAYAGG": "[]", "JSON_OBJECTAGG": "{}"}[c.op]
	a.start = func() accumulator { return &joiner{at: c.at, brackets: brackets} }
}
