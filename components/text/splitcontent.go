package text

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.SplitContent", splitContent) }

func splitContent(s *proc.Spec) proc.Run {
	const hexadecimal, trailing = "Hexadecimal", "Trailing"
	s.Doc("Splits content wherever a sequence of bytes occurs.\n\n" +
		"Empty pieces are left out, but content without the sequence is always one piece. No bytes are copied.").Stable().Pure()
	s.Tags("split", "delimiter", "separator", "binary")
	format := s.Enum("Byte Sequence Format", hexadecimal, "Text").Default(hexadecimal).Doc("Whether the sequence is written as hexadecimal digits, or is text in UTF-8.")
	written := s.String("Byte Sequence").Doc("The bytes to split at.")
	keep := s.Bool("Keep Byte Sequence").Default("false").Doc("Leave the sequence in the pieces.")
	location := s.Enum("Byte Sequence Location", trailing, "Leading").Default(trailing).
		Doc("Whether a sequence that is kept ends the piece before it, or starts the next.")
	splits := s.Rel("splits", "The pieces, in order.")
	original := s.Rel("original", "The input, once it is split.")
	numbering := s.Fragments(1)
	var sequence []byte
	s.Validate(func() (err error) {
		if sequence = []byte(written.Get()); format.Get() == hexadecimal {
			if sequence, err = hex.DecodeString(written.Get()); err != nil {
				return fmt.Errorf(`%q is %s, which is not pairs of hexadecimal digits such as "0d0a". For text, change %q`,
					written.Name(), proc.Quote(written.Get()), format.Name())
			}
		}
		return nil
	})
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		fragments, content := numbering.Of(f), scratch.For(c).window(c, f)
		send := func(start, end int64) {
			if end > start || f.Size() == 0 {
				fragments.Add(f.Child(f.Content().Slice(start, end-start))).To(splits)
			}
		}
		var start, searched int64
		for {
			found, err := content.index(sequence, searched)
			if err != nil {
				return err
			} else if found < 0 {
				break
			}
			searched = found + int64(len(sequence))
			end, next := found, searched
			if keep.Get() && location.Get() == trailing {
				end = searched
			} else if keep.Get() {
				next = found
			}
			send(start, end)
			start = next
		}
		send(start, f.Size())
		fragments.Finish().To(original)
		return nil
	})
}

// index returns where a sequence next occurs, from an offset on, or -1.
func (w *window) index(sequence []byte, offset int64) (int64, error) {
	for offset+int64(len(sequence)) <= w.content.Size() {
		data, err := w.from(offset, len(sequence))
		if err != nil {
			return 0, err
		}
		if i := bytes.Index(data, sequence); i >= 0 {
			return offset + int64(i), nil
		}
		offset += int64(len(data) - len(sequence) + 1)
	}
	return -1, nil
}
