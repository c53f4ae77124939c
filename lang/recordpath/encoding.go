package recordpath

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"millrace/lang/charset"
	"millrace/lang/digest"
	"millrace/record"
	"millrace/record/json"
)

var encodingFunctions = []Function{
	{Name: "toString", Args: "value, charset", MinArgs: 2, MaxArgs: 2, each: toString, gives: record.KindString,
		Doc: "The text that bytes spell in the character set, or any other value as text."},
	{Name: "toBytes", Args: "text, charset", MinArgs: 2, MaxArgs: 2, each: toBytes, gives: record.KindBytes,
		Doc: "The bytes of the text in the character set."},
	{Name: "base64Encode", Args: "value", MinArgs: 1, MaxArgs: 1, each: base64Encode,
		Doc: "Text or bytes in Base64. Text gives text, and bytes give bytes."},
	{Name: "base64Decode", Args: "value", MinArgs: 1, MaxArgs: 1, each: base64Decode,
		Doc: "What Base64 text or bytes stand for. Text gives text, and bytes give bytes."},
	{Name: "hash", Args: "value, algorithm", MinArgs: 2, MaxArgs: 2, each: hashOf,
		Doc: "The digest of the value's text in hexadecimal, by " + digest.Names + "."},
	{Name: "uuid5", Args: "value[, namespace]", MinArgs: 1, MaxArgs: 2, each: uuid5, seesNull: true,
		Doc: "The version 5 UUID of the value's text, within the namespace that another UUID names."},
	{Name: "escapeJson", Args: "value", MinArgs: 1, MaxArgs: 1, each: escapeJSON, gives: record.KindString,
		Doc: "The value as JSON text."},
	{Name: "unescapeJson", Args: "text[, asRecord[, deep]]", MinArgs: 1, MaxArgs: 3, each: unescapeJSON,
		Doc: "The value that JSON text spells. Objects are maps, unless asRecord is 'true' for the outermost and deep is 'true' for the rest."},
}

func (c call) refuseValue(v record.Value, problem string) record.Value {
	return c.refuse("%s %s", record.Quote(string(c.text(v))), problem)
}

func (c call) charset() encoding.Encoding {
	set, err := parsedArg(c, 1, charset.Lookup)
	if err == nil {
		return set
	}
	if name, _ := c.textArg(1); len(name) > 0 {
		c.refuse("%s is not a known character set", record.Quote(string(name)))
	}
	return unicode.UTF8
}

// plainText is text, except that dates and times are spelled as Java's classes spell themselves.
func (e *Evaluator) plainText(v record.Value) []byte {
	if !v.Kind().IsTemporal() {
		return e.text(v)
	}
	t, layout := v.Time(e.formats().Location()), "2006-01-02 15:04:05.999999999"
	switch {
	case v.Kind() == record.KindDate:
		layout = "2006-01-02"
	case v.Kind() == record.KindTime:
		layout = "15:04:05"
	case t.Nanosecond() == 0:
		layout = "2006-01-02 15:04:05.0"
	}
	return e.build(func(dst []byte) []byte { return t.AppendFormat(dst, layout) }).Bytes()
}

func toString(c call, in *Result) record.Value {
	set := c.charset()
	if k := in.Value.Kind(); k != record.KindBytes && k != record.KindArray {
		return record.TextValue(c.plainText(in.Value))
	}
	data, err := new(record.Converter).Convert(in.Value, record.TypeOf(record.KindBytes))
	if err != nil {
		return c.refuse("%w", err)
	}
	text, err := set.NewDecoder().Bytes(data.Bytes())
	if err != nil || set == unicode.UTF8 && !utf8.Valid(data.Bytes()) {
		return c.refuseValue(data, "is not text in that character set")
	}
	return record.TextValue(c.own(text))
}

func toBytes(c call, in *Result) record.Value {
	if !in.Value.Kind().IsText() {
		return c.refuseValue(in.Value, "is not text")
	}
	data, err := c.charset().NewEncoder().Bytes(in.Value.Bytes())
	if err != nil {
		return c.refuseValue(in.Value, "has a character that the character set lacks")
	}
	return record.BytesValue(c.own(data))
}

