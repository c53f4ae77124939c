package el

import (
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// escapeRunes replaces each character for which escape reports true.
func escapeRunes(s string, escape func(rune) (string, bool)) string {
	var out strings.Builder
	done, replacing := 0, false
	for i, r := range s {
		if replacing {
			done = i
		}
		var with string
		if with, replacing = escape(r); replacing {
			out.WriteString(s[done:i])
			out.WriteString(with)
		}
	}
	if replacing {
		return out.String()
	}
	return out.String() + s[done:]
}

// unescapeMatches passes each match of pattern to resolve, which writes what it stands for.
func unescapeMatches(s string, pattern *regexp.Regexp, resolve func(w *unitWriter, match string) error) (string, error) {
	var w unitWriter
	for at := pattern.FindStringIndex(s); at != nil; at = pattern.FindStringIndex(s) {
		w.text(s[:at[0]])
		if err := resolve(&w, s[at[0]:at[1]]); err != nil {
			return "", err
		}
		s = s[at[1]:]
	}
	w.text(s)
	return w.String(), nil
}

const (
	escapedControls = "\b\f\n\r\t"
	controlLetters  = "bfnrt"
)

func escapeJSON(s string) string {
	return escapeRunes(s, func(r rune) (string, bool) {
		switch {
		case r == '"' || r == '\\' || r == '/':
			return `\` + string(r), true
		case r >= ' ' && r <= '~':
			return "", false
		case r > 0xFFFF:
			high, low := utf16.EncodeRune(r)
			return fmt.Sprintf(`\u%04X\u%04X`, high, low), true
		}
		if i := strings.IndexRune(escapedControls, r); i >= 0 {
			return `\` + controlLetters[i:i+1], true
		}
		return fmt.Sprintf(`\u%04X`, r), true
	})
}

// These are the escapes of Java source, which include JSON's. A backslash before anything else is dropped.
var backslashEscape = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[0-7]{1,2}|u+\+?[[:xdigit:]]{4}|[ubfnrt\\])?`)

func unescapeJSON(s string) (string, error) {
	return unescapeMatches(s, backslashEscape, func(w *unitWriter, match string) error {
		switch body := match[1:]; {
		case body == "" || body == `\`:
			w.text(body)
		case body == "u":
			return errors.New(`\u must be followed by four hexadecimal digits`)
		case body[0] == 'u':
			unit, _ := strconv.ParseUint(body[len(body)-4:], 16, 16)
			w.unit(rune(unit))
		case isDigit(body[0]):
			unit, _ := strconv.ParseUint(body, 8, 8)
			w.unit(rune(unit))
		default:
			w.unit(rune(escapedControls[strings.Index(controlLetters, body)]))
		}
		return nil
	})
}

// entities maps characters to references like "&amp;", and back.
type entities struct {
	references map[rune]string
	characters map[string]rune
}

func newEntities(names map[string]string, last rune) entities {
	e := entities{map[rune]string{}, map[string]rune{}}
	for name, char := range names {
		if r := []rune(char)[0]; r <= last {
			e.references[r], e.characters["&"+name+";"] = "&"+name+";", r
		}
	}
	return e
}

var (
	xmlEntities   = newEntities(map[string]string{"amp": "&", "lt": "<", "gt": ">", "quot": `"`, "apos": "'"}, unicode.MaxASCII)
	html3Entities = newEntities(xml.HTMLEntity, unicode.MaxLatin1)
	html4Entities = newEntities(xml.HTMLEntity, unicode.MaxRune)
)

func (e entities) reference(r rune) (string, bool) {
	if r > '>' && r <= unicode.MaxASCII {
		return "", false
	}
	reference, ok := e.references[r]
	return reference, ok
}

func (e entities) escape(s string) string { return escapeRunes(s, e.reference) }

func escapeXML(s string) string {
	return escapeRunes(s, func(r rune) (string, bool) {
		switch {
		case r < ' ' && r != '\t' && r != '\n' && r != '\r', r == 0xFFFE, r == 0xFFFF:
			return "", true
		case r >= 0x7F && r <= 0x9F && r != 0x85:
			return fmt.Sprintf("&#%d;", r), true
		}
		return xmlEntities.reference(r)
	})
}

var entityReference = regexp.MustCompile(`&#?[[:alnum:]]+;`)

// unescape leaves alone a reference that it does not know.
func (e entities) unescape(s string) (string, error) {
	return unescapeMatches(s, entityReference, func(w *unitWriter, match string) error {
		r, known := e.characters[match]
		if digits, base := match[2:len(match)-1], 10; match[1] == '#' {
			if digits[0]|0x20 == 'x' {
				digits, base = digits[1:], 16
			}
			n, err := strconv.ParseInt(digits, base, 32)
			r, known = rune(n), err == nil
		}
		switch {
		case !known:
			w.text(match)
		case r > unicode.MaxRune:
			return fmt.Errorf("%s is not a character", match)
		default:
			w.unit(r)
		}
		return nil
	})
}
