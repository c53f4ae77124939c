package xmltree

import (
	"slices"
	"strings"

	"millrace/lang/unwind"
)

// An axis visits nodes, the nearest first, until visit returns false. It reports whether it got to the end.
type axis func(n *Node, visit func(*Node) bool) bool

var axes = map[string]axis{
	"self":               func(n *Node, visit func(*Node) bool) bool { return visit(n) },
	"child":              func(n *Node, visit func(*Node) bool) bool { return forwards(n.children, visit) },
	"attribute":          func(n *Node, visit func(*Node) bool) bool { return forwards(n.attrs, visit) },
	"parent":             func(n *Node, visit func(*Node) bool) bool { return n.parent == nil || visit(n.parent) },
	"descendant":         descendants,
	"descendant-or-self": subtree,
	"ancestor":           func(n *Node, visit func(*Node) bool) bool { return lineage(n.parent, visit) },
	"ancestor-or-self":   lineage,
	"following-sibling":  func(n *Node, visit func(*Node) bool) bool { return forwards(n.after(), visit) },
	"preceding-sibling":  func(n *Node, visit func(*Node) bool) bool { return backwards(n.before(), visit) },
	"following": func(n *Node, visit func(*Node) bool) bool {
		return (n.kind != attribute || descendants(n.parent, visit)) && lineage(n, func(n *Node) bool {
			return forwards(n.after(), func(n *Node) bool { return subtree(n, visit) })
		})
	},
	"preceding": func(n *Node, visit func(*Node) bool) bool {
		var fromEnd func(n *Node) bool
		fromEnd = func(n *Node) bool { return backwards(n.children, fromEnd) && visit(n) }
		return lineage(n, func(n *Node) bool { return backwards(n.before(), fromEnd) })
	},
}

func forwards(nodes []*Node, visit func(*Node) bool) bool {
	return !slices.ContainsFunc(nodes, func(n *Node) bool { return !visit(n) })
}

func backwards(nodes []*Node, visit func(*Node) bool) bool {
	for _, n := range slices.Backward(nodes) {
		if !visit(n) {
			return false
		}
	}
	return true
}

func subtree(n *Node, visit func(*Node) bool) bool { return visit(n) && descendants(n, visit) }

func descendants(n *Node, visit func(*Node) bool) bool {
	return forwards(n.children, func(child *Node) bool { return subtree(child, visit) })
}

func lineage(n *Node, visit func(*Node) bool) bool {
	return n == nil || visit(n) && lineage(n.parent, visit)
}

func (n *Node) before() []*Node {
	if n.parent == nil || n.kind == attribute {
		return nil
	}
	return n.parent.children[:n.index]
}

func (n *Node) after() []*Node {
	if n.parent == nil || n.kind == attribute {
		return nil
	}
	return n.parent.children[n.index+1:]
}

func anyNode(*Node) bool { return true }

type predicate struct {
	test     expr
	position int // if it is just a number, past which no item need be looked for
}

func (e *evaluation) filter(items []item, predicates []predicate) []item {
	for _, p := range predicates {
		var kept []item
		for i, v := range items {
			e.visit(1)
			result := p.test(e, focus{v, i + 1, len(items)})
			if len(result) == 1 && isNumber(result[0]) {
				result = boolean(toDouble(result[0]) == float64(i+1))
			}
			if isTrue(result) {
				kept = append(kept, v)
			}
		}
		items = kept
	}
	return items
}

func filtered(source expr, predicates []predicate) expr {
	return func(e *evaluation, at focus) []item { return e.filter(source(e, at), predicates) }
}

func axisStep(name string, test func(*Node) bool, predicates []predicate) expr {
	walk, reverse, enough := axes[name], strings.HasPrefix(name, "ancestor") || strings.HasPrefix(name, "preceding"), 0
	if len(predicates) > 0 {
		enough = predicates[0].position
	}
	return func(e *evaluation, at focus) (found []item) {
		walk(asNode(at.item), func(n *Node) bool {
			if e.visit(1); test(n) {
				found = append(found, n)
			}
			return enough == 0 || len(found) < enough
		})
		if found = e.filter(found, predicates); reverse {
			slices.Reverse(found)
		}
		return found
	}
}

func asNode(v item) *Node {
	n, ok := v.(*Node)
	if !ok {
		unwind.Fail("a node is needed where there is the value %.40q", textOf(v))
	}
	return n
}

// then applies a step to each node before it. Nodes come out in the document's order, and values in that of their nodes.
func then(left, step expr) expr {
	return func(e *evaluation, at focus) (all []item) {
		from, nodes, size := left(e, at), false, 0
		for i, v := range from {
			for _, found := range step(e, focus{asNode(v), i + 1, len(from)}) {
				if _, ok := found.(*Node); ok {
					nodes = true
				} else {
					e.grow(&size, cost(found))
				}
				all = append(all, found)
			}
			if nodes && len(all) > 2*e.doc.nodes {
				all = e.inOrder(all)
			}
		}
		if nodes {
			return e.inOrder(all)
		}
		return all
	}
}

func (e *evaluation) inOrder(nodes []item) []item {
	slices.SortFunc(nodes, func(a, b item) int {
		e.visit(1)
		return asNode(a).order - asNode(b).order
	})
	return slices.CompactFunc(nodes, func(a, b item) bool { return asNode(a) == asNode(b) })
}

func union(_ string, left, right expr) expr {
	return func(e *evaluation, at focus) []item { return e.inOrder(slices.Concat(left(e, at), right(e, at))) }
}

// once keeps what a path from the root selects, since a predicate may ask for it again and again.
func once(path expr) expr {
	return func(e *evaluation, at focus) []item {
		found, known := e.absolute[&path]
		if !known {
			if found = path(e, at); e.absolute == nil {
				e.absolute = map[*expr][]item{}
			}
			e.absolute[&path] = found
		}
		return found
	}
}
