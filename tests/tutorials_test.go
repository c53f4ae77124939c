package tests

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestTutorials(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"csv-to-json", "excel-split", "generate-to-file", "partition", "unzip"} {
		t.Run(name, func(t *testing.T) {
			w := newWorkdir(t)
			must(t, os.CopyFS(w.path, os.DirFS(filepath.Join("tutorials", name))))
			w.run("run flow.json -p in=./in -p out=./out --data ./data --until-idle", 0, "Finished in")

			want := contentsOf(t, w.at("expected"))
			if name != "generate-to-file" {
				w.wantFiles("out", want)
				return
			}
			got := contentsOf(t, w.at("out")) // named after a new uuid
			if !slices.Equal(slices.Sorted(maps.Values(got)), slices.Sorted(maps.Values(want))) {
				t.Errorf("got %q, want the content of %q", got, want)
			}
		})
	}
}

func TestTheExampleOfTheDemo(t *testing.T) {
	w := newWorkdir(t)
	must(t, os.CopyFS(w.path, os.DirFS("../examples/csv-to-json")))
	w.run("run flow.json --until-idle", 0)
	w.wantFiles("in", nil)
	w.wantFiles("out", map[string]string{"orders.json": `{"order":1001,"placed":"2026-03-02","zip":"00731","item":"Sluice gate, oak","quantity":2,"price":1234567.89,"paid":true}
{"order":1002,"placed":"2026-03-02","zip":"02134","item":"Mill wheel paddle","quantity":24,"price":18.50,"paid":false}
{"order":1003,"placed":"2026-03-03","zip":"10027","item":"Grindstone, 48\"","quantity":1,"price":940.00,"paid":true}`})
}
