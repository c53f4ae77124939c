package api

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"millrace/internal/flow"
	"millrace/internal/live"
	"millrace/internal/viewer"
)

// A schema is a JSON Schema. The zero one allows any value.
type schema struct {
	Ref        string           `json:"$ref,omitzero"`
	Type       any              `json:"type,omitzero"` // a name, or a list of them
	Format     string           `json:"format,omitzero"`
	Enum       []string         `json:"enum,omitzero"`
	Items      *schema          `json:"items,omitzero"`
	Properties ordered[*schema] `json:"properties,omitzero"`
	Required   []string         `json:"required,omitzero"`
	Values     *schema          `json:"additionalProperties,omitzero"`
	AnyOf      []*schema        `json:"anyOf,omitzero"`
}

// A direction says which rules a type's schema follows. One Go type can have a schema for each.
type direction bool

const (
	inRequest direction = true  // every field is optional
	inAnswer  direction = false // a field is there, and not null, unless its tag lets it be left out
)

// fixedSchemas are those of the types whose Go shape does not tell.
var fixedSchemas = map[reflect.Type]schema{
	reflect.TypeFor[jsontext.Value](): {},
	reflect.TypeFor[time.Time]():      {Type: "string", Format: "date-time"},
	reflect.TypeFor[[]byte]():         {Type: "string", Format: "byte"},
	reflect.TypeFor[flow.Op]():        enumOf(flow.Added, flow.Changed, flow.Removed),
	reflect.TypeFor[live.Queued]():    enumOf(live.Keep, live.Drop),
	reflect.TypeFor[viewer.Format]():  enumOf(viewer.Text, viewer.CSV, viewer.JSON, viewer.XML, viewer.Avro, viewer.Workbook, viewer.Zip, viewer.Hex),
	reflect.TypeFor[viewer.View]():    enumOf(viewer.AsText, viewer.AsFormatted, viewer.AsTable, viewer.AsSchema, viewer.AsBytes),
	reflect.TypeFor[[]*string]():      {Type: "array", Items: &schema{Type: []string{"string", "null"}}},
}

var scalarSchemas = map[reflect.Kind]schema{
	reflect.Interface: {},
	reflect.Bool:      {Type: "boolean"},
	reflect.String:    {Type: "string"},
	reflect.Float64:   {Type: "number"},
	reflect.Int32:     {Type: "integer", Format: "int32"},
	reflect.Int:       {Type: "integer", Format: "int64"},
	reflect.Int64:     {Type: "integer", Format: "int64"},
	reflect.Uint32:    {Type: "integer", Format: "int64"},
	reflect.Uint64:    {Type: "integer", Format: "int64"},
}

func enumOf[T ~string](values ...T) schema {
	s := schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

// A reflector derives schemas from Go types, and collects those that have names. It panics on a type that it cannot describe.
type reflector struct {
	named map[string]*schema
	types map[string]reflect.Type
}

func (r *reflector) schemaOf(t reflect.Type, d direction) *schema {
	if t.Kind() == reflect.Pointer {
		return r.schemaOf(t.Elem(), d)
	}
	if s, ok := fixedSchemas[t]; ok {
		return &s
	}
	if s, ok := scalarSchemas[t.Kind()]; ok {
		return &s
	}
	if aliased, ok := reflect.Zero(t).Interface().(interface{ jsonShape() any }); ok {
		return r.schemaOf(reflect.TypeOf(aliased.jsonShape()), d)
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return &schema{Type: "array", Items: r.schemaOf(t.Elem(), d)}
	case reflect.Map:
		values := r.schemaOf(t.Elem(), d)
		if t.Elem() == reflect.TypeFor[*string]() {
			values.Type = []string{"string", "null"}
		}
		return &schema{Type: "object", Values: values}
	case reflect.Struct:
		return r.objectOf(t, d)
	}
	panic(fmt.Sprintf("api: %v has no schema", t))
}

func (r *reflector) objectOf(t reflect.Type, d direction) *schema {
	object := &schema{Type: "object"}
	if t.Name() == "" {
		r.addFields(object, t, d)
		return object
	}
	name := schemaName(t, d)
	if other, taken := r.types[name]; !taken {
		r.types[name], r.named[name] = t, object // first, since it may hold itself
		r.addFields(object, t, d)
	} else if other != t {
		panic(fmt.Sprintf("api: %v and %v would both be the schema %s", t, other, name))
	}
	return &schema{Ref: "#/components/schemas/" + name}
}

func (r *reflector) addFields(object *schema, t reflect.Type, d direction) {
	for _, f := range jsonFields(t) {
		s := r.schemaOf(f.Type, d)
		if values, ok := f.Tag.Lookup("enum"); ok {
			s.Enum = strings.Split(values, ",")
		}
		object.Properties.add(f.name, s)
		if d == inAnswer && !f.optional {
			object.Required = append(object.Required, f.name)
		}
	}
}

type jsonField struct {
	reflect.StructField
	name     string
	optional bool
	depth    int
}

// jsonFields lists a struct's fields with those of the structs that it embeds. Of two with one name, the shallower counts.
func jsonFields(t reflect.Type) []jsonField {
	var all []jsonField
	var walk func(t reflect.Type, depth int, optional bool)
	walk = func(t reflect.Type, depth int, optional bool) {
		for f := range t.Fields() {
			name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
			switch {
			case f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer:
				walk(f.Type.Elem(), depth+1, true)
			case f.Anonymous && name == "":
				walk(f.Type, depth+1, optional)
			case f.IsExported() && name != "-":
				all = append(all, jsonField{f, cmp.Or(name, f.Name), optional || strings.Contains(options, "omit"), depth})
			}
		}
	}
	walk(t, 0, false)
	return slices.DeleteFunc(slices.Clone(all), func(f jsonField) bool {
		return slices.ContainsFunc(all, func(other jsonField) bool { return other.name == f.name && other.depth < f.depth })
	})
}

// schemaName gives ProcessorEntity for processorEntity. A request's ends in Input, and write[portInput] is PortWriteInput.
func schemaName(t reflect.Type, d direction) string {
	name, argument, generic := strings.Cut(t.Name(), "[")
	if name = capitalized(name); generic {
		argument = strings.TrimSuffix(argument[strings.LastIndexByte(argument, '.')+1:], "]")
		name = capitalized(strings.TrimSuffix(argument, "Input")) + name
	}
	if d == inRequest {
		return strings.TrimSuffix(name, "Input") + "Input"
	}
	return name
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
