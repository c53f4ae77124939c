package text

import (
	"bufio"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"millrace/lang/units"
	"millrace/proc"
)

func init() {
	proc.Register("org.apache.nifi.processors.standard.ConvertCharacterSet", convertCharacterSet)
}

func convertCharacterSet(s *proc.Spec) proc.Run {
	s.Doc("Rewrites text in another character set.\n\n" +
		"Bytes that are not valid, and characters that the new set lacks, become question marks, with a warning. " +
		"If an expression names no character set, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("charset", "encoding", "iconv", "utf-8", "latin-1")
	input := s.Charset("Input Character Set").Doc("The character set that the content is in.").PerFile()
	output := s.Charset("Output Character Set").Doc("The one to write it in.").PerFile()
	success := s.Rel("success", "The converted FlowFile.")
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		from, err := input.For(f)
		if err != nil {
			return err
		}
		to, err := output.For(f)
		if err != nil {
			return err
		}
		ws, finder := scratch.For(c), newFlawFinder(from)
		err = ws.write(c, f.To(success), to, func(w *bufio.Writer) error {
			text := bufio.NewReader(transform.NewReader(openText(f, from), finder))
			// A byte order mark is no text, so it leaves no question mark behind.
			if start, _ := text.Peek(len(byteOrderMark)); string(start) == byteOrderMark && !keepsMark(to) {
				_, _ = text.Discard(len(start))
			}
			_, err := io.Copy(w, text)
			return err
		})
		if err == nil && finder.flaws > 0 {
			c.Warn(fmt.Errorf(`"?" was written in %s where the bytes are not valid %v. Check %q`, units.Plural(finder.flaws, "place"), from, input.Name()))
		}
		return err
	})
}

// keepsMark reports whether a character set has a byte order mark, and does not write one by itself.
func keepsMark(charset encoding.Encoding) bool {
	one, err := charset.NewEncoder().String(byteOrderMark)
	two, _ := charset.NewEncoder().String(byteOrderMark + byteOrderMark)
	return err == nil && len(two) == 2*len(one)
}
