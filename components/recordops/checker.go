package recordops

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/lang/javastring"
	"millrace/lang/javatime"
	"millrace/record"
)

// A checker tests records against a schema, and remembers the fields at fault.
type checker struct {
	strict, allowExtra bool
	converter          record.Converter
	projection         record.Projection

	path   []string
	trying int                               // while it tries the members of a choice, a fault is not yet one
	faults [len(faultPhrases)]map[string]int // each path's place among those found
}

const (
	missingField = iota
	extraField
	wrongType

	maxFaults = 10_000 // fields listed for each kind
)

// Flows parse the details, so they are worded and ordered as in NiFi.
var faultPhrases = [...]string{"were missing", "were present in the Record but not in the schema", "had values whose type did not match the schema"}

func (c *checker) details() string {
	text := "Records in this FlowFile were invalid for the following reasons: "
	for kind, fields := range c.faults {
		if len(fields) == 0 {
			continue
		}
		if kind != missingField {
			text += "; "
		}
		paths := slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return fields[a] - fields[b] })
		javastring.SortByHash(paths, func(path string) string { return path })
		text += fmt.Sprintf("The following %d fields %s: [%s]", len(fields), faultPhrases[kind], strings.Join(paths, ", "))
	}
	return text
}

// fault notes one at the current path, and returns false.
func (c *checker) fault(kind int) bool {
	if c.faults[kind] == nil {
		c.faults[kind] = map[string]int{}
	}
	if c.trying == 0 && len(c.faults[kind]) < maxFaults {
		if path := "/" + strings.Join(c.path, "/"); c.faults[kind][path] == 0 {
			c.faults[kind][path] = len(c.faults[kind]) + 1
		}
	}
	return false
}

// record checks a record, or a map that stands for one.
func (c *checker) record(v record.Value, schema *record.Schema) bool {
	ok, depth := true, len(c.path)
	for i, f := range schema.Fields() {
		c.path = append(c.path[:depth], f.Name)
		if member := c.member(v, schema, i); !member.IsNull() {
			ok = c.value(member, f.Type) && ok
		} else if f.Required && f.Default.IsNull() {
			ok = c.fault(missingField)
		}
	}
	if !c.allowExtra {
		for name := range membersGiven(v) {
			if schema.Index(string(name)) < 0 {
				c.path = append(c.path[:depth], string(name))
				ok = c.fault(extraField)
			}
		}
	}
	c.path = c.path[:depth]
	return ok
}

func membersGiven(v record.Value) func(yield func([]byte, record.Value) bool) {
	if r := v.Record(); r != nil {
		return r.Given
	}
	return v.Members
}

// member returns v's value for field i, which the reader's own schema may not know.
func (c *checker) member(v record.Value, schema *record.Schema, i int) record.Value {
	if r := v.Record(); r != nil && r.Schema().Index(schema.Fields()[i].Name) >= 0 {
		return c.projection.Get(r, schema, i)
	}
	for name, member := range membersGiven(v) {
		if schema.Index(string(name)) == i {
			return member
		}
	}
	return record.Value{}
}

func (c *checker) value(v record.Value, t *record.Type) bool {
	isObject := v.Kind() == record.KindRecord || v.Kind() == record.KindMap
	switch {
	case t.Kind == record.KindChoice:
		return c.choice(v, t)
	case t.Kind == record.KindRecord && isObject:
		return c.record(v, t.Schema)
	case t.Kind == record.KindMap && isObject:
		ok := true
		for _, entry := range membersGiven(v) {
			ok = c.item(entry, t) && ok
		}
		return ok
	case t.Kind == record.KindArray && v.Kind() == record.KindArray:
		ok := true
		for _, elem := range v.Elems() {
			ok = c.item(elem, t) && ok
		}
		return ok
	}
	return c.scalar(v, t) || c.fault(wrongType)
}

// choice tries an object against only the member that suits it best, so that nested choices take linear time.
func (c *checker) choice(v record.Value, t *record.Type) bool {
	if m := c.converter.Choose(v, t); m != nil && v.Kind().IsNested() {
		return c.value(v, m)
	}
	c.trying++
	ok := slices.ContainsFunc(t.Members, func(m *record.Type) bool { return c.value(v, m) })
	c.trying--
	return ok || c.fault(wrongType)
}

func (c *checker) item(v record.Value, container *record.Type) bool {
	if v.IsNull() {
		return container.NullElems || !c.strict || c.fault(wrongType)
	}
	return c.value(v, container.Elem)
}

var isoFormats = record.Formats{
	Date: javatime.MustCompile("yyyy-MM-dd"), Time: javatime.MustCompile("HH:mm:ss"), Timestamp: javatime.MustCompile("yyyy-MM-dd HH:mm:ss"),
}

func (c *checker) scalar(v record.Value, t *record.Type) bool {
	if c.strict && !sameFamily(v.Kind(), t.Kind) {
		return false
	}
	converted, err := c.converter.Convert(v, t)
	if err != nil && t.Kind.IsTemporal() {
		converted, err = (&record.Converter{Formats: isoFormats}).Convert(v, t)
	}
	return err == nil && !converted.IsNull()
}

// sameFamily reports whether a value of kind k can be of another kind without being coerced, if it is in range.
func sameFamily(k, declared record.Kind) bool {
	switch {
	case declared.IsInteger():
		return k.IsInteger()
	case declared.IsNumber():
		return k.IsNumber()
	case declared.IsText():
		return k.IsText()
	}
	return k == declared || declared == record.KindBytes && k == record.KindArray
}
