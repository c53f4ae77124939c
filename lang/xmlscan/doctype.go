package xmlscan

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

// Doctype says what becomes of a document type declaration. A document is never validated against it.
type Doctype uint8

// The choices.
const (
	RefuseDoctype Doctype = iota
	SkipDoctype
	UseDoctype // for the entities of plain text and the defaults of attributes that it holds itself
)

// ErrDoctype is the cause when a document type declaration is refused.
var ErrDoctype = errors.New("it has a DOCTYPE, which is not allowed")

const (
	maxEntity   = 64 << 10
	maxDefaults = 100 // for one element
)

type dtd struct{ defaults map[string][]Attr }

const quoted = `"[^"]*"|'[^']*'`

var (
	doctypeHead       = regexp.MustCompile(`^DOCTYPE\s+[^\s"'\[]`)
	markup            = regexp.MustCompile(quoted + `|<!(ENTITY|ATTLIST)\s+(\S+)((?:` + quoted + `|[^>"'])*)>`)
	attributeAndValue = regexp.MustCompile(`\s(\S+)\s+(?:NOTATION\s+)?(?:\([^)]*\)|\w+)\s+(?:#REQUIRED|#IMPLIED|(?:#FIXED\s+)?(` + quoted + `))`)
)

func (s *Scanner) doctype(text string) error {
	switch {
	case !doctypeHead.MatchString(text) || s.seenRoot || s.dtd != nil:
		return fmt.Errorf("<!%.20s is out of place", text)
	case s.opts.Doctype == RefuseDoctype:
		return ErrDoctype
	}
	s.dtd = &dtd{}
	if s.opts.Doctype == SkipDoctype {
		return nil
	}
	s.dec.Entity, s.dtd.defaults = map[string]string{}, map[string][]Attr{}
	for _, m := range markup.FindAllStringSubmatch(text, -1) {
		var err error
		switch name, rest := m[2], m[3]; m[1] {
		case "ENTITY":
			err = s.declareEntity(name, strings.TrimSpace(rest))
		case "ATTLIST":
			err = s.declareDefaults(name, rest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// declareEntity leaves out one that is external or has markup, so that only a reference to it fails.
func (s *Scanner) declareEntity(name, definition string) error {
	if _, known := s.dec.Entity[name]; known || len(definition) < 2 || !strings.ContainsAny(definition[:1], `"'`) {
		return nil
	}
	text, ok, err := s.expand(definition[1 : len(definition)-1])
	if ok && !strings.Contains(text, "<") {
		s.dec.Entity[name], s.in.entityCost = text, max(s.in.entityCost, len(text))
	}
	return err
}

func (s *Scanner) declareDefaults(element, list string) error {
	for _, m := range attributeAndValue.FindAllStringSubmatch(list, -1) {
		if m[2] == "" {
			continue
		}
		value, ok, err := s.expand(asSpaces.Replace(m[2][1 : len(m[2])-1]))
		if err != nil {
			return err
		}
		if !ok || len(s.dtd.defaults[element]) == maxDefaults {
			return fmt.Errorf("the default of %.100s is malformed, or its element has more than %d", m[1], maxDefaults)
		}
		name := Name{Local: m[1]}
		if prefix, local, found := strings.Cut(m[1], ":"); found {
			name = Name{Prefix: prefix, Local: local}
		}
		s.dtd.defaults[element] = append(s.dtd.defaults[element], Attr{name, value})
	}
	return nil
}

// expand resolves the references in a value, and reports false unless it is plain text.
func (s *Scanner) expand(value string) (string, bool, error) {
	most := len(value) + strings.Count(value, "&")*s.in.entityCost
	if err := s.opts.Budget.Charge(most); err != nil || strings.Contains(value, "<") {
		return "", false, err
	}
	dec := xml.NewDecoder(strings.NewReader(value))
	dec.Entity = s.dec.Entity
	token, err := dec.RawToken()
	text, _ := token.(xml.CharData)
	if len(text) > maxEntity {
		return "", false, fmt.Errorf("a value in the DOCTYPE is longer than the limit of %d KB", maxEntity>>10)
	}
	return string(text), err == nil || errors.Is(err, io.EOF), nil
}

func (d *dtd) withDefaults(element Name, attrs []Attr) []Attr {
	for _, fallback := range d.defaults[element.String()] {
		if !slices.ContainsFunc(attrs, func(a Attr) bool { return a.Name == fallback.Name }) {
			attrs = append(attrs, fallback)
		}
	}
	return attrs
}
