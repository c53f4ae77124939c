package grok

import (
	"fmt"
	"strings"
	"testing"
)

func describe(p *Pattern, text string) (string, error) {
	values, _, err := p.Find(nil, text)
	var parts []string
	for _, v := range values {
		if v.Err != nil {
			v.Text += "!"
		}
		if !v.Null {
			parts = append(parts, p.Fields()[v.Field].Name+"="+v.Text)
		}
	}
	return strings.Join(parts, " "), err
}

func TestCaptures(t *testing.T) {
	for _, c := range [][3]string{
		{`%{IP:a} %{IP:b} %{IP:c}`, "2001:db8::1 ::ffff:192.0.2.1 192.0.2.255", "a=2001:db8::1 b=::ffff:192.0.2.1 c=192.0.2.255"},
		{`%{URI:u}`, "see https://ida@example.org:8443/a/b?c=1 now", "u=https://ida@example.org:8443/a/b?c=1 port=8443"},
		{`%{SYSLOGBASE}`, "Mar  3 10:11:12 gate sshd[42]: x", "timestamp=Mar  3 10:11:12 logsource=gate program=sshd pid=42"},
		{`%{LOGLEVEL:l}`, "FINEST", "l=FINEST"},
		{`%{QS:a} %{QS:b} %{DATA:c}$`, `"x" "a\"b" "`, `a=x b="a\"b" c="`},
		{`%{GATE:g}-%{N:n=\d+}(?<rest>.)%{WORD:UNWANTED}`, "G7-12 x", "g=G7 n=12 rest= "},
		{`%{INT:a:int} %{INT:b;byte} %{NUMBER:c:float} %{WORD:d:boolean}`, "+07 300 3 TRUE", "a=7 b=300! c=3.0 d=true"},
		{`%{HTTPDATE:t;date;dd/MMM/yyyy:HH:mm:ss Z}`, "03/Mar/2026:10:11:12 +0100", "t=2026-03-03T09:11:12Z"},
		{`%{NOTSPACE:a:date} %{NOTSPACE:b:date}`, "2026-03-03T10:11:12.25+01:00 2026-02-30T00:00Z", "a=2026-03-03T09:11:12.250Z b=2026-02-30T00:00Z!"},
		{`%{INT:n}`, "none", ""},
	} {
		p, err := Compile(c[0], Options{Definitions: "# gates\r\n  GATE G\\d \r\n", NamedOnly: true})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := describe(p, c[1]); got != c[2] || err != nil {
			t.Errorf("%s gives %q, %v; want %q", c[0], got, err, c[2])
		}
	}
}

func TestEveryStandardPatternCompiles(t *testing.T) {
	for name := range standard() {
		p, err := Compile("%{"+name+"}", Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range p.Fields() {
			if f.Name[0] == '_' {
				t.Errorf("%s captures the private %s", name, f.Name)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	definitions := "A %{B}\nB x%{A}\nBAD [a\nD0 x\n"
	for i := range 20 {
		definitions += fmt.Sprintf("D%d %%{D%d}%%{D%[2]d}\n", i+1, i)
	}
	for expression, want := range map[string]string{
		" ":             "empty",
		"%{NONE}":       "no pattern is named NONE",
		"%{A}":          "refers to itself: A, B, A",
		"%{D20}":        "expands to more than",
		"%{IP:a} )":     "column 9",
		"%{BAD}":        "the pattern BAD",
		"%{INT:n:real}": `the field "n": "real" is no type`,
	} {
		if _, err := Compile(expression, Options{Definitions: definitions}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", expression, err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`%{A:a:int} %{B:b=\w+}(?<c>.)%{INT:d;date;yyyy}`, "A %{INT}", "1 x 2026")
	f.Fuzz(func(t *testing.T, expression, definitions, text string) {
		p, err := Compile(expression, Options{Definitions: definitions})
		if err != nil {
			return
		}
		values, _, _ := p.Find(nil, text[:min(len(text), 16)])
		for _, v := range values {
			if name := p.Fields()[v.Field].Name; v.Type == String && !strings.Contains(text, v.Text) {
				t.Errorf("%s is %q, which is not in the text", name, v.Text)
			}
		}
	})
}
