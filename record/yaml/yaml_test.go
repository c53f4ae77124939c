package yaml

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"millrace/record/internal/recordtest"
	"millrace/record/json"
)

func TestReading(t *testing.T) {
	bomb := "a: &a [x,x,x,x,x,x,x,x,x]\n"
	for c := 'b'; c < 'm'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 9) + "]\n"
	}
	for text, want := range map[string]string{
		"zip: 00731\ntel: +4420\nn: 2.50\nbig: 12345678901234567890.123":  `{"zip":"00731","tel":"+4420","n":2.50,"big":12345678901234567890.123}`,
		"a: 0x1F\nb: 1_000\nc: -.5\nd: !!str 5\ne: 'no'\nf: Off\ng: 1:30": `{"a":31,"b":1000,"c":-0.5,"d":"5","e":"no","f":false,"g":"1:30"}`,
		"- &base {a: 1, b: 2}\n- {b: 3, <<: *base}":                       `{"a":1,"b":2} {"a":1,"b":3}`,
		"---\n# nothing\n---\r\na: 1\r\n":                                 `{"a":1}`,
		"- a: 1\n\n- plain":                                               `line 3`,
		"a: &a [*a]":                                                      `nests too deep`,
		"? [1]\n: 2":                                                      `cannot be the name of a field`,
		bomb:                                                              `aliases repeat too much`,
	} {
		open := func() (io.Reader, error) { return AsJSON(strings.NewReader(text), nil), nil }
		if got := recordtest.Show(recordtest.ReadAll(json.NewTextReader(open, json.ReadOptions{}))); !strings.Contains(got, want) {
			t.Errorf("%q gave %.200s", text, got)
		}
	}
}

func FuzzAsJSON(f *testing.F) {
	f.Add("- &a {k: [1, .5, '', ~]}\n- <<: [*a]\n  x: |\n    t\n---\n0x1")
	f.Fuzz(func(t *testing.T, text string) {
		out, err := io.ReadAll(AsJSON(strings.NewReader(text), nil))
		for d := jsontext.NewDecoder(strings.NewReader(string(out)), jsontext.AllowDuplicateNames(true)); err == nil; {
			if err = d.SkipValue(); err != nil && !errors.Is(err, io.EOF) {
				t.Fatalf("%s: %v", out, err)
			}
		}
	})
}
