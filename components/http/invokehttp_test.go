package http

import (
	"compress/gzip"
	"crypto/md5"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/icholy/digest"

	"millrace/components/internal/nettest"
	"millrace/proc/proctest"
)

// caller returns a flow in which an InvokeHTTP named call has an input, which goes to call with put.
func caller(t *testing.T, properties settings) *proctest.Flow {
	f := proctest.New(t)
	f.Add("in", "UpdateAttribute", nil)
	f.Add("call", "InvokeHTTP", properties)
	f.Connect("in", "success", "call")
	return f
}

func put(f *proctest.Flow, content string, attributes settings) {
	f.Put("in", proctest.FlowFile{Attributes: attributes, Content: []byte(content)})
}

func invoke(t *testing.T, properties settings, content string, attributes settings) *proctest.Flow {
	f := caller(t, properties)
	put(f, content, attributes)
	f.Run()
	return f
}

func TestRequestBodies(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
			return
		}
		if r.Header.Get("Content-Encoding") == "gzip" {
			r.Body, _ = gzip.NewReader(r.Body)
		}
		form, err := r.MultipartReader()
		if err != nil {
			fmt.Fprint(w, r.Method, "|", r.ContentLength, "|", r.Header["Content-Type"], "|", readAll(r.Body))
			return
		}
		for part, err := form.NextPart(); err == nil; part, err = form.NextPart() {
			fmt.Fprintf(w, "%s/%s/%s/%s;", part.FormName(), part.FileName(), part.Header.Get("Content-Type"), readAll(part))
		}
	})
	for _, c := range []struct {
		properties settings
		want       string
	}{
		{nil, "POST|5|[text/csv]|hello"},
		{settings{"HTTP URL": url + "/moved"}, "POST|5|[text/csv]|hello"},
		{settings{"HTTP Method": "DELETE"}, "DELETE|0|[]|"},
		{settings{"HTTP Method": "${method}", "Request Content-Type": "${none}"}, "PATCH|5|[application/octet-stream]|hello"},
		{settings{"Request Body Enabled": "false"}, "POST|0|[]|"},
		{settings{"Request Chunked Transfer-Encoding Enabled": "true"}, "POST|-1|[text/csv]|hello"},
		{settings{"Request Content-Encoding": "GZIP"}, "POST|-1|[text/csv]|hello"},
		{settings{"Request Multipart Form-Data Name": "up", "post:form:m": "${method}"}, "m///patch;up/a%22%0Ab/text/csv/hello;"},
		{settings{"Request Multipart Form-Data Name": "up", "set-form-filename": "false", "Content-Encoding": "GZIP"}, "up//text/csv/hello;"},
		{settings{"Request Body Enabled": "false", "post:form:m": "1"}, "m///1;"},
	} {
		f := invoke(t, merged(settings{"HTTP URL": url, "HTTP Method": "POST"}, c.properties), "hello", settings{"mime.type": "text/csv", "method": "patch", "filename": "a\"\nb"})
		equal(t, fmt.Sprint(c.properties), string(only(t, f, "call", "Response").Content), c.want)
	}
}

func TestHeadersBothWays(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["x-rate-LIMIT"] = []string{"1", "2"}
		fmt.Fprint(w, r.URL.RequestURI(), r.Header["X-Set"], r.Header["X-Own"], r.Header["Path"], r.Header["Authorization"], r.Header["User-Agent"], r.Header["Date"])
	})
	address := strings.Replace(url, "//", "//ada:hunter2@", 1) + "/a b/100%?q=é x&api_key=hunter2"
	f := invoke(t, settings{
		"HTTP URL": address, "x-set": "setting", "Request Header Attributes Pattern": "(?i)x-.*|path|authorization|content-length",
		"Request Username": "é", "Request Password": "b", "Response Header Request Attributes Enabled": "true", "Response Header Request Attributes Prefix": "r.",
	}, "", settings{"X-Set": "data", "x-own": " own ", "authorization": "data", "Content-Length": "9"})
	response := only(t, f, "call", "Response")
	equal(t, "request", string(response.Content), "/a%20b/100%25?q=%C3%A9%20x&api_key=hunter2[setting] [own] [] [Basic 6Tpi] [Millrace] [Sat, 14 Mar 2026 09:26:53 GMT]")
	has(t, response, settings{"x-rate-LIMIT": "1, 2", "invokehttp.status.message": "OK", "invokehttp.request.url": url + "/a b/100%?q=é x&api_key=********"})
	has(t, only(t, f, "call", "Original"), settings{"r.x-rate-LIMIT": "1, 2", "invokehttp.tx.id": response.Attributes["invokehttp.tx.id"]})
	if all := fmt.Sprint(response.Attributes); strings.Contains(all, "hunter2") {
		t.Errorf("a secret is in %s", all)
	}
}

