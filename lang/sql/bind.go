package sql

import (
	"cmp"
	"slices"
	"strings"

	"millrace/lang/words"
	"millrace/record"
)

// A binder turns one query into a plan.
type binder struct {
	settings
	schemas []*record.Schema
	named   map[*namedQuery]*relation
	working map[*namedQuery]*recursion
	slots   int // for the values that subqueries take from the rows round them
}

type evaluator func(e *env) value

// An expr is an expression that is ready to run.
type expr struct {
	typ      *record.Type
	eval     evaluator
	constant bool
	required bool   // it is a column that holds no nulls
	parts    []expr // of a row
}

func (x expr) family() family { return familyOf(x.typ) }

func constant(v value, t *record.Type) expr {
	return expr{typ: t, constant: true, eval: func(*env) value { return v }}
}

func field(i int, t *record.Type) expr {
	return expr{typ: t, eval: func(e *env) value { return e.row[i] }}
}

// folded computes now what needs no row. What fails is left to fail if it is ever reached.
func (s settings) folded(x expr) expr {
	_ = attempt(func() { x = constant(x.eval(&env{run: &run{zone: s.zone}}), x.typ) })
	return x
}

// A column is one place in a relation's rows.
type column struct {
	at          pos
	table, name string
	typ         *record.Type
	required    bool
	shadowed    bool  // by a column of USING, so that only its table's name reaches it
	used        *bool // some expression reads it; settled once the whole query is bound
}

// A scope is what the names in an expression can refer to.
type scope struct {
	*binder
	columns []column
	outer   *link

	grouped  bool
	keys     []groupKey     // if grouped, all that is left of the columns
	computed map[*node]expr // aggregates and window functions
	aliases  []selectItem   // ORDER BY and QUALIFY see these before the columns
}

type groupKey struct {
	node *node
	expr expr
}

// A link leads from a subquery to the scope round it. What it takes from there is put in slots before each run.
type link struct {
	scope    *scope
	captures []capture
	uses     int // how often something was bound that differs from one run to the next
}

type capture struct {
	slot int
	eval evaluator
}

func (l *link) count() int {
	if l == nil {
		return 0
	}
	return l.uses
}

// enter fills the slots from the row in hand.
func (l *link) enter(e *env) {
	for _, c := range l.captures {
		e.slots[c.slot] = c.eval(e)
	}
}

// find returns the place of the column that a name refers to, or -1. The very spelling beats one in another case.
func (s *scope) find(n *node) int {
	if n.op == opField {
		return n.index
	}
	found, ambiguous := -1, false
	for i, c := range s.columns {
		if !strings.EqualFold(c.name, n.name) || n.table == "" && c.shadowed || n.table != "" && !strings.EqualFold(c.table, n.table) {
			continue
		}
		if found < 0 || c.name == n.name && s.columns[found].name != n.name {
			found, ambiguous = i, false
		} else if c.name == n.name || s.columns[found].name != n.name {
			ambiguous = true
		}
	}
	if ambiguous {
		n.at.failf("%q could be more than one column. Put its table's name before it, or spell it exactly", n.name)
	}
	return found
}

func (s *scope) alias(n *node) *node {
	if n.op == opName && n.table == "" {
		for _, item := range s.aliases {
			if strings.EqualFold(item.name, n.name) {
				return item.node
			}
		}
	}
	return nil
}

func (s *scope) seeing(aliases []selectItem) *scope {
	other := *s
	other.aliases = aliases
	return &other
}

func isColumn(n *node) bool { return n.op == opName || n.op == opField }

