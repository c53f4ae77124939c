// Package components holds the examples of docs/writing-components.md. The standard build leaves them out.
package components

import (
	"bufio"
	"fmt"

	"millrace/proc"
)

func init() { proc.Register("com.example.CountLines", countLines) }

func countLines(s *proc.Spec) proc.Run {
	s.Doc("Counts a FlowFile's lines.").Pure()
	most := s.Int("Most Lines").Default("1000").Check(proc.AtLeast(1)).Doc("A FlowFile with more fails.").PerFile()
	success := s.Rel("success", "The FlowFile, with its count.")
	s.Failure("failure", "The FlowFile, unchanged.")
	attribute := s.Writes("line.count", "The number of lines.")
	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		limit, err := most.For(f)
		if err != nil {
			return err
		}
		count, lines := 0, bufio.NewScanner(f.Open())
		for lines.Scan() {
			if count++; count > limit {
				return fmt.Errorf("it has more than %d lines. Split it, or raise %q", limit, most.Name())
			}
		}
		f.To(success).SetInt(attribute, int64(count))
		return lines.Err()
	})
}
