package xmlscan

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"millrace/lang/memory"
)

// scan spells out the tokens of a document.
func scan(text string) (string, error) {
	budget := &memory.Budget{Reserve: func(int64) error { return errors.New("out of memory") }}
	s, err := New(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), Options{Doctype: UseDoctype, Budget: budget})
	var out strings.Builder
	for err == nil {
		var t *Token
		if t, err = s.Next(); err == nil {
			fmt.Fprintf(&out, "%s%s%s%s", []string{"<", "/", "", "!", "?"}[t.Kind], t.Name.Namespace, t.Name.Local, t.Text)
			for _, attr := range t.Attrs {
				fmt.Fprintf(&out, " %s=%q", attr.Name, attr.Value)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return out.String(), err
}

var wellFormed = map[string]string{
	"<a k='1\r\n2&#10;'\tj=\"'\">x\r\n<![CDATA[&#xD800;]]></a>":                          `<a k="1 2\n" j="'"x` + "\n&#xD800;/a",
	`<a xmlns="u:"><b xmlns="v:"/><c/></a><!--d--><?e f?>`:                               `<u:a xmlns="u:"<v:b xmlns="v:"/v:b<u:c/u:c/u:a!d?ef`,
	`<!DOCTYPE a [<!ENTITY x "1>"><!ENTITY y '&x;&#233;'>]><a k="&y;">&y;</a>`:           `<a k="1>é"1>é/a`,
	`<!DOCTYPE a [<!ATTLIST a i ID #IMPLIED k (x|y) "x" j CDATA #FIXED 'z'>]><a k="y"/>`: `<a k="y" j="z"/a`,
	"<a>" + strings.Repeat("<b>é</b>", 20_000) + "</a>":                                  "<a" + strings.Repeat("<bé/b", 20_000) + "/a",
}

func TestTokens(t *testing.T) {
	for text, want := range wellFormed {
		if got, err := scan(text); got != want || err != nil {
			t.Errorf("%.100s: %.100s, %v; want %.100s", text, got, err, want)
		}
	}
}

func TestFaults(t *testing.T) {
	laughs := `<!DOCTYPE a [<!ENTITY e0 "ha">`
	for i := range 10 {
		laughs += fmt.Sprintf(`<!ENTITY e%d "%s">`, i+1, strings.Repeat(fmt.Sprintf("&e%d;", i), 10))
	}
	for text, want := range map[string]string{
		"<?xml version='1.0'\n?>\n<a>\n</b>":                       "line 4 of the XML: <a> is closed by </b>",
		"<a>\n<b>":                                                 "line 2 of the XML: <b> is never closed",
		"<a>&#55296;</a>":                                          "half a character",
		`<?xml version="1.0" encoding="UTF-16"?><a/>`:              "is not written in it",
		`<?xml version="1.0" encoding="Klingon"?><a/>`:             "not known",
		`<?xml version="1.0" encoding="US-ASCII"?><a>é</a>`:        "not valid in its character set",
		`<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><a>&e;</a>`: "Only an entity of plain text",
		`<!DOCTYPE a [<!ENTITY e "<b/>">]><a>&e;</a>`:              "Only an entity of plain text",
		laughs + `]><a>&e10;</a>`:                                  "longer than the limit",
		laughs[:strings.Index(laughs, "<!ENTITY e4")] + `]><a>` + strings.Repeat("&e3;", 1000): "out of memory",
		strings.Repeat("<a>", MaxDepth+1):  "nesting",
		"<a>" + strings.Repeat("x", 1<<20): "out of memory",
	} {
		if _, err := scan(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100q: %v, want %q", text, err, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	for text := range wellFormed {
		f.Add(text[:min(len(text), 200)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := scan(text); err == nil {
			if _, err := scan(text + "<a/>"); err == nil {
				t.Error("a second root was accepted")
			}
		}
	})
}
