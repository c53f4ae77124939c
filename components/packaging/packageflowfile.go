package packaging

import (
	"io"

	"millrace/components/packaging/flowpack"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PackageFlowFile", packageFlowFile) }

func packageFlowFile(s *proc.Spec) proc.Run {
	s.Doc("Packs FlowFiles with their attributes into a FlowFile Stream v3, from which UnpackContent or ListenHTTP restores them.\n\n" +
		"It packs what is queued, and does not wait for a package to fill.").Stable().Pure()
	s.Tags("flowfile-v3", "export", "attributes", "transfer")
	count := s.Int("Maximum Batch Size").Was("max-batch-size").Default("1").Check(proc.AtLeast(1)).Check(proc.AtMost(10_000)).
		Doc("The most FlowFiles in one package.")
	size := s.Size("Maximum Batch Content Size").Default("1 GB").Doc("The most content in one package. A larger FlowFile is packed by itself.")
	success := s.Rel("success", "Each package, with the attributes that its FlowFiles have in common.")
	original := s.Rel("original", "The FlowFiles that were packed.")
	s.Writes(mimeTypeAttribute, flowpack.V3.MediaType())

	return proc.Custom(proc.InputRequired, func(c *proc.Ctx, session *proc.Session) error {
		files := session.Get(count.Get())
		if len(files) == 0 {
			return nil
		}
		n, total := 1, files[0].Size()
		for ; n < len(files) && total+files[n].Size() <= size.Get(); n++ {
			total += files[n].Size()
		}
		for _, f := range files[n:] {
			f.Stay()
		}
		files = files[:n]
		bundle := session.Join(files)
		bundle.Set("filename", bundle.UUID().String()).Set("path", "./").Set(mimeTypeAttribute, flowpack.V3.MediaType()).To(success)
		for _, f := range files {
			f.To(original)
		}
		return bundle.Write(func(w io.Writer) error { return writePackage(guardedWriter{w, c, nil}, flowpack.V3, files) })
	})
}

func writePackage(w io.Writer, version flowpack.Version, files []*proc.File) error {
	for _, f := range files {
		if err := version.Write(w, f.Attributes(), f.Open(), f.Size()); err != nil {
			return err
		}
	}
	return nil
}
