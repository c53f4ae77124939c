package json

// OmitFrame leaves out the array round the records. It implements record.Framing.
func (w *Writer) OmitFrame() { w.opts.Lines, w.out.Buf = true, w.out.Buf[:0] }
