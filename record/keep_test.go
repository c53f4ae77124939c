package record_test

import (
	"testing"

	"millrace/record"
)

func TestKeepAllCoercesNothing(t *testing.T) {
	integer := record.TypeOf(record.KindInt)
	c := record.Converter{Keep: record.KeepAll}
	r := new(record.Arena).Record(record.NewSchema(record.Field{Name: "id", Type: integer}))
	err := c.Fill(r, record.MapValue([]record.Value{record.StringValue("more"), record.BoolValue(true), record.StringValue("id"), record.StringValue("3")}))
	var given string
	for name, v := range r.Given {
		given += string(name) + ":" + v.Kind().String() + " "
	}
	if err != nil || given != "more:boolean id:string " {
		t.Errorf("got %q, %v", given, err)
	}
	for text, want := range map[string]record.Kind{"3": record.KindInt, "3x": record.KindString} {
		if v, err := c.Parse([]byte(text), integer); err != nil || v.Kind() != want {
			t.Errorf("%s is a %v, %v", text, v.Kind(), err)
		}
	}
}
