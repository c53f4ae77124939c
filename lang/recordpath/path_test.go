package recordpath

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"millrace/record"
	"millrace/record/json"
)

// sample returns a record in which "labels" is a map and the other objects are records.
func sample(t testing.TB) *record.Record {
	v, err := json.Parse(`{"id":7,"s":"mill.race","n":null,"d":2.50,"big":9007199254740993,"wide":1.000000000000000000001,"t":"12",
		"u":"a😀b","home":{"city":"Oslo"},"tags":["a","b","c"],"o":[{"k":"A","q":2},{"k":"B","q":5},{"k":null,"q":9}],
		"labels":{"app":"web","city":"Bern"}}`, false)
	if err != nil {
		t.Fatal(err)
	}
	fields := append([]record.Field(nil), commonType([]record.Value{v}, 0, 1).Schema.Fields()...)
	fields[0].Aliases = []string{"number"}
	fields[len(fields)-1].Type = record.MapOf(record.TypeOf(record.KindString))
	if v, err = new(record.Converter).Convert(v, record.RecordOf(record.NewSchema(fields...))); err != nil {
		t.Fatal(err)
	}
	return v.Record()
}

func show(text string, r *record.Record) string {
	path, err := Compile(text)
	if err != nil {
		return "invalid: " + err.Error()
	}
	e := Evaluator{Zone: time.UTC}
	results, err := e.Eval(path, r)
	if err != nil {
		return "error: " + err.Error()
	}
	var shown []string
	for _, result := range results {
		shown = append(shown, string(e.formats().AppendJSON(nil, result.Value)))
	}
	return strings.Join(shown, " ")
}

func examples(t testing.TB) (all [][2]string) {
	data, err := os.ReadFile("testdata/examples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if path, want, ok := strings.Cut(line, " →"); ok {
			all = append(all, [2]string{path, strings.TrimSpace(want)})
		}
	}
	return all
}

func TestExamples(t *testing.T) {
	r := sample(t)
	for _, example := range examples(t) {
		got, want := show(example[0], r), example[1]
		if start, cut := strings.CutSuffix(want, "…"); got != want && (!cut || !strings.HasPrefix(got, start)) {
			t.Errorf("%s\n got %s\nwant %s", example[0], got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range [][2]string{
		{strings.Repeat("trim(", 200), "nests more than 100 levels"},
		{strings.Repeat("/a[not(", 200), "nests more than 100 levels"},
		{strings.Repeat("/a", MaxLength), "longer than 64 KB"},
		{strings.Repeat("/*/..", 20), "selects more than"},
		{strings.Repeat("anchored(recordOf('a', /, 'b', /), ", 60) + "/" + strings.Repeat(")", 60), "computes more than"},
		{"padLeft(/s, 2000000000)", "computes more than"},
		{"replace(padLeft(/s, 99999), '_', padLeft(/s, 99999))", "computes more than"},
	} {
		path, want := c[0], c[1]
		if got := show(path, sample(t)); !strings.Contains(got, want) {
			t.Errorf("%.40s: got %.100s, want %s", path, got, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	path, _ := Compile(strings.Repeat("//*[count(", 12) + "/id" + strings.Repeat(") > 0]", 12))
	e := Evaluator{steps: MaxSteps - 1000}
	e.root = e.rootOf(sample(t))
	if path.expr.eval(&e, nil); !errors.Is(e.err, errTooCostly) {
		t.Errorf("got %v", e.err)
	}
}

func mustEval(t testing.TB, e *Evaluator, text string, r *record.Record) []*Result {
	path, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	results, err := e.Eval(path, r)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestResultsKnowTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"/number":        "id#0 int < root#-1",
		"/o[-1]/q":       "q#1 int < o#2 < o#10 < root#-1",
		"/home/zip":      "zip#-1 <nil> < home#8 < root#-1",
		"/labels['app']": "labelsapp#0 string < labels#11 < root#-1",
		"/labels['new']": "labelsnew#-1 string < labels#11 < root#-1",
	} {
		r := mustEval(t, new(Evaluator), text, sample(t))[0]
		got := fmt.Sprintf("%s%s#%d %v", r.Name, r.Key, r.Index, r.Type)
		for r = r.Parent; r != nil; r = r.Parent {
			got += fmt.Sprintf(" < %s#%d", r.Name, r.Index)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestEvalAtKeepsEarlierResults(t *testing.T) {
	var e Evaluator
	value, _ := Compile("concat(., ../q, /id)")
	var got []string
	for _, target := range mustEval(t, &e, "/o[*]/k", sample(t)) {
		results, err := e.EvalAt(value, target)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, results[0].Value.String())
	}
	if want := "A27 B57 null97"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

var hotPaths = []string{"/home/city", "/o[*][./q > 4]/k", "concat(substring(/s, 0, 4), '-', /id)"}

func TestHotPathsDoNotAllocate(t *testing.T) {
	var e Evaluator
	r := sample(t)
	for _, text := range hotPaths {
		path, _ := Compile(text)
		if allocs := testing.AllocsPerRun(100, func() { _, _ = e.Eval(path, r) }); allocs != 0 {
			t.Errorf("%s: %v allocations", text, allocs)
		}
	}
}

func BenchmarkEval(b *testing.B) {
	var e Evaluator
	r := sample(b)
	for _, text := range hotPaths {
		path, _ := Compile(text)
		b.Run(text, func(b *testing.B) {
			for b.Loop() {
				_, _ = e.Eval(path, r)
			}
		})
	}
}

var update = flag.Bool("update", false, "rewrite the table of functions in the manual")

func TestManualListsEveryFunction(t *testing.T) {
	const file, head = "../../docs/recordpath.md", "| Function | Gives |\n|---|---|\n"
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	start, rest, _ := strings.Cut(string(data), head)
	_, end, _ := strings.Cut(rest, "\n## ")
	want := start + head
	for _, f := range Functions() {
		want += fmt.Sprintf("| `%s(%s)` | %s |\n", f.Name, f.Args, f.Doc)
	}
	if want += "\n## " + end; *update {
		err = os.WriteFile(file, []byte(want), 0o644)
	} else if string(data) != want {
		err = errors.New("the manual is out of date. Run this test with -update")
	}
	if err != nil {
		t.Error(err)
	}
}

func FuzzPath(f *testing.F) {
	for _, example := range examples(f) {
		f.Add(example[0])
	}
	r := sample(f)
	before := record.RecordValue(r).String()
	f.Fuzz(func(t *testing.T, text string) {
		if got := show(text, r); strings.HasPrefix(got, "invalid: ") && !strings.HasPrefix(got, "invalid: column ") {
			t.Errorf("no column in %s", got)
		}
		if after := record.RecordValue(r).String(); after != before {
			t.Errorf("the record became %s", after)
		}
	})
}
