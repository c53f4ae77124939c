package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"millrace/record"
)

var (
	errOpenQuote   = errors.New("a quote is opened here and never closed")
	errOpenEscape  = errors.New("the file ends in an escape character")
	errTooManyCols = fmt.Errorf("the row has more than %d values", record.MaxFields)
)

// split cuts the first line of text into cells, and returns its length; a comment or an empty line has no cells.
// It takes the end of text for the end of the file, and changes nothing, so it can be run again on more.
// After an error, the last cell starts where the fault does.
func (s *scanner) split(text []byte) (int, error) {
	d := &s.dialect
	s.cells = s.cells[:0]
	if startsWith(text, d.Comment) {
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			return end + s.lineEnd(text[end:]), nil
		}
		return len(text), nil
	}
	if n := s.lineEnd(text); n > 0 && !d.KeepEmptyLines {
		return n, nil
	}
	for i := 0; ; i += len(d.Separator) {
		i = s.plainCells(text, i)
		s.cells = append(s.cells, cell{start: i})
		c := &s.cells[len(s.cells)-1]
		var err error
		switch {
		case len(s.cells) > record.MaxFields:
			err = errTooManyCols
		case startsWith(text[i:], d.Quote):
			i, err = s.quoted(text, c)
		case i < len(text) && text[i] == ' ' && s.indentedQuote(text, c):
			i, err = s.quoted(text, c)
		default:
			i, err = s.unquoted(text, i, c)
		}
		if err != nil {
			return i, err
		}
		if !startsWith(text[i:], d.Separator) {
			return i + s.lineEnd(text[i:]), nil
		}
	}
}

// plainCells is the hot loop: from i on, it takes the cells that are ordinary bytes up to a separator.
// It returns the start of the first that is not.
func (s *scanner) plainCells(text []byte, start int) int {
	d := &s.dialect
	if len(d.Separator) != 1 || s.escape != "" || d.LineEnd != "" {
		return start
	}
	separator, quote, cells := d.Separator[0], byte(' '), s.cells
	if d.Quote != "" {
		quote = d.Quote[0]
	}
	for start < len(text) && text[start] != quote && text[start] != ' ' && len(cells) < record.MaxFields {
		end := indexStop(text, start, separator)
		if end < 0 || text[end] != separator {
			break
		}
		cells, start = append(cells, cell{start: start, end: end}), end+1
	}
	s.cells = cells
	return start
}

// indexStop returns the first position from i on of the separator or of a byte up to CR. It tests eight bytes
// at a time, and gives up with -1 when fewer are left.
func indexStop(text []byte, i int, separator byte) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:])
		diff := word ^ (ones * uint64(separator))
		if found := ((diff-ones)&^diff | (word-ones*('\r'+1))&^word) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	return -1
}

// lineEnd returns the length of the line break that text starts with, or 0.
func (s *scanner) lineEnd(text []byte) int {
	switch {
	case startsWith(text, s.dialect.LineEnd):
		return len(s.dialect.LineEnd)
	case startsWith(text, "\r\n"):
		return 2
	case len(text) > 0 && (text[0] == '\n' || text[0] == '\r'):
		return 1
	}
	return 0
}

func (s *scanner) endsCell(text []byte) bool {
	return len(text) == 0 || startsWith(text, s.dialect.Separator) || s.lineEnd(text) > 0
}

// unquoted extends c from i to the next separator or line break, and returns that position.
func (s *scanner) unquoted(text []byte, i int, c *cell) (int, error) {
	if s.escape == "" && s.dialect.LineEnd == "" {
		i = max(i, indexStop(text, i, s.dialect.Separator[0]))
	}
	for ; ; i++ {
		if i = s.plain.skip(text, i); s.endsCell(text[i:]) {
			c.end = i
			return i, nil
		}
		if startsWith(text[i:], s.escape) {
			if i += len(s.escape); i == len(text) {
				return i, errOpenEscape
			}
			c.escaped = true
		}
	}
}

// quoted reads the cell whose opening quote is at c.start, and returns the position after it.
func (s *scanner) quoted(text []byte, c *cell) (int, error) {
	quote := s.dialect.Quote
	c.start, c.quoted = c.start+len(quote), true
	for i := c.start; i < len(text); i++ {
		switch i = s.inside.skip(text, i); {
		case startsWith(text[i:], s.escape):
			i, c.escaped = i+len(s.escape), true
		case !startsWith(text[i:], quote):
		case startsWith(text[i+len(quote):], quote):
			i, c.escaped = i+2*len(quote)-1, true
		default:
			c.end = i
			return s.afterQuote(text, i+len(quote), c)
		}
	}
	return len(text), errOpenQuote
}

func (s *scanner) afterQuote(text []byte, i int, c *cell) (int, error) {
	if s.dialect.TextAfterQuote && !s.endsCell(text[i:]) {
		c.escaped = true
		return s.unquoted(text, i, c)
	}
	for ; !s.endsCell(text[i:]); i++ {
		if text[i] > ' ' {
			return i, fmt.Errorf("%q follows the closing quote of %s. A quote inside a quoted value must be doubled",
				bytes.Runes(text[i:min(i+4, len(text))])[0], record.Quote(string(text[c.start:c.end])))
		}
	}
	return i, nil
}

// indentedQuote moves c past its leading spaces if they are to be trimmed, and a whole quoted value follows on
// the same line, as in `a, "b, c"`.
func (s *scanner) indentedQuote(text []byte, c *cell) bool {
	d, start := &s.dialect, c.start
	for start < len(text) && text[start] == ' ' {
		start++
	}
	if !d.Trim && !d.TrimUnquoted || d.Separator == " " || !startsWith(text[start:], d.Quote) {
		return false
	}
	trial := cell{start: start}
	if _, err := s.quoted(text, &trial); err != nil || !d.TrimUnquoted && bytes.ContainsAny(text[start:trial.end], "\r\n") {
		return false
	}
	c.start = start
	return true
}

var escapedControls = [256]byte{'r': '\r', 'n': '\n', 't': '\t', 'b': '\b', 'f': '\f', '\r': '\r', '\n': '\n', '\t': '\t', '\b': '\b', '\f': '\f'}

// unescape rewrites a cell in place, and returns its new length. An escape before an ordinary character stays.
func (s *scanner) unescape(text []byte, quoted bool) int {
	d, out := &s.dialect, text[:0]
	for len(text) > 0 {
		skip, keep := 0, 1
		if startsWith(text, s.escape) && len(text) > len(s.escape) {
			next := text[len(s.escape):]
			if c := escapedControls[next[0]]; c != 0 {
				out, text = append(out, c), next[1:]
				continue
			}
			for _, token := range [...]string{d.Separator, d.Quote, s.escape, d.Comment, d.LineEnd} {
				if startsWith(next, token) {
					skip, keep = len(s.escape), len(token)
				}
			}
		} else if quoted && startsWith(text, d.Quote) {
			if skip, keep = len(d.Quote), len(d.Quote); !startsWith(text[skip:], d.Quote) {
				keep, quoted = 0, false // the closing quote, with text after it
			}
		}
		out, text = append(out, text[skip:skip+keep]...), text[skip+keep:]
	}
	return len(out)
}
