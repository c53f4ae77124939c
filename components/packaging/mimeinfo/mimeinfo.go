// Package mimeinfo tells a file's media type from its first bytes and its name, with the answers of Apache Tika.
//
// Content decides first, by the signature of the highest priority, and for XML by the root element.
// The name can then only narrow that answer down: text named a.csv is CSV, and text named a.png is still text.
package mimeinfo

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// HeadSize is how much of the content detection looks at.
const HeadSize = 64 << 10

const (
	octetStream = "application/octet-stream"
	plainText   = "text/plain"
	xmlType     = "application/xml"
	htmlType    = "text/html"

	defaultPriority = 50
)

// A Set is the types that can be told apart. It is safe for concurrent use.
type Set struct {
	parents    map[string]string
	aliases    map[string]string
	extensions map[string]string // a type's usual one
	library    map[string]string // our name for each answer of the mimetype library that we take
	signatures []signature       // by falling priority, then the longest first
	roots      []rootElement
	names      nameIndex
}

type rootElement struct {
	mediaType string
	name      xml.Name
}

func newSet() *Set {
	return &Set{
		parents: map[string]string{}, aliases: map[string]string{}, extensions: map[string]string{}, library: map[string]string{},
		names: nameIndex{exact: map[string]string{}, suffixes: map[string]string{}},
	}
}

// Extension returns a type's usual extension with its dot, or "".
func (s *Set) Extension(mediaType string) string { return s.extensions[mediaType] }

// Detect returns the type of a file that starts with head. Its name may be "".
// Only a custom regular expression that backtracks too much makes it fail.
func (s *Set) Detect(head []byte, filename string) (string, error) {
	candidates, err := s.byContent(head)
	if err != nil {
		return "", err
	}
	named, err := s.names.lookup(filename[strings.LastIndexByte(filename, '/')+1:])
	if named == "" || !slices.ContainsFunc(candidates, func(t string) bool { return s.isA(named, t) }) {
		named = candidates[0]
	}
	base, _, _ := strings.Cut(named, ";")
	return strings.TrimSpace(base), err
}

// byContent returns the types whose signatures fit best. There is at least one.
func (s *Set) byContent(head []byte) (types []string, _ error) {
	if len(head) == 0 {
		return []string{octetStream}, nil
	}
	priority := 0
	for _, sig := range s.signatures {
		if sig.priority < priority {
			break
		}
		if ok, err := sig.fits(head); err != nil {
			return nil, err
		} else if ok {
			types, priority = append(types, sig.mediaType), sig.priority
		}
	}
	if len(types) == 0 || priority < defaultPriority {
		if t := s.askLibrary(head); t != "" {
			return []string{t}, nil
		}
	}
	for i, t := range types {
		if t == xmlType || t == htmlType {
			types[i] = s.byRoot(head, t)
		}
	}
	switch {
	case len(types) > 0:
		return types, nil
	case isText(head):
		return []string{plainText}, nil
	}
	return []string{octetStream}, nil
}

func (s *Set) askLibrary(head []byte) string {
	// Some signatures are only two or three letters, with which a line of CSV can start too.
	if len(s.library) == 0 || isCleanText(head) {
		return ""
	}
	for m := mimetype.Detect(head); m != nil; m = m.Parent() {
		if t := s.library[m.String()]; t != "" {
			return t
		}
	}
	return ""
}

func (s *Set) byRoot(head []byte, guess string) string {
	root, ok := findRoot(head)
	if i := slices.IndexFunc(s.roots, func(r rootElement) bool { return r.name == root }); ok && i >= 0 {
		return s.roots[i].mediaType
	}
	if ok || guess != xmlType {
		return guess
	}
	for _, sig := range s.signatures {
		if sig.mediaType == htmlType {
			if fits, _ := sig.fits(head); fits { // an error only leaves it as text
				return htmlType
			}
		}
	}
	return plainText
}

func findRoot(head []byte) (xml.Name, bool) {
	decoder := newDecoder(transform.NewReader(bytes.NewReader(head), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	decoder.Strict = false
	for {
		token, err := decoder.Token()
		if err != nil {
			return xml.Name{}, false
		}
		if start, ok := token.(xml.StartElement); ok {
			return start.Name, true
		}
	}
}

// newDecoder reads XML that is UTF-8 by now, whatever its declaration says.
func newDecoder(r io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return decoder
}

// isA reports whether a type is the ancestor, or descends from it.
func (s *Set) isA(mediaType, ancestor string) bool {
	const maxDepth = 32 // a custom configuration may hold a cycle
	for range maxDepth {
		if mediaType = cmp.Or(s.aliases[mediaType], mediaType); mediaType == ancestor {
			return true
		}
		if mediaType == octetStream {
			break
		}
		mediaType = cmp.Or(s.parents[mediaType], impliedParent(mediaType))
	}
	return false
}

func impliedParent(mediaType string) string {
	base, _, hasParameters := strings.Cut(mediaType, ";")
	switch {
	case hasParameters:
		return base
	case strings.HasSuffix(base, "+xml"):
		return xmlType
	case strings.HasSuffix(base, "+zip"):
		return "application/zip"
	case strings.HasPrefix(base, "text/") && base != plainText:
		return plainText
	}
	return octetStream
}
