package sql

import "millrace/record"

type value = record.Value

// The operators that are no entries of the table of [operators].
const (
	opLiteral = "literal"
	opName    = "name"
	opField   = "field" // a column by its place, as * yields
	opRow     = "ROW"
)

// A node is an expression as it was written.
type node struct {
	at    pos
	op    string // a function's name in capitals, a sign, or a word in lower case for what cannot be called by name
	args  []*node
	depth int

	table, name string // of an opName
	index       int    // of an opField
	value       value  // of an opLiteral
	typ         *record.Type
	word        string // what modifies the operator, such as a unit of time
	query       query

	// Of an aggregate or window function:
	distinct, ignoreNulls bool
	filter                *node
	order                 []ordering
	over                  *window
}

type ordering struct {
	by *node
	direction
}

type direction struct{ descending, nullsFirst bool }

type window struct {
	at        pos
	base      string // the name of the window that it extends
	partition []*node
	order     []ordering
	frame     *frame
}

type frame struct {
	at         pos
	rows       bool // it counts rows, and not values
	start, end bound
	exclude    string // "CURRENT", "GROUP", "TIES" or ""
}

// A bound with a side but no offset is unbounded.
type bound struct {
	side   int // -1 for PRECEDING, 0 for CURRENT ROW, 1 for FOLLOWING
	offset *node
}

// A query is anything that yields rows: a statement, a part of one, or an item of FROM.
type query interface {
	// bind plans it. outer leads to the names of enclosing queries, and is nil if there is none.
	bind(b *binder, outer *link) *relation
}

type selectQuery struct {
	at                     pos
	distinct               bool
	items                  []selectItem
	from                   query
	where, having, qualify *node
	keys                   []*node // of GROUP BY
	sets                   [][]int // of keys; nil without GROUP BY
	windows                map[string]*window
	order                  []ordering
	offset, limit          int64 // limit is -1 if there is none

	aggregates, windowCalls []*node // wherever they stand in it
}

type selectItem struct {
	at    pos
	node  *node // nil for a star
	table string
	name  string
}

type setOperation struct {
	at          pos
	op          string
	all         bool
	left, right query
}

type valuesQuery struct {
	at   pos
	rows [][]*node
}

// A namedQuery is an item of WITH.
type namedQuery struct {
	alias
	recursive bool // its body refers to it
}

type withQuery struct {
	named []*namedQuery
	body  query
}

type tableRef struct{ index int }

type namedRef struct {
	at     pos
	to     *namedQuery
	inside bool // of the query that it names
}

// An alias gives names to a query and its columns.
type alias struct {
	at      pos
	of      query
	name    string
	columns []string
}

type unnest struct {
	array      *node
	ordinality bool
}

type join struct {
	at                  pos
	left, right         query
	keepLeft, keepRight bool // the rows that find no match
	lateral, natural    bool
	on                  *node
	using               []string
}
