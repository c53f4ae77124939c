package logs

import (
	"strings"
	"testing"

	"millrace/lang/grok"
	"millrace/record"
	"millrace/record/internal/recordtest"
)

func visible(text string) string { return strings.Join(strings.Fields(text), "") }

// FuzzGrok checks that only skip-line loses text.
func FuzzGrok(f *testing.F) {
	pattern, err := grok.Compile(`^%{INT:n} %{WORD:word}`, grok.Options{NamedOnly: true})
	if err != nil {
		f.Fatal(err)
	}
	f.Add("banner\n1 a\r\nmore\rjava.io.IOException: x\n\tat b\n\n2 c", false)
	f.Add("1 a\nother\n", true)
	f.Fuzz(func(t *testing.T, text string, raw bool) {
		mode := AppendLine
		if raw {
			mode = RawLine
		}
		rows, err := recordtest.ReadAll(NewGrok([]*grok.Pattern{pattern}, mode).Read(recordtest.Open("0 first\n"+text)(), nil, record.KeepNothing))
		var got strings.Builder
		for i := range rows {
			got.WriteString(rows[i].Lookup(rawField).String())
		}
		if err == nil && visible(got.String()) != visible("0 first"+text) {
			t.Errorf("kept %q", got.String())
		}
	})
}

// FuzzSyslog checks that no line is lost.
func FuzzSyslog(f *testing.F) {
	const first = "<165>1 2024-02-29T13:05:09.250Z mill pump 12 ID3 [a@1 k=\"1\" k=\"2\"] well\n"
	f.Add("\r\n<34>Oct 11 22:14:15 mill su: failed\r", false)
	f.Add(first, true)
	f.Fuzz(func(t *testing.T, text string, rfc5424 bool) {
		rows, err := recordtest.ReadAll(NewSyslog(rfc5424, true, nil).Read(recordtest.Open(first + text)()))
		var got strings.Builder
		for i := range rows {
			got.WriteString(rows[i].Lookup(rawField).String())
		}
		if err == nil && visible(got.String()) != visible(first+text) {
			t.Errorf("kept %q", got.String())
		}
	})
}
