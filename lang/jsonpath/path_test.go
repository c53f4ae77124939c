package jsonpath

import (
	"errors"
	"strings"
	"testing"

	"millrace/lang/jsontree"
)

const mill = `{"name":"Åsby","limit":10,"owner":null,"n":[4,8,15,16,23],"a.b":1,"wheels":[
	{"id":1,"kind":"overshot","kw":7.50,"tags":["oak","old"]},
	{"id":2,"kind":"Undershot","kw":12,"tags":[],"note":null},
	{"id":"3","kind":"turbine","kw":40,"tags":["steel"],"note":"new"}]}`

func compiled(t testing.TB, path, document string) (*Path, *Value) {
	t.Helper()
	p, err := Compile(path)
	if err != nil {
		t.Fatal(err)
	}
	doc, err := jsontree.Parse(document)
	if err != nil {
		t.Fatal(err)
	}
	return p, doc
}

func TestGet(t *testing.T) {
	const missing = "missing"
	for path, want := range map[string]string{
		"$.name": "Åsby", "wheels[0].kw": "7.5", "$.owner": "null", `$["a\u002eb"]`: "1", "$.n.[-1]": "23", "['limit']": "10",
		"$.nope": missing, "$.n[5]": missing, "$.owner.x": missing, "$.nope[*]": missing, "$.wheels[*].nope": "[]", "$.limit.*": "[]",
		"$.n[2, 0,9]": "[15,4]", "$.n[:-3]": "[4,8]", "$.n[-2:]": "[16,23]", "$.n[1:-1]": "[]", "$.n[0:2:9]": "[4,8]",
		"$['limit','name','x']": `{"limit":10,"name":"Åsby"}`, "$['n','x'][0]": "[4]",
		"$..id": `[1,2,"3"]`, "$..tags[0]": `["oak","steel"]`, "$..['id','note']": `[{"id":2,"note":null},{"id":"3","note":"new"}]`,
		"$..[?(@.kw > 20)].kind": `["turbine"]`, "$.n[?(@ > $.limit && !(@ == 16))]": "[15,23]", "$[?(@.limit == 10)].limit": "[10]",
		"$.n.length()": "5", "$.name.length()": "null", "$..tags.length()": "3", "$.wheels[*].tags.size()": "[2,0,1]",
		"$.n.sum(100)": "166.0", "$..kw.max()": "40.0", "$.min($.n, -1)": "-1.0", "$.n.avg()": "13.2", "$.stddev(1, 3)": "1.0",
		"$.n.first()": "4", "$.n.last()": "23", "$.n.index(-2)": "16", "$.wheels[0].keys()": "[id, kind, kw, tags]",
		`$.concat($.name, "-", $.limit)`: "Åsby-10", "$.wheels[2].tags.append(1)": `["steel",1]`,
	} {
		p, doc := compiled(t, path, mill)
		got, err := p.Get(doc)
		if errors.Is(err, ErrNotFound) != (want == missing) || want != missing && (err != nil || got.String() != want) {
			t.Errorf("%s = %v, %v; want %s", path, got, err, want)
		}
	}
}

func TestFilters(t *testing.T) {
	for filter, want := range map[string]string{
		"@.kw == 12.0": "[12]", "@.id == 3": "[40]", "@.id === 3": "[]", "@.id == '1.0'": "[7.5]", "@.nope != 1": "[7.5,12,40]",
		"@.kind > 'p'": "[40]", "@.note": "[12,40]", "!@.note": "[7.5]", "@.note == null": "[12]", "@.tags == ['steel']": "[40]",
		"@.id == 1 || @.id == 2 && @.kw > 99": "[7.5]", "@.kind =~ /under.*/i": "[12]", "@.tags =~ /o.*/": "[7.5]",
		"@.id in [1,3]": "[7.5,40]", "@.kind nin ['turbine']": "[7.5,12]", "'oak' in @.tags": "[7.5]", "@.kind contains 'shot'": "[7.5,12]",
		"@.tags size 2": "[7.5]", "@.tags empty true": "[12]", "@.tags subsetof ['oak','old']": "[7.5,12]",
		"@.tags anyof [old, steel]": "[7.5,40]", "@.tags noneof ['oak']": "[12,40]", "@.tags.length() > 1": "[7.5]",
		"@.kw < 12.0000000000000000001": "[7.5,12]",
	} {
		p, doc := compiled(t, "$.wheels[?("+filter+")].kw", mill)
		if got, err := p.Get(doc); err != nil || got.String() != want {
			t.Errorf("%s selects %v, %v; want %s", filter, got, err, want)
		}
	}
}

