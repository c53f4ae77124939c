package attributes

import "millrace/proc"

func init() { proc.Register("org.apache.nifi.processors.standard.UpdateCounter", updateCounter) }

func updateCounter(s *proc.Spec) proc.Run {
	s.Doc("Adds to a counter for each FlowFile.\n\n" +
		"The count commits with the FlowFile and lasts across restarts, so none is counted twice or missed.").Stable().Pure()
	s.Tags("count", "metric", "tally", "debug")
	name := s.String("Counter Name").Was("counter-name").Doc("The counter, which is made when it is first used.").PerFile()
	delta := s.Int("Delta").Was("delta").Default("1").
		Doc("The whole number to add, which may be negative. With anything else, the FlowFile stays queued.").PerFile()
	success := s.Rel("success", "Every FlowFile, unchanged.")
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		counter, err := name.For(f)
		if err != nil {
			return err
		}
		n, err := delta.For(f)
		if err != nil {
			return err
		}
		c.Count(counter, int64(n))
		f.To(success)
		return nil
	})
}
