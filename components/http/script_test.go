package http

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"go.uber.org/goleak"

	_ "millrace/components/attributes"
	"millrace/components/internal/nettest"
	_ "millrace/components/records"
	_ "millrace/components/tls"
	"millrace/proc/proctest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// In the scripts, api.example is this server, and so is the proxy on port 3128.
func TestScripts(t *testing.T) {
	nettest.RunScripts(t, proctest.RunScript, func(t *testing.T) []string {
		url := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/orders/17":
				w.Header().Set("Content-Type", "application/json")
				fmt.Fprintln(w, `{"id":17,"item":"two pallets"}`)
			case r.URL.Path == "/token" && r.FormValue("client_secret") == "s3cret":
				fmt.Fprintf(w, `{"access_token": %q}`, r.FormValue("client_id"))
			case r.URL.Path == "/whoami":
				fmt.Fprint(w, strings.Replace(r.Header.Get("Authorization"), "Bearer", "You are", 1))
			default:
				w.WriteHeader(http.StatusNotFound)
				fmt.Fprint(w, "no such order")
			}
		})
		return []string{"http://api.example", url, "3128", nettest.Port(url)}
	})
}

type settings = map[string]string

func merged(a, b settings) settings { maps.Copy(a, b); return a }

func serve(t testing.TB, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.300v, want %.300v", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t testing.TB, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%q lacks %q", got, part)
	}
}

// has checks attributes. "-" means that there is none.
func has(t testing.TB, f proctest.FlowFile, attributes settings) {
	t.Helper()
	for name, want := range attributes {
		if got, ok := f.Attributes[name]; ok && got != want || !ok && want != "-" {
			t.Errorf("%s is not %q in %q", name, want, f.Attributes)
		}
	}
}

func only(t testing.TB, f *proctest.Flow, name, relationship string) proctest.FlowFile {
	t.Helper()
	files := f.Output(name, relationship)
	if len(files) != 1 {
		t.Fatalf("%d FlowFiles went to %s. The log has %q", len(files), relationship, f.Logs(name))
	}
	return files[0]
}

func readAll(r io.Reader) string { data, _ := io.ReadAll(r); return string(data) }
