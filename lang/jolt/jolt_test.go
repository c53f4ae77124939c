package jolt

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"

	"millrace/lang/jsontree"
	"millrace/lang/memory"
)

var answers = flag.String("answers", "testdata/answers.jsonl", "what testdata/Ask.java printed")

var errFull = errors.New("the budget is spent")

func smallBudget() *memory.Budget {
	return &memory.Budget{Reserve: func(int64) error { return errFull }}
}

// transform returns the result's JSON, or the stage that failed.
func transform(operation, spec, input string) (output, stage string, err error) {
	t, err := Compile(operation, spec)
	if err != nil {
		return "", "spec", err
	}
	doc, err := jsontree.Parse(input)
	budget := smallBudget()
	if err == nil {
		doc, err = t.Apply(doc, budget)
	}
	var text []byte
	if err == nil {
		text, err = jsontree.Format{}.Append(nil, doc, budget)
	}
	if err != nil {
		return "", "run", err
	}
	return string(text), "", nil
}

func recorded(t testing.TB) (cases []*value) {
	data, err := os.ReadFile(*answers)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		c, err := jsontree.Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func json(v *value) string { return string(v.AppendJSON(nil)) }

// The questions are generated, and the answers are those of jolt-core 0.1.8. Where the order
// of members would be that of a Java hash table, the chain ends with a sort.
func TestAgreesWithJolt(t *testing.T) {
	for i, c := range recorded(t) {
		chain, input, want := json(c.Member("chain")), json(c.Member("input")), c.Items[2].Text
		if output := c.Member("output"); output != nil {
			want = json(output)
		}
		if got, stage, err := transform(Chain, chain, input); got+stage != want {
			t.Errorf("line %d: %s on %s\n got %s %v\nwant %s", i+1, chain, input, got+stage, err, want)
		}
	}
}

func TestKeepsWhatJoltLoses(t *testing.T) {
	for _, c := range []struct{ operation, spec, input, want string }{
		{ModifyOverwrite, `{"*":"=toInteger"}`, `["9007199254740993",3000000000.9,1e30]`, `[9007199254740993,3000000000,1000000000000000000000000000000]`},
		{ModifyOverwrite, `{"*":"=toLong"}`, `["123456789012345678901234567890","NaN"]`, `[123456789012345678901234567890,"NaN"]`},
		{ModifyOverwrite, `{"*":"=toDouble"}`, `["12345678901234567.89",9007199254740993]`, `[12345678901234567.89,9007199254740993.0]`},
		{ModifyOverwrite, `{"*":"=intSum"}`, `[[2147483647,1]]`, `[2147483648]`},
		{ModifyOverwrite, `{"[0]":"=max","[1]":"=min"}`, `[[4,4.5],[-4,-4.5]]`, `[4.5,-4.5]`},
		{Shift, `{"*":{"v":"@(1,k)"}}`, `[{"k":9007199254740993,"v":1},{"k":2.5,"v":2},{"k":3.0,"v":3}]`, `{"9007199254740993":1,"2.5":2,"3":3}`},
		{Cardinality, `{"a*":"MANY","*":"ONE"}`, `{"ab":1,"ac":2,"b":[3]}`, `{"b":3,"ab":[1],"ac":[2]}`},
		{Sort, ``, `{"\uff21":1,"😀":2}`, `{"😀":2,"Ａ":1}`},
	} {
		if got, _, err := transform(c.operation, c.spec, c.input); got != c.want {
			t.Errorf("%s on %s = %s, %v; want %s", c.spec, c.input, got, err, c.want)
		}
	}
}

func TestDocumentsDoNotShareTheSpecification(t *testing.T) {
	chain, err := Compile(Chain, `[{"operation":"modify-default-beta","spec":{"o":{}}}, // o is new each time
		{"operation":"com.bazaarvoice.jolt.Modifier$Defaultr","spec":{"o":{"id":"@(2,id)"}}}]`)
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"1", "2"} {
		doc, _ := jsontree.Parse(`{"id":` + id + `}`)
		if got, err := chain.Apply(doc, nil); err != nil || got.Member("o").String() != `{"id":`+id+`}` {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	doubling := "[" + strings.Repeat(`{"operation":"shift","spec":{"@":["a","b"]}},`, 60) + `{"operation":"sort"}]`
	for _, c := range []struct{ operation, spec, input, want string }{
		{Chain, `[{"operation":"sort"},{"operation":"shift","spec":{"a":{"b":"c.*"}}}]`, ``, `step 2: "a": "b": the path "c.*" cannot have *`},
		{Chain, `[{"operation":"twist"}]`, ``, `step 1: there is no operation "twist"`},
		{Shift, `{"a":`, ``, `cut off`},
		{Shift, `{"a":"&5"}`, `{"a":1}`, `at the key "a", a reference goes up 5 levels`},
		{Shift, `{"*":"[&]"}`, `{"2000000000":1}`, errFull.Error()},
		{Shift, `{"@":["a","a.b"]}`, `{}`, `holds itself`},
		{Default, `{"a":1}`, `[]`, `the input is an array: the default for "a" needs an index`},
		{Chain, doubling, `1`, errFull.Error()},
	} {
		if _, _, err := transform(c.operation, c.spec, c.input); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s: %v, want %q", c.spec, err, c.want)
		}
	}
}

func FuzzTransform(f *testing.F) {
	for i, c := range recorded(f) {
		if i%10 == 0 {
			f.Add(json(c.Member("chain")), json(c.Member("input")))
		}
	}
	f.Fuzz(func(t *testing.T, chain, input string) {
		if output, _, err := transform(Chain, chain, input); err == nil {
			if _, err := jsontree.ParseAll(output, jsontree.Options{}); err != nil && !strings.Contains(err.Error(), "limit") {
				t.Errorf("%s is not JSON: %v", output, err)
			}
		}
	})
}

func BenchmarkShift(b *testing.B) {
	t, _ := Compile(Shift, `{"id":"order.id","lines":{"*":{"@(2,city)":"rows[&1].city","*":"rows[&1].&"}}}`)
	for b.Loop() {
		doc, _ := jsontree.Parse(`{"id":7,"city":"Lyon","lines":[{"sku":"a","n":2},{"sku":"b","n":3}]}`)
		_, _ = t.Apply(doc, nil)
	}
}
