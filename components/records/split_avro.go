package records

import (
	"errors"
	"io"
	"maps"

	"millrace/proc"
	"millrace/record"
	"millrace/record/avro"
)

func init() { proc.Register("org.apache.nifi.processors.avro.SplitAvro", splitAvro) }

func splitAvro(s *proc.Spec) proc.Run {
	const asFile, asBare = "Datafile", "Bare Record"
	s.Doc("Splits an Avro file into pieces that each hold a number of its records.").Stable().Pure()
	s.Tags("avro", "split")
	s.Enum("Split Strategy", "Record").Default("Record").Doc("What is counted.")
	size := s.Int("Output Size").Default("1").Check(proc.AtLeast(1)).Doc("The most records in a piece.")
	output := s.Enum("Output Strategy", asFile, asBare).Default(asFile).Doc("Whether a piece is a file with the input's schema and codec, or the records alone.")
	transfer := s.Bool("Transfer Metadata").Default("true").Doc("Copy the input's metadata into each file's header or, for bare records, into attributes.")
	split := s.Rel("split", "The pieces, in order.")
	original := s.Rel("original", "The input, once it is split.")
	s.Failure("failure", "The input, unchanged, if any of it cannot be read. No piece of it is sent.")
	numbering := s.Fragments(0)
	cache := avro.NewCache(16)

	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		in, err := avro.Open(f.Open())
		if err != nil {
			return err
		}
		in.Reserve = f.Reserve
		sp := avroSplit{size: size.Get()}
		if sp.values, err = in.Values(cache); err != nil {
			return err
		}
		if output.Get() == asFile {
			sp.header = maps.Clone(in.Metadata)
			maps.DeleteFunc(sp.header, func(key, _ string) bool { return !transfer.Get() && !avro.IsReserved(key) })
		}
		fragments := numbering.Of(f)
		for err = sp.advance(); err == nil && !sp.done; {
			piece := f.Child(proc.Content{})
			if sp.header == nil && transfer.Get() {
				for key, value := range in.Metadata {
					piece.Set(key, value)
				}
			}
			err = fragments.Add(piece).Write(sp.writePiece)
			piece.To(split)
		}
		if err == nil {
			fragments.Finish().To(original)
		}
		return err
	})
}

// avroSplit is the splitting of one file. It reads one record ahead, so that no piece is empty.
type avroSplit struct {
	values *avro.Values
	header avro.Metadata // nil for bare records
	size   int
	arena  record.Arena
	next   []byte
	row    int
	done   bool
}

func (sp *avroSplit) advance() (err error) {
	sp.arena.Reset()
	sp.row++
	_, sp.next, err = sp.values.Next(&sp.arena)
	if sp.done = errors.Is(err, io.EOF); sp.done || err == nil {
		return nil
	}
	return record.At(0, sp.row, err)
}

func (sp *avroSplit) writePiece(w io.Writer) error {
	if sp.header == nil {
		return sp.copyRecords(func(datum []byte) error { _, err := w.Write(datum); return err })
	}
	out, err := avro.NewFileWriter(w, sp.header)
	if err != nil {
		return err
	}
	if err := sp.copyRecords(out.Append); err != nil {
		return err
	}
	return out.Flush()
}

func (sp *avroSplit) copyRecords(add func([]byte) error) error {
	for n := 0; n < sp.size && !sp.done; n++ {
		if err := add(sp.next); err != nil {
			return err
		}
		if err := sp.advance(); err != nil {
			return err
		}
	}
	return nil
}
