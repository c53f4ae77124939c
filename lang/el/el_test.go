package el

import (
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What NiFi can be asked is recorded in tests/cases. These tests cover the API, the errors, the limits,
// and the functions that are newer than those recordings.

func TestMain(m *testing.M) {
	time.Local = time.UTC
	os.Exit(m.Run())
}

type attributes map[string]string

func (a attributes) Attr(name string) (string, bool) { v, ok := a[name]; return v, ok }
func (a attributes) AttrNames() []string             { return slices.Collect(maps.Keys(a)) }

var sample = attributes{
	"city": "Åsby", "town": "Ely", "level": "42", "ms": "1709647629086", "list": ",a,,b,a,", "doc": `{"a":[1,2]}`,
	"loop": "${loop:evaluateELString()}", "secretive": "${#{p}}",
}

func params(name string) (string, bool) {
	v, ok := map[string]string{"p": "P", "a name": "spaced", "expr": "${level}", "regex": "("}[name]
	return v, ok
}

func compile(t testing.TB, source string) *Template {
	t.Helper()
	template, err := Compile(source, params)
	if err != nil {
		t.Fatal(err)
	}
	return template
}

func TestEval(t *testing.T) {
	for source, want := range map[string]string{
		"": "", "${city:toUpper():append('-'):prepend(${level})}": "42ÅSBY-", `{"a":"$${x}","b":"${level}"}`: `{"a":"${x}","b":"42"}`,
		"${#{p}:append(#{'a name'}):append('#{p}')}": "Pspaced#{p}", "${#{expr}}": "${level}", "${#{expr}:evaluateELString()}": "42",
		"${town #\n:toUpper()\n}": "ELY", "${literal('a😀'):substring(0,2)}": "a?",

		"${list:unique(',')}": ",a,b", "${list:compactDelimitedList(',')}": "a,b,a", "${list:trimDelimitedList(',')}": "a,,b,a",
		"${literal(',,'):trimDelimitedList(',')}": "", "${list:unique('')}": ",a,,b,a,", "${nothing:unique(','):isNull()}": "false",
		"${town:replaceByPattern('A.*:a, E.*:e,.*:z')}": "e", "${town:replaceByPattern('(:x,E:y')}": "Ely",

		"${ms:plusDuration('2 Weeks'):format('MM-dd HH')}":                                    "03-19 14",
		"${literal('2024/03/31 12:00:00'):minusDuration('1 month'):format('MM-dd')}":          "02-29",
		"${literal('2024/03/30 12:00:00'):plusDuration('1 day','Europe/Berlin'):format('H')}": "11",
		"${literal('2024/03/30 12:00:00'):plusDuration('24 hours','Europe/Berlin')}":          "Sun Mar 31 12:00:00 UTC 2024",
		"${ms:plusInstantDuration('5 nanoseconds')}":                                          "2024-03-05T14:07:09.086000005Z",
		"${literal('2024-02-29T00:00:00Z'):minusInstantDuration('1 year')}":                   "2023-02-28T00:00:00Z",
		"${nothing:plusDuration('1 day'):isNull()}":                                           "true",

		"${literal(' 2024-2-29 '):isValidDate('yyyy-MM-dd')}":                             "true",
		"${literal('2023-02-29'):isValidDate('yyyy-MM-dd')}":                              "false",
		"${literal('02-29'):isValidDate('MM-dd')}":                                        "true",
		"${literal('2024-03-31 02:30'):isValidDate('yyyy-MM-dd HH:mm','Europe/Berlin')}":  "false",
		"${literal('2024-03-31 03:30'):isValidDate('yyyy-MM-dd HH:mm','Europe/Berlin')}":  "true",
		"${level:isValidDate(${town})} ${nothing:isValidDate('y')}":                       "false false",
		"${literal('2024-03-05T14:07:09+02:00'):isValidInstant()} ${ms:isValidInstant()}": "true false",
	} {
		if got, err := compile(t, source).Eval(sample); err != nil || got != want {
			t.Errorf("%s = %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		"é ${a:toupper()}":               `column 7: there is no function "toupper"; did you mean toUpper?`,
		"${a:toUper()}":                  `there is no function "toUper"; did you mean toUpper?`,
		"${a\n  :replace('x')}":          "line 2, column 4: replace() has the wrong number of arguments; write replace(text, replacement)",
		"${a:append('x${b:nope()}')}":    `column 18: there is no function "nope"`,
		"${two words}":                   "a name with spaces or punctuation needs quotes",
		"${count}":                       "write ${'count'}",
		"${a:append(#{nope})}":           `column 12: parameter "nope" is not defined`,
		"${a:isNull():plus(1)}":          "plus(): the subject has type boolean",
		"${a:matches('(')}":              "matches(): regular expression",
		"${a:plusDuration('soon')}":      "not an amount",
		"${a:plusDuration('1 day','X')}": "not a time zone",
		"${a:replaceByPattern('x')}":     "regex:value",
		"${a:count():gt(1)}":             "write ${literal(${...:count(...)}):gt(...)}",
		strings.Repeat("${", 200) + "a" + strings.Repeat("}", 200): "nest deeper than 100",
		"${a" + strings.Repeat(":trim()", 1001) + "}":              "may chain 1000",
	} {
		var located *Error
		if _, err := Compile(source, params); !errors.As(err, &located) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", source, err, want)
		}
	}
}

func TestEvalErrors(t *testing.T) {
	const tooLong = "longer than 64 MiB"
	for source, want := range map[string]string{
		"${level:divide(0)}":                                     "column 9: divide(): 42 cannot be divided by zero",
		"${town:substring(${nothing})}":                          "argument 1 is null",
		"${town:matches(#{regex})}":                              "regular expression",
		"${getStateValue('total')}":                              "keeps no state",
		"${level:math('sqrt')}":                                  "put :toDecimal() before it",
		"${loop:evaluateELString()}":                             "more than 16 deep",
		"${secretive:evaluateELString()}":                        `parameter "p" is not defined`,
		"${literal(9300000000000):toInstant():toNanos()}":        "too far from 1970",
		"${town:repeat(9223372036854775807)}":                    tooLong,
		"${town:padLeft(2000000000)}":                            tooLong,
		"${level:toRadix(2,2000000000)}":                         tooLong,
		"${town:repeat(9000):replace('l',${town:repeat(9000)})}": tooLong,
	} {
		if _, err := compile(t, source).Eval(sample); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", source, err, want)
		}
	}
}

type processorScope struct{ attributes }

func (processorScope) Now() time.Time                       { return time.UnixMilli(86_400_000) }
func (processorScope) StateValue(key string) (string, bool) { return "7", key == "total" }

func TestOptionalScopes(t *testing.T) {
	const source = "${now():format('yyyy-MM-dd')} ${getStateValue('total'):plus(1)} ${getStateValue('other'):isNull()}"
	if got, err := compile(t, source).Eval(processorScope{}); err != nil || got != "1970-01-02 8 true" {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := compile(t, "${a}${allMatchingAttributes('.*'):count()} ${now():gt(0)}").Eval(nil); err != nil || got != "0 true" {
		t.Errorf("without a scope: %q, %v", got, err)
	}
}

func TestEvalBool(t *testing.T) {
	for source, want := range map[string]bool{"${level:gt(1)}": true, "${town:isNull()}": false, " TRUE ": true, "${level}": false, "${nothing:or(${nothing})}": false} {
		if got, err := compile(t, source).EvalBool(sample); err != nil || got != want {
			t.Errorf("%s = %v, %v", source, got, err)
		}
	}
}

func TestCheckBool(t *testing.T) {
	for source, want := range map[string]bool{
		"${a:isNull()}": true, "${anyAttribute('a'):isNull()}": true,
		"true": false, "": false, "${a}": false, "${literal(true)}": false, "${a:isNull()} ": false, "${a:isNull()}${a:isNull()}": false,
	} {
		if err := compile(t, source).CheckBool(); (err == nil) != want {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestEvalEscapedSparesLiteralText(t *testing.T) {
	got, err := compile(t, "a ${town} ${nothing} ${#{p}}").EvalEscaped(sample, func(s string) string { return "<" + s + ">" })
	if err != nil || got != "a <Ely>  <P>" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestConstant(t *testing.T) {
	for source, want := range map[string]string{"": "", "$${a} $": "${a} $", "${a": "${a"} {
		if got, ok := compile(t, source).Constant(); !ok || got != want {
			t.Errorf("%q = %q, %v", source, got, ok)
		}
	}
	if _, ok := compile(t, "${literal(1)}").Constant(); ok {
		t.Error("an expression passed for a constant")
	}
}

func TestExpand(t *testing.T) {
	for _, c := range []struct{ source, plain, withExpressions string }{
		{"#{p}/#{'a name'}/#{a name}", "P/spaced/spaced", "P/spaced/spaced"},
		{"##{p} ###{p} ####{p} ## #", "#{p} #P ##{p} ## #", "#{p} #P ##{p} ## #"},
		{"#{p ${a:append(#{p}", "", ""},
		{"#{it's} #{p", "#{it's} #{p", "#{it's} #{p"},
		{"$5 ${#{p}} $${#{p}} #{expr}", "$5 ${P} $${P} ${level}", "$5 ${#{p}} $${P} ${level}"},
	} {
		for supports, want := range map[bool]string{false: c.plain, true: c.withExpressions} {
			if got, err := Expand(c.source, supports, params); got != want || (err != nil) != (want == "") {
				t.Errorf("Expand(%q, %v) = %q, %v; want %q", c.source, supports, got, err, want)
			}
		}
	}
	if _, err := Expand("#{gone}", true, nil); err == nil || !strings.Contains(err.Error(), `"gone"`) {
		t.Errorf("an undefined parameter: %v", err)
	}
}

func TestParamRefs(t *testing.T) {
	if got := ParamRefs("#{a} ##{no} ${x:append(#{'b c'})} #{a} ###{d}"); !slices.Equal(got, []string{"a", "b c", "d"}) {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentEvaluation(t *testing.T) {
	template := compile(t, "${allDelineatedValues(${text},${by}):replaceAll(${by},''):join('+')}")
	var group sync.WaitGroup
	for _, by := range []string{"a", "b", "c", "d"} {
		group.Go(func() {
			for range 200 {
				if got, err := template.Eval(attributes{"text": "1" + by + "2", "by": by}); got != "1+2" {
					t.Errorf("got %q, %v", got, err)
				}
			}
		})
	}
	group.Wait()
}

func TestManualListsEveryFunction(t *testing.T) {
	manual, err := os.ReadFile("../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range Functions() {
		usage := f.Usage
		if f.Subject {
			usage = ":" + usage
		}
		if row := "| `" + usage + "` | " + string(f.Result) + " | " + f.Doc + " |"; !strings.Contains(string(manual), row) {
			t.Errorf("docs/expressions.md lacks this row under %q:\n%s", f.Family, row)
		}
	}
}

var hotPaths = []struct {
	name, source string
	allocations  float64
}{
	{"attribute", "${town}", 0},
	{"predicate", "${level:gt(10):and(${town:equals('Ely')}):or(${level:plus(100):equals('142')})}", 0},
	{"in", "${town:in('Bath','Ely'):and(${city:startsWith('Å'):not()})}", 0},
	{"text", "${town}/${level:plus(100)}.csv", 1},
	{"chain", "${town:toUpper():append('-'):append(${level})}", 2},
	{"format", "${ms:format('yyyy-MM-dd HH:mm:ss','Europe/Berlin')}", 1},
}

func TestAllocations(t *testing.T) {
	for _, c := range hotPaths {
		template := compile(t, c.source)
		if n := testing.AllocsPerRun(100, func() { _, _ = template.Eval(sample) }); n > c.allocations {
			t.Errorf("%s: %v allocations, want %v", c.source, n, c.allocations)
		}
	}
	predicate := compile(t, hotPaths[1].source)
	if n := testing.AllocsPerRun(100, func() { _, _ = predicate.EvalBool(sample) }); n > 0 {
		t.Errorf("EvalBool: %v allocations", n)
	}
}

func BenchmarkEval(b *testing.B) {
	for _, c := range hotPaths {
		b.Run(c.name, func(b *testing.B) {
			template := compile(b, c.source)
			for b.Loop() {
				_, _ = template.Eval(sample)
			}
		})
	}
}

func FuzzTemplate(f *testing.F) {
	for _, function := range Functions() {
		call := function.Name + "(" + strings.TrimSuffix(strings.Repeat("${v},", function.MinArgs), ",") + ")"
		if function.Subject {
			call = "v:" + call
		}
		f.Add("$$${"+call+"}", "2")
	}
	f.Add("#{p} ${ # note\n allDelineatedValues(\"${v}\\\\\", '\\d'):padLeft(3, #{'a name'}):join(1.5e3)}", "a😀\xff")
	f.Fuzz(func(t *testing.T, source, v string) {
		ParamRefs(source)
		_, _ = Expand(source, true, params)
		template, err := Compile(source, params)
		if err != nil {
			return
		}
		got, err := template.Eval(attributes{"v": v})
		if !strings.Contains(source, "${") && (err != nil || got != source) {
			t.Errorf("plain text %q became %q, %v", source, got, err)
		}
	})
}
