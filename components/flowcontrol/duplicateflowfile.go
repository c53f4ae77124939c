package flowcontrol

import "millrace/proc"

func init() {
	proc.Register("org.apache.nifi.processors.standard.DuplicateFlowFile", duplicateFlowFile)
}

func duplicateFlowFile(s *proc.Spec) proc.Run {
	s.Doc("Sends a FlowFile on together with copies of it, such as for a load test. No bytes are copied.").Stable().Pure()
	s.Tags("copy", "clone", "repeat", "load", "test")
	copies := s.Int("Number of Copies").Default("100").Check(proc.AtMost(10_000_000)).
		Doc("How many copies to make, up to 10,000,000.").PerFile()
	leastConstant(s, copies, 0)
	success := s.Rel("success", "The FlowFile and its copies.")
	index := s.Writes("copy.index", "0 on the FlowFile itself, and from 1 up on its copies.")
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		n, err := copies.For(f)
		for i := 1; i <= n && err == nil; i++ {
			f.Clone().SetInt(index, int64(i)).To(success)
			err = c.Context().Err()
		}
		f.Set(index, "0").To(success)
		return err
	})
}