func TestStatusesAndBodyAttributes(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		var status, size int
		_, _ = fmt.Sscanf(r.URL.Path, "/%d/%d", &status, &size)
		w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
		w.Header().Set("Location", "/200/1")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, strings.Repeat("\xe9", size))
	})
	for _, c := range []struct {
		path       string
		properties settings
		to         string
		want       settings
		responses  int
	}{
		{"/503/300", nil, "Retry", settings{"invokehttp.response.body": strings.Repeat("é", 256)}, 0},
		{"/404/2", settings{"Response Generation Required": "true"}, "No Retry", settings{"invokehttp.response.body": "éé"}, 1},
		{"/404/2", settings{"Response Body Ignored": "true"}, "No Retry", settings{"invokehttp.response.body": "-"}, 0},
		{"/302/0", settings{"Response Redirects Enabled": "False"}, "No Retry", settings{"invokehttp.status.code": "302"}, 0},
		{"/302/0", nil, "Original", settings{"invokehttp.response.url": url + "/200/1", "invokehttp.response.body": "-"}, 1},
		{"/200/300", settings{"Response Body Attribute Name": "a"}, "Original", settings{"a": strings.Repeat("é", 300)}, 0},
		{"/200/2000000", settings{"Response Body Attribute Name": "a", "Response Generation Required": "true"}, "Failure", settings{"a": "-"}, 0},
	} {
		f := invoke(t, merged(settings{"HTTP URL": url + c.path}, c.properties), "", nil)
		has(t, only(t, f, "call", c.to), c.want)
		equal(t, c.path+" responses", len(f.Output("call", "Response")), c.responses)
	}
}

func TestAServerThatStallsOrBreaksOff(t *testing.T) {
	over := make(chan struct{})
	defer close(over)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Path != "/silent" {
			w.Header().Set("Content-Length", "10")
			_, _ = io.WriteString(w, "half")
			w.(http.Flusher).Flush()
		}
		if r.URL.Path != "/broken" {
			<-over
		}
	})
	for _, c := range []struct{ path, limit, content, want string }{
		{"/silent", "Socket Read Timeout", "", `"Socket Read Timeout"`},
		{"/half", "Socket Read Timeout", "", `"Socket Read Timeout"`},
		{"/silent", "Socket Write Timeout", strings.Repeat("x", 32<<20), `"Socket Write Timeout"`},
		{"/broken", "Socket Idle Timeout", "", "before the end of its answer"},
		{"/gone", "Socket Idle Timeout", "", "without an answer"},
	} {
		f := invoke(t, settings{"HTTP URL": url + c.path, "HTTP Method": "PUT", c.limit: "50 millis"}, c.content, nil)
		contains(t, only(t, f, "call", "Failure").Attributes["error.message"], c.want)
		equal(t, "responses", len(f.Output("call", "Response")), 0)
	}
}

func TestSecretsFollowNoRedirectElsewhere(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, len(r.Header["Authorization"]), r.Header["X-Key"], r.Header["X-Plain"], r.Header["Referer"])
	}
	first, second := serve(t, echo), serve(t, echo)
	for to, want := range map[string]string{first: "1 [k] [p] []", second: "0 [] [p] []"} {
		f := caller(t, settings{"HTTP URL": first + "?to=" + to, "Request Username": "a", "x-key": "k", "x-plain": "p"})
		f.MarkSensitive("call", "x-key")
		put(f, "", nil)
		f.Run()
		equal(t, "headers", string(only(t, f, "call", "Response").Content), want)
	}
}

