package proxy

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func request(path, headers string) *http.Request {
	r := httptest.NewRequest(http.MethodGet, "http://inner:8080"+path, nil)
	for line := range strings.SplitSeq(headers, "|") {
		if name, value, ok := strings.Cut(line, "="); ok {
			r.Header.Add(name, value)
		}
	}
	return r
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ prefixes, path, headers, want string }{
		{"", "/nifi", "", "http://inner:8080 /nifi"},
		{"", "/nifi", "X-ProxyScheme=https|X-ProxyHost=out|X-ProxyPort=443|X-ProxyContextPath=/", "https://out /nifi"},
		{"", "/nifi", "X-Forwarded-Proto=HTTPS, http|X-Forwarded-Host=out, mid|X-Forwarded-Port=9443|X-Forwarded-Prefix=/a/b/", "https://out:9443/a/b /nifi"},
		{"", "/a/nifi-api/x", "X-Forwarded-Context=a|X-Forwarded-Host=[::1]:81|X-Forwarded-Port=80", "http://[::1]:81/a /nifi-api/x"},
		{"", "/", "X-ProxyHost=first|X-Forwarded-Host=second", "http://first /"},
		{"", "/", "X-Forwarded-Port=81", "http://inner:81 /"},
		{"/a, /b", "/nifi", "", "http://inner:8080/a /nifi"},
		{"/a, /b", "/b/nifi", "", "http://inner:8080/b /nifi"},
		{"/a", "/a", "", "http://inner:8080/a /"},
		{"/a", "/ab/nifi", "", "http://inner:8080/a /ab/nifi"},
		{"/a", "/nifi", "X-Forwarded-Prefix=/c", "http://inner:8080/c /nifi"},
		{"/nifi", "/nifi/", "", "http://inner:8080/nifi /nifi/"},
		{"/etl", "/etl/health", "", "http://inner:8080/etl /health"},
		{"/nifi", "/nifi-api/x", "", "http://inner:8080/nifi /nifi-api/x"},
		{"/nifi", "/nifi/nifi-api/x", "", "http://inner:8080/nifi /nifi-api/x"},
		{"", "/", "X-Forwarded-Proto=javascript", "neither http nor https"},
		{"", "/", "X-ProxyHost=a/b", "X-ProxyHost is not a host"},
		{"", "/", "X-ProxyPort=65536", "X-ProxyPort has no valid port"},
		{"", "/", "X-ProxyContextPath=//other.example", "not a path prefix"},
		{"", "/", "X-ProxyContextPath=/a/..", "not a path prefix"},
		{"", "/", `X-ProxyContextPath=/a"><b>`, "not a path prefix"},
		{"", "/", "X-ProxyContextPath=/a; Domain=example", "not a path prefix"},
	} {
		prefixes, _ := ParsePrefixes(c.prefixes)
		o, err := Config{Prefixes: prefixes}.Resolve(request(c.path, c.headers))
		if got := o.Base() + " " + o.Path; err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestClient(t *testing.T) {
	const peer = "192.0.2.1" // httptest's
	for _, c := range []struct{ trusted, headers, want string }{
		{"", "X-Forwarded-For=10.0.0.1", peer},
		{peer, "", peer},
		{peer, "X-Forwarded-For=nonsense", peer},
		{peer, "X-Forwarded-For=10.9.9.9, 10.0.0.1", "10.0.0.1"},
		{peer, "X-Forwarded-For=10.9.9.9|X-Forwarded-For=[2001:db8::1]:4000", "2001:db8::1"},
		{"192.0.2.0/24, 10.0.0.1", "X-Forwarded-For=10.8.8.8, 10.9.9.9, 10.0.0.1", "10.9.9.9"},
	} {
		trusted, _ := ParseNetworks(c.trusted)
		if got := (Config{Trusted: trusted}).client(request("/", c.headers)); got.String() != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func FuzzHeadersStayInTheirPlace(f *testing.F) {
	f.Add("out:81", "443", "/a/b")
	f.Fuzz(func(t *testing.T, host, port, prefix string) {
		r := request("/nifi", "")
		r.Header = http.Header{"X-Proxyhost": {host}, "X-Proxyport": {port}, "X-Proxycontextpath": {prefix}}
		o, err := Config{}.Resolve(r)
		if err != nil {
			return
		}
		u, err := url.Parse(o.Base())
		if err == nil && (u.Host != o.Host || u.Path != o.Prefix) || strings.ContainsAny(o.Base(), "\"'<>;\\ \r\n") || strings.HasPrefix(o.Prefix, "//") {
			t.Errorf("%+v", o)
		}
	})
}
