package avroschema

import (
	"slices"

	"millrace/record"
)

// object is a JSON object: keys and values, alternating.
type object []record.Value

func (o object) get(key string) record.Value {
	for i := 0; i < len(o); i += 2 {
		if string(o[i].Bytes()) == key {
			return o[i+1]
		}
	}
	return record.Value{}
}

// text returns a member that is a string, or else "".
func (o object) text(key string) string {
	if v := o.get(key); v.Kind() == record.KindString {
		return v.String()
	}
	return ""
}

func (o object) texts(key string) (texts []string) {
	for _, v := range o.get(key).Elems() {
		texts = append(texts, v.String())
	}
	return texts
}

// with adds a member, unless v is missing.
func (o object) with(key string, v record.Value) object {
	if v.IsMissing() {
		return o
	}
	return append(o, record.StringValue(key), v)
}

func (o object) withText(key, text string) object { return o.with(key, record.StringValue(text)) }

// withRest adds the members of from that o lacks, except the given ones.
func (o object) withRest(from object, except ...string) object {
	known := o
	for i := 0; i < len(from); i += 2 {
		if key := from[i].String(); known.get(key).IsMissing() && !slices.Contains(except, key) {
			o = append(o, from[i], from[i+1])
		}
	}
	return o
}

func (o object) value() record.Value { return record.MapValue(o) }

func jsonText(v record.Value) string { return string(record.Formats{}.AppendJSON(nil, v)) }
