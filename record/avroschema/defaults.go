package avroschema

import (
	"fmt"

	"millrace/record"
	"millrace/record/internal/scaled"
)

func (p *parser) setDefault(f *record.Field, v record.Value) error {
	if v.IsMissing() || v.IsNull() && !f.Required {
		return nil
	}
	members := f.Type.Members
	if members == nil {
		members = []*record.Type{f.Type}
	}
	for _, t := range members {
		if value, ok := readDefault(v, t); ok {
			f.Default = value
			return nil
		}
	}
	if p.strict {
		return record.InField(f.Name, fmt.Errorf("the default %s does not have the type %v", jsonText(v), f.Type))
	}
	if value, err := new(record.Converter).Convert(v, f.Type); err == nil {
		f.Default = value
	}
	return nil
}

// readDefault reads a default as Avro encodes one of type t, and reports whether it is one.
func readDefault(v record.Value, t *record.Type) (record.Value, bool) {
	switch k := v.Kind(); {
	case t.Kind.IsTemporal():
		n, ok := v.Int64()
		value, err := scaled.Moment(n, t)
		return value, ok && err == nil
	case t.Kind == record.KindBytes, t.Kind == record.KindDecimal:
		var data []byte
		for _, r := range v.String() {
			data = append(data, byte(r))
		}
		if t.Kind == record.KindDecimal {
			value, err := scaled.Decimal(nil, data, t.Scale)
			return value, k == record.KindString && err == nil
		}
		return record.BytesValue(data), k == record.KindString
	case k == record.KindNull, k.IsText() != t.Kind.IsText():
		return v, false
	}
	value, err := new(record.Converter).Convert(v, t)
	return value, err == nil || t.Kind == record.KindUUID
}
