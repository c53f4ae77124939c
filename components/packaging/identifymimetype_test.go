package packaging

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"millrace/proc/proctest"
)

func TestConfigurationFromURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/types.xml" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, "\ufeff"+`<mime-info><mime-type type="text/x-gauge"><glob pattern="*.gauge"/></mime-type></mime-info>`)
	}))
	defer server.Close()
	proctest.RunScript(t, t.Name(), `
		add found IdentifyMimeType config-strategy=Merge 'Custom MIME Configuration=`+server.URL+`/types.xml'
		add lost IdentifyMimeType config-strategy=Merge 'Custom MIME Configuration=`+server.URL+`/none.xml'
		put found =1 filename=a.gauge
		put lost =1
		start
		want found success =1 mime.type=text/x-gauge
		stays lost 1
		logged lost '404 Not Found'`)
}
