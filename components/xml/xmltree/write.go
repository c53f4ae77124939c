package xmltree

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/xmlscan"
)

// Declaration starts each document that is written.
const Declaration = `<?xml version="1.0" encoding="UTF-8"?>`

// ErrAttribute is returned for a node that cannot stand as a document.
var ErrAttribute = errors.New("it selects an attribute, which cannot be written as XML")

var (
	inText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#xD;")
	inAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&#34;", "\r", "&#xD;", "\n", "&#xA;", "\t", "&#x9;")
)

// Write writes a node as a document, with the namespaces that hold on it. Space between tags is replaced with indentation.
func (n *Node) Write(to io.Writer) error {
	if n.kind == attribute {
		return ErrAttribute
	}
	w := writer{out: bufio.NewWriter(to), top: n, afterTag: true}
	w.put(Declaration)
	if w.node(n, 0, false); n.kind != text {
		w.put("\n")
	}
	return w.out.Flush()
}

type writer struct {
	out      *bufio.Writer
	top      *Node
	afterTag bool // no text has come since the last tag
}

func (w *writer) put(parts ...string) {
	for _, part := range parts {
		_, _ = w.out.WriteString(part) // Flush reports a failure
	}
}

const (
	indentation = 3
	lineLength  = 80
)

func (w *writer) indent(depth int, preserve bool) {
	if w.afterTag && !preserve {
		w.put("\n", strings.Repeat(" ", depth*indentation))
	}
	w.afterTag = true
}

func (w *writer) node(n *Node, depth int, preserve bool) {
	switch n.kind {
	case document:
		for _, child := range n.children {
			w.node(child, depth, preserve)
		}
	case element:
		w.indent(depth, preserve)
		w.element(n, depth, preserve || slices.ContainsFunc(n.attrs, preservesSpace))
	case comment:
		w.aside(n, depth, preserve, "<!--"+n.text+"-->")
	case instruction:
		w.aside(n, depth, preserve, "<?"+strings.TrimSuffix(n.name.Local+" "+n.text, " ")+"?>")
	default:
		if preserve || n == w.top || len(n.parent.children) == 1 || strings.Trim(n.text, spaces) != "" {
			w.put(inText.Replace(n.text))
			w.afterTag = false
		}
	}
}

// aside writes a comment or an instruction. One that is all that its element holds stays on the element's line.
func (w *writer) aside(n *Node, depth int, preserve bool, text string) {
	if n != w.top && len(n.parent.children) == 1 {
		w.afterTag = false
	} else {
		w.indent(depth, preserve)
	}
	w.put(text)
}

func preservesSpace(attr *Node) bool {
	return attr.name.Namespace == xmlscan.XMLNamespace && attr.name.Local == "space" && attr.text == "preserve"
}

func (w *writer) element(n *Node, depth int, preserve bool) {
	attrs, name := n.namespaces, n.name.String()
	if n == w.top {
		attrs = n.inScope()
	}
	length := len(attrs) * len(` =""`)
	attrs = slices.Clone(attrs)
	for _, attr := range n.attrs {
		attrs, length = append(attrs, xmlscan.Attr{Name: attr.name, Value: attr.text}), length+8
	}
	for _, attr := range attrs {
		length += javastring.Length(attr.Name.String()) + javastring.Length(attr.Value)
	}
	w.put("<", name)
	for i, attr := range attrs {
		if i > 0 && length > lineLength {
			w.put("\n", strings.Repeat(" ", depth*indentation+1+javastring.Length(name)))
		}
		w.put(" ", attr.Name.String(), `="`, inAttribute.Replace(attr.Value), `"`)
	}
	if len(n.children) == 0 {
		w.put("/>")
		return
	}
	w.put(">")
	for _, child := range n.children {
		w.node(child, depth+1, preserve)
	}
	w.indent(depth, preserve)
	w.put("</", name, ">")
}

// inScope returns the declarations of namespaces that hold on an element.
func (n *Node) inScope() (all []xmlscan.Attr) {
	for ; n != nil; n = n.parent {
		all = append(all, n.namespaces...)
	}
	slices.SortStableFunc(all, byName)
	all = slices.CompactFunc(all, func(a, b xmlscan.Attr) bool { return a.Name == b.Name })
	return slices.DeleteFunc(all, func(a xmlscan.Attr) bool { return a.Value == "" })
}
