package xml

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"millrace/proc/proctest"
)

func TestNothingExternalIsRead(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, `<!ENTITY e "secret">`)
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "entity")
	if err := os.WriteFile(file, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	doctypes := []string{
		`SYSTEM "` + server.URL + `"`, `[<!ENTITY % p SYSTEM "` + server.URL + `">%p;]`,
		`[<!ENTITY e SYSTEM "` + server.URL + `">]`, `[<!ENTITY e SYSTEM "` + file + `">]`,
	}
	flow := proctest.New(t)
	flow.Add("EvaluateXPath", "EvaluateXPath", map[string]string{"Allow DTD": "true", "v": "/r"})
	flow.Add("SplitXml", "SplitXml", nil)
	flow.Add("ValidateXml", "ValidateXml", nil)
	refusals := map[string]string{"EvaluateXPath": "failure", "SplitXml": "failure", "ValidateXml": "invalid"}
	for name := range refusals {
		for _, doctype := range doctypes {
			flow.Put(name, proctest.FlowFile{Content: []byte("<!DOCTYPE r " + doctype + "><r><a>&e;</a></r>")})
		}
	}
	flow.Run()
	for name, relationship := range refusals {
		if n := len(flow.Output(name, relationship)); n != len(doctypes) || requests.Load() > 0 {
			t.Errorf("%s refused %d of %d, after %d requests", name, n, len(doctypes), requests.Load())
		}
	}
}

func TestSplitsMoreThanFitsInMemory(t *testing.T) {
	const rows = 2000
	flow := proctest.New(t)
	flow.Memory = 1 << 20
	flow.Add("split", "SplitXml", nil)
	flow.Add("pick", "EvaluateXPath", map[string]string{"v": "/r"})
	for _, name := range []string{"split", "pick"} {
		flow.Put(name, proctest.FlowFile{Content: []byte("<r>" + strings.Repeat("<a>"+strings.Repeat("x", 1000)+"</a>", rows) + "</r>")})
	}
	flow.Run()
	if n := len(flow.Output("split", "split")); n != rows {
		t.Errorf("%d pieces, want %d", n, rows)
	}
	if out := flow.Output("pick", "failure"); len(out) != 1 || !strings.Contains(out[0].Attributes["error.message"], "--memory") {
		t.Errorf("the tree was not refused: %v", flow.Logs("pick"))
	}
}
