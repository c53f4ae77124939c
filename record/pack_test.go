package record

import (
	"testing"
	"time"
)

func TestPackerKeepsEverything(t *testing.T) {
	spelling, _ := ParseNumber([]byte("1.50"))
	object := MapValue([]Value{
		StringValue("z"), spelling, StringValue("at"), TimestampValue(time.Unix(-5, 7)),
		StringValue("list"), ArrayValue([]Value{BoolValue(true), LongValue(-1 << 63), DoubleValue(0.1), BytesValue([]byte{0, 255})}),
		StringValue("in"), MapValue([]Value{StringValue("empty"), StringValue("")}),
	})
	inference := NewInference(Formats{})
	if err := inference.Value(object); err != nil {
		t.Fatal(err)
	}
	read, err := new(Converter).Convert(object, inference.Type())
	if err != nil {
		t.Fatal(err)
	}
	read.Record().Line = 12
	text := TypeOf(KindString)
	nulls := NewRecord(NewSchema(Field{Name: "null", Type: text}, Field{Name: "missing", Type: text}), Null(), Value{})

	var p Packer
	for _, want := range []*Record{read.Record(), nulls, read.Record()} {
		got := p.Unpack(new(Arena), p.Append(nil, want))
		if !got.Equal(want) || got.Schema() != want.Schema() || got.Line != want.Line || got.Verbatim() != want.Verbatim() ||
			RecordValue(got).String() != RecordValue(want).String() {
			t.Errorf("got %v, want %v", RecordValue(got), RecordValue(want))
		}
	}
}
