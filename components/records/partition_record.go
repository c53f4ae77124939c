package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"millrace/components/internal/spool"
	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PartitionRecord", partitionRecord) }

const (
	maxPartitions        = 100_000
	maxPartitionKeyBytes = 32 << 20

	// The first partitions are written as their records come. Each may hold a file and a compressor,
	// so the records of all later ones wait in a spool, and those are written one after another.
	openPartitions = 32
)

func partitionRecord(s *proc.Spec) proc.Run {
	s.Doc("Groups a FlowFile's records by the values that RecordPaths select, and makes a FlowFile of each group.\n\n" +
		"Records keep their order within a group. One FlowFile can give up to 100,000 groups.").Stable().Pure().WritesRecords()
	s.Tags("group", "record", "recordpath", "bucket")
	reader := proc.Use[record.Reading](s, "Record Reader").Was("record-reader").Doc("Parses the input.")
	writer := proc.Use[record.Writing](s, "Record Writer").Was("record-writer").Doc("Writes the groups.")
	paths := proc.DynamicOf(s.Dynamic("An attribute's name, and a RecordPath to group by. A group gets the attribute "+
		"if the path selects exactly one value, which is not null, bytes, an array, a map or a record."), recordpath.Compile).PerFile()
	success := s.Rel("success", "The groups, in the order of their first records.")
	original := s.Rel("original", "The input, once it is partitioned.")
	s.Failure("failure", "The input, unchanged, if any of its records cannot be read, grouped or written. No group of it is sent.")
	numbering := s.Fragments(0)
	evaluator := proc.PerTask[recordpath.Evaluator](s)
	s.Validate(func() error {
		if paths.Len() == 0 {
			return errors.New(`there is nothing to group by. Add a property whose value is a RecordPath, such as "state" with /address/state`)
		}
		return nil
	})

	start := func(out *proc.RecordOut) (*partitioning, error) {
		p := &partitioning{out: out, to: success, fragments: numbering.Of(out.Input()), numbers: map[string]int{}}
		for _, property := range paths.All() {
			path, err := property.For(out.Input())
			if err != nil {
				return nil, err
			}
			p.by = append(p.by, partitionPath{property.Name(), path})
		}
		return p, nil
	}
	return proc.Records(reader, writer, func(c *proc.Ctx, in *record.Batch, out *proc.RecordOut) error {
		p, err := stateOf(out, start)
		if err != nil {
			return err
		}
		return p.add(evaluator.For(c), in.Rows())
	}).OriginalTo(original).Finally(func(c *proc.Ctx, out *proc.RecordOut) error {
		p, err := stateOf(out, start)
		if err != nil {
			return err
		}
		c.Count("Record Processed", out.Count())
		return p.finish(c)
	})
}

type partitionPath struct {
	attribute string
	path      *recordpath.Path
}

// partitioning is the partitioning of one FlowFile. Partitions are numbered in the order of their first records.
type partitioning struct {
	out       *proc.RecordOut
	to        *proc.Rel
	fragments *proc.Fragments
	by        []partitionPath

	numbers  map[string]int
	keys     []string
	keyBytes int
	open     []*proc.RecordSet
	spool    spool.Spool
	packer   record.Packer
	packed   []byte
	arena    record.Arena
	key      []byte // of the row in hand
	rows     int
}

