package parquet

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"millrace/record"
)

// group is a parquet.Group whose fields keep their order.
type group struct {
	parquet.Group
	fields []parquet.Field
	kind   parquet.Type // of a list, or nil
}

type field struct {
	parquet.Node
	name string
}

func (f field) Name() string                          { return f.name }
func (f field) Value(reflect.Value) (_ reflect.Value) { return } // rows are never taken from Go values

func (g *group) Fields() []parquet.Field { return g.fields }

func (g *group) Type() parquet.Type {
	if g.kind != nil {
		return g.kind
	}
	return g.Group.Type()
}

func newGroup() *group { return &group{Group: parquet.Group{}} }

func (g *group) add(name string, n parquet.Node) *group {
	g.Group[name], g.fields = n, append(g.fields, field{n, name})
	return g
}

// planner lays a schema out as columns, and as the library's nodes.
type planner struct {
	opts   WriteOptions
	leaves int
}

func (p *planner) plan(t *record.Type, optional bool, at levels, path string) (c *column, n parquet.Node, err error) {
	if at.depth++; at.depth > MaxDepth || p.leaves > record.MaxFields {
		return nil, nil, fmt.Errorf("the schema refers to itself, or has more than %d levels or %d columns, which Parquet cannot hold", MaxDepth, record.MaxFields)
	}
	if optional {
		at.defined++
	}
	c = &column{Type: t, first: p.leaves, optional: optional, defined: at.defined}
	switch t.Kind {
	case record.KindRecord:
		n, err = p.group(c, t.Schema.Fields(), at, path)
	case record.KindChoice:
		members := make([]record.Field, len(t.Members))
		for i, m := range t.Members {
			members[i] = record.Field{Name: memberName(i), Type: m}
		}
		n, err = p.group(c, members, at, path)
	case record.KindArray, record.KindMap:
		n, err = p.collection(c, levels{at.defined + 1, at.repeats + 1, at.depth + 1}, path)
	default:
		n = p.leaf(c, slices.Contains(p.opts.Int96, path))
	}
	if c.end = p.leaves; optional && err == nil {
		n = parquet.Optional(n)
	}
	return c, n, err
}

func (p *planner) group(c *column, fields []record.Field, at levels, path string) (parquet.Node, error) {
	if len(fields) == 0 {
		return nil, errors.New("a record that has no fields cannot be stored in Parquet. Give the writer a schema")
	}
	g := newGroup()
	for _, f := range fields {
		part, n, err := p.plan(f.Type, !f.Required, at, strings.TrimPrefix(path+"."+f.Name, "."))
		if err != nil {
			return nil, record.InField(f.Name, err)
		}
		c.parts = append(c.parts, part)
		g.add(f.Name, n)
	}
	return g, nil
}

func (p *planner) collection(c *column, at levels, path string) (parquet.Node, error) {
	c.repeats = at.repeats
	var key parquet.Node
	if c.Kind == record.KindMap {
		c.parts = []*column{{Type: record.TypeOf(record.KindString), first: p.leaves, end: p.leaves + 1, defined: at.defined}}
		key = p.leaf(c.parts[0], false)
	}
	elem, n, err := p.plan(c.Elem, c.NullElems, at, path)
	switch c.parts = append(c.parts, elem); {
	case err != nil:
		return nil, err
	case key != nil:
		return parquet.Map(key, n), nil
	case p.opts.OldLists && !c.NullElems && elem.repeats == 0: // the old layout has no place for a null, and is ambiguous for a list of lists
		old := newGroup().add("array", parquet.Repeated(n))
		old.kind = parquet.List(n).Type()
		return old, nil
	}
	return parquet.List(n), nil
}

func (p *planner) leaf(c *column, int96 bool) parquet.Node {
	p.leaves++
	n := leafNode(c)
	if int96 && (c.Kind == record.KindTimestamp || c.Kind == record.KindBytes) {
		n = parquet.Leaf(parquet.Int96Type)
	}
	if c.stored = n.Type().Kind(); p.opts.NoDictionary || c.stored == parquet.Boolean {
		return parquet.Encoded(n, &parquet.Plain)
	}
	return parquet.Encoded(n, &parquet.RLEDictionary)
}

var plainNodes = map[record.Kind]parquet.Node{
	record.KindBool: parquet.Leaf(parquet.BooleanType), record.KindByte: parquet.Int(8), record.KindShort: parquet.Int(16),
	record.KindInt: parquet.Leaf(parquet.Int32Type), record.KindLong: parquet.Leaf(parquet.Int64Type),
	record.KindFloat: parquet.Leaf(parquet.FloatType), record.KindDouble: parquet.Leaf(parquet.DoubleType),
	record.KindDate: parquet.Date(), record.KindBytes: parquet.Leaf(parquet.ByteArrayType),
}

func leafNode(c *column) parquet.Node {
	unit := parquet.Millisecond
	if c.Scale > 6 {
		unit = parquet.Nanosecond
	} else if c.Scale > 3 {
		unit = parquet.Microsecond
	}
	switch n, plain := plainNodes[c.Kind]; {
	case plain:
		return n
	case c.Kind == record.KindTime:
		return parquet.Time(unit)
	case c.Kind == record.KindTimestamp:
		return parquet.Timestamp(unit)
	case c.Kind == record.KindDecimal:
		c.size = int(math.Ceil((float64(c.Precision)*math.Log2(10) + 1) / 8))
		return parquet.Decimal(c.Scale, c.Precision, parquet.FixedLenByteArrayType(c.size))
	}
	return parquet.String()
}
