package packaging

import "millrace/proc"

func init() { proc.Register("org.apache.nifi.processors.standard.SegmentContent", segmentContent) }

func segmentContent(s *proc.Spec) proc.Run {
	s.Doc("Cuts a FlowFile into pieces of a fixed size, which MergeContent can put together again. No bytes are copied.").Stable().Pure()
	s.Tags("split", "chunk", "fragment")
	limit := s.Size("Segment Size").Check(proc.AtLeast[int64](1)).Doc("The size of each piece but the last.").PerFile()
	segments := s.Rel("segments", "The pieces, in order. A FlowFile that is small enough is its own only piece.")
	original := s.Rel("original", "The FlowFile that was cut.")
	numbering := s.Fragments(1)
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		size, err := limit.For(f)
		if err != nil {
			return err
		}
		pieces := numbering.Of(f)
		if f.Size() <= size {
			pieces.Add(f)
			pieces.Finish().To(original).To(segments)
			return nil
		}
		for at := int64(0); at < f.Size(); at += size {
			if err := c.Context().Err(); err != nil {
				return err
			}
			pieces.Add(f.Child(f.Content().Slice(at, min(size, f.Size()-at)))).To(segments)
		}
		pieces.Finish().To(original)
		return nil
	})
}
