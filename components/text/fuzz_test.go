package text

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"millrace/lang/javaregex"
)

func FuzzTermSet(f *testing.F) {
	f.Add("he,she,hers,his", "ushers")
	f.Add("abcd,bc,,b", "xabce")
	f.Add("aab,abab", "aaababab")
	f.Fuzz(func(t *testing.T, list, text string) {
		terms, want := strings.Split(list, ","), ""
		for end := 0; end <= len(text) && want == ""; end++ {
			for _, term := range terms {
				if len(term) > len(want) && strings.HasSuffix(text[:end], term) {
					want = term
				}
			}
		}
		search := termSearch{termSet: newTermSet(terms)}
		got, found := search.next([]byte(text[:len(text)/2]))
		if !found {
			got, _ = search.next([]byte(text[len(text)/2:]))
		}
		if got != want {
			t.Errorf("found %q, want %q", got, want)
		}
	})
}

func FuzzDictionaries(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02ab\x00\x00\x00\x00"))
	f.Add([]byte("a  b c\r\nd"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if terms, err := binaryTerms(data, nil); err == nil && 4*len(terms)+len(strings.Join(terms, "")) != len(data) {
			t.Errorf("%q is not all of the file", terms)
		}
		for key, value := range parseMappings(string(data)) {
			if key == "" || strings.ContainsAny(key, " \t") || strings.ContainsAny(key+value, "\r\n") {
				t.Errorf("%q maps to %q", key, value)
			}
		}
	})
}

// Wherever Java takes a replacement, ours gives the same.
func FuzzReplacement(f *testing.F) {
	f.Add(`$2\$1\\$10$0$01`)
	re := javaregex.MustCompile(`(a)(b)?`)
	m, _ := re.FindMatch("a")
	f.Fuzz(func(t *testing.T, value string) {
		var got strings.Builder
		w := bufio.NewWriter(&got)
		parseReferences(value, 2).write(w, "a", m, nil)
		if want, err := re.ReplaceAll("a", value); w.Flush() == nil && err == nil && utf8.ValidString(value) && got.String() != want {
			t.Errorf("got %q, want %q", got.String(), want)
		}
	})
}

func FuzzCellRules(f *testing.F) {
	f.Add(`Optional(StrRegEx("\(a")), LMinMax(1, 5),Null, IsIncludedIn("a", "b"), ParseDate("yyyy-MM-dd")`, "2026-03-14")
	f.Fuzz(func(t *testing.T, schema, cell string) {
		rules, err := parseCellRules(schema)
		if (err == nil) == (len(rules) == 0) {
			t.Errorf("got %d rules and %v", len(rules), err)
		}
		for _, rule := range rules {
			_, _ = rule(&cellMemory{})(cell[:min(len(cell), 16)])
		}
	})
}

// Wherever the standard library takes CSV, ours finds the same cells.
func FuzzCSVRows(f *testing.F) {
	f.Add("a,\"b\"\"\nc\",\n\n1,2")
	f.Fuzz(func(t *testing.T, text string) {
		rows := csvRows{lines: lineReader{rest: text, ended: true}, delimiter: ",", quote: `"`, keeps: len(text) + 1}
		reference := csv.NewReader(strings.NewReader(text))
		reference.FieldsPerRecord = -1
		compares := !strings.ContainsAny(text, "\r"+byteOrderMark)
		for more := true; more; {
			more, _ = rows.next()
			var got []string
			for i := 0; more && rows.malformed == nil && i < rows.width; i++ {
				got = append(got, rows.cell(i))
			}
			want, err := reference.Read()
			if compares = compares && (err == nil || errors.Is(err, io.EOF)); compares && !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

func FuzzCompose(f *testing.F) {
	f.Add("a\u0301 e\u0301\u0323\u0344é")
	re := javaregex.MustCompile(`(?s).`)
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		composed, restore := compose(text)
		var pieces strings.Builder
		_ = re.Each(composed, func(m javaregex.Match) bool {
			piece, _ := restore(m).Group(text, 0)
			pieces.WriteString(piece)
			return true
		})
		if !utf8.ValidString(pieces.String()) || norm.NFC.IsNormalString(text) && pieces.String() != text {
			t.Errorf("the matches come to %q", pieces.String())
		}
	})
}
