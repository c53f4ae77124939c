package recordops

import (
	"bytes"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"slices"

	"millrace/lang/recordpath"
	"millrace/record"
)

// A keyer makes the keys by which records are told apart. They have NiFi's form, name~value~name~value, so that a flow can
// fill a cache with them. A backslash marks whatever would make two different records look alike in that form.
type keyer struct {
	paths     []namedPath
	algorithm string
	evaluator *recordpath.Evaluator
	key, text []byte
	members   []member // a stack, with those of each record being walked
}

type member struct {
	name  []byte
	value record.Value
}

// of returns a key that is valid until the next call.
func (k *keyer) of(row *record.Record) ([]byte, error) {
	if k.key = k.key[:0]; len(k.paths) == 0 {
		k.addMembers(record.RecordValue(row))
	}
	for i, path := range k.paths {
		results, err := path.eval(k.evaluator, row)
		if err != nil {
			return nil, err
		}
		k.addName(i, []byte(path.property))
		if len(results) == 0 {
			k.addValue(record.Null())
		}
		for _, result := range results {
			if k.addValue(result.Value); len(results) > 1 {
				k.key = append(k.key, `\,`...)
			}
		}
	}
	switch k.algorithm {
	case "SHA-256":
		sum := sha256.Sum256(k.key)
		k.key = hex.AppendEncode(k.key[:0], sum[:])
	case "SHA-512":
		sum := sha512.Sum512(k.key)
		k.key = hex.AppendEncode(k.key[:0], sum[:])
	}
	return k.key, nil
}

func (k *keyer) addName(i int, name []byte) {
	if i > 0 {
		k.key = append(k.key, '~')
	}
	k.addText(name)
	k.key = append(k.key, '~')
}

func (k *keyer) addText(text []byte) {
	for _, b := range text {
		if b == '~' || b == '\\' {
			k.key = append(k.key, '\\')
		}
		k.key = append(k.key, b)
	}
}

func (k *keyer) addValue(v record.Value) {
	switch v.Kind() {
	case record.KindNull:
		k.key = append(k.key, `\0`...)
	case record.KindArray:
		k.key = append(k.key, `\[`...)
		for _, elem := range v.Elems() {
			k.addValue(elem)
			k.key = append(k.key, `\,`...)
		}
		k.key = append(k.key, `\]`...)
	case record.KindRecord, record.KindMap:
		k.key = append(k.key, `\{`...)
		k.addMembers(v)
		k.key = append(k.key, `\}`...)
	default:
		k.text = appendValueText(k.text[:0], k.evaluator, v)
		k.addText(k.text)
	}
}

// addMembers goes by name and leaves out a record's nulls, since the schema that is inferred for it depends on its neighbours.
func (k *keyer) addMembers(v record.Value) {
	start := len(k.members)
	for name, value := range v.Members {
		if !value.IsNull() || v.Kind() == record.KindMap {
			k.members = append(k.members, member{name, value})
		}
	}
	own := k.members[start:]
	slices.SortFunc(own, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	for i, m := range own {
		k.addName(i, m.name)
		k.addValue(m.value)
	}
	k.members = k.members[:start]
}
