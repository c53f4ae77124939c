package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ordered is a JSON object whose members keep their order, as a form needs of a type's properties.
type ordered[V any] []member[V]

type member[V any] struct {
	name  string
	value V
}

func (o *ordered[V]) add(name string, value V) { *o = append(*o, member[V]{name, value}) }

// jsonShape gives its shape to the OpenAPI document.
func (ordered[V]) jsonShape() any { return map[string]V{} }

// MarshalJSONTo implements json.MarshalerTo.
func (o ordered[V]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, m := range o {
		if err := enc.WriteToken(jsontext.String(m.name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, &m.value); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}
