package http

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	_ "millrace/components/recordops"
	"millrace/proc/proctest"
)

func lookUp(t *testing.T, service, keys settings, content string) *proctest.Flow {
	f := proctest.New(t)
	f.Add("reader", "JsonTreeReader", nil)
	f.Add("writer", "JsonRecordSetWriter", nil)
	if url := service["OAuth2 Access Token Provider"]; url != "" {
		f.Add("tokens", "StandardOauth2AccessTokenProvider", settings{"Authorization Server URL": url, "Grant Type": "client_credentials", "Client ID": "a", "Client Secret": "b"})
		service["OAuth2 Access Token Provider"] = "@tokens"
	}
	f.Add("api", "RestLookupService", merged(settings{"Record Reader": "@reader"}, service))
	f.Add("find", "LookupRecord", merged(settings{"Record Reader": "@reader", "Record Writer": "@writer", "Lookup Service": "@api", "Result RecordPath": "/r", "path": "/k"}, keys))
	f.Put("find", proctest.FlowFile{Content: []byte(content), Attributes: settings{"shop": "mill"}})
	f.Run()
	return f
}

func TestRestLookupRequests(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/digest" && r.Header.Get("Authorization") == "" {
			w.Header().Set("WWW-Authenticate", `Digest realm="mill", nonce="n", qop="auth"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		heard := strings.Join([]string{r.Method, r.RequestURI, r.Header.Get("Authorization"), r.Header.Get("X-Shop"), r.Header.Get("Content-Type"), readAll(r.Body)}, "|")
		if err := json.NewEncoder(w).Encode(settings{"heard": heard, "access_token": "tok"}); err != nil {
			t.Error(err)
		}
	})
	for want, given := range map[string][2]settings{
		"GET|/a%20b%2Fc%3F%26%2B?q=a%20b%2Fc%3F%26%2B||mill": {{"URL": url + "/${path}?q=${path}", "X-Shop": "${shop}"}},
		"GET|/?q=a+b%2Fc%3F%26%2B|":                          {{"URL": url + "/?q=${path:urlEncode()}"}},
		"GET|/whole/url?a=b|":                                {{"URL": "${literal('" + url + "/whole/url?a=b')}"}},
		"PUT|/|||text/plain|a b/c?&+":                        {{"URL": url}, {"request.method": "/m", "request.body": "/k", "mime.type": "/t"}},
		"|Basic dTpw|":                                       {{"URL": url, "rest-lookup-basic-auth-username": "u", "rest-lookup-basic-auth-password": "p"}},
		"|Bearer tok|":                                       {{"URL": url, "Authentication Strategy": "OAUTH2", "OAuth2 Access Token Provider": url}},
		"|Digest username=":                                  {{"URL": url + "/digest", "Authentication Strategy": "BASIC", "Basic Authentication Username": "u", "Use Digest Authentication": "true"}},
	} {
		f := lookUp(t, given[0], given[1], `{"k":"a b/c?&+","m":"put","t":"text/plain"}`)
		contains(t, string(only(t, f, "find", "success").Content), want)
	}
}

func TestRestLookupFaults(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/silent":
			<-r.Context().Done()
		case "/huge":
			fmt.Fprint(w, strings.Repeat(" ", maxLookupResponse+1))
		default:
			http.Error(w, `{"error":"down"}`, http.StatusInternalServerError)
		}
	})
	ask := func(path string, more settings) *proctest.Flow {
		return lookUp(t, merged(settings{"URL": url + path}, more), nil, `{"k":1}`)
	}
	contains(t, only(t, ask("/", nil), "find", "failure").Attributes["error.message"], "answered 500")
	contains(t, string(only(t, ask("/", settings{"Response Handling Strategy": "RETURNED"}), "find", "success").Content), `"r":{"error":"down"}`)
	contains(t, only(t, ask("/huge", nil), "find", "failure").Attributes["error.message"], "larger than 16 MB")
	f := ask("/silent", settings{"Read Timeout": "20 ms"})
	equal(t, "the number queued", len(f.Queued("find")), 1)
	contains(t, strings.Join(f.Logs("find"), "\n"), "Read Timeout")
}
