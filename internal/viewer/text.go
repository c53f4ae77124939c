package viewer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/lang/units"
)

// The size of a page.
const (
	PageLines = 1000
	PageText  = 64 << 10
	PageBytes = 4 << 10

	maxPage = 1 << 30
)

// decoded reads UTF-8, unless a byte order mark says otherwise. What is not valid becomes U+FFFD.
func decoded(content io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(content, headSize), unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

func (r *reading) plainText() error { return r.text(decoded(r.open())) }

// text gives the last page in place of one that lies past the end.
func (r *reading) text(content io.Reader) error {
	in := bufio.NewReaderSize(content, 4*PageText)
	lineEnd := byte('\n')
	for r.FirstLine = 1; ; r.Number++ {
		ahead, err := in.Peek(PageText + 1)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if r.Number == 0 && bytes.IndexByte(ahead, '\n') < 0 && bytes.IndexByte(ahead, '\r') >= 0 {
			lineEnd = '\r'
		}
		size, ends := pageOf(ahead, lineEnd)
		r.More = size < len(ahead)
		hasLine := r.req.Line < r.FirstLine+max(1, ends)
		if !r.More || r.req.Line > 0 && hasLine || r.req.Line == 0 && r.Number == r.req.Page {
			r.Text = new(string(bytes.ReplaceAll(ahead[:size], []byte{lineEnd}, []byte("\n"))))
			return nil
		}
		r.FirstLine += ends
		_, _ = in.Discard(size) // it is in the buffer
	}
}

// pageOf returns how much of some text is one page, and how many lines end in that. Only a line longer than a page is cut.
func pageOf(text []byte, lineEnd byte) (size, ends int) {
	window := text[:min(len(text), PageText)]
	for ; ends < PageLines; ends++ {
		i := bytes.IndexByte(window[size:], lineEnd)
		if i < 0 {
			break
		}
		size += i + 1
	}
	switch {
	case ends < PageLines && len(text) <= PageText:
		return len(text), ends
	case ends > 0:
		return size, ends
	}
	for size = PageText; size > PageText-utf8.UTFMax && !utf8.RuneStart(text[size]); {
		size--
	}
	return size, 0
}

func (r *reading) formattedJSON() error { return r.indented(decoded(r.open())) }

// indented keeps the spelling of numbers and strings. JSON that is broken shows as it is, with its fault.
func (r *reading) indented(content io.Reader) error {
	original, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	dec := jsontext.NewDecoder(bytes.NewReader(original), jsontext.AllowDuplicateNames(true))
	enc := jsontext.NewEncoder(&out, jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true), jsontext.WithIndent("  "))
	for err == nil {
		var token jsontext.Token
		if token, err = dec.ReadToken(); err == nil {
			err = enc.WriteToken(token)
		}
		if out.Len() > 4*MaxRecord {
			err = fmt.Errorf("formatted, it would be larger than %s", units.FormatSize(4*MaxRecord))
		}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line := 1 + bytes.Count(original[:min(int64(len(original)), syntax.ByteOffset)], []byte("\n"))
		err = fmt.Errorf("line %d: not valid JSON: %w", line, syntax.Err)
	} else if errors.Is(err, io.EOF) {
		return r.text(&out)
	}
	return errors.Join(err, r.text(bytes.NewReader(original)))
}

func (r *reading) bytes() error {
	r.Number = int(min(int64(r.req.Page), max(0, r.Size-1)/PageBytes))
	r.Offset = int64(r.Number) * PageBytes
	r.Bytes, r.More = make([]byte, min(PageBytes, r.Size-r.Offset)), r.Offset+PageBytes < r.Size
	_, err := io.ReadFull(io.NewSectionReader(r.source, r.Offset, PageBytes), r.Bytes)
	return err
}
