// Package proc is the API on which every processor and controller service is written.
//
// A type is one spec function. It declares properties and relationships on a [Spec], does no I/O, and returns
// a shape ([Each], [Batch], [Records], [Source], [Poll] or [Manual]) whose closure uses the declared handles.
// The function runs afresh for each configuration, so what its closure holds never changes under a running task.
//
//	func init() { proc.Register("com.example.Stamp", stamp) }
//
//	func stamp(s *proc.Spec) proc.Run {
//		s.Doc("Labels each FlowFile.").Pure()
//		label := s.String("Label").Default("${filename}").Doc("The label.").PerFile()
//		success := s.Rel("success", "Every FlowFile.")
//		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
//			text, err := label.For(f)
//			if err != nil {
//				return err
//			}
//			f.To(success).Set("label", text)
//			return nil
//		})
//	}
//
// The engine does the rest: batching, commit, back pressure, provenance and metrics.
//
// To fail, return an error. That FlowFile's changes and children are undone, and it goes to the [Spec.Failure]
// relationship with an error.message attribute. With no such relationship, or on [Retry], it stays queued and is
// penalized. A panic, or a FlowFile that is neither routed nor dropped, is an error too.
//
// The closure may run in several tasks at once, unless the spec is [Spec.Serial] or has [Spec.State].
// A [Ctx] and its [File]s belong to one task, and are borrowed until the call returns.
package proc
