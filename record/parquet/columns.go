// Package parquet reads and writes records as Parquet files.
package parquet

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"millrace/record"
)

// MaxDepth is how deep a file's groups may nest.
const MaxDepth = 100

// A column is a field of a file at any level, with what it takes to find its values among those of the leaves.
type column struct {
	*record.Type
	parts      []*column // a record's fields, a choice's members, an array's element, or a map's key and value
	first, end int       // the leaves below it
	optional   bool
	defined    int // the definition level from which it is not null; an array or a map has an item from one more
	repeats    int // the repetition level of an array's or a map's further items

	stored parquet.Kind // of a leaf
	size   int          // of a leaf of fixed length
	local  bool         // a timestamp is what a clock showed, in no zone
	noSign bool
}

// describer makes columns of a file's schema.
type describer struct {
	leaves       int
	unions       bool // a group of member0, member1 and so on is a choice, as in the files that are made from Avro
	wrapElements bool
}

// levels are those of the field that is being described.
type levels struct{ defined, repeats, depth int }

func (d *describer) field(f parquet.Field, at levels) (c *column, err error) {
	switch {
	case f.Repeated():
		c, err = d.repeated(record.KindArray, at, func(at levels) ([]*column, error) { return one(d.node(f, at)) })
	case f.Optional():
		at.defined++
		if c, err = d.node(f, at); err == nil {
			c.optional = true
		}
	default:
		c, err = d.node(f, at)
	}
	if err != nil {
		return nil, record.InField(f.Name(), err)
	}
	return c, nil
}

func one(c *column, err error) ([]*column, error) { return []*column{c}, err }

func (d *describer) fields(fields []parquet.Field, at levels) (parts []*column, _ error) {
	for _, f := range fields {
		c, err := d.field(f, at)
		if err != nil {
			return nil, err
		}
		parts = append(parts, c)
	}
	return parts, nil
}

func (d *describer) repeated(kind record.Kind, at levels, describe func(levels) ([]*column, error)) (_ *column, err error) {
	c := &column{first: d.leaves, defined: at.defined, repeats: at.repeats + 1}
	if c.parts, err = describe(levels{at.defined + 1, at.repeats + 1, at.depth + 1}); err != nil {
		return nil, err
	}
	elem := c.parts[len(c.parts)-1]
	c.Type, c.end = &record.Type{Kind: kind, Elem: elem.Type, NullElems: elem.optional}, d.leaves
	return c, nil
}

func annotation(n parquet.Node) any {
	if logical := n.Type().LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// node describes f apart from its own repetition.
func (d *describer) node(f parquet.Field, at levels) (*column, error) {
	if at.depth++; at.depth > MaxDepth || d.leaves > record.MaxFields {
		return nil, fmt.Errorf("the file has more than %d levels or %d columns", MaxDepth, record.MaxFields)
	}
	if f.Leaf() {
		d.leaves++
		return leafColumn(f, &column{first: d.leaves - 1, end: d.leaves, defined: at.defined})
	}
	if fields := f.Fields(); len(fields) == 1 && fields[0].Repeated() {
		item := fields[0]
		switch annotation(f).(type) {
		case *format.ListType:
			return d.repeated(record.KindArray, at, func(at levels) ([]*column, error) {
				if d.isElement(item, f.Name()) {
					return one(d.node(item, at))
				}
				return d.fields(item.Fields(), at)
			})
		case *format.MapType:
			if len(item.Fields()) == 2 {
				return d.repeated(record.KindMap, at, func(at levels) ([]*column, error) { return d.fields(item.Fields(), at) })
			}
		}
	}
	return d.group(f.Name(), f.Fields(), at)
}

// isElement tells the repeated field of a list in the older layouts from one that only holds the element.
func (d *describer) isElement(item parquet.Field, list string) bool {
	return d.wrapElements || len(item.Fields()) != 1 || item.Fields()[0].Repeated() || item.Name() == "array" || item.Name() == list+"_tuple"
}

func (d *describer) group(name string, fields []parquet.Field, at levels) (_ *column, err error) {
	c := &column{first: d.leaves, defined: at.defined}
	if c.parts, err = d.fields(fields, at); err != nil {
		return nil, err
	}
	if c.end = d.leaves; c.end == c.first {
		return nil, fmt.Errorf("the group %q has no columns", name)
	}
	isUnion, seen := d.unions && at.depth > 0 && len(fields) > 1, map[string]bool{}
	described, members := make([]record.Field, len(fields)), make([]*record.Type, len(fields))
	for i, f := range fields {
		if seen[f.Name()] {
			return nil, fmt.Errorf("two columns are named %s", record.Quote(f.Name()))
		}
		seen[f.Name()], isUnion = true, isUnion && f.Optional() && f.Name() == memberName(i)
		described[i], members[i] = record.Field{Name: strings.Clone(f.Name()), Type: c.parts[i].Type, Required: !c.parts[i].optional}, c.parts[i].Type
	}
	if isUnion {
		c.Type = &record.Type{Kind: record.KindChoice, Members: members}
	} else {
		c.Type = record.RecordOf(record.NewSchema(described...))
	}
	return c, nil
}

func memberName(i int) string { return "member" + strconv.Itoa(i) }

var plainKinds = map[parquet.Kind]record.Kind{
	parquet.Boolean: record.KindBool, parquet.Int32: record.KindInt, parquet.Int64: record.KindLong, parquet.Float: record.KindFloat,
	parquet.Double: record.KindDouble, parquet.ByteArray: record.KindBytes, parquet.FixedLenByteArray: record.KindBytes,
}

const nanosScale = 9

func leafColumn(n parquet.Node, c *column) (*column, error) {
	if _, alwaysNull := annotation(n).(*format.NullType); alwaysNull {
		c.Type = record.TypeOf(record.KindString)
		return c, nil
	}
	if c.stored = n.Type().Kind(); c.stored == parquet.Int96 {
		c.Type = &record.Type{Kind: record.KindTimestamp, Scale: nanosScale}
		return c, nil
	}
	c.Type = record.TypeOf(plainKinds[c.stored])
	switch a := annotation(n).(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		c.Type = record.TypeOf(record.KindString)
	case *format.UUIDType:
		c.Type = record.TypeOf(record.KindUUID)
	case *format.Float16Type:
		c.Type = record.TypeOf(record.KindFloat)
	case *format.DateType:
		c.Type = record.TypeOf(record.KindDate)
	case *format.TimeType:
		c.Type = &record.Type{Kind: record.KindTime, Scale: scaleOf(a.Unit)}
	case *format.TimestampType:
		c.Type, c.local = &record.Type{Kind: record.KindTimestamp, Scale: scaleOf(a.Unit)}, !a.IsAdjustedToUTC
	case *format.DecimalType:
		if a.Scale < 0 || a.Scale > record.MaxNumberLength {
			return nil, fmt.Errorf("a decimal has the scale %d", a.Scale)
		}
		c.Type = record.DecimalOf(int(a.Precision), int(a.Scale))
	case *format.IntType:
		if c.noSign = !a.IsSigned && a.BitWidth >= 32; c.noSign && a.BitWidth == 32 {
			c.Type = record.TypeOf(record.KindLong)
		} else if c.noSign {
			c.Type = record.DecimalOf(len("18446744073709551615"), 0)
		}
	}
	return c, nil
}

func scaleOf(unit format.TimeUnit) int {
	switch unit.Value.(type) {
	case *format.NanoSeconds:
		return nanosScale
	case *format.MicroSeconds:
		return 6
	}
	return 0
}
