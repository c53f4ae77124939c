package text

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"millrace/lang/javaregex"
)

// resultSlot stands for an expression's result. It is no UTF-8, so no setting holds it.
const resultSlot = "\xff"

// A replacement is the text that stands for a match. Unlike Java's, it takes a $ that can mean no group for a dollar sign.
type replacement struct {
	pieces []replacementPiece
	fault  error // why NiFi would refuse it; the pieces then take the odd character as plain
}

// A replacementPiece is plain text, and then a group by its number, a result or nothing.
type replacementPiece struct {
	text string
	then int
}

const thenNothing, thenResult = -1, -2

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// hasLoneDollar reports whether a $ comes before something other than a digit.
func hasLoneDollar(s string) bool {
	for i := 1; i < len(s); i++ {
		if s[i-1] == '$' && !isDigit(s[i]) {
			return true
		}
	}
	return false
}

// parseReplacement reads ReplaceText's value, in which one lone dollar sign turns all escapes and references off.
func parseReplacement(text string, groups int) *replacement {
	if hasLoneDollar(text) {
		text = javaregex.QuoteReplacement(text)
	}
	return parseReferences(text, groups)
}

func parseReferences(text string, groups int) *replacement {
	r := &replacement{}
	var plain strings.Builder
	end := func(then int) {
		r.pieces = append(r.pieces, replacementPiece{plain.String(), then})
		plain.Reset()
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == resultSlot[0]:
			end(thenResult)
		case c != '\\' && c != '$':
			plain.WriteByte(c)
		case i+1 == len(text):
			r.fault = errors.New(`ends in a lone ` + string(c) + `. Put a backslash before it`)
			plain.WriteByte(c)
		case c == '\\' && text[i+1] != resultSlot[0]:
			i++
			plain.WriteByte(text[i])
		case c == '\\':
		case !isDigit(text[i+1]):
			plain.WriteByte(c)
		case int(text[i+1]-'0') > groups:
			if i == 0 || groups == 0 {
				r.fault = cmp.Or(r.fault, fmt.Errorf("refers to group %c, which the pattern does not have", text[i+1]))
			}
			plain.WriteByte(c)
		default:
			group := 0
			for ; i+1 < len(text) && isDigit(text[i+1]) && group*10+int(text[i+1]-'0') <= groups; i++ {
				group = group*10 + int(text[i+1]-'0')
			}
			end(group)
		}
	}
	end(thenNothing)
	return r
}

func (r *replacement) write(w *bufio.Writer, text string, m javaregex.Match, results []string) {
	for _, piece := range r.pieces {
		put(w, piece.text)
		if piece.then >= 0 {
			group, _ := m.Group(text, piece.then)
			put(w, group)
		} else if piece.then == thenResult && len(results) > 0 {
			put(w, results[0])
			results = results[1:]
		}
	}
}
