package xmltree

import (
	"context"
	"errors"

	"millrace/lang/unwind"
)

// A Path is a compiled XPath expression. It is safe for concurrent use.
type Path struct {
	text string
	expr expr
}

// An item is a *Node, a string, an untyped, a bool or a number: an int or a *big.Rat, which are exact, or a float64.
type item = any

// untyped is a node's text, which counts as a number where one is needed.
type untyped string

// An expr returns a sequence, which its caller must not change.
type expr func(e *evaluation, at focus) []item

// focus is what ".", position() and last() stand for.
type focus struct {
	item           item
	position, size int
}

// Compile reads XPath 1.0 and the everyday part of XPath 3.1, whose rules for types it follows, as NiFi does.
func Compile(text string) (_ *Path, err error) {
	defer unwind.Catch(&err)
	p := parser{tokens: tokenize(text)}
	compiled := p.sequence()
	p.expect("")
	return &Path{text, compiled}, nil
}

func (p *Path) String() string { return p.text }

// A Result is the start of what an expression gives.
type Result struct {
	Count int
	Node  *Node // the first item, if it is a node
	first item
}

// String returns the text of the first item.
func (r Result) String() string { return textOf(r.first) }

// Evaluate applies the path to a document.
func (p *Path) Evaluate(ctx context.Context, d *Document) (r Result, err error) {
	defer unwind.Catch(&err)
	items := p.expr(&evaluation{ctx: ctx, doc: d, left: freeVisits + visitsPerNode*d.nodes}, focus{d.root, 1, 1})
	if r.Count = len(items); r.Count > 0 {
		r.first = items[0]
		r.Node, _ = r.first.(*Node)
	}
	return r, nil
}

var errTooCostly = errors.New("it does too much work for a document of this size")

// These bound an expression such as //*[count(following::*) > 1], whose work grows faster than the document.
const (
	freeVisits    = 50_000_000
	visitsPerNode = 1000
	maxSequence   = 256 << 20 // bytes of the values in one
)

type evaluation struct {
	ctx         context.Context
	doc         *Document
	left, check int              // visits until the limit, and until the next look at ctx
	absolute    map[*expr][]item // what the paths that start at the root select
}

func (e *evaluation) visit(n int) {
	if e.left, e.check = e.left-n, e.check-n; e.check > 0 {
		return
	}
	if e.check = 1 << 16; e.left < 0 {
		unwind.With(errTooCostly)
	}
	if err := e.ctx.Err(); err != nil {
		unwind.With(err)
	}
}

// grow adds n bytes to the size of a sequence or a text that is being built.
func (e *evaluation) grow(size *int, n int) {
	e.visit(1 + n/64)
	if *size += n; *size > maxSequence {
		unwind.Fail("it builds a value past the limit of %d MB", maxSequence>>20)
	}
}

// cost is about what an item takes in a sequence.
func cost(v item) int {
	switch v := v.(type) {
	case string:
		return 32 + len(v)
	case untyped:
		return 32 + len(v)
	}
	return 32
}
