package text

import "millrace/proc"

func init() { proc.Register("org.apache.nifi.processors.standard.ModifyBytes", modifyBytes) }

func modifyBytes(s *proc.Spec) proc.Run {
	s.Doc("Takes bytes off the start and the end of the content, or empties it.\n\n" +
		"No bytes are copied. If an expression gives no size, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("trim", "cut", "truncate", "empty", "binary")
	start := s.Size("Start Offset").Default("0 B").Doc("How much to take off the start.").PerFile()
	end := s.Size("End Offset").Default("0 B").Doc("How much to take off the end.").PerFile()
	all := s.Bool("Remove All Content").Default("false").Doc("Empty the content, whatever the offsets.")
	success := s.Rel("success", "The FlowFile, with what is left, if anything.")

	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		var kept proc.Content
		if !all.Get() {
			front, err := start.For(f)
			if err != nil {
				return err
			}
			back, err := end.For(f)
			if err != nil {
				return err
			}
			if rest := f.Size() - front; rest > back {
				kept = f.Content().Slice(front, rest-back)
			}
		}
		f.SetContent(kept).To(success)
		return nil
	})
}
