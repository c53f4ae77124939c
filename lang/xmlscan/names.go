package xmlscan

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// XMLNamespace is that of the prefix xml, which needs no declaration.
const XMLNamespace = "http://www.w3.org/XML/1998/namespace"

// Name is the name of an element or an attribute.
type Name struct{ Prefix, Local, Namespace string }

func nameOf(raw xml.Name) Name { return Name{Prefix: raw.Space, Local: raw.Local} }

// String returns the name as the document spells it.
func (n Name) String() string {
	if n.Prefix == "" {
		return n.Local
	}
	return n.Prefix + ":" + n.Local
}

// Attr is an attribute.
type Attr struct {
	Name  Name
	Value string
}

// Declares returns the prefix of which the attribute declares the namespace. The default namespace's is "".
func (a Attr) Declares() (prefix string, ok bool) {
	if a.Name.Prefix == "xmlns" {
		return a.Name.Local, true
	}
	return "", a.Name.Prefix == "" && a.Name.Local == "xmlns"
}

// scopes tracks the namespaces that are declared on the open elements.
type scopes struct {
	bound    map[string][]Attr // by prefix, the innermost last
	declared [][]string        // by depth
}

// InScope returns the declarations of namespaces that hold on the innermost open element, by prefix.
func (s *Scanner) InScope() (declarations []Attr) {
	for _, prefix := range slices.Sorted(maps.Keys(s.scopes.bound)) {
		stack := s.scopes.bound[prefix]
		declarations = append(declarations, stack[len(stack)-1])
	}
	return declarations
}

// enter takes an element's declarations, and gives it and its attributes their namespaces.
func (s *scopes) enter(t *Token, unbound bool) error {
	var declared []string
	for _, attr := range t.Attrs {
		prefix, ok := attr.Declares()
		if !ok {
			continue
		}
		if prefix != "" && attr.Value == "" || prefix == "xmlns" || (prefix == "xml") != (attr.Value == XMLNamespace) {
			return fmt.Errorf("%.100s cannot be %.100q", attr.Name, attr.Value)
		}
		if s.bound == nil {
			s.bound = map[string][]Attr{}
		}
		s.bound[prefix], declared = append(s.bound[prefix], attr), append(declared, prefix)
	}
	s.declared = append(s.declared, declared)
	err := s.resolve(&t.Name, unbound)
	for i := range t.Attrs {
		if name := &t.Attrs[i].Name; name.Prefix == "xmlns" {
			name.Namespace = "http://www.w3.org/2000/xmlns/"
		} else if name.Prefix != "" && err == nil {
			err = s.resolve(name, unbound)
		}
	}
	return cmp.Or(err, checkDistinct(t.Attrs))
}

func (s *scopes) resolve(name *Name, unbound bool) error {
	switch stack := s.bound[name.Prefix]; {
	case strings.Contains(name.Local, ":"):
		return fmt.Errorf("the name %.100q has a stray colon", name.Local)
	case len(stack) > 0:
		name.Namespace = stack[len(stack)-1].Value
	case name.Prefix == "":
	case name.Prefix == "xml":
		name.Namespace = XMLNamespace
	case unbound:
		name.Namespace = name.Prefix + ":"
	default:
		return fmt.Errorf("the prefix of %.100s is not declared", name)
	}
	return nil
}

func (s *scopes) leave() {
	last := len(s.declared) - 1
	for _, prefix := range s.declared[last] {
		if stack := s.bound[prefix]; len(stack) > 1 {
			s.bound[prefix] = stack[:len(stack)-1]
		} else {
			delete(s.bound, prefix)
		}
	}
	s.declared = s.declared[:last]
}

func checkDistinct(attrs []Attr) error {
	if len(attrs) < 2 {
		return nil
	}
	seen := make(map[[2]string]bool, len(attrs))
	for _, attr := range attrs {
		id := [2]string{attr.Name.Namespace, attr.Name.Local}
		if seen[id] {
			return fmt.Errorf("the attribute %.100s is there twice", attr.Name)
		}
		seen[id] = true
	}
	return nil
}