func (p *partitioning) add(e *recordpath.Evaluator, rows []record.Record) error {
	for i := range rows {
		p.rows++
		if err := p.makeKey(e, &rows[i]); err != nil {
			return record.At(rows[i].Line, p.rows, err)
		}
		number, err := p.partition()
		switch {
		case err != nil:
		case number < openPartitions:
			err = p.open[number].Write(rows[i : i+1])
		default:
			p.packed = p.packer.Append(p.packed[:0], &rows[i])
			err = p.spool.Add(p.out.Input(), number, p.packed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// partition returns the number of the partition that has the key in hand, and adds it if it is new.
func (p *partitioning) partition() (int, error) {
	if number, ok := p.numbers[string(p.key)]; ok {
		return number, nil
	}
	number, key := len(p.keys), string(p.key)
	if p.keyBytes += len(key); number == maxPartitions || p.keyBytes > maxPartitionKeyBytes {
		return 0, fmt.Errorf("record %d starts one group too many: the limit for a FlowFile is %d groups, and %d MB of values to tell them apart. "+
			"Group by fewer values, or put SplitRecord first", p.rows, maxPartitions, maxPartitionKeyBytes>>20)
	}
	p.numbers[key], p.keys = number, append(p.keys, key)
	if number >= openPartitions {
		return number, nil
	}
	set, err := p.begin(key)
	p.open = append(p.open, set)
	return number, err
}

func (p *partitioning) begin(key string) (*proc.RecordSet, error) {
	set, err := p.out.New(p.to)
	if err != nil {
		return nil, err
	}
	for _, by := range p.by {
		var selection string
		if selection, key = cutKeyPart(key); selection != "" && selection[0] == keyScalar {
			if value, more := cutKeyPart(selection[1:]); more == "" {
				set.File().Set(by.attribute, value)
			}
		}
	}
	p.fragments.Add(set.File())
	return set, nil
}

// finish writes the partitions that waited. The others are closed by now.
func (p *partitioning) finish(c *proc.Ctx) error {
	for number := openPartitions; number < len(p.keys); number++ {
		set, err := p.begin(p.keys[number])
		if err != nil {
			return err
		}
		var row [1]record.Record
		err = p.spool.Drain(c.Context(), number, func(packed []byte) error {
			p.arena.Reset()
			row[0] = *p.packer.Unpack(&p.arena, packed)
			return set.Write(row[:])
		})
		if err != nil {
			return err
		}
		if err := set.Close(); err != nil {
			return err
		}
	}
	p.out.Input().SetOnChildren(proc.FragmentCount, strconv.Itoa(len(p.keys)))
	p.spool.Discard()
	return nil
}

// A key has one part for each path. That holds, for each value selected, one of these tags and a part of its own.
// A part starts with its length, so no two selections give the same key.
const (
	keyNull = iota
	keyScalar
	keyOther
)

const keyLengthBytes = 4

func (p *partitioning) makeKey(e *recordpath.Evaluator, row *record.Record) error {
	p.key = p.key[:0]
	for _, by := range p.by {
		results, err := e.Eval(by.path, row)
		if err != nil {
			return fmt.Errorf("in the RecordPath of %q, %w", by.attribute, err)
		}
		start := p.beginKeyPart()
		for i := 0; i < len(results) && len(p.key) <= maxPartitionKeyBytes; i++ {
			p.appendToKey(e, results[i].Value)
		}
		p.endKeyPart(start)
	}
	return nil
}

func (p *partitioning) appendToKey(e *recordpath.Evaluator, v record.Value) {
	tag := byte(keyScalar)
	if v.IsNull() {
		tag = keyNull
	} else if v.Kind().IsNested() || v.Kind() == record.KindBytes {
		tag = keyOther + byte(v.Kind())
	}
	p.key = append(p.key, tag)
	start := p.beginKeyPart()
	switch v.Kind() {
	case record.KindArray:
		for _, elem := range v.Elems() {
			p.appendToKey(e, elem)
		}
	case record.KindRecord:
		for i, field := range v.Record().Schema().Fields() {
			if member := v.Record().Get(i); !member.IsNull() {
				p.appendToKey(e, record.StringValue(field.Name))
				p.appendToKey(e, member)
			}
		}
	case record.KindMap:
		byKey := func(a, b []record.Value) int { return bytes.Compare(a[0].Bytes(), b[0].Bytes()) }
		for _, pair := range slices.SortedFunc(slices.Chunk(v.Pairs(), 2), byKey) {
			p.appendToKey(e, pair[0])
			p.appendToKey(e, pair[1])
		}
	default:
		p.key = e.AppendText(p.key, v)
	}
	p.endKeyPart(start)
}

func (p *partitioning) beginKeyPart() int {
	p.key = binary.BigEndian.AppendUint32(p.key, 0)
	return len(p.key)
}

func (p *partitioning) endKeyPart(start int) {
	binary.BigEndian.PutUint32(p.key[start-keyLengthBytes:], uint32(len(p.key)-start))
}

func cutKeyPart(key string) (part, rest string) {
	end := keyLengthBytes + int(binary.BigEndian.Uint32([]byte(key[:keyLengthBytes])))
	return key[keyLengthBytes:end], key[end:]
}
