package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/lang/memory"
)

const (
	space  = `[ \t\r\n]`
	equals = space + `*=` + space + `*`
)

var declaration = regexp.MustCompile(`^<\?xml` + space + `+version` + equals + `(?:"1\.\d+"|'1\.\d+')` +
	`(?:` + space + `+encoding` + equals + `("[\w.:-]+"|'[\w.:-]+'))?` +
	`(?:` + space + `+standalone` + equals + `(?:"yes"|'yes'|"no"|'no'))?` + space + `*\?>`)

const maxDeclaration = 512

// input feeds the library's tokenizer, and keeps the text of the token being read, of which the tokenizer tells too little.
type input struct {
	r      io.Reader
	budget *memory.Budget
	buf    []byte
	start  int // of the token, in buf
	next   int
	err    error

	line       int // on which the token starts
	entityCost int // what a reference may expand to
}

// open decodes content by its byte order mark, or else its declaration, or else as UTF-8. It passes over the declaration.
func (in *input) open(content *io.SectionReader) (err error) {
	in.buf, in.line = make([]byte, min(content.Size()+1, 32<<10)), 1
	n, _ := content.ReadAt(in.buf[:min(len(in.buf), maxDeclaration)], 0) // the next read reports a failure
	var declared encoding.Encoding
	if m := declaration.FindSubmatch(in.buf[:n]); m != nil && m[1] != nil {
		name := string(m[1][1 : len(m[1])-1])
		if declared, err = charset.Lookup(name); err != nil {
			return fmt.Errorf("it declares the character set %q, which is not known", name)
		}
		if again, _ := declared.NewDecoder().Bytes(m[0]); !bytes.Equal(again, m[0]) {
			return fmt.Errorf("it declares the character set %q, and is not written in it", name)
		}
	}
	if in.r, err = charset.Decode(content, declared); err != nil {
		return err
	}
	for in.buf = in.buf[:0]; len(in.buf) < maxDeclaration && in.err == nil; {
		in.fill()
	}
	in.next = len(declaration.Find(in.buf[:min(len(in.buf), maxDeclaration)]))
	in.take(in.next)
	return nil
}

func (in *input) fill() {
	if in.start > 0 {
		in.buf, in.next, in.start = in.buf[:copy(in.buf, in.buf[in.start:])], in.next-in.start, 0
	}
	if n := len(in.buf); n == cap(in.buf) {
		const copies = 4 // here, in the tokenizer and in the token
		if in.err = in.budget.Charge(n * copies); in.err != nil {
			return
		}
		in.buf = slices.Grow(in.buf, n)
	}
	var n int
	n, in.err = in.r.Read(in.buf[len(in.buf):cap(in.buf)])
	in.buf = in.buf[:len(in.buf)+n]
}

func (in *input) ReadByte() (byte, error) {
	for in.next == len(in.buf) {
		if in.err != nil {
			return 0, in.err
		}
		in.fill()
	}
	c := in.buf[in.next]
	if in.next++; c == '&' {
		return c, in.budget.Charge(in.entityCost)
	}
	return c, nil
}

// Read is never called, since the tokenizer prefers ReadByte.
func (in *input) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// take returns the n bytes of a token, which are valid until the next read.
func (in *input) take(n int) []byte {
	raw := in.buf[in.start : in.start+n]
	in.start, in.line = in.start+n, in.line+bytes.Count(raw, []byte("\n"))
	return raw
}
