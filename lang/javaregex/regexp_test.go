package javaregex

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestReplaceAllMarksJavasMatches(t *testing.T) {
	for _, c := range []struct{ pattern, input, want string }{
		{`ll`, "Millll", "Mi<ll><ll>"},
		{`\d+`, "a12é3", "a<12>é<3>"},
		{`[^a]`, "aé😀", "a<é><😀>"},
		{`l*`, "ill", "<>i<ll><>"},
		{`.*`, "ab", "<ab><>"},
		{``, "é", "<>é<>"},
		{`\b`, "ab é", "<>ab<> é"},
		{`\b`, "e\u0301x", "<>e\u0301x<>"},
		{`(?U)\b`, "éa b", "<>éa<> <>b<>"},
		{`^a`, "aa", "<a>a"},
		{`^a|b`, "aab", "<a>a<b>"},
		{`$`, "a\r\n", "a<>\r\n<>"},
		{`(?m)^`, "a\nb\n", "<>a\n<>b\n"},
		{`(?m)^`, "a\nb", "<>a\n<>b"},
		{`(?m)$`, "a\r\nb\u2028", "a<>\r\nb<>\u2028<>"},
		{`(?dm)$`, "a\r\n", "a\r<>\n<>"},
		{`.`, "a\u0085\r", "<a>\u0085\r"},
		{`\s`, "\v\u00a0", "<\v>\u00a0"},
		{`\R`, "\r\n\n", "<\r\n><\n>"},
		{`\X`, "e\u0301a", "<e\u0301><a>"},
		{`\Ga`, "aaba", "<a><a>ba"},
		{`[a-z&&[^aeiou]]`, "mil", "<m>i<l>"},
		{`[^a[b]]`, "abc", "ab<c>"},
		{`[]-]`, "a]-", "a<]><->"},
		{`[[:alpha:]]`, "ab:", "<a>b<:>"},
		{`\p{Alpha}\p{IsGreek}\p{InCyrillic}\p{Lu}\P{L}`, "aαбÉ1", "<aαбÉ1>"},
		{`(?i)é|k`, "ÉK\u212a", "É<K>\u212a"},
		{`(?iu)é|i`, "Éİ", "<É><İ>"},
		{`(a(?i)b)c`, "aBc aBC", "<aBc> aBC"},
		{`(?x) a \  b # c`, "a b", "<a b>"},
		{`\Q.1\E+`, ".11", "<.11>"},
		{`\0101\x42\u0043\x{44}\uD83D\uDE00\cJ`, "ABCD😀\n", "<ABCD😀\n>"},
		{`(?<=é)\d(?!0)`, "é1é20", "é<1>é20"},
		{`(?<c>l)\k<c>`, "illl", "i<ll>l"},
		{`(a)\11`, "aa1", "<aa1>"},
		{`a*+a|(?>b|bc)d`, "aa bcd", "aa bcd"},
		{`(|a)*`, "a", "<>a<>"},
		{`a{1001}`, strings.Repeat("a", 1001), "<" + strings.Repeat("a", 1001) + ">"},
		{`b.`, "b\xff", "<b\xff>"},
	} {
		if got, err := MustCompile(c.pattern).ReplaceAll(c.input, "<$0>"); err != nil || got != c.want {
			t.Errorf("%s on %q = %q, %v; want %q", c.pattern, c.input, got, err, c.want)
		}
	}
}

