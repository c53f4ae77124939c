package recordops

import (
	"errors"
	"io"

	"millrace/proc"
	"millrace/record"
)

// An input is the records of one FlowFile, to be read once.
type input struct {
	record.Reader
	service *proc.Service[record.Reading]
	count   int64 // of the records that were visited, the current one included
}

func open(service *proc.Service[record.Reading], src record.Source) (*input, error) {
	reader, err := service.Get().NewReader(src)
	if err != nil {
		return nil, service.Blame(err)
	}
	return &input{Reader: reader, service: service}, nil
}

func (in *input) Read(b *record.Batch) error {
	err := in.Reader.Read(b)
	if errors.Is(err, io.EOF) {
		return err
	}
	return in.service.Blame(err)
}

func (in *input) eachBatch(c *proc.Ctx, visit func(rows []record.Record) error) error {
	for batch, err := range record.Batches(in) {
		if err != nil {
			return err
		}
		if err := visit(batch.Rows()); err != nil {
			return err
		}
		if err := c.Context().Err(); err != nil {
			return err
		}
	}
	return nil
}

// eachRow visits each record as a slice of one, which is what writers take.
func (in *input) eachRow(c *proc.Ctx, visit func(row []record.Record) error) error {
	return in.eachBatch(c, func(rows []record.Record) error {
		for i := range rows {
			in.count++
			if err := visit(rows[i : i+1]); err != nil {
				return err
			}
		}
		return nil
	})
}

// place gives err, if there is one, the place of the current record.
func (in *input) place(row *record.Record, err error) error {
	if err == nil {
		return nil
	}
	return record.At(row.Line, int(in.count), err)
}

// newChildSet starts a set in a child of f, for records that have the schema read.
func newChildSet(f *proc.File, to *proc.Rel, writer *proc.Service[record.Writing], read *record.Schema) (*proc.RecordSet, error) {
	schema, err := writer.Get().Schema(f, read)
	if err != nil {
		return nil, writer.Blame(err)
	}
	return proc.NewRecordSet(f.Child(proc.Content{}), to, writer, schema, f)
}
