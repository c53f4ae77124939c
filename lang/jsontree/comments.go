package jsontree

import (
	"bufio"
	"errors"
	"io"
)

// uncommenter turns // and /* */ comments into spaces, so that everything else keeps its offset.
type uncommenter struct {
	in    *bufio.Reader
	state commentState
}

type commentState uint8

const (
	inCode commentState = iota
	inString
	inEscape
	inLineComment
	atBlockStar // the one that opens the comment
	inBlock
	afterStar
)

func (u *uncommenter) reset(r io.Reader) {
	if u.in == nil {
		u.in = bufio.NewReader(nil)
	}
	u.in.Reset(r)
	u.state = inCode
}

func (u *uncommenter) Read(p []byte) (int, error) {
	n, err := u.in.Read(p)
	for i, c := range p[:n] {
		switch u.state {
		case inCode:
			if c == '"' {
				u.state = inString
			} else if c == '/' && u.opens(p[i+1:n]) {
				p[i] = ' '
			}
		case inString:
			switch c {
			case '"':
				u.state = inCode
			case '\\':
				u.state = inEscape
			}
		case inEscape:
			u.state = inString
		default:
			p[i], u.state = ' ', u.state.after(c)
		}
	}
	if u.state >= atBlockStar && errors.Is(err, io.EOF) {
		err = errors.New("a comment is never closed")
	}
	return n, err
}

// opens reports whether a slash before rest starts a comment, and enters it.
func (u *uncommenter) opens(rest []byte) bool {
	if len(rest) == 0 {
		rest, _ = u.in.Peek(1) // if there is nothing, the slash is the decoder's to refuse
	}
	if len(rest) > 0 && rest[0] == '/' {
		u.state = inLineComment
	} else if len(rest) > 0 && rest[0] == '*' {
		u.state = atBlockStar
	}
	return u.state != inCode
}

// after returns the state that follows a byte of a comment.
func (s commentState) after(c byte) commentState {
	switch {
	case s == inLineComment && (c == '\n' || c == '\r'), s == afterStar && c == '/':
		return inCode
	case s == inLineComment:
		return s
	case s != atBlockStar && c == '*':
		return afterStar
	}
	return inBlock
}
