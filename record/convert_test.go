package record

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/apd/v3"
	"pgregory.net/rapid"

	"millrace/lang/javatime"
)

func number(text string) Value {
	v, err := ParseNumber([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

// shown gives a value with its kind, or the error.
func shown(v Value, err error) string {
	if err != nil {
		return err.Error()
	}
	return v.Kind().String() + " " + string(Formats{Zone: time.UTC}.AppendText(nil, v))
}

func TestParseNumberKeepsEveryDigit(t *testing.T) {
	for text, want := range map[string]string{
		"2147483647": "int 2147483647", "2147483648": "long 2147483648", "-0": "int 0",
		"9223372036854775808": "bigint 9223372036854775808",
		"2.50":                "double 2.50", "0.30000000000000004": "double 0.30000000000000004",
		"0.12345678901234567890": "decimal 0.12345678901234567890", "1e3": "double 1000.0",
		"1e400": "decimal 1e400", "1e-400": "decimal 1e-400", "+007": "int 7", "-.5": "double -0.5", "5.": "int 5",
		"1e1001": `"1e1001" is past the limit of 1000 digits for a number`, "1e": `"1e" is not a number`, ".": `"." is not a number`,
	} {
		if got := shown(ParseNumber([]byte(text))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestNumbersAgreeWithExactArithmetic(t *testing.T) {
	numerals := rapid.StringMatching(`[-+]?[0-9]{1,22}(\.[0-9]{1,22})?([eE]-?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := numerals.Draw(t, "a"), numerals.Draw(t, "b")
		x, _, _ := apd.NewFromString(a)
		y, _, _ := apd.NewFromString(b)
		if got := number(a).Decimal(); got.Cmp(x) != 0 {
			t.Fatalf("%s became %v", a, got)
		}
		if got := CompareNumbers(number(a), number(b)); got != x.Cmp(y) {
			t.Fatalf("comparing %s with %s gave %d", a, b, got)
		}
	})
}

func TestConvert(t *testing.T) {
	c := Converter{Formats: Formats{Zone: time.UTC, Date: javatime.MustCompile("dd/MM/yyyy"), Timestamp: javatime.MustCompile("yyyyMMddHHmm")}}
	item := RecordOf(NewSchema(Field{Name: "qty", Type: TypeOf(KindInt), Aliases: []string{"n"}}))
	object := func(key string, v Value) Value { return MapValue([]Value{StringValue(key), v}) }
	for _, test := range []struct {
		v    Value
		to   *Type
		want string
	}{
		{number("3.0"), TypeOf(KindInt), "int 3"},
		{number("4.7"), TypeOf(KindLong), `"4.7" is not a long: it has a fraction`},
		{number("128"), TypeOf(KindByte), `"128" is out of range for a byte`},
		{number("-32768"), TypeOf(KindShort), "short -32768"},
		{number("1e30"), TypeOf(KindBigInt), "bigint 1" + strings.Repeat("0", 30)},
		{number("1e50"), TypeOf(KindFloat), `"1.0E50" is out of range for a float`},
		{number("1234567.89"), TypeOf(KindFloat), "float 1234567.9"},
		{DoubleValue(math.NaN()), DecimalOf(5, 2), `"NaN" is not a decimal(5,2)`},
		{StringValue("007"), TypeOf(KindInt), "int 7"},
		{StringValue(" "), TypeOf(KindInt), "null null"},
		{StringValue("ab"), TypeOf(KindChar), `"ab" is not a char`},
		{StringValue("red"), EnumOf("RED"), `"red" is not an enum(RED)`},
		{BytesValue(make([]byte, 16)), TypeOf(KindUUID), "uuid 00000000-0000-0000-0000-000000000000"},
		{BytesValue([]byte{0xff}), TypeOf(KindString), `the bytes "[-1]" are not UTF-8 text`},
		{StringValue("02/01/1970"), TypeOf(KindDate), "date 86400000"},
		{StringValue("30/02/2023"), TypeOf(KindDate), `"30/02/2023" is not a date: the month has no such day`},
		{StringValue("202413010000"), TypeOf(KindTimestamp), `"202413010000" is not a timestamp in the "Timestamp Format" yyyyMMddHHmm`},
		{StringValue("noon"), TypeOf(KindTime), `"noon" is not a time in milliseconds since 1970. Set "Time Format" to its pattern`},
		{number("-1.5"), TypeOf(KindTimestamp), "timestamp -1500"},
		{StringValue("007"), ChoiceOf(TypeOf(KindInt), TypeOf(KindString)), "string 007"},
		{number("9007199254740993"), ChoiceOf(TypeOf(KindDouble), DecimalOf(20, 0)), "decimal 9007199254740993"},
		{object("n", StringValue("4")), item, `record {"qty":4}`},
		{object("other", BoolValue(true)), ChoiceOf(item, MapOf(TypeOf(KindBool))), "map {other=true}"},
		{ArrayValue([]Value{Null(), object("qty", StringValue("12a"))}), ArrayOf(item), `field "[1].qty": "12a" is not an int`},
	} {
		if got := shown(c.Convert(test.v, test.to)); got != test.want {
			t.Errorf("%v to %v: got %s, want %s", test.v, test.to, got, test.want)
		}
	}
}

func TestADateKeepsItsDayInEveryZone(t *testing.T) {
	for _, id := range []string{"America/Sao_Paulo", "Pacific/Kiritimati", "America/Los_Angeles"} {
		zone, err := javatime.Zone(id)
		if err != nil {
			t.Fatal(err)
		}
		const skipsMidnightInSaoPaulo = "2018-11-04"
		c := Converter{Formats: Formats{Zone: zone, Date: javatime.MustCompile("yyyy-MM-dd")}}
		v, err := c.Parse([]byte(skipsMidnightInSaoPaulo), TypeOf(KindDate))
		if got := string(c.Formats.AppendText(nil, v)); got != skipsMidnightInSaoPaulo || err != nil {
			t.Errorf("%s: got %s, %v", id, got, err)
		}
	}
}

func TestInferenceOfText(t *testing.T) {
	for column, want := range map[string]string{
		"":                      "string",
		"1 5000000000":          "long",
		"1 2.5":                 "double",
		"9007199254740993 0.25": "decimal(18,2)",
		"10001 00731":           "string",
		"+44 12":                "string",
		"1 abc TRUE":            "choice(boolean, int, string)",
		"2024-02-29":            "date",
		"2024-02-29 2023-02-30": "choice(date, string)",
	} {
		in := NewInference(Formats{Date: javatime.MustCompile("yyyy-MM-dd")})
		for text := range strings.FieldsSeq(column) {
			in.Text([]byte(text))
		}
		if got := in.Type().String(); got != want {
			t.Errorf("%q: got %s, want %s", column, got, want)
		}
	}
}

// checkInferred fails unless each text, read with the type inferred from all of them, is the same text or number.
func checkInferred(t rapid.TB, column []string) {
	in := NewInference(Formats{})
	for _, text := range column {
		in.Text([]byte(text))
	}
	for _, text := range column {
		v, err := new(Converter).Parse([]byte(text), in.Type())
		same := text == "" || v.String() == text || v.Kind() == KindBool && strings.EqualFold(v.String(), text)
		if err != nil || !same && (!v.Kind().IsNumber() || !v.Equal(number(text)) || text[0] == '+' || strings.HasPrefix(text, "00")) {
			t.Fatalf("%q in a column of %v became %s", text, in.Type(), shown(v, err))
		}
	}
}

func TestAnInferredTypeLosesNothing(t *testing.T) {
	cells := rapid.StringMatching(`[-+]?[0-9]{0,20}(\.[0-9]{0,20})?(e[0-9])?|true|FALSE|x`)
	rapid.Check(t, func(t *rapid.T) { checkInferred(t, rapid.SliceOfN(cells, 1, 4).Draw(t, "column")) })
}

func FuzzInference(f *testing.F) {
	f.Add("1", "2.5", "007")
	f.Add("9007199254740993", "-.1", "x")
	f.Fuzz(func(t *testing.T, a, b, c string) { checkInferred(t, []string{a, b, c}) })
}
