package avroschema

import (
	"fmt"
	"math/big"
	"time"

	"github.com/cockroachdb/apd/v3"

	"millrace/record"
)

const secondsPerDay = 24 * 60 * 60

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
		return temporalDefault(n, t), ok
	case t.Kind == record.KindBytes, t.Kind == record.KindDecimal:
		var data []byte
		for _, r := range v.String() {
			data = append(data, byte(r))
		}
		if t.Kind == record.KindDecimal {
			return decimalDefault(data, t.Scale), k == record.KindString && len(data) <= record.MaxNumberLength
		}
		return record.BytesValue(data), k == record.KindString
	case k == record.KindNull, k.IsText() != t.Kind.IsText():
		return v, false
	}
	value, err := new(record.Converter).Convert(v, t)
	return value, err == nil || t.Kind == record.KindUUID
}

func temporalDefault(n int64, t *record.Type) record.Value {
	instant := time.UnixMilli(n).UTC()
	if t.Scale == micros {
		instant = time.UnixMicro(n).UTC()
	}
	switch t.Kind {
	case record.KindDate:
		return record.DateValue(time.Unix(n*secondsPerDay, 0).UTC())
	case record.KindTime:
		return record.TimeValue(instant)
	}
	return record.TimestampValue(instant)
}

// decimalDefault reads an unscaled number in two's complement.
func decimalDefault(data []byte, scale int) record.Value {
	n := new(big.Int).SetBytes(data)
	if len(data) > 0 && data[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
	}
	return record.DecimalValue(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n), int32(-scale)))
}
