package http

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"millrace/components/internal/nettest"
)

func TestTokensAreKeptRenewedAndReplaced(t *testing.T) {
	var mu sync.Mutex
	var asked []string
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch r.URL.Path {
		case "/token":
			user, password, _ := r.BasicAuth()
			asked = append(asked, user+password+" "+readAll(r.Body))
			if len(asked) == 3 {
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			fmt.Fprintf(w, `{"access_token": "t%d", "expires_in": "100", "refresh_token": "r%[1]d"}`, len(asked))
		case "/deny":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, r.Header.Get("Authorization"))
		}
	})
	f := caller(t, settings{"HTTP URL": url + "${at}", "oauth2-access-token-provider": "@tokens", "OAuth2 Access Token Refresh Strategy": "ON_UNAUTHORIZED_RESPONSE"})
	f.Add("tokens", "StandardOauth2AccessTokenProvider", settings{
		"Authorization Server URL": url + "/token", "Username": "u", "Password": "p&", "Client ID": "i", "Client Secret": "s",
		"Client Authentication Strategy": "BASIC_AUTHENTICATION", "Scope": "a b", "FORM.x": "1", "Refresh Window": "30 sec",
	})
	f.Start()
	for _, at := range []string{"", "", "", "/deny", ""} {
		put(f, "", settings{"at": at})
		f.Advance(40 * time.Second)
	}
	var used []string
	for _, response := range f.Output("call", "Response") {
		used = append(used, string(response.Content))
	}
	equal(t, "tokens", fmt.Sprint(used), "[Bearer t1 Bearer t1 Bearer t2 Bearer t4]")
	const grant, refresh = "is grant_type=password&password=p%26&scope=a+b&username=u&x=1", "is grant_type=refresh_token&refresh_token=r%d&scope=a+b&x=1"
	equal(t, "requests", strings.Join(asked, "\n"), fmt.Sprintf("%s\n"+refresh+"\n"+refresh+"\n%s", grant, 1, 2, grant))
}

func TestARefusedGrantShowsNoSecret(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": %q}`, readAll(r.Body))
	})
	f := caller(t, settings{"HTTP URL": url, "Request OAuth2 Access Token Provider": "@tokens"})
	f.Add("tokens", "StandardOauth2AccessTokenProvider", settings{"Authorization Server URL": url + "/token?k=hunter2", "Grant Type": "refresh_token", "Refresh Token": "hunter2"})
	put(f, "", nil)
	f.Run()
	equal(t, "message", only(t, f, "call", "Failure").Attributes["error.message"], `the service "tokens" got no token from `+url+"/token: it answered 400, invalid_grant")
}

// tunnel is a proxy that leads only to target. greet reads a client's request, answers it, and reports whether it is granted.
func tunnel(t *testing.T, target string, greet func(*bufio.Reader, io.Writer) bool) (port string) {
	l := nettest.Listen(t)
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			if in := bufio.NewReader(client); greet(in, client) {
				server, _ := net.Dial("tcp", target)
				go func() { _, _ = io.Copy(server, in); server.Close() }()
				_, _ = io.Copy(client, server)
			}
			client.Close()
		}
	}()
	return nettest.Port(l.Addr().String())
}

func expect(in io.Reader, want string, out io.Writer, answer string) bool {
	got := make([]byte, len(want))
	_, _ = io.ReadFull(in, got)
	_, _ = io.WriteString(out, answer)
	return string(got) == want
}

func TestTunnels(t *testing.T) {
	ca := nettest.NewAuthority(t)
	target := strings.TrimPrefix(serveTLS(t, ca), "https://")
	var port uint16
	_, _ = fmt.Sscan(nettest.Port(target), &port)
	portBytes, address := string([]byte{byte(port >> 8), byte(port)}), fmt.Sprint("localhost:", port)
	connect := func(in *bufio.Reader, out io.Writer) bool {
		r, err := http.ReadRequest(in)
		if err != nil || r.Host != address || r.Header.Get("Proxy-Authorization") != "Basic dTpw" {
			_, _ = io.WriteString(out, "HTTP/1.1 407 Who\r\n\r\n")
			return false
		}
		return expect(in, "", out, "HTTP/1.1 200 OK\r\n\r\n")
	}
	for _, c := range []struct {
		properties settings
		greet      func(*bufio.Reader, io.Writer) bool
		failure    string
	}{
		{settings{"Proxy Type": "HTTP", "Proxy User Password": "p"}, connect, ""},
		{settings{"Proxy Type": "HTTP", "Proxy User Password": "wrong"}, connect, "it answered 407"},
		{settings{"SOCKS Version": "SOCKS4"}, func(in *bufio.Reader, out io.Writer) bool {
			return expect(in, "\x04\x01"+portBytes+"\x00\x00\x00\x01u\x00localhost\x00", out, "\x00Z\x00\x00\x00\x00\x00\x00")
		}, ""},
		{settings{"Proxy User Password": "p"}, func(in *bufio.Reader, out io.Writer) bool {
			return expect(in, "\x05\x02\x00\x02", out, "\x05\x02") && expect(in, "\x01\x01u\x01p", out, "\x01\x00") &&
				expect(in, "\x05\x01\x00\x03\x09localhost"+portBytes, out, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
		}, ""},
	} {
		f := caller(t, settings{"HTTP URL": "https://" + address, "SSL Context Service": "@keys", "Proxy Configuration Service": "@proxy"})
		ca.AddService(f, "keys")
		f.Add("proxy", "StandardProxyConfigurationService", merged(settings{
			"Proxy Type": "SOCKS", "Proxy Server Host": "127.0.0.1", "Proxy Server Port": tunnel(t, target, c.greet), "Proxy User Name": "u",
		}, c.properties))
		put(f, "", nil)
		if f.Run(); c.failure == "" {
			equal(t, "answer", string(only(t, f, "call", "Response").Content), "HTTP/2.0 keys")
		} else {
			contains(t, only(t, f, "call", "Failure").Attributes["error.message"], c.failure)
		}
	}
}

func TestTheProxyOfAnOldFlow(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, r.Header["Proxy-Authorization"])
	})
	f := invoke(t, settings{
		"Remote URL": "http://orders.invalid/a", "Proxy Host": "127.0.0.1", "Proxy Port": nettest.Port(proxy), "invokehttp-proxy-user": "u", "invokehttp-proxy-password": "p",
	}, "", nil)
	equal(t, "request", string(only(t, f, "call", "Response").Content), "http://orders.invalid/a[Basic dTpw]")
}