// same reports whether two expressions are one. Only a can hold aliases.
func (s *scope) same(a, b *node) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	if meant := s.alias(a); meant != nil {
		return s.seeing(nil).same(meant, b)
	}
	if isColumn(a) && isColumn(b) {
		i := s.find(a)
		return i == s.find(b) && (i >= 0 || strings.EqualFold(a.name, b.name) && strings.EqualFold(a.table, b.table))
	}
	sameType := a.typ == b.typ || a.typ != nil && b.typ != nil && unitsByType[a.typ] == nil &&
		a.typ.Kind == b.typ.Kind && a.typ.Precision == b.typ.Precision && a.typ.Scale == b.typ.Scale
	return a.op == b.op && a.word == b.word && a.query == b.query && a.distinct == b.distinct && a.ignoreNulls == b.ignoreNulls &&
		a.over == b.over && sameType && a.value.Equal(b.value) && slices.EqualFunc(a.args, b.args, s.same) &&
		s.same(a.filter, b.filter) && s.sameOrder(a.order, b.order)
}

func (s *scope) sameOrder(a, b []ordering) bool {
	return slices.EqualFunc(a, b, func(a, b ordering) bool { return a.direction == b.direction && s.same(a.by, b.by) })
}

func (s *scope) bind(n *node) expr {
	if x, ok := s.computed[n]; ok {
		return x
	}
	if meant := s.alias(n); meant != nil {
		return s.seeing(nil).bind(meant)
	}
	if n.op == opLiteral {
		return constant(n.value, n.typ)
	}
	for _, key := range s.keys {
		if s.same(n, key.node) {
			return key.expr
		}
	}
	if isColumn(n) {
		return s.column(n)
	}
	return s.apply(n, s.bind)
}

func (s *scope) bindAll(nodes []*node) []expr {
	exprs := make([]expr, len(nodes))
	for i, n := range nodes {
		exprs[i] = s.bind(n)
	}
	return exprs
}

func (s *scope) condition(n *node) evaluator { return s.asBool(n.at, s.bind(n)).eval }

func (s *scope) knows(n *node) bool {
	return s.find(n) >= 0 || s.outer != nil && s.outer.scope != nil && s.outer.scope.knows(n)
}

// bareFunctions are called without parentheses, unless a column has their name.
var bareFunctions = wordSet("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP LOCALTIME LOCALTIMESTAMP PI")

func (s *scope) column(n *node) expr {
	i := s.find(n)
	switch {
	case i >= 0 && s.grouped:
		n.at.failf("%q is neither in GROUP BY nor inside an aggregate", s.columns[i].name)
	case i >= 0:
		c := s.columns[i]
		*c.used = true
		x := field(i, c.typ)
		x.required = c.required
		return x
	case s.knows(n):
		outside, slot := s.outer.scope.seeing(nil).bind(n), s.slots
		s.slots++
		s.outer.uses++
		s.outer.captures = append(s.outer.captures, capture{slot, outside.eval})
		return expr{typ: outside.typ, eval: func(e *env) value { return e.slots[slot] }}
	case bareFunctions[n.word]:
		return s.apply(&node{at: n.at, op: n.word}, nil)
	case n.word == "UNKNOWN":
		return constant(record.Null(), typeBool)
	}
	s.unknownColumn(n)
	return expr{}
}

func (s *scope) unknownColumn(n *node) {
	var names []string
	for _, c := range s.columns {
		if n.table == "" || strings.EqualFold(c.table, n.table) {
			names = append(names, c.name)
		}
	}
	nearest := words.Nearest(n.name, slices.Values(names))
	switch {
	case n.table != "" && names == nil && s.knows(&node{at: n.at, op: opName, name: n.table}):
		n.at.failf("%s", noDots)
	case n.table != "" && names == nil:
		n.at.failf("no table here is named %q", n.table)
	case nearest != "":
		n.at.failf("there is no column %q. Did you mean %q?", n.name, nearest)
	case n.word == "" && n.table == "":
		n.at.failf("there is no column %q. If it is text, put it in single quotes", n.name)
	case len(names) > 0 && len(names) <= 20:
		n.at.failf("there is no column %q, only %s", n.name, strings.Join(names, ", "))
	}
	n.at.failf("there is no column %q", n.name)
}

// An operator is a scalar function, or anything else that computes a value from its node's arguments.
type operator struct {
	arity
	bind     func(c *call) expr
	raw      bool // it binds its arguments itself
	volatile bool // its result does not follow from its arguments
}

var operators = map[string]*operator{}

