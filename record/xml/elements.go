// Package xml reads and writes records as XML, and reads Windows event logs that were saved as XML.
package xml

import (
	"bytes"
	"errors"
	"io"

	"millrace/lang/memory"
	"millrace/lang/xmlscan"
	"millrace/record"
)

// An element is a part of one record. Attributes, and text that stands beside them, are children like any other.
type element struct {
	name     string
	text     []byte     // its own; nil if that is blank
	children []*element // in the order of the document
	nested   bool       // it has elements inside
}

// elementCost is about what an element takes in memory, with the value that it becomes.
const elementCost = 192

// Naming says what becomes of the parts of an element that are not elements.
type Naming struct {
	IgnoreAttributes bool
	AttributePrefix  string
	ContentField     string // the name of an element's text, where it has attributes or elements too
}

// cursor steps through the elements that are records.
type cursor struct {
	scanner *xmlscan.Scanner
	naming  Naming
	// holdsRecords tells by its name whether the root is a list of records, or is itself one.
	holdsRecords func(root string) bool
	budget       *memory.Budget
	size         int
}

func (c *cursor) start(content *io.SectionReader) (err error) {
	c.scanner, err = xmlscan.New(content, xmlscan.Options{Unbound: true, Budget: c.budget})
	return err
}

// next returns a record's element, whose text is in the arena, or io.EOF at the end of a well-formed document.
func (c *cursor) next(arena *record.Arena) (*element, error) {
	for {
		t, err := c.scanner.Next()
		if err != nil {
			return nil, err
		}
		if t.Kind == xmlscan.Start && (c.scanner.Depth() > 1 || !c.holdsRecords(t.Name.Local)) {
			c.size = 0
			c.budget.Forget()
			return c.element(t, arena)
		}
	}
}

func (c *cursor) charge(n int) error {
	if c.size += n; c.size > record.MaxRecordBytes {
		return errors.Join(record.ErrTooLarge, errors.New(`if the root holds a list of records, set "Expect Records as Array"`))
	}
	return c.budget.Charge(n)
}

func (c *cursor) element(start *xmlscan.Token, arena *record.Arena) (*element, error) {
	e := &element{name: start.Name.Local}
	cost := elementCost
	for _, a := range start.Attrs {
		if _, declares := a.Declares(); !declares && !c.naming.IgnoreAttributes {
			e.children = append(e.children, &element{name: c.naming.AttributePrefix + a.Name.Local, text: []byte(a.Value)})
			cost += elementCost + len(a.Value)
		}
	}
	if err := c.charge(cost); err != nil {
		return nil, err
	}
	if err := c.content(e, arena); err != nil {
		return nil, err
	}
	if len(e.text) == 0 {
		e.text = nil
	} else if len(e.children) > 0 {
		e.children = append(e.children, c.textOf(e))
	}
	return e, nil
}

func (c *cursor) textOf(e *element) *element {
	return &element{name: c.naming.ContentField, text: e.text}
}

func (c *cursor) content(e *element, arena *record.Arena) error {
	for kept := 0; ; {
		t, err := c.scanner.Next()
		if err != nil {
			return err
		}
		switch t.Kind {
		case xmlscan.Text:
			if len(e.text) == 0 {
				e.text = arena.Copy(t.Text)[:len(t.Text):len(t.Text)]
			} else {
				e.text = append(e.text, t.Text...)
			}
			err = c.charge(len(t.Text))
		case xmlscan.Start, xmlscan.End:
			if len(bytes.Trim(e.text[kept:], " \t\r\n")) == 0 { // spacing between tags
				e.text = e.text[:kept]
			}
			if kept = len(e.text); t.Kind == xmlscan.End {
				return nil
			}
			var child *element
			child, err = c.element(t, arena)
			e.children, e.nested = append(e.children, child), true
		}
		if err != nil {
			return err
		}
	}
}

// grouped returns elements by name, in the order in which the names first come.
func grouped(elements []*element) [][]*element {
	const scanned = 24
	var index map[string]int
	if len(elements) > scanned {
		index = map[string]int{}
	}
	groups := make([][]*element, 0, min(len(elements), scanned))
	for i, e := range elements {
		at := index[e.name] - 1
		for j := 0; index == nil && j < len(groups) && at < 0; j++ {
			if groups[j][0].name == e.name {
				at = j
			}
		}
		if at >= 0 {
			groups[at] = append(groups[at], e)
		} else if groups = append(groups, elements[i:i+1:i+1]); index != nil {
			index[e.name] = len(groups)
		}
	}
	return groups
}
