package mimeinfo

import (
	"cmp"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	//go:embed types.txt
	presetTypes string
	//go:embed signatures.xml
	presetSignatures string
)

// Preset returns the built-in types.
var Preset = sync.OnceValue(func() *Set {
	s, err := Parse("<mime-info/>", true)
	if err != nil {
		panic(err)
	}
	return s
})

// Parse reads a configuration in Tika's mime-info XML. If it joins the preset, its own definitions come first.
// Anything in it that would have no effect, other than a description, is an error.
func Parse(config string, withPreset bool) (*Set, error) {
	s := newSet()
	err := s.addXML(config)
	if err == nil && withPreset {
		err = errors.Join(s.addXML(presetSignatures), s.addTable(presetTypes))
	}
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.signatures, func(a, b signature) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(len(b.value), len(a.value)))
	})
	return s, nil
}

func (s *Set) addTable(table string) (err error) {
	for line := range strings.Lines(table) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		columns := strings.Split(line, "|")
		mediaType := columns[0]
		setOnce(s.parents, mediaType, columns[1])
		for glob := range strings.FieldsSeq(columns[2]) {
			err = errors.Join(err, s.addGlob(mediaType, glob))
		}
		for name := range strings.FieldsSeq(columns[3]) {
			s.library[name] = mediaType
		}
	}
	return err
}

// An element is any part of a configuration.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Children []element  `xml:",any"`
}

func (e *element) attr(name string) string {
	for _, a := range e.Attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

var (
	// grammar holds each element's attributes and children.
	grammar = map[string]struct{ attrs, children string }{
		"mime-info":    {"", "mime-type"},
		"mime-type":    {"type interpreted", "alias sub-class-of glob root-XML magic"},
		"alias":        {"type", ""},
		"sub-class-of": {"type", ""},
		"glob":         {"pattern isregex", ""},
		"root-XML":     {"localName namespaceURI", ""},
		"magic":        {"priority", "match"},
		"match":        {"type value offset mask minShouldMatch", "match"},
	}
	descriptions = []string{"_comment", "comment", "acronym", "expanded-acronym", "link", "uti"}
)

// check refuses what is not in the grammar, and drops the descriptions.
func (e *element) check() error {
	name := e.XMLName.Local
	for _, a := range e.Attrs {
		if a.Name.Space == "" && a.Name.Local != "xmlns" && !slices.Contains(strings.Fields(grammar[name].attrs), a.Name.Local) {
			return fmt.Errorf("the attribute %q of <%s> is not supported", a.Name.Local, name)
		}
	}
	e.Children = slices.DeleteFunc(e.Children, func(c element) bool { return slices.Contains(descriptions, c.XMLName.Local) })
	for i, child := range e.Children {
		if !slices.Contains(strings.Fields(grammar[name].children), child.XMLName.Local) {
			return fmt.Errorf("<%s> is not supported inside <%s>", child.XMLName.Local, name)
		}
		if err := e.Children[i].check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) addXML(config string) error {
	var root element
	if err := newDecoder(strings.NewReader(config)).Decode(&root); err != nil {
		return fmt.Errorf("it is not XML: %w", err)
	}
	if root.XMLName.Local != "mime-info" {
		return errors.New("its root element is not <mime-info>")
	}
	if err := root.check(); err != nil {
		return err
	}
	for _, definition := range root.Children {
		mediaType, err := typeName(definition.attr("type"))
		for i := 0; err == nil && i < len(definition.Children); i++ {
			err = s.addPart(mediaType, &definition.Children[i])
		}
		if err != nil {
			return fmt.Errorf("the type %q: %w", definition.attr("type"), err)
		}
	}
	return nil
}

func typeName(text string) (string, error) {
	base, parameters, err := mime.ParseMediaType(text)
	if err != nil || !strings.Contains(base, "/") {
		return "", fmt.Errorf("%q is not a media type such as text/plain", text)
	}
	return mime.FormatMediaType(base, parameters), nil
}

func (s *Set) addPart(mediaType string, e *element) error {
	switch e.XMLName.Local {
	case "alias":
		alias, err := typeName(e.attr("type"))
		setOnce(s.aliases, alias, mediaType)
		return err
	case "sub-class-of":
		parent, err := typeName(e.attr("type"))
		s.parents[mediaType] = cmp.Or(s.parents[mediaType], parent)
		return err
	case "root-XML":
		name := xml.Name{Space: e.attr("namespaceURI"), Local: e.attr("localName")}
		if name.Local == "" {
			return errors.New("<root-XML> has no localName")
		}
		s.roots = append(s.roots, rootElement{mediaType, name})
		return nil
	case "glob":
		if e.attr("pattern") == "" {
			return errors.New("<glob> has no pattern")
		}
		if strings.EqualFold(e.attr("isregex"), "true") {
			return s.names.addPattern(mediaType, e.attr("pattern"))
		}
		return s.addGlob(mediaType, e.attr("pattern"))
	}
	return s.addMagic(mediaType, e)
}

func (s *Set) addMagic(mediaType string, e *element) error {
	priority, err := strconv.ParseUint(cmp.Or(e.attr("priority"), strconv.Itoa(defaultPriority)), 10, 16)
	if err != nil {
		return fmt.Errorf("the priority %q is not a small whole number", e.attr("priority"))
	}
	for i := range e.Children {
		m, err := parseMatch(&e.Children[i])
		if err != nil {
			return err
		}
		s.signatures = append(s.signatures, signature{mediaType, int(priority), m})
	}
	return nil
}
