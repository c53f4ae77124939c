// Package xmltree holds an XML document in memory, evaluates XPath on it, and writes its nodes as NiFi does.
package xmltree

import (
	"errors"
	"io"
	"slices"
	"strings"

	"millrace/lang/xmlscan"
)

type kind uint8

const (
	document kind = iota
	element
	attribute
	text
	comment
	instruction
)

// A Node is a part of a document.
type Node struct {
	kind  kind
	name  xmlscan.Name
	text  string
	order int // its place in the document
	index int // its place among its parent's children, or attributes

	parent          *Node
	children, attrs []*Node
	namespaces      []xmlscan.Attr // that it declares
}

const nodeCost = 220

// A Document is the root of a tree.
type Document struct {
	root  *Node
	nodes int
}

// Read builds a document's tree, and charges it to the budget in opts.
func Read(content *io.SectionReader, opts xmlscan.Options) (*Document, error) {
	in, err := xmlscan.New(content, opts)
	d := &Document{root: &Node{}, nodes: 1}
	at := d.root
	var pending []byte // text that sections of CDATA may add to
	for err == nil {
		var t *xmlscan.Token
		if t, err = in.Next(); err != nil {
			break
		}
		if t.Kind != xmlscan.Text && len(pending) > 0 {
			d.add(at, &at.children, &Node{kind: text, text: string(pending)})
			pending = pending[:0]
		}
		cost := nodeCost + len(t.Name.Local) + len(t.Text)
		switch t.Kind {
		case xmlscan.Start:
			at = d.add(at, &at.children, &Node{kind: element, name: t.Name})
			cost += d.addAttributes(at, t.Attrs)
		case xmlscan.End:
			at, cost = at.parent, 0
		case xmlscan.Text:
			pending = append(pending, t.Text...)
		case xmlscan.Comment:
			d.add(at, &at.children, &Node{kind: comment, text: string(t.Text)})
		case xmlscan.Instruction:
			d.add(at, &at.children, &Node{kind: instruction, name: t.Name, text: string(t.Text)})
		}
		err = opts.Budget.Charge(cost)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return d, nil
}

func (d *Document) add(parent *Node, siblings *[]*Node, n *Node) *Node {
	n.parent, n.index, n.order = parent, len(*siblings), d.nodes
	*siblings, d.nodes = append(*siblings, n), d.nodes+1
	return n
}

func byName(a, b xmlscan.Attr) int { return strings.Compare(a.Name.String(), b.Name.String()) }

// addAttributes puts them in the order of their names, as NiFi's DOM does.
func (d *Document) addAttributes(to *Node, attrs []xmlscan.Attr) (cost int) {
	slices.SortFunc(attrs, byName)
	for _, attr := range attrs {
		if _, declares := attr.Declares(); declares {
			to.namespaces = append(to.namespaces, attr)
		} else {
			d.add(to, &to.attrs, &Node{kind: attribute, name: attr.Name, text: attr.Value})
		}
		cost += nodeCost + len(attr.Name.Local) + len(attr.Value)
	}
	return cost
}

// value returns a node's text, which for an element is all the text inside it, and the number of nodes that it looked at.
func (n *Node) value() (string, int) {
	if n.kind > element {
		return n.text, 1
	}
	if len(n.children) == 1 && n.children[0].kind == text {
		return n.children[0].text, 1
	}
	var all strings.Builder
	visited := n.writeText(&all)
	return all.String(), visited
}

func (n *Node) writeText(to *strings.Builder) int {
	if n.kind == text {
		to.WriteString(n.text)
	}
	visited := 1
	for _, child := range n.children {
		visited += child.writeText(to)
	}
	return visited
}
