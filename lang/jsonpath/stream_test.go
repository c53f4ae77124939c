package jsonpath

import (
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/lang/jsontree"
)

// BenchmarkTwoFields is EvaluateJsonPath's work on one small event.
func BenchmarkTwoFields(b *testing.B) {
	const event = `{"id": 1, "customer": "customer-8805", "city": "São Paulo", "level": "error", "quantity": 131, "price": 155.55, ` +
		`"paid": false, "day": "2025-08-25", "sku": "SKU-7311d8a3", "note": "left at the side door"}`
	level, _ := Compile("$.level")
	city, _ := Compile("$.city")
	wanted, in := Wanted(level, city), strings.NewReader("")
	var d jsontree.Decoder
	b.ReportAllocs()
	for b.Loop() {
		in.Reset(event)
		d.Reset(in, jsontree.Options{MaxString: 20 << 20})
		doc, _ := d.Value(wanted)
		_, _ = level.Get(doc)
		_, _ = city.Get(doc)
	}
}

func anyValue(t *rapid.T, depth int) *Value {
	switch v := jsontree.NewObject(); rapid.IntRange(-min(depth, 1)*4, 1).Draw(t, "kind") {
	case 0:
		return jsontree.NewInt(rapid.Int64Range(0, 2).Draw(t, "number"))
	case 1:
		return jsontree.NewNull()
	case -1, -2:
		for range rapid.IntRange(0, 3).Draw(t, "members") {
			v.Put(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"), anyValue(t, depth-1))
		}
		return v
	default:
		v.Kind = jsontree.Array
		for range rapid.IntRange(0, 3).Draw(t, "elements") {
			v.Items = append(v.Items, anyValue(t, depth-1))
		}
		return v
	}
}

// Reading a part of a document, or an element at a time, must give what the whole tree gives.
func TestShortcutsAgreeWithTheTree(t *testing.T) {
	steps := rapid.SampledFrom([]string{
		".a", ".b", ".a", ".*", "[0]", "[1]", "[-1]", "[1,0]", "[1:]", "[:2]", "[1:2]", "[-2:]", "..a", "['a','b']",
		"[?(@.a)]", "[?(@ > 0)]", "[?(@.a == $.b)]", ".length()", ".first()", ".append(@.c)",
	})
	rapid.Check(t, func(t *rapid.T) {
		doc := anyValue(t, 4)
		for range 30 {
			p, err := Compile("$" + strings.Join(rapid.SliceOfN(steps, 0, 3).Draw(t, "steps"), ""))
			if err != nil {
				t.Fatal(err)
			}
			want, wantErr := (&document{root: doc}).get(p, doc, false)

			var d jsontree.Decoder
			d.Reset(strings.NewReader(doc.String()), jsontree.Options{})
			part, err := d.Value(Wanted(p))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := p.Get(part); (err == nil) != (wantErr == nil) || err == nil && got.String() != want.String() {
				t.Fatalf("%s of %s, read in part: %v, %v; want %v, %v", p, doc, got, err, want, wantErr)
			}

			d.Reset(strings.NewReader(doc.String()), jsontree.Options{})
			var pieces []string
			err = p.Each(&d, func(v *Value) error { pieces = append(pieces, v.String()); return nil })
			if wantErr == nil && want.Kind != jsontree.Array {
				wantErr = ErrNotArray
			}
			got := "[" + strings.Join(pieces, ",") + "]"
			if (err == nil) != (wantErr == nil) || errors.Is(err, ErrNotFound) != errors.Is(wantErr, ErrNotFound) || err == nil && got != want.String() {
				t.Fatalf("%s of %s, streamed: %v, %v; want %v, %v", p, doc, got, err, want, wantErr)
			}
		}
	})
}
