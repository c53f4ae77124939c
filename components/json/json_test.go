package json

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"millrace/proc/proctest"
)

func TestSchemasFetchNothing(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	for _, schema := range []string{`URL`, `{"$ref":"URL"}`, `{"$schema":"URL"}`, `{"$id":"URL/a","items":{"$ref":"b"}}`} {
		flow := proctest.New(t)
		flow.Add("check", "ValidateJson", map[string]string{"JSON Schema": strings.ReplaceAll(schema, "URL", server.URL)})
		if problems := strings.Join(flow.Problems("check"), "; "); !strings.Contains(problems, "fetches no schema") || requests.Load() > 0 {
			t.Errorf("%s: %d requests, and the problems are %q", schema, requests.Load(), problems)
		}
	}
}

// The document is several times the memory budget. What streams gets through it, and what cannot says why.
func TestLargeDocuments(t *testing.T) {
	const rows = 4000
	row := `{"ok":true,"pad":"` + strings.Repeat("x", 1000) + `"}`
	document := `{"rows":[` + strings.Repeat(row+",", rows-1) + row + `],"last":1}`
	for _, c := range []struct {
		typ, content string
		properties   map[string]string
		relationship string
		count        int
	}{
		{"SplitJson", document, map[string]string{"JsonPath Expression": "$.rows"}, "split", rows},
		{"SplitJson", document, map[string]string{"JsonPath Expression": "$.*[?(@.ok)].ok"}, "split", rows},
		{"SplitJson", document, map[string]string{"JsonPath Expression": "$..ok"}, "failure", 1},
		{"EvaluateJsonPath", document, map[string]string{"v": "$.last"}, "matched", 1},
		{"FlattenJson", document, nil, "failure", 1},
		{"JoltTransformJSON", strings.Repeat(row+"\n", rows), map[string]string{"Jolt Transform": "jolt-transform-sort", "JSON Source": jsonLines}, "success", 1},
	} {
		t.Run(c.typ, func(t *testing.T) {
			flow := proctest.New(t)
			flow.Memory = 1 << 20
			flow.Add("p", c.typ, c.properties)
			flow.Put("p", proctest.FlowFile{Content: []byte(c.content)})
			flow.Run()
			out := flow.Output("p", c.relationship)
			if len(out) != c.count || c.relationship == "failure" && !strings.Contains(out[0].Attributes["error.message"], "--memory") {
				t.Errorf("%d FlowFiles in %s, want %d; log: %v", len(out), c.relationship, c.count, flow.Logs("p"))
			}
		})
	}
}