// recode applies a conversion to text or bytes, and gives the same kind back.
func (c call) recode(v record.Value, convert func(dst, src []byte) []byte) record.Value {
	if v.Kind() != record.KindBytes && !v.Kind().IsText() {
		return c.refuseValue(v, "is neither text nor bytes")
	}
	out := c.build(func(dst []byte) []byte { return convert(dst, v.Bytes()) })
	if v.Kind() == record.KindBytes || !utf8.Valid(out.Bytes()) {
		return record.BytesValue(out.Bytes())
	}
	return out
}

func base64Encode(c call, in *Result) record.Value {
	return c.recode(in.Value, base64.StdEncoding.AppendEncode)
}

func base64Decode(c call, in *Result) record.Value {
	return c.recode(in.Value, func(dst, src []byte) []byte {
		alphabet := base64.RawStdEncoding
		if bytes.IndexByte(src, '=') >= 0 {
			alphabet = base64.StdEncoding
		}
		dst, err := alphabet.AppendDecode(dst, src)
		if err != nil {
			c.refuse("%s is not Base64", record.Quote(string(src)))
		}
		return dst
	})
}

func newDigest(name string) (hash.Hash, error) {
	if name == "" {
		return nil, errNoArgument
	}
	start, err := digest.Lookup(name)
	if err != nil {
		return nil, err
	}
	return start(), nil
}

func hashOf(c call, in *Result) record.Value {
	state, err := parsedArg(c, 1, newDigest)
	if errors.Is(err, errNoArgument) {
		return in.Value
	} else if err != nil {
		return c.refuse("%w", err)
	}
	state.Reset()
	state.Write(c.text(in.Value))
	return c.build(func(dst []byte) []byte { return hex.AppendEncode(dst, state.Sum(nil)) })
}

func uuid5(c call, in *Result) record.Value {
	if in.Value.IsNull() {
		return c.ownString(uuid.NewSHA1(uuid.Nil, nil).String())
	}
	var namespace uuid.UUID
	if v, _ := c.first(1); v.Kind().IsText() {
		var err error
		if namespace, err = uuid.ParseBytes(v.Bytes()); err != nil {
			return c.refuseValue(v, "is not a UUID, which a namespace must be")
		}
	}
	return c.ownString(uuid.NewSHA1(namespace, c.plainText(in.Value)).String())
}

func escapeJSON(c call, in *Result) record.Value {
	return c.build(func(dst []byte) []byte { return c.appendJSON(dst, in.Value) })
}

// appendJSON shows every field of a record in its schema's order, be it missing from the source.
func (e *Evaluator) appendJSON(dst []byte, v record.Value) []byte {
	if !e.hasRoom(len(dst)) {
		return dst
	}
	r := v.Record()
	if r == nil {
		return e.formats().AppendJSON(dst, v)
	}
	dst = append(dst, '{')
	for i, f := range r.Schema().Fields() {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = e.appendJSON(append(e.formats().AppendJSON(dst, record.StringValue(f.Name)), ':'), r.Get(i))
	}
	return append(dst, '}')
}

func unescapeJSON(c call, in *Result) record.Value {
	if !in.Value.Kind().IsText() {
		return c.refuseValue(in.Value, "is not text")
	}
	v, err := json.Parse(in.Value.String(), false)
	if err != nil {
		return c.refuseValue(in.Value, "is not JSON: "+err.Error())
	}
	if c.flag(1) {
		return c.asRecords(v, c.flag(2))
	}
	return v
}

func (c call) flag(i int) bool {
	text, _ := c.textArg(i)
	return strings.EqualFold(string(text), "true")
}

// asRecords turns a map, or the maps in an array, into records. v is changed in place.
func (c call) asRecords(v record.Value, deep bool) record.Value {
	for i, elem := range v.Elems() {
		v.Elems()[i] = c.asRecords(elem, deep)
	}
	if v.Kind() != record.KindMap {
		return v
	}
	for i, pairs := 1, v.Pairs(); deep && i < len(pairs); i += 2 {
		pairs[i] = c.asRecords(pairs[i], deep)
	}
	return recordOfPairs(v.Pairs())
}
