package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/lang/units"
	"millrace/proc"
)

const (
	byteOrderMark = "\ufeff"
	unknownRune   = "\ufffd"
)

func declareCharset(s *proc.Spec) *proc.Prop[encoding.Encoding] {
	return s.Charset("Character Set").Default("UTF-8").Doc("The content's character set.")
}

// decode returns data as text, with U+FFFD for what is not valid.
func decode(data []byte, charset encoding.Encoding) (string, error) {
	if charset == unicode.UTF8 && utf8.Valid(data) {
		return string(data), nil
	}
	data, err := charset.NewDecoder().Bytes(data)
	return string(data), err
}

// decodeRune is utf8.DecodeRune, except that a character which breaks off is one error, as in Java.
func decodeRune(data []byte) (r rune, size int) {
	r, size = utf8.DecodeRune(data)
	for r == utf8.RuneError && size < len(data) && !utf8.FullRune(data[:size+1]) {
		size++
	}
	return r, size
}

// openText reads content as UTF-8. Content that is UTF-8 already comes as it is, stray bytes included.
// In another character set they come as U+FFFD.
func openText(f *proc.File, charset encoding.Encoding) io.Reader {
	if charset == unicode.UTF8 {
		return f.Open()
	}
	return transform.NewReader(f.Open(), charset.NewDecoder())
}

// openExact is openText for text that will be written back, and so fails where that would lose a byte.
func openExact(f *proc.File, charset encoding.Encoding) io.Reader {
	if charset == unicode.UTF8 {
		return f.Open()
	}
	flaws := newFlawFinder(charset)
	flaws.refuse = true
	return transform.NewReader(openText(f, charset), flaws)
}

// A flawFinder passes on what openText gives, with a question mark for each run of bytes that made no character.
type flawFinder struct {
	transform.NopResetter
	unknownIsFlaw bool // the character set has no U+FFFD of its own, so one is the decoder's
	refuse        bool // fail at the first flaw
	flaws, lines  int64
}

func newFlawFinder(charset encoding.Encoding) *flawFinder {
	_, err := charset.NewEncoder().String(unknownRune)
	return &flawFinder{unknownIsFlaw: err != nil}
}

func (t *flawFinder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	defer func() { t.lines += int64(bytes.Count(dst[:written], []byte{'\n'})) }()
	for read < len(src) {
		rest := src[read:]
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if rest[0] < utf8.RuneSelf {
			dst[written] = rest[0]
			written, read = written+1, read+1
			continue
		}
		if !atEOF && !utf8.FullRune(rest) {
			return written, read, transform.ErrShortSrc
		}
		r, size := decodeRune(rest)
		if r != utf8.RuneError || !t.unknownIsFlaw && string(rest[:size]) == unknownRune {
			written, read = written+copy(dst[written:], rest[:size]), read+size
			continue
		}
		if t.refuse {
			line := t.lines + int64(bytes.Count(dst[:written], []byte{'\n'})) + 1
			return written, read, fmt.Errorf(`line %d has bytes that are not valid in the "Character Set". Check that setting`, line)
		}
		dst[written] = '?'
		written, read, t.flaws = written+1, read+size, t.flaws+1
	}
	return written, read, nil
}

// A lossyEncoder writes a question mark for each character that its character set lacks, as Java does.
type lossyEncoder struct {
	transform.Transformer
	started bool
	lost    int64
}

func (t *lossyEncoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) == 0 && !t.started {
		return 0, 0, nil // no text is no bytes, not a lone byte order mark
	}
	t.started = true
	for {
		w, r, err := t.Transformer.Transform(dst[written:], src[read:], atEOF)
		written, read = written+w, read+r
		var lacking interface{ Replacement() byte }
		if !errors.As(err, &lacking) {
			return written, read, err
		}
		w, _, err = t.Transformer.Transform(dst[written:], []byte{'?'}, false)
		if written += w; err != nil {
			return written, read, err
		}
		_, size := utf8.DecodeRune(src[read:])
		read, t.lost = read+size, t.lost+1
	}
}

// writeEncoded replaces a FlowFile's content with the UTF-8 that write gives, in a character set.
func writeEncoded(c *proc.Ctx, f *proc.File, charset encoding.Encoding, write func(io.Writer) error) error {
	if charset == unicode.UTF8 {
		return f.Write(write)
	}
	return f.Write(func(w io.Writer) error {
		encoder := &lossyEncoder{Transformer: charset.NewEncoder()}
		encoded := transform.NewWriter(w, encoder)
		if err := write(encoded); err != nil {
			return err
		}
		err := encoded.Close()
		if err == nil && encoder.lost > 0 {
			c.Warn(fmt.Errorf(`"?" was written for %s that %v lacks`, units.Plural(encoder.lost, "character"), charset))
		}
		return err
	})
}
