package sql

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"millrace/record"
)

type matcher func(text []byte) bool

func init() {
	for name, compile := range map[string]func(pattern string, escape rune) (matcher, error){"like": compileLike, "similar": compileSimilar} {
		define(name, 2, 3, func(c *call) expr {
			args := c.as(c.text)
			pattern := compiled(c, args[1:], func(texts []string) (matcher, error) {
				escape := rune(-1)
				if len(texts) == 2 {
					if utf8.RuneCountInString(texts[1]) != 1 {
						return nil, errors.New("ESCAPE takes one character")
					}
					escape, _ = utf8.DecodeRuneInString(texts[1])
				}
				return compile(texts[0], escape)
			})
			return strict(typeBool, args, func(e *env, v []value) value { return record.BoolValue(pattern(e, v[1:])(v[0].Bytes())) })
		})
	}
}

// scanPattern yields a pattern's characters, and whether each was escaped.
func scanPattern(pattern string, escape rune, escapable string, yield func(r rune, escaped bool)) error {
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && r == escape:
			escaped = true
		case escaped && r != escape && !strings.ContainsRune(escapable, r):
			return fmt.Errorf("in the pattern %s, %q must be followed by itself or one of %s", record.Quote(pattern), escape, escapable)
		default:
			yield(r, escaped)
			escaped = false
		}
	}
	if escaped {
		return fmt.Errorf("the pattern %s ends in its escape character", record.Quote(pattern))
	}
	return nil
}

func compileLike(pattern string, escape rune) (matcher, error) {
	var expression strings.Builder
	parts, plain := [][]byte{nil}, true // between the % signs; it has no _
	err := scanPattern(pattern, escape, "%_", func(r rune, escaped bool) {
		switch {
		case r == '%' && !escaped:
			parts = append(parts, nil)
			expression.WriteString(".*")
		case r == '_' && !escaped:
			plain = false
			expression.WriteByte('.')
		default:
			parts[len(parts)-1] = utf8.AppendRune(parts[len(parts)-1], r)
			expression.WriteString(regexp.QuoteMeta(string(r)))
		}
	})
	switch {
	case err != nil:
		return nil, err
	case !plain:
		return wholly(pattern, expression.String())
	case len(parts) == 1:
		return func(text []byte) bool { return bytes.Equal(text, parts[0]) }, nil
	}
	return func(text []byte) bool {
		text, found := bytes.CutPrefix(text, parts[0])
		for i := 1; found && i < len(parts)-1; i++ {
			_, text, found = bytes.Cut(text, parts[i])
		}
		return found && bytes.HasSuffix(text, parts[len(parts)-1])
	}, nil
}

var characterClasses = strings.NewReplacer("[:ALPHA:]", "[:alpha:]", "[:UPPER:]", "[:upper:]", "[:LOWER:]", "[:lower:]",
	"[:DIGIT:]", "[:digit:]", "[:ALNUM:]", "[:alnum:]", "[:WHITESPACE:]", "[:space:]", "[:whitespace:]", "[:space:]",
	"[:SPACE:]", " ", "[:space:]", " ")

// compileSimilar lets a dot match any character, as Calcite does.
func compileSimilar(pattern string, escape rune) (matcher, error) {
	var expression strings.Builder
	brackets := 0
	err := scanPattern(pattern, escape, "[]()|^-+*_%?{}$.", func(r rune, escaped bool) {
		switch {
		case escaped, r == '\\', r == '$':
			fmt.Fprintf(&expression, `\x{%x}`, r)
		case r == '%' && brackets == 0:
			expression.WriteString(".*")
		case r == '_' && brackets == 0:
			expression.WriteByte('.')
		default:
			brackets = max(0, brackets+int(bit(r == '[')-bit(r == ']')))
			expression.WriteRune(r)
		}
	})
	if err != nil {
		return nil, err
	}
	return wholly(pattern, characterClasses.Replace(expression.String()))
}

func wholly(pattern, expression string) (matcher, error) {
	_, err := regexp.Compile(expression) // alone, since a stray ) would end the group round it
	if err == nil {
		var re *regexp.Regexp
		if re, err = regexp.Compile(`(?s)\A(?:` + expression + `)\z`); err == nil {
			return re.Match, nil
		}
	}
	return nil, fmt.Errorf("%s is not a pattern: %w", record.Quote(pattern), err)
}
