package records

import (
	"fmt"

	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("org.apache.nifi.processors.standard.SplitRecord", splitRecord) }

// split is the splitting of one FlowFile.
type split struct {
	fragments *proc.Fragments
	size      int64
	open      *proc.RecordSet // the piece that has room, if there is one
}

func splitRecord(s *proc.Spec) proc.Run {
	s.Doc("Splits a FlowFile into pieces that each hold a number of its records.").Stable().Pure().WritesRecords()
	s.Tags("split", "record", "chunk")
	reader := proc.Use[record.Reading](s, "Record Reader").Doc("Parses the input.")
	writer := proc.Use[record.Writing](s, "Record Writer").Doc("Writes the pieces.")
	size := s.Int("Records Per Split").
		Doc("The most records in a piece. At 1, a record stands by itself: JSON has no array round it.").PerFile()
	splits := s.Rel("splits", "The pieces, in order. An input with no records gives none.")
	original := s.Rel("original", "The input, once it is split.")
	s.Failure("failure", "The input, unchanged, if any of its records cannot be read or written. No piece of it is sent.")
	numbering := s.Fragments(0)
	s.Validate(func() error {
		if n, constant := size.Constant(); constant && n < 1 {
			return fmt.Errorf("%q is %d, which is less than 1", size.Name(), n)
		}
		return nil
	})

	start := func(out *proc.RecordOut) (*split, error) {
		n, err := size.For(out.Input())
		// As in NiFi, an expression that gives less than 1 means 1.
		return &split{fragments: numbering.Of(out.Input()), size: int64(max(1, n))}, err
	}
	return proc.Records(reader, writer, func(_ *proc.Ctx, in *record.Batch, out *proc.RecordOut) error {
		sp, err := stateOf(out, start)
		if err != nil {
			return err
		}
		return sp.write(in.Rows(), out, splits)
	}).OriginalTo(original).Finally(func(c *proc.Ctx, out *proc.RecordOut) error {
		sp, err := stateOf(out, start)
		if err != nil {
			return err
		}
		sp.fragments.Finish()
		c.Count("Records Split", out.Count())
		return nil
	})
}

// stateOf returns what a step carries from batch to batch, and starts it if this is the FlowFile's first call.
func stateOf[T any](out *proc.RecordOut, start func(*proc.RecordOut) (*T, error)) (state *T, err error) {
	if out.State == nil {
		out.State, err = start(out)
	}
	return out.State.(*T), err
}

func (sp *split) write(rows []record.Record, out *proc.RecordOut, to *proc.Rel) (err error) {
	for len(rows) > 0 {
		if sp.open == nil {
			if sp.open, err = out.New(to); err != nil {
				return err
			}
			if sp.fragments.Add(sp.open.File()); sp.size == 1 {
				sp.open.OmitFrame()
			}
		}
		n := min(int64(len(rows)), sp.size-sp.open.Count())
		if err := sp.open.Write(rows[:n]); err != nil {
			return err
		}
		if rows = rows[n:]; sp.open.Count() == sp.size {
			if err := sp.open.Close(); err != nil {
				return err
			}
			sp.open = nil
		}
	}
	return nil
}

// OmitFrame implements record.Framing.
func (w *setWriter) OmitFrame() { record.OmitFrame(w.encoder) }

// OmitFrame implements record.Framing.
func (c compressing) OmitFrame() { record.OmitFrame(c.encoder) }
