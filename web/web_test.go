package web

import (
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
)

func TestServe(t *testing.T) {
	unbuilt, err := embedded.ReadFile("unbuilt.html")
	if err != nil {
		t.Fatal(err)
	}
	without := fstest.MapFS{"unbuilt.html": {Data: unbuilt}}
	with := fstest.MapFS{
		"unbuilt.html":          {Data: unbuilt},
		"built/app/index.html":  {Data: []byte(`<base href="{{.Prefix}}/nifi/"><p data-banner="{{.Banner}}">`)},
		"built/app/assets/a.js": {Data: []byte("script")},
	}
	for _, c := range []struct {
		files      fstest.MapFS
		path, want string // nothing is wanted of a path that is not served
	}{
		{without, "/nifi", "make build"},
		{without, "/nifi/assets/a.js", ""},
		{with, "/nifi/", `<base href="/etl/nifi/"><p data-banner="&#34;&gt;&lt;script&gt;">`},
		{with, "/nifi/assets/a.js", "script"},
		{with, "/nifi/assets", ""},
		{with, "/nifi/assets/../index.html", ""},
		{with, "/nifi-api/assets/a.js", ""},
	} {
		w := httptest.NewRecorder()
		served := serve(c.files, w, httptest.NewRequestWithContext(t.Context(), "GET", c.path, nil), Page{Prefix: "/etl", Banner: `"><script>`})
		if served != (c.want != "") || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("%s: served is %v with %q, want %q", c.path, served, w.Body, c.want)
		}
	}
}
