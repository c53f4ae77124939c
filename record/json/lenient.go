package json

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/record"
	"millrace/record/internal/jsonstring"
)

// normalizer rewrites lenient JSON as standard JSON, with every token on its original line.
// What it cannot mend it passes on, for the decoder to refuse.
type normalizer struct {
	in  *bufio.Reader
	out bytes.Buffer
	err error

	open     []byte // the brackets not yet closed
	last     byte   // the last token: a bracket, a comma, a colon, or 'v' for a name or value
	comma    bool   // a comma is held back until it is known not to be a trailing one
	quote    byte   // of the string being read, else 0
	newlines int    // that were escaped in that string
	word     []byte
}

func (n *normalizer) Read(p []byte) (int, error) {
	for n.err == nil && n.out.Len() < len(p) {
		var c byte
		switch c, n.err = n.in.ReadByte(); {
		case n.err != nil:
			n.releaseComma()
		case n.quote != 0:
			n.inString(c)
		default:
			n.err = n.token(c)
		}
	}
	if n.out.Len() > 0 {
		return n.out.Read(p)
	}
	return 0, n.err
}

func (n *normalizer) inside(bracket byte) bool {
	return len(n.open) > 0 && n.open[len(n.open)-1] == bracket
}

func (n *normalizer) releaseComma() {
	if n.comma {
		n.out.WriteByte(',')
		n.comma = false
	}
}

func (n *normalizer) token(c byte) error {
	switch c {
	case ' ', '\t', '\r', '\n':
		n.out.WriteByte(c)
		return nil
	case '#', '/':
		return n.comment(c)
	case '}', ']':
		n.comma, n.open = false, n.open[:max(0, len(n.open)-1)]
		n.out.WriteByte(c)
		n.last = c
		return nil
	}
	n.releaseComma()
	switch c {
	case ',':
		if n.inside('[') && (n.last == '[' || n.last == ',') {
			n.out.WriteString("null")
		}
		n.comma = true
	case '{', '[':
		n.open = append(n.open, c)
		n.out.WriteByte(c)
	case ':':
		n.out.WriteByte(c)
	case '"', '\'':
		n.out.WriteByte('"')
		n.quote, c = c, 'v'
	default:
		n.bareWord(c)
		c = 'v'
	}
	n.last = c
	return nil
}

var errOpenComment = errors.New("a comment is never closed")

func (n *normalizer) comment(first byte) error {
	n.out.WriteByte(' ')
	block := false
	if first == '/' {
		next, _ := n.in.Peek(1)
		if block = string(next) == "*"; !block && string(next) != "/" {
			n.out.WriteByte(first)
			return nil
		}
		_, _ = n.in.Discard(1) // it was just peeked
	}
	for previous := byte(0); ; {
		c, err := n.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && block:
			return errOpenComment
		case err != nil:
			return err
		case c == '\n' && n.out.Len() < MaxRecordText:
			n.out.WriteByte(c)
		}
		if block && previous == '*' && c == '/' || !block && (c == '\n' || c == '\r') {
			return nil
		}
		previous = c
	}
}

func (n *normalizer) inString(c byte) {
	switch {
	case c == n.quote:
		n.out.WriteString(`"` + strings.Repeat("\n", n.newlines))
		n.quote, n.newlines = 0, 0
	case c == '\\':
		if c, n.err = n.in.ReadByte(); c != '\'' {
			n.out.WriteByte('\\')
		}
		n.out.WriteByte(c)
	case c == '"':
		n.out.WriteString(`\"`)
	case c < ' ':
		fmt.Fprintf(&n.out, `\u%04x`, c)
		if c == '\n' {
			n.newlines++
		}
	default:
		n.out.WriteByte(c)
	}
}

// bareWord reads an unquoted name, a literal or a number.
func (n *normalizer) bareWord(first byte) {
	n.word = append(n.word[:0], first)
	for len(n.word) <= record.MaxNumberLength {
		next, err := n.in.Peek(1)
		if err != nil || next[0] <= ' ' || strings.IndexByte(`,:{}[]"'/#\`, next[0]) >= 0 {
			break
		}
		n.word = append(n.word, next[0])
		_, _ = n.in.Discard(1) // it was just peeked
	}
	switch {
	case n.inside('{') && (n.last == '{' || n.last == ','):
		n.out.Write(jsonstring.Append(n.out.AvailableBuffer(), n.word))
	case first == '+' || first == '-' || first-'0' <= 9:
		if number, err := record.ParseNumber(n.word); err == nil {
			n.out.Write(number.AppendNumber(n.out.AvailableBuffer()))
			return
		}
		fallthrough
	default:
		n.out.Write(n.word)
	}
}