func TestEdits(t *testing.T) {
	const before = `{"a":[1,2,3],"b":{"c":null}}`
	set := func(p *Path, doc *Value) error { return p.Set(doc, jsontree.NewBool(true)) }
	add := func(p *Path, doc *Value) error { return p.Add(doc, jsontree.NewFloat(2)) }
	put := func(p *Path, doc *Value) error { return p.Put(doc, "k", jsontree.NewString("v")) }
	for _, c := range []struct {
		edit       func(*Path, *Value) error
		path, want string
		err        error
	}{
		{set, "$.a[-1]", `{"a":[1,2,true],"b":{"c":null}}`, nil},
		{set, "$.b['c','d']", `{"a":[1,2,3],"b":{"c":true,"d":true}}`, nil},
		{add, "$.a", `{"a":[1,2,3,2.0],"b":{"c":null}}`, nil},
		{put, "$.b", `{"a":[1,2,3],"b":{"c":null,"k":"v"}}`, nil},
		{(*Path).Delete, "$.a[0,2,0]", `{"a":[2],"b":{"c":null}}`, nil},
		{(*Path).Delete, "$..*", `{}`, nil},
		{add, "$.b.c", before, nil},
		{set, "$.x", before, ErrNotFound},
		{set, "$", before, ErrUnfit},
		{add, "$.*", before, ErrUnfit},
		{put, "$.a", before, ErrUnfit},
	} {
		p, doc := compiled(t, c.path, before)
		if err := c.edit(p, doc); !errors.Is(err, c.err) || doc.String() != c.want {
			t.Errorf("%s: %v, %v; want %s, %v", c.path, doc, err, c.want, c.err)
		}
	}
}

func TestMalformedPaths(t *testing.T) {
	for path, want := range map[string]string{
		"": "empty", "$a": "column 2: expected . or [", "$.a.": "after the dot", "$.first name": "column 8: a name with a space",
		"$['a": "never closed", "$[:]": "a slice needs", "$[a]": "expected an index", "$[?(@.a = 1)]": "expected an operator",
		"$[?(@.a == x)]": "expected a path", "$[?(@ =~ /(/)]": "regular expression", "$[?(" + strings.Repeat("!", 200): "nests deeper",
	} {
		if _, err := Compile(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.20q) = %v, want %q", path, err, want)
		}
	}
}

func TestRunawayPathEnds(t *testing.T) {
	p, doc := compiled(t, "$..*..*..*..x", strings.Repeat("[", 500)+strings.Repeat("]", 500))
	if _, err := p.Get(doc); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v", err)
	}
}

func FuzzPath(f *testing.F) {
	f.Add("$..wheels[?(@.kw > 8 && @.tags anyof ['a',{b:.5}] || @.kind =~ /x/i)]['id','kw']", mill)
	f.Add("$.n[1:].append(007, $.limit).sum()", mill)
	f.Fuzz(func(t *testing.T, path, document string) {
		p, errPath := Compile(path)
		doc, errDoc := jsontree.Parse(document)
		if errPath != nil || errDoc != nil {
			return
		}
		if got, err := p.Get(doc); err == nil {
			if _, err := jsontree.Parse(string(got.AppendJSON(nil))); err != nil {
				t.Errorf("the result is not JSON: %v", err)
			}
		}
		_, _, _ = p.Set(doc, jsontree.NewNull()), p.Put(doc, "k", jsontree.NewInt(1)), p.Delete(doc)
		if _, err := jsontree.Parse(string(doc.AppendJSON(nil))); err != nil {
			t.Errorf("the edited document is not JSON: %v", err)
		}
	})
}

func BenchmarkParseAndGet(b *testing.B) {
	p, _ := compiled(b, "$.wheels[?(@.kw > 10)].kind", mill)
	b.SetBytes(int64(len(mill)))
	for b.Loop() {
		doc, _ := jsontree.Parse(mill)
		_, _ = p.Get(doc)
	}
}
