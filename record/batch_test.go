package record

import (
	"bytes"
	"strconv"
	"testing"
)

func TestACloneOutlivesItsBatch(t *testing.T) {
	schema := NewSchema(Field{Name: "tags", Type: ArrayOf(TypeOf(KindString))})
	var b Batch
	fill := func(tag string) {
		b.Reset(schema)
		elems := b.Values(1)
		elems[0] = TextValue(b.Copy([]byte(tag)))
		b.Add().Set(0, ArrayValue(elems))
	}
	fill("rye")
	batch, row := b.Clone(), b.Rows()[0].Clone()
	fill("oat")
	for _, r := range []*Record{&batch.Rows()[0], row} {
		if got := r.Lookup("tags").String(); got != "[rye]" {
			t.Errorf("got %s", got)
		}
	}
}

func TestABatchIsBoundedByRowsAndByBytes(t *testing.T) {
	var b Batch
	for size, want := range map[int]int{1: BatchRows, BatchBytes / 4: 4, 8 * BatchBytes: 1} {
		for b.Reset(NewSchema()); !b.Full(); b.Add() {
			b.Copy(bytes.Repeat([]byte("x"), size))
		}
		if b.Len() != want {
			t.Errorf("rows of %d bytes: got %d, want %d", size, b.Len(), want)
		}
	}
}

func TestANameWinsOverAnAlias(t *testing.T) {
	for _, padding := range []int{0, scannedFields} {
		fields := []Field{{Name: "a", Aliases: []string{"b", "c"}}, {Name: "b"}}
		for i := range padding {
			fields = append(fields, Field{Name: strconv.Itoa(i)})
		}
		if s := NewSchema(fields...); s.Index("b") != 1 || s.Index("c") != 0 || s.Index("d") != -1 {
			t.Errorf("%d fields: got %d, %d, %d", s.Len(), s.Index("b"), s.Index("c"), s.Index("d"))
		}
	}
}

func TestRecursiveSchemasCompare(t *testing.T) {
	list := func(k Kind) *Schema {
		s := new(Schema)
		s.Define([]Field{{Name: "next", Type: RecordOf(s)}, {Name: "v", Type: TypeOf(k)}})
		return s
	}
	if !list(KindInt).Equal(list(KindInt)) || list(KindInt).Equal(list(KindLong)) {
		t.Error("wrong comparison")
	}
}

func TestSettingANestedFieldEndsVerbatimCopying(t *testing.T) {
	inner := NewSchema(Field{Name: "n", Type: TypeOf(KindInt)})
	source := MapValue([]Value{StringValue("o"), MapValue([]Value{StringValue("n"), StringValue("1"), StringValue("pin"), IntValue(4417)})})
	v, err := (&Converter{FromJSON: true}).Convert(source, RecordOf(NewSchema(Field{Name: "o", Type: RecordOf(inner)})))
	if got := shown(v, err); got != `record {"o":{"n":"1"}}` {
		t.Fatalf("got %s", got)
	}
	v.Record().Get(0).Record().Set(0, IntValue(2))
	if got := v.String(); got != `{"o":{"n":2}}` {
		t.Errorf("got %s", got)
	}
}
