package record

import (
	"errors"
	"io"
	"iter"
	"sync"
)

var batches = sync.Pool{New: func() any { return new(Batch) }}

// Batches yields what r reads, in a pooled batch that is refilled after each turn. An error other than io.EOF comes last.
func Batches(r Reader) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		b := batches.Get().(*Batch)
		defer func() {
			b.Reset(nil)
			batches.Put(b)
		}()
		for {
			if err := r.Read(b); errors.Is(err, io.EOF) || !yield(b, err) || err != nil {
				return
			}
		}
	}
}

// RowReader returns a Reader of the rows that add puts in a batch, one for each call, until it returns io.EOF.
// An error that has no line gets the number of its record, and ends the reading.
func RowReader(s *Schema, add func(*Batch) error) Reader { return &rowReader{schema: s, add: add} }

type rowReader struct {
	schema *Schema
	add    func(*Batch) error
	rows   int
	err    error
}

func (r *rowReader) Schema() *Schema { return r.schema }
func (r *rowReader) Close() error    { return nil }

func (r *rowReader) Read(b *Batch) error {
	b.Reset(r.schema)
	for r.err == nil && !b.Full() {
		r.rows++
		if r.err = r.add(b); r.err != nil && !errors.Is(r.err, io.EOF) && PlaceOf(r.err).Line == 0 {
			r.err = At(0, r.rows, r.err)
		}
	}
	if errors.Is(r.err, io.EOF) && b.Len() > 0 {
		return nil
	}
	return r.err
}

// ErrRequired reports a null where a format with a schema of its own has no way to write one.
var ErrRequired = errors.New(`it is null or missing, and the schema allows no null here. Add "null" to the type, or give the field a default`)
