package text

import (
	"bytes"
	"io"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/charset"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.CountText", countText) }

func countText(s *proc.Spec) proc.Run {
	s.Doc("Counts the lines, words and characters of the content, into attributes and the processor's counters.").Stable().Pure()
	s.Tags("count", "wc", "lines", "words", "metrics")
	type measure struct {
		on                 *proc.Prop[bool]
		attribute, counter string
	}
	measures := [...]measure{
		{s.Bool("Count Lines").Was("text-line-count").Default("true").Doc("Count the lines."),
			s.Writes(lineCountAttribute, "The number of lines."), "Lines Counted"},
		{s.Bool("Count Non-Empty Lines").Was("text-line-nonempty-count").Default("false").Doc("Count the lines that hold more than white space."),
			s.Writes("text.line.nonempty.count", "The number of lines that hold more than white space."), "Lines (non-empty) Counted"},
		{s.Bool("Count Words").Was("text-word-count").Default("false").Doc("Count the words, which white space parts."),
			s.Writes("text.word.count", "The number of words."), "Words Counted"},
		{s.Bool("Count Characters").Was("text-character-count").Default("false").Doc("Count the characters other than line ends. One beyond U+FFFF counts twice."),
			s.Writes("text.character.count", "The number of characters."), "Characters Counted"},
	}
	symbols := s.Bool("Split Words on Symbols").Was("split-words-on-symbols").Default("false").Doc("Let a hyphen, a full stop or an underscore part words too.")
	charsetName := s.Enum("Character Encoding", "UTF-8", "US-ASCII", "ISO-8859-1", "UTF-16", "UTF-16LE", "UTF-16BE").Was("character-encoding").
		Default("UTF-8").Doc("The content's character set.")
	s.Bool("Call Immediate Adjustment").Was("ajust-immediately").Default("false").
		Doc("Under either value the counters change as the FlowFile is committed, so that a rerun never counts it twice.")
	success := s.Rel("success", "The FlowFile, with its counts.")
	s.Failure("failure", "The FlowFile, if its content cannot be read.")
	var characters encoding.Encoding
	s.Validate(func() (err error) {
		characters, err = charset.Lookup(charsetName.Get())
		return err
	})
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		t := tally{symbols: symbols.Get()}
		if err := t.read(c, openText(f, characters), scratch.For(c).buffer()); err != nil {
			return err
		}
		for i, count := range [...]int64{t.lines, t.filledLines, t.words, t.characters} {
			if m := measures[i]; m.on.Get() {
				f.SetInt(m.attribute, count)
				c.Count(m.counter, count)
			}
		}
		f.To(success)
		return nil
	})
}

// A tally counts as characters come, so a line may be of any length.
type tally struct {
	symbols                               bool
	lines, filledLines, words, characters int64
	inLine, filled, inWord, afterCR       bool
}

func (t *tally) read(c *proc.Ctx, r io.Reader, buf []byte) error {
	for kept, first := 0, true; ; first = false {
		n, ended, err := fill(r, buf[kept:])
		if err != nil {
			return err
		}
		data := buf[:kept+n]
		if first {
			data = bytes.TrimPrefix(data, []byte(byteOrderMark))
		}
		for len(data) > 0 {
			r, size := rune(data[0]), 1
			if r >= utf8.RuneSelf {
				if !ended && !utf8.FullRune(data) {
					break
				}
				r, size = decodeRune(data)
			}
			t.add(r)
			data = data[size:]
		}
		if err := c.Context().Err(); ended || err != nil {
			return err
		}
		kept = copy(buf, data)
	}
}

func (t *tally) add(r rune) {
	afterCR := t.afterCR
	if t.afterCR = r == '\r'; afterCR && r == '\n' {
		return
	}
	if !t.inLine {
		t.lines, t.inLine = t.lines+1, true
	}
	if r == '\r' || r == '\n' {
		t.inLine, t.filled, t.inWord = false, false, false
		return
	}
	t.characters += int64(utf16.RuneLen(r))
	blank := isJavaSpace(r)
	if !blank && !t.filled {
		t.filledLines, t.filled = t.filledLines+1, true
	}
	switch {
	case r == ' ' || '\t' <= r && r <= '\f' || t.symbols && (r == '-' || r == '.' || r == '_'):
		t.inWord = false
	case !blank && !t.inWord:
		t.words, t.inWord = t.words+1, true
	}
}

// isJavaSpace leaves out the spaces that forbid a break, and takes in ASCII's four separators.
func isJavaSpace(r rune) bool {
	if r < utf8.RuneSelf {
		return '\t' <= r && r <= '\r' || 0x1c <= r && r <= ' '
	}
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}
