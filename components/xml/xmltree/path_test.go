package xmltree

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"strings"
	"testing"

	"millrace/lang/xmlscan"
)

var answers = flag.String("answers", "testdata/saxon.txt", "documents, each followed by lines of an expression, a tab and its value")

func read(text string) (*Document, error) {
	return Read(io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))), xmlscan.Options{Unbound: true})
}

// The values are those of Saxon-HE 12.5, NiFi's library. INVALID does not compile, and FAIL does not evaluate.
func TestAgreesWithSaxon(t *testing.T) {
	data, err := os.ReadFile(*answers)
	var doc *Document
	for line := range strings.Lines(string(data)) {
		if line[0] == '<' {
			doc, err = read(line)
			continue
		}
		if err != nil {
			break
		}
		text, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if got, err := evaluate(t.Context(), text, doc); got != want {
			t.Errorf("%s\t= %q, %v; want %q", text, got, err, want)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
}

func evaluate(ctx context.Context, text string, doc *Document) (string, error) {
	path, err := Compile(text)
	if err != nil {
		return "INVALID", err
	}
	result, err := path.Evaluate(ctx, doc)
	if err != nil {
		return "FAIL", err
	}
	return result.String(), nil
}

func TestLongNumbersStayApart(t *testing.T) {
	doc, _ := read("<r><id>9007199254740993</id><id>9007199254740992</id></r>")
	if got, err := evaluate(t.Context(), "//id[. = 9007199254740992]", doc); got != "9007199254740992" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestErrors(t *testing.T) {
	doc, _ := read("<r><a>x</a><a/></r>")
	for text, want := range map[string]string{
		"for $a in //a return $a": `"$" is out of place`, "doc('other.xml')": "no XPath function doc", "/a[": "ends too early", "up::a": "no axis",
		strings.Repeat("(", 200): "nests deeper", "string(//a)": "there are 2", "//a > 1": `a number is needed where there is "x"`, "1 div 0": "by zero",
	} {
		if _, err := evaluate(t.Context(), text, doc); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: %v, want %q", text, err, want)
		}
	}
}

func TestRunawayPathEnds(t *testing.T) {
	const cubic = "//a[../a[../a = 'y']]"
	doc, _ := read("<r>" + strings.Repeat("<a/>", 1000) + "</r>")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := evaluate(stopped, cubic, doc); !errors.Is(err, context.Canceled) {
		t.Errorf("when stopped: %v", err)
	}
	doc.nodes = 100 - freeVisits/visitsPerNode // leaves a small allowance
	if _, err := evaluate(t.Context(), cubic, doc); !errors.Is(err, errTooCostly) {
		t.Errorf("got %v", err)
	}
}

func FuzzPath(f *testing.F) {
	f.Add("//*:b[@k > 1 or (. * 2 = 4)]/ancestor::a", `<a xmlns:p="u"><p:b k="2">1<!--c--></p:b><?i?></a>`)
	f.Add("if (sum(//b/xs:decimal(.)) idiv 2e0) then tokenize(-1 || /a, '1')[last()] else (/, ())", `<a><b>1.5</b></a>`)
	f.Fuzz(func(t *testing.T, text, document string) {
		path, errPath := Compile(text)
		doc, errDoc := read(document)
		if errPath != nil || errDoc != nil {
			return
		}
		result, _ := path.Evaluate(t.Context(), doc)
		if result.Node == nil || result.Node.kind > element {
			return
		}
		var out strings.Builder
		if err := result.Node.Write(&out); err != nil {
			t.Fatal(err)
		}
		if _, err := read(out.String()); err != nil {
			t.Errorf("%s does not read back: %v", &out, err)
		}
	})
}
