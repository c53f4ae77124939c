// Package xmlscan reads XML a token at a time. It adds to encoding/xml's tokenizer what makes a document
// well-formed, with namespaces. It opens nothing: an external entity or DTD is never read.
package xmlscan

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"millrace/lang/memory"
)

// MaxDepth is how deep elements may nest.
const MaxDepth = 1000

// Kind is the type of a Token.
type Kind uint8

// The kinds. An empty element is a Start and an End, and a CDATA section is Text.
const (
	Start Kind = iota
	End
	Text
	Comment
	Instruction
)

// A Token is valid until the next is read.
type Token struct {
	Kind  Kind
	Name  Name   // of an element, or an instruction's target
	Attrs []Attr // with the declarations of namespaces, in the document's order
	Text  []byte
}

// Options say how to read.
type Options struct {
	Doctype Doctype
	// Unbound allows a prefix that nothing declares. Its namespace is the prefix and a colon.
	Unbound bool
	Budget  *memory.Budget
}

// A Scanner reads one document, in the memory of its largest token.
type Scanner struct {
	opts   Options
	in     input
	dec    *xml.Decoder
	offset int64

	token    Token
	open     []Name
	scopes   scopes
	dtd      *dtd
	seenRoot bool
}

// New starts on a document.
func New(content *io.SectionReader, opts Options) (*Scanner, error) {
	s := &Scanner{opts: opts, in: input{budget: opts.Budget}}
	s.dec = xml.NewDecoder(&s.in)
	return s, s.in.open(content)
}

// Depth returns how many elements are open. After a Start it counts that element, and after an End it does not.
func (s *Scanner) Depth() int { return len(s.open) }

// Next returns the next token, or io.EOF at the end of a well-formed document. Any other error names its line.
func (s *Scanner) Next() (*Token, error) {
	for {
		parsed, err := s.dec.RawToken()
		raw := s.in.take(int(s.dec.InputOffset() - s.offset))
		s.offset = s.dec.InputOffset()
		wanted := false
		if err == nil {
			wanted, err = s.accept(parsed, raw)
		}
		if err != nil {
			return nil, s.explain(err)
		}
		if wanted {
			return &s.token, nil
		}
	}
}

func (s *Scanner) explain(err error) error {
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case isSyntax && strings.HasPrefix(syntax.Msg, "invalid character entity") && s.dtd != nil:
		err = fmt.Errorf("%.200s. Only an entity of plain text, which the document itself declares, can be read", syntax.Msg)
	case isSyntax:
		err = fmt.Errorf("%.200s", syntax.Msg)
	case !errors.Is(err, io.EOF):
	case len(s.open) > 0:
		err = fmt.Errorf("<%.100s> is never closed, so the document may be cut off", s.open[len(s.open)-1])
	case !s.seenRoot:
		err = errors.New("there is no element")
	default:
		return io.EOF
	}
	return fmt.Errorf("line %d of the XML: %w", s.in.line, err)
}

// accept checks a token, and reports whether it is one to return.
func (s *Scanner) accept(parsed xml.Token, raw []byte) (bool, error) {
	s.token = Token{Attrs: s.token.Attrs[:0]}
	switch t := parsed.(type) {
	case xml.StartElement:
		return true, s.start(t, raw)
	case xml.EndElement:
		return true, s.end(nameOf(t.Name))
	case xml.CharData:
		if len(s.open) == 0 && len(bytes.Trim(raw, " \t\r\n")) > 0 {
			return false, fmt.Errorf("the text %.40q is outside the root element", bytes.TrimSpace(raw))
		}
		s.token.Kind, s.token.Text = Text, t
		return len(s.open) > 0, checkReferences(raw)
	case xml.Comment:
		s.token.Kind, s.token.Text = Comment, withLineFeeds(t)
	case xml.ProcInst:
		if strings.EqualFold(t.Target, "xml") {
			return false, errors.New("the XML declaration is malformed, or is not the very first thing")
		}
		s.token.Kind, s.token.Name, s.token.Text = Instruction, Name{Local: t.Target}, withLineFeeds(t.Inst)
	case xml.Directive:
		return false, s.doctype(string(t))
	}
	if !utf8.Valid(raw) || bytes.ContainsFunc(raw, isForbidden) {
		return false, errors.New("a comment or an instruction has a character that XML does not allow")
	}
	return true, nil
}

func isForbidden(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}

func withLineFeeds(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// The tokenizer would turn a reference to a surrogate into U+FFFD.
var surrogate = regexp.MustCompile(`&#(?:x0*[dD][89a-fA-F][[:xdigit:]]{2}|0*(?:5529[6-9]|55[3-9]\d\d|56\d\d\d|57[0-2]\d\d|573[0-3]\d|5734[0-3]));`)

func checkReferences(raw []byte) error {
	if bytes.Contains(raw, []byte("&#")) && !bytes.HasPrefix(raw, []byte("<![")) && surrogate.Match(raw) {
		return fmt.Errorf("%s is half a character", surrogate.Find(raw))
	}
	return nil
}

func (s *Scanner) start(element xml.StartElement, raw []byte) (err error) {
	t := &s.token
	switch t.Name = nameOf(element.Name); {
	case len(s.open) == 0 && s.seenRoot:
		return fmt.Errorf("<%.100s> follows the root element", t.Name)
	case len(s.open) == MaxDepth:
		return fmt.Errorf("the nesting is past the limit of %d", MaxDepth)
	case len(element.Attr) > 0:
		if element, err = s.normalize(element, raw); err != nil {
			return err
		}
	}
	for _, attr := range element.Attr {
		t.Attrs = append(t.Attrs, Attr{nameOf(attr.Name), attr.Value})
	}
	if s.dtd != nil {
		t.Attrs = s.dtd.withDefaults(t.Name, t.Attrs)
	}
	err = s.scopes.enter(t, s.opts.Unbound)
	s.seenRoot, s.open = true, append(s.open, t.Name)
	return err
}

var asSpaces = strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")

// normalize checks the spaces between attributes, and turns the line breaks and tabs in their values into spaces.
// One that is written as a reference stays, so the tag's own text has to be read again.
func (s *Scanner) normalize(element xml.StartElement, raw []byte) (xml.StartElement, error) {
	quote, broken := byte(0), false
	for i, c := range raw {
		switch {
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c < ' ':
			broken = true
		case quote == c:
			if quote = 0; strings.IndexByte(" \t\r\n/>", raw[i+1]) < 0 {
				return element, errors.New("two attributes have no space between them")
			}
		}
	}
	if broken {
		again := xml.NewDecoder(strings.NewReader(asSpaces.Replace(string(raw))))
		again.Entity = s.dec.Entity
		parsed, err := again.RawToken()
		if err != nil {
			return element, err
		}
		element = parsed.(xml.StartElement)
	}
	return element, checkReferences(raw)
}

func (s *Scanner) end(name Name) error {
	if len(s.open) == 0 {
		return fmt.Errorf("</%.100s> closes nothing", name)
	}
	last := s.open[len(s.open)-1]
	if last.Prefix != name.Prefix || last.Local != name.Local {
		return fmt.Errorf("<%.100s> is closed by </%.100s>", last, name)
	}
	s.token.Kind, s.token.Name, s.open = End, last, s.open[:len(s.open)-1]
	s.scopes.leave()
	return nil
}
