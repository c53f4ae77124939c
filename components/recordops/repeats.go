package recordops

import (
	"bytes"
	"context"
	"encoding/binary"

	"millrace/components/internal/spool"
	"millrace/lang/spill"
	"millrace/proc"
	"millrace/record"
)

// sortWithinFile tells write, in order, whether each record's key has come before. Once the keys outgrow memory,
// the rest are sorted on disk, and their records are read a second time.
func sortWithinFile(c *proc.Ctx, f *proc.File, in *input, keys *keyer, capacity int, write func(row []record.Record, repeated bool) error) error {
	r := &repeats{
		early: make(map[string]struct{}, min(capacity, keyMemory/keyCost, int(f.Size()/keyCost))),
		late:  spill.Sorter{Store: spool.Scratch(f), Memory: keyMemory}, numbers: spill.Sorter{Store: spool.Scratch(f), Memory: keyMemory},
	}
	defer r.late.Discard()
	defer r.numbers.Discard()
	size, written := 0, int64(0)
	err := in.eachRow(c, func(row []record.Record) error {
		key, err := keys.of(&row[0])
		if err != nil {
			return in.place(&row[0], err)
		}
		if size > keyMemory {
			return r.addLate(key, in.count)
		}
		_, repeated := r.early[string(key)]
		if written++; !repeated {
			r.early[string(key)], size = struct{}{}, size+len(key)+keyCost
		}
		return write(row, repeated)
	})
	if err != nil || written == in.count {
		return err
	}

	numbers, err := r.lateRepeats(c.Context())
	if err != nil {
		return err
	}
	again, err := open(in.service, f)
	if err != nil {
		return err
	}
	defer again.Close()
	more := numbers.Next()
	return again.eachRow(c, func(row []record.Record) error {
		if again.count <= written {
			return nil
		}
		repeated := more && binary.BigEndian.Uint64(numbers.Key()) == uint64(again.count)
		if repeated {
			more = numbers.Next()
		}
		if err := numbers.Err(); err != nil {
			return err
		}
		return write(row, repeated)
	})
}

type repeats struct {
	early   map[string]struct{}
	late    spill.Sorter // the keys that are not among those, each with its record's number
	numbers spill.Sorter // of the later records that are repeats
}

func (r *repeats) addLate(key []byte, n int64) error {
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], uint64(n))
	if _, repeated := r.early[string(key)]; repeated {
		return r.numbers.Add(number[:], nil)
	}
	return r.late.Add(key, number[:])
}

func (r *repeats) lateRepeats(ctx context.Context) (*spill.Cursor, error) {
	table, err := r.late.Sort(ctx)
	if err != nil {
		return nil, err
	}
	var last []byte
	keys := table.Cursor()
	for first := true; keys.Next(); first = false {
		if first || !bytes.Equal(last, keys.Key()) {
			last = append(last[:0], keys.Key()...)
		} else if err := r.numbers.Add(keys.Value(), nil); err != nil {
			return nil, err
		}
	}
	if err := keys.Err(); err != nil {
		return nil, err
	}
	if table, err = r.numbers.Sort(ctx); err != nil {
		return nil, err
	}
	return table.Cursor(), nil
}