func TestMatchesWithFlags(t *testing.T) {
	for _, c := range []struct {
		pattern, input string
		flags          Flags
		want           bool
	}{
		{`a|ab`, "ab", 0, true}, {`a$`, "a\n", 0, false}, {`\d+`, "1a", 0, false}, {`\d`, "12", 0, false}, {`\d+`, "", 0, false},
		{`a.`, "A\n", CaseInsensitive | DotAll, true}, {`a .`, "A .", Literal | CaseInsensitive | Comments, true},
		{`\w`, "é", UnicodeClasses, true}, {`.`, "\r", UnixLines, true}, {Quote(`\E.\`), `\E.\`, 0, true},
	} {
		re, err := CompileFlags(c.pattern, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := re.Matches(c.input)
		if m, _ := re.WholeMatch(c.input); got != c.want || (m != nil) != c.want {
			t.Errorf("%s on %q: Matches %v, WholeMatch %v; want %v", c.pattern, c.input, got, m, c.want)
		}
	}
}

func TestGroups(t *testing.T) {
	for _, pattern := range []string{`(x)?(?<word>é+)(\d)`, `(x)?(?<word>é++)(\d)`} {
		re := MustCompile(pattern)
		m, err := re.FindMatch("ñéé1")
		if want := (Match{2, 7, -1, -1, 2, 6, 6, 7}); err != nil || !slices.Equal(m, want) {
			t.Errorf("%s: %v, %v; want %v", pattern, m, err, want)
		}
		if names := re.GroupNames(); re.GroupIndex("word") != 2 || !slices.Equal(names, []string{"", "", "word", ""}) {
			t.Errorf("%s: names %q", pattern, names)
		}
	}
}

func TestReplacementSyntax(t *testing.T) {
	re := MustCompile(`(?<first>a)(x)?`)
	for replacement, want := range map[string]string{
		`${first}$1$2`: "aaba", `$10`: "a0ba", `\$1\\\é`: `$1\éba`, QuoteReplacement(`$\`): `$\ba`,
		`$3`: "no group 3", `${y}`: `no group named "y"`, `$x`: "must be followed", `$`: "ends in $", `\`: `ends in \`,
	} {
		got, err := re.ReplaceFirst("aba", replacement)
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %q, %v; want %q", replacement, got, err, want)
		}
	}
	if got, err := re.ReplaceAll("b", "$9"); got != "b" || err != nil {
		t.Errorf("a malformed replacement without a match: %q, %v", got, err)
	}
	if _, err := re.Replace("aaab", "$0$0", -1, 6); !errors.Is(err, ErrTooLong) {
		t.Errorf("7 bytes within 6: %v", err)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		pattern, input string
		limit          int
		want           string
	}{
		{",", ",a,,b,,", 0, `["" "a" "" "b"]`}, {",", "a,,", -1, `["a" "" ""]`}, {",", "a,b,c", 2, `["a" "b,c"]`},
		{",", "", 0, `[""]`}, {",", ",", 0, `[]`}, {"", "abc", 0, `["a" "b" "c"]`}, {"(?=b)", "bab", 1, `["bab"]`},
	} {
		if got, err := MustCompile(c.pattern).Split(c.input, c.limit); err != nil || fmt.Sprintf("%q", got) != c.want {
			t.Errorf("%q by %q, limit %d = %q, %v; want %s", c.input, c.pattern, c.limit, got, err, c.want)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for pattern, want := range map[string]string{
		`é(a`: "column 4: a group is not closed", `a)`: "column 2: ) has no (", `[a`: "not closed by ]", `\Q.\E**`: "column 7: * has nothing",
		`a{x`: "must start a count", `a{2,1}`: "ends below", `[b-a]`: "ends below", `\y`: "not an escape", `\`: "ends in a backslash",
		`\p{Nope}`: "not a known", `(?P<n>a)`: "unknown flag", `(?<a_b>c)`: "a group's name", `(?<n>)(?<n>)`: "already", `\k<n>`: "no group",
		strings.Repeat("(", 600): "nest deeper", strings.Repeat(`\p{L}`, 2000): "character ranges",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Compile(%.20q) = %v, want %q", pattern, err, want)
		}
	}
}

func TestRunawayBacktrackingEnds(t *testing.T) {
	input := strings.Repeat("a", 100) + "!"
	if ok, err := MustCompile(`(a|aa)+b`).Matches(input); ok || err != nil {
		t.Errorf("an ordinary pattern should not backtrack: %v, %v", ok, err)
	}
	tree, _, _ := parse(`^(a|aa)+\1$`, 0)
	if _, err := newBacktrackingEngine(tree, 1, time.Millisecond).contains(input); !errors.Is(err, ErrTooCostly) || strings.Contains(err.Error(), input) {
		t.Errorf("got %v", err)
	}
}

func allMatches(e engine, s string) (list []int, err error) {
	err = e.each(s, func(m Match) bool {
		list = append(list, m...)
		return true
	})
	return list, err
}

// FuzzEnginesAgree holds the engine that a pattern gets against the backtracking one.
func FuzzEnginesAgree(f *testing.F) {
	f.Add(`(?m)^(\w+?)\b[^a&&\p{L}]*$`, "ab c\nd")
	f.Add(`(a|b)*\Q.\E{2}|\x41`, "ab..A")
	f.Fuzz(func(t *testing.T, pattern, input string) {
		re, err := Compile(pattern)
		if err != nil || re.engineFor(input) == re.exact {
			return
		}
		tree, _, _ := parse(pattern, 0)
		got, _ := allMatches(re.fast, input)
		want, err := allMatches(newBacktrackingEngine(tree, re.GroupCount(), time.Second), input)
		if !errors.Is(err, ErrTooCostly) && (err != nil || !slices.Equal(got, want)) {
			t.Errorf("%q on %q: %v, but backtracking gives %v, %v", pattern, input, got, want, err)
		}
	})
}

func BenchmarkReplaceAll(b *testing.B) {
	const line = `192.0.2.17 - ada [05/Mar/2024:14:07:09 +0000] "GET /gauge/north.csv HTTP/1.1" 200 5123`
	for name, pattern := range map[string]string{
		"literal": `HTTP`, "class": `\s+`, "groups": `^(\S+) \S+ (\S+) \[([^\]]+)\] "(\w+) (\S+)[^"]*" (\d+) (\d+)$`, "lookbehind": `(?<=" )\d+`,
	} {
		b.Run(name, func(b *testing.B) {
			r, _ := MustCompile(pattern).Replacement("<$0>")
			for b.Loop() {
				_, _ = r.Apply(line, -1, 1<<20)
			}
		})
	}
}