func TestDigest(t *testing.T) {
	hash := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		c, err := digest.ParseCredentials(r.Header.Get("Authorization"))
		if err == nil && c.Response == hash(hash("ada", "mill", "pw"), "n", hash("POST", "/")) {
			_, _ = io.WriteString(w, readAll(r.Body))
			return
		}
		if r.URL.Path == "/" {
			w.Header().Set("WWW-Authenticate", `Digest realm="mill", nonce="n"`)
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	properties := settings{"HTTP URL": url, "HTTP Method": "POST", "Request Username": "ada", "Request Password": "pw", "Digest Authentication": "true"}
	equal(t, "body", string(only(t, invoke(t, properties, "hello", nil), "call", "Response").Content), "hello")
	only(t, invoke(t, merged(properties, settings{"Request Password": "wrong"}), "hello", nil), "call", "No Retry")
	only(t, invoke(t, merged(properties, settings{"HTTP URL": url + "/no-challenge"}), "hello", nil), "call", "No Retry")
}

func TestCacheAndCookies(t *testing.T) {
	var asked, sent atomic.Int32
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.URL.Path == "/cookie" {
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
			_, _ = io.WriteString(w, r.Header.Get("Cookie"))
			return
		}
		w.Header().Set("Cache-Control", "max-age=60")
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		sent.Add(1)
		_, _ = io.WriteString(w, "kept")
	})
	f := caller(t, settings{"HTTP URL": url + "${at}", "Response Cache Enabled": "true", "Response Cookie Strategy": "ACCEPT_ALL"})
	f.Start()
	for range 3 {
		put(f, "", nil)
		f.Advance(40 * time.Second)
	}
	equal(t, "requests", asked.Load(), 2)
	equal(t, "bodies", sent.Load(), 1)
	put(f, "", settings{"at": "/cookie"})
	put(f, "", settings{"at": "/cookie"})
	var got []string
	for _, response := range f.Output("call", "Response") {
		got = append(got, response.Attributes["invokehttp.status.code"]+string(response.Content))
	}
	equal(t, "responses", fmt.Sprint(got), "[200kept 200kept 200kept 200 200seen=1]")
}

func serveTLS(t *testing.T, ca *nettest.Authority) string {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header()["x-Odd"] = []string{"1"}
		fmt.Fprint(w, r.Proto, " ", r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	server.TLS, server.Config.ErrorLog = ca.Config("server"), log.New(io.Discard, "", 0)
	server.TLS.ClientAuth, server.TLS.NextProtos, server.EnableHTTP2 = tls.RequireAndVerifyClientCert, []string{"h2", "http/1.1"}, true
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL
}

func TestInvokeOverTLS(t *testing.T) {
	ca := nettest.NewAuthority(t)
	url := serveTLS(t, ca)
	for disabled, want := range map[string][2]string{"False": {"HTTP/2.0 keys", "x-odd"}, "True": {"HTTP/1.1 keys", "x-Odd"}} {
		f := caller(t, settings{"HTTP URL": url, "SSL Context Service": "@keys", "HTTP/2 Disabled": disabled})
		ca.AddService(f, "keys")
		put(f, "", nil)
		f.Run()
		response := only(t, f, "call", "Response")
		equal(t, "answer", string(response.Content), want[0])
		has(t, response, settings{want[1]: "1", "invokehttp.remote.dn": "CN=server,O=Mill"})
	}
	untrusting := invoke(t, settings{"HTTP URL": url}, "", nil)
	has(t, only(t, untrusting, "call", "Failure"), settings{"invokehttp.java.exception.class": "javax.net.ssl.SSLHandshakeException"})
}

func FuzzParseURL(f *testing.F) {
	f.Add("http://a:b@c:1/d e%?f=%zz&token=1#g")
	f.Fuzz(func(t *testing.T, text string) {
		u, err := parseURL(text)
		if err != nil {
			return
		}
		if _, err := url.ParseRequestURI(u.RequestURI()); err != nil || strings.ContainsAny(u.RequestURI(), " \r\n") {
			t.Errorf("%q cannot go in a request line: %v", u.RequestURI(), err)
		}
		if shown, err := url.Parse(withoutSecrets(u.String())); err == nil && shown.User != nil {
			t.Errorf("%q has a user", shown)
		}
	})
}

func FuzzSpellings(f *testing.F) {
	f.Add([]byte("GET / HTTP/1.1\r\nx-a: 1\r\n\r\nX-A: 2"))
	f.Fuzz(func(t *testing.T, head []byte) {
		names := (&transcript{bytes: head}).spellings(http.Header{"X-A": {"1"}})
		if len(names) != 1 || !strings.EqualFold(names["X-A"], "X-A") {
			t.Errorf("the names are %q", names)
		}
	})
}
