package text

import (
	"bytes"
	"fmt"
	"io"
	"math"

	"millrace/lang/units"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.SplitText", splitText) }

const lineCountAttribute, fragmentSizeAttribute = "text.line.count", "fragment.size"

type textSplitter struct {
	lines, headerLines *proc.Prop[int]
	size               *proc.Prop[int64]
	marker             *proc.Prop[string]
	trim               *proc.Prop[bool]
	splits             *proc.Rel
}

func splitText(s *proc.Spec) proc.Run {
	s.Doc("Splits text into pieces of a number of lines, or up to a size, and can repeat a header in each.\n\n" +
		`A line ends in \n, \r or \r\n, so the text must be in UTF-8 or another character set that keeps those bytes. ` +
		"Memory does not grow with the content or the number of pieces.").Stable().Pure()
	s.Tags("split", "lines", "chunk", "header")
	t := &textSplitter{}
	t.lines = s.Int("Line Split Count").Check(proc.AtLeast(0)).Doc("The most lines in a piece, apart from the header. At 0, only the size counts.")
	t.size = s.Size("Maximum Fragment Size").Optional().Doc("The most bytes in a piece, with the header. A line that is longer makes a piece by itself.")
	t.headerLines = s.Int("Header Line Count").Default("0").Check(proc.AtLeast(0)).Doc("How many lines at the start are a header.")
	t.marker = s.String("Header Line Marker Characters").Optional().
		Doc(`While "Header Line Count" is 0, the first lines that start with this are a header. As in NiFi, the piece after them has at least two lines.`)
	t.trim = s.Bool("Remove Trailing Newlines").Default("true").
		Doc("Take the line ends off the end of each piece, and leave out a piece that is then empty. Turn it off if the pieces will be merged again.")
	t.splits = s.Rel("splits", "The pieces, in order.")
	original := s.Rel("original", "The input, once it is split.")
	s.Failure("failure", "The input, unchanged, if its header has too few lines or too many bytes.")
	numbering := s.Fragments(1)
	s.Writes(lineCountAttribute, "The piece's lines, apart from the header and empty ones.")
	s.Writes(fragmentSizeAttribute, "The piece's size in bytes.")
	s.Validate(func() error {
		if t.lines.Get() == 0 && !t.size.IsSet() {
			return fmt.Errorf("%q is 0, so %q must be set", t.lines.Name(), t.size.Name())
		}
		return nil
	})
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		split := textSplit{textSplitter: t, window: scratch.For(c).window(c, f), file: f, fragments: numbering.Of(f), room: math.MaxInt64}
		if err := split.run(); err != nil {
			return err
		}
		split.fragments.Finish().To(original)
		return nil
	})
}

// A textSplit is the splitting of one FlowFile.
type textSplit struct {
	*textSplitter
	window
	file       *proc.File
	fragments  *proc.Fragments
	room       int64    // for a piece's lines
	header     lineSpan // all its lines as one
	headerText []byte   // if it is small enough to hold
	offset     int64    // of the first line that no piece has
	carried    bool     // that line was looked at already, and starts the next piece whatever the limits
}

// A textPiece is some whole lines.
type textPiece struct {
	start, end int64
	trimmedEnd int64
	count      int64
}

func (s *textSplit) run() error {
	if s.size.IsSet() {
		s.room = s.size.Get()
	}
	if err := s.readHeader(); err != nil {
		return err
	}
	if s.offset > 0 && s.offset == s.file.Size() {
		return s.send(textPiece{})
	}
	for s.offset < s.file.Size() {
		piece, err := s.nextPiece()
		if err == nil {
			err = s.send(piece)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *textSplit) readHeader() error {
	want, count := s.headerLines.Get(), 0
	for ; s.header.end < s.file.Size() && (count < want || want == 0 && s.marker.IsSet()); count++ {
		if want == 0 {
			if marked, err := s.isMarked(s.header.end); err != nil {
				return err
			} else if !marked {
				s.carried = count > 0
				break
			}
		}
		line, err := s.lineAt(s.header.end)
		if err != nil {
			return err
		}
		if s.header.textEnd, s.header.end = line.textEnd, line.end; line.end > s.room {
			return fmt.Errorf("its header is larger than the %q of %s", s.size.Name(), units.FormatSize(s.room))
		}
	}
	if count > 0 && count < want {
		return fmt.Errorf("it has %s, and %q is %d", units.Plural(int64(count), "line"), s.headerLines.Name(), want)
	}
	s.offset, s.room = s.header.end, s.room-s.header.end
	if count == 0 || s.header.end > blockSize {
		return nil
	}
	var text bytes.Buffer
	err := s.copyTo(&text, 0, s.header.end)
	s.headerText = text.Bytes()
	return err
}

func (s *textSplit) isMarked(offset int64) (bool, error) {
	marker := []byte(s.marker.Get())
	data, err := s.from(offset, len(byteOrderMark)+len(marker))
	if offset == 0 {
		data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	}
	return bytes.HasPrefix(data, marker), err
}

func (s *textSplit) nextPiece() (textPiece, error) {
	piece := textPiece{start: s.offset, end: s.offset}
	lastText := lineSpan{s.offset, s.offset, s.offset}
	// As in NiFi, a piece loses its last line end only if the last line that it looked at has one.
	keepsEnd := true
	for taken := 0; piece.end < s.file.Size(); {
		line, err := s.lineAt(piece.end)
		if err != nil {
			return piece, err
		}
		carried, fits := s.carried, line.end-piece.start <= s.room
		s.carried = false
		if !carried {
			keepsEnd = !line.isEnded()
		}
		if !fits && taken > 0 {
			s.carried = true
			break
		}
		if taken, piece.end = taken+1, line.end; carried || !line.isBlank() {
			piece.count++
			lastText = line
		}
		if !carried && (!fits || s.lines.Get() > 0 && taken >= s.lines.Get()) {
			break
		}
	}
	if s.offset, piece.trimmedEnd = piece.end, lastText.textEnd; keepsEnd {
		piece.trimmedEnd = lastText.end
	}
	return piece, nil
}

func (s *textSplit) send(piece textPiece) (err error) {
	if s.trim.Get() {
		piece.end = piece.trimmedEnd
	}
	var child *proc.File
	switch empty := piece.end == piece.start; {
	case empty && s.header.end == 0:
		return nil
	case empty:
		child = s.file.Child(s.content.Slice(0, s.header.textEnd))
	case s.header.end == 0:
		child = s.file.Child(s.content.Slice(piece.start, piece.end-piece.start))
	default:
		child = s.file.Child(proc.Content{})
		err = child.Write(func(w io.Writer) error {
			if err := s.writeHeader(w); err != nil {
				return err
			}
			return s.copyTo(w, piece.start, piece.end)
		})
	}
	s.fragments.Add(child).SetInt(lineCountAttribute, piece.count).SetInt(fragmentSizeAttribute, child.Size()).To(s.splits)
	return err
}

func (s *textSplit) writeHeader(w io.Writer) error {
	if s.headerText == nil {
		return s.copyTo(w, 0, s.header.end)
	}
	_, err := w.Write(s.headerText)
	return err
}
