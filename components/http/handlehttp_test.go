package http

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"millrace/components/internal/nettest"
)

// newService answers each request with its own body.
func newService(t *testing.T, request, response settings) *site {
	s := newSite(t, "HandleHttpRequest", merged(settings{"HTTP Context Map": "@open"}, request))
	s.Add("open", "StandardHttpContextMap", nil)
	s.Add("respond", "HandleHttpResponse", merged(settings{"HTTP Context Map": "@open", "HTTP Status Code": "200"}, response))
	s.Connect("listen", "success", "respond")
	return s
}

// The attributes are those that NiFi 2.3.0 gave for these requests, but for Authorization.
func TestRequestAttributes(t *testing.T) {
	s := newService(t, settings{"Parameters to Attributes": "a, b"}, nil).start()
	got := s.ask("POST", "/a%20b/c?a=1&a=2&e&z=x+y%21", "<html>", "x-api-thing", "1", "x-api-thing", "2", "accept-language", "de-CH,en;q=0.5",
		"x-forwarded-for", "q", "Cookie", "s=1", "content-type", "application/json", "Authorization", "Bearer hunter2")
	equal(t, "response", fmt.Sprint(got.status, got.body, got.header["Content-Type"]), "200<html>[]")
	s.Advance(0)
	f := only(t, s.Flow, "respond", "success")
	has(t, f, settings{
		"http.request.uri": "/a%20b/c", "http.servlet.path": "/a b/c", "http.request.url": s.url + "/a%20b/c", "http.context.path": "",
		"http.query.string": "a=1&a=2&e&z=x y!", "http.query.param.a": "2", "http.query.param.e": "", "http.query.param.z": "x y!", "http.param.a": "1", "http.param.b": "-",
		"http.headers.x-api-thing": "1", "http.headers.X-Forwarded-For": "q", "http.headers.Content-Length": "6", "http.headers.Host": s.url[len("http://"):],
		"http.cookie.s.value": "1", "http.cookie.s.max.age": "-1", "http.cookie.s.secure": "false", "http.locale": "de_CH",
		"mime.type": "application/json", "http.character.encoding": "UTF-8", "http.method": "POST", "http.protocol": "HTTP/1.1", "http.dispatcher.type": "REQUEST",
		"http.remote.host": "127.0.0.1", "http.local.name": "127.0.0.1", "http.server.name": "127.0.0.1", "http.server.port": nettest.Port(s.url),
		"http.headers.Authorization": "-",
	})

	equal(t, "answer to a form", s.ask("POST", "/", form, "Content-Type", formType).body, "field")
	s.Advance(0)
	has(t, only(t, s.Flow, "respond", "failure"), settings{"http.multipart.name": "up", "http.param.b": "field", "http.locale": "en"})
}

func TestRequestsThatAreRefused(t *testing.T) {
	s := newService(t, settings{"Allowed Paths": "/a b/.*", "Allow PUT": "false", "Additional HTTP Methods": "patch", "Maximum Request Size": "4 B"}, nil).start()
	equal(t, "statuses", fmt.Sprint(
		s.ask("GET", "/other", "").status, s.ask("PUT", "/a%20b/", "").status, s.ask("HEAD", "/a%20b/", "").status,
		s.ask("GET", "/a%20b/?a=%zz", "").status, s.ask("POST", "/a%20b/", "large").status, s.ask("PATCH", "/a%20b/", "ok").status,
	), "404 405 405 400 413 200")
	s.Advance(0)
	only(t, s.Flow, "respond", "success")
}

func TestDataBecomesNoSecondHeader(t *testing.T) {
	s := newService(t, settings{"Default URL Character Set": "ISO-8859-1"},
		settings{"X-Echo": "${http.query.param.a}", "X-Blank": "${none}", "Content-Length": "1", "Attributes for HTTP Response": "http.method"})
	s.Add("sorry", "HandleHttpResponse", settings{"HTTP Context Map": "@open", "HTTP Status Code": "400"})
	s.Connect("respond", "failure", "sorry")
	got := s.start().ask("POST", "/?a=%E9", "body")
	equal(t, "response", fmt.Sprint(got.body, got.header["X-Echo"], got.header["X-Blank"], got.header["Http.method"]), "body[é] [] [POST]")
	got = s.ask("GET", "/?a=1%0D%0ASet-Cookie:+b", "")
	equal(t, "response", fmt.Sprint(got.status, got.header["X-Echo"], got.header["Set-Cookie"]), "400 [] []")
}

func TestOpenRequestsAreLimitedAndEndAtStop(t *testing.T) {
	s := newService(t, nil, nil)
	s.Set("open", settings{"Maximum Outstanding Requests": "1"})
	s.start("listen")
	first := make(chan answer)
	go func() { first <- s.ask("GET", "/", "") }()
	nettest.Eventually(t, "the first request", func() bool { return len(s.Queued("respond")) == 1 })
	equal(t, "second", s.ask("GET", "/", "").status, 503)
	s.Stop()
	contains(t, (<-first).body, "stopping")
	s.Start("respond")
	contains(t, only(t, s.Flow, "respond", "failure").Attributes["error.message"], "no longer open")
}

func TestAServiceOverTLS(t *testing.T) {
	ca := nettest.NewAuthority(t)
	s := newService(t, settings{
		"SSL Context Service": "@keys", "HTTP Protocols": "H2", "Client Authentication": "Need Authentication", "Authorization Header as Attribute": "true",
	}, nil)
	ca.AddService(s, "keys")
	s.secure(ca.Config("ada"), false)
	equal(t, "status for HTTP/1.1", s.start().post("a"), 0)
	s.secure(ca.Config("ada"), true)
	large := strings.Repeat("large", 500_000)
	equal(t, "body", s.ask("POST", "/", large, "Authorization", "a").body, large)
	s.Advance(0)
	has(t, only(t, s.Flow, "respond", "success"), settings{
		"http.protocol": "HTTP/2.0", "http.subject.dn": "CN=ada, O=Mill", "http.headers.Authorization": "a",
		"http.certificate.sans.0.nameType": "dNSName", "http.certificate.sans.1.name": "127.0.0.1",
	})
}

func FuzzDecodeQuery(f *testing.F) {
	f.Add("a=1&b&&=%C3+%A9")
	f.Fuzz(func(t *testing.T, raw string) {
		whole, parameters, err := decodeQuery(raw, unicode.UTF8)
		for _, p := range parameters {
			if err == nil && (!strings.Contains(whole, p.name) || !strings.Contains(whole, p.value)) {
				t.Errorf("%q is not in %q", p, whole)
			}
		}
	})
}