// define adds an operator under one name or several, between which | stands.
func define(names string, least, most int, bind func(c *call) expr) *operator {
	op := &operator{arity: arity{least, most}, bind: bind}
	for name := range strings.SplitSeq(names, " | ") {
		operators[name] = op
	}
	return op
}

// Functions returns the names of all that can be called. Those that only {fn ...} reaches start with "fn ".
func Functions() map[string]bool {
	names := map[string]bool{"CAST": true}
	for name := range operators {
		if bare := strings.TrimPrefix(name, "fn "); 'A' <= bare[0] && bare[0] <= 'Z' {
			names[name] = true
		}
	}
	for name := range aggregates {
		names[name] = true
	}
	return names
}

// A call is an operator being bound.
type call struct {
	*scope
	*node
	in []expr // its arguments, unless the operator is raw
}

func (s *scope) apply(n *node, bindArgument func(*node) expr) expr {
	op, c := operators[n.op], &call{scope: s, node: n}
	if op.raw {
		return op.bind(c)
	}
	fixed := !op.volatile
	for _, arg := range n.args {
		x := bindArgument(arg)
		c.in, fixed = append(c.in, x), fixed && x.constant
	}
	x := op.bind(c)
	if x.required = false; fixed {
		return s.folded(x)
	}
	return x
}

// rehearse binds an operator to its literals, and to values of any type for its other arguments.
// That refuses a bad pattern, path or literal before there is a schema.
func rehearse(n *node) {
	if op := operators[n.op]; op == nil || op.raw || n.op == opRow {
		return
	}
	s := &scope{binder: &binder{settings: settingsOf(Options{})}}
	s.apply(n, func(arg *node) expr {
		if arg.op == opLiteral {
			return constant(arg.value, arg.typ)
		}
		return field(0, typeNull)
	})
}

// strict returns a function of the arguments that is null if any of them is.
func strict(t *record.Type, args []expr, f func(e *env, v []value) value) expr {
	return expr{typ: t, eval: func(e *env) value {
		values := e.arena.Values(len(args))
		for i := range args {
			if values[i] = args[i].eval(e); values[i].IsNull() {
				return record.Null()
			}
		}
		return f(e, values)
	}}
}

func strict1(t *record.Type, x expr, f func(e *env, v value) value) expr {
	eval := x.eval
	return expr{typ: t, eval: func(e *env) value {
		v := eval(e)
		if v.IsNull() {
			return record.Null()
		}
		return f(e, v)
	}}
}

func strict2(t *record.Type, x, y expr, f func(e *env, a, b value) value) expr {
	left, right := x.eval, y.eval
	return expr{typ: t, eval: func(e *env) value {
		if a := left(e); !a.IsNull() {
			if b := right(e); !b.IsNull() {
				return f(e, a, b)
			}
		}
		return record.Null()
	}}
}

// compiled returns a function that gives what compile makes of the text arguments from the second on, such as a pattern.
// It compiles constants once, and anything else when it differs from the row before.
func compiled[T any](c *call, args []expr, compile func(texts []string) (T, error)) func(e *env, v []value) T {
	at, key := c.args[1].at, c.node
	build := func(values []value) (texts []string, result T) {
		for _, v := range values {
			texts = append(texts, v.String())
		}
		result, err := compile(texts)
		at.check(err)
		return texts, result
	}
	var fixed []value
	for _, arg := range args {
		if arg.constant && !arg.eval(nil).IsNull() {
			fixed = append(fixed, arg.eval(nil))
		}
	}
	if len(fixed) == len(args) {
		_, result := build(fixed)
		return func(*env, []value) T { return result }
	}
	type memo struct {
		texts  []string
		result T
	}
	return func(e *env, values []value) T {
		m := remembered(e.run, key, func() *memo { return &memo{} })
		if !slices.EqualFunc(m.texts, values, func(text string, v value) bool { return text == string(v.Bytes()) }) {
			m.texts, m.result = build(values)
		}
		return m.result
	}
}

func exprName(n *node, place int) string { return cmp.Or(n.name, "EXPR$"+itoa(place)) }
