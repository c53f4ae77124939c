package tests

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"millrace/vfs"
)

// A served is the real program as a server, and a client of it that keeps no cookies.
type served struct {
	*invocation
	url    string
	client *http.Client
}

const (
	serveTLS   = "serve --listen https://127.0.0.1:0"
	servePlain = "serve --listen http://127.0.0.1:0"
)

func (w *workdir) serve(commandLine string) *served {
	w.t.Helper()
	s := &served{invocation: w.start(commandLine).waitToSay("Millrace is at ")}
	s.url = s.said(`Millrace is at (\S+)/nifi `)
	trusted := x509.NewCertPool()
	if certificate, err := os.ReadFile(w.at("data/tls/certificate.pem")); err == nil {
		trusted.AppendCertsFromPEM(certificate)
	}
	s.client = &http.Client{Timeout: hangsAfter, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}
	return s
}

func (s *served) said(pattern string) string {
	s.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(s.String())
	if found == nil {
		s.t.Fatalf("it does not say %s:\n%s", pattern, s)
	}
	return found[1]
}

// ask sends a request such as "GET /nifi", whose answer must have this status and each of these texts.
func (s *served) ask(operation, token string, form url.Values, status int, says ...string) string {
	s.t.Helper()
	method, path, _ := strings.Cut(operation, " ")
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(form.Encode()))
	must(s.t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	answer, err := s.client.Do(request)
	must(s.t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(s.t, err)
	for _, text := range append(says, "") {
		if answer.StatusCode != status || !strings.Contains(string(body), text) {
			s.t.Fatalf("%s: got %s %s, want %d with %q", operation, answer.Status, body, status, text)
		}
	}
	return string(body)
}

func (s *served) signIn(user, password string, status int) string {
	s.t.Helper()
	return s.ask("POST /nifi-api/access/token", "", url.Values{"username": {user}, "password": {password}}, status)
}

func (w *workdir) token() string {
	w.t.Helper()
	words := strings.Fields(w.run("token", 0))
	return words[len(words)-1]
}

func (w *workdir) passwd(input string, args ...string) (string, error) {
	command := exec.Command(binary(w.t), append([]string{"passwd"}, args...)...)
	command.Dir, command.Stdin = w.path, strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

const whoAmI = "GET /nifi-api/flow/current-user"

func TestServeFromItsFirstStart(t *testing.T) {
	w := newWorkdir(t)
	s := w.serve(serveTLS + " --log-level trace")
	user, password, link := s.said(`User: +(\S+)`), s.said(`Password: (\S+)`), url.Values{"secret": {s.said(`/nifi/#link=(\S+)`)}}
	s.ask("GET /", "", nil, 200, "<title>Millrace")
	s.ask("GET /nifi/icon.svg", "", nil, 200)
	s.ask("GET /health", "", nil, 200, "ok")
	for _, path := range []string{"/nifi-api/flow/about", "/nifi/../web.go", "/nifi/../index.html", "/nifi/missing", "/elsewhere"} {
		s.ask("GET "+path, "", nil, 401)
	}
	linked := s.ask("POST /nifi-api/millrace/access/link", "", link, 201)
	s.ask("POST /nifi-api/millrace/access/link", "", link, 400, "has been used")
	s.ask(whoAmI, linked, nil, 200, user)
	s.ask("DELETE /nifi-api/access/logout", linked, nil, 200)
	kept := s.signIn(user, password, 201)

	plain := *s
	plain.url = strings.Replace(s.url, "https", "http", 1)
	plain.ask("GET /nifi", "", nil, 400, s.url+"/nifi")
	w.run(serveTLS, 3, "Stop the Millrace that is using it")
	w.run("serve --data other --listen "+s.url, 2, "already in use")

	output := s.signal(syscall.SIGTERM).ends(0)
	stored := ""
	for _, content := range contentsOf(t, w.at("data")) {
		stored += content
	}
	for _, secret := range []string{password, link.Get("secret")} {
		if strings.Count(output, secret) != 1 || strings.Contains(stored, secret) || strings.Contains(output, kept) {
			t.Errorf("a secret is logged or stored:\n%s", output)
		}
	}

	again := w.serve(serveTLS)
	again.client = s.client // it trusts the first certificate
	again.ask(whoAmI, kept, nil, 200, user)
	again.ask(whoAmI, linked, nil, 401, "signed out")
	again.signIn(user, password, 201)
	if strings.Contains(again.String(), "Password") {
		t.Errorf("the second start made credentials:\n%s", again)
	}
}

func TestPasswdAndTokenBeforeAndBesideTheServer(t *testing.T) {
	w := newWorkdir(t)
	_, err := w.passwd("the first password\n")
	must(t, err)
	early := w.token()
	s := w.serve(servePlain)
	if strings.Contains(s.String(), "Password") {
		t.Errorf("the start made credentials:\n%s", s)
	}
	s.ask(whoAmI, "", nil, 401)
	s.ask(whoAmI, early, nil, 200, `"admin"`)
	s.signIn("admin", "the first password", 201)

	if output, err := w.passwd("short\n"); err == nil || !strings.Contains(output, "Nothing was changed") {
		t.Errorf("a short password: %v, %s", err, output)
	}
	s.ask(whoAmI, early, nil, 200)
	_, err = w.passwd("\ufeffthe second password\r\n", "--user", "ops")
	must(t, err)
	s.ask(whoAmI, early, nil, 401)
	s.signIn("admin", "the first password", 400)
	s.signIn("ops", "the second password", 201)
	s.ask(whoAmI, w.token(), nil, 200, `"ops"`)
}

func TestPasswdAsRootLeavesTheFilesToTheFoldersOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as another user")
	}
	w := newWorkdir(t)
	must(t, os.Mkdir(w.at("data"), 0o700))
	must(t, os.Chown(w.at("data"), 54321, 54321))
	if output, err := w.passwd("a password for another"); err != nil {
		t.Fatal(output)
	}
	for _, name := range []string{"data/access", "data/access/credentials.json"} {
		info, err := os.Stat(w.at(name))
		must(t, err)
		if owner := vfs.DetailsOf(info).Owner; owner != "54321" {
			t.Errorf("%s belongs to %s", name, owner)
		}
	}
}

func TestServeReadsNiFisProperties(t *testing.T) {
	w := newWorkdir(t)
	w.write("conf/nifi.properties", `nifi.web.http.host=127.0.0.1
nifi.web.http.port=0
nifi.flowfile.repository.directory=./flowfiles
nifi.content.repository.directory.default=./content
nifi.ui.banner.text=<b>Production</b>
nifi.sensitive.props.key=not-to-be-shown
millrace.memory=1 MB
`)
	w.env = []string{"MILLRACE_CONFIG=conf/nifi.properties", "MILLRACE_MEMORY=2 MB", "MILLRACE_BANER_COLOR=red"}
	s := w.serve("serve")
	s.ask("GET /nifi", "", nil, 200, "&lt;b&gt;Production")
	shown := s.ask("GET /nifi-api/millrace/settings", w.token(), nil, 200, "nifi.sensitive.props.key",
		`{"name":"memory","value":"2 MB","source":"environment","origin":"MILLRACE_MEMORY"`)
	if len(contentsOf(t, w.at("content"))) == 0 || contentsOf(t, w.at("flowfiles"))["access/credentials.json"] == "" {
		t.Error("the folders are not those of the file")
	}
	shown += s.signal(syscall.SIGINT).ends(0, "2 keys: millrace.memory, nifi.sensitive.props.key", "Did you mean MILLRACE_BANNER_COLOR?")
	if strings.Contains(shown, "not-to-be-shown") {
		t.Errorf("a secret shows:\n%s", shown)
	}
	w.write("conf/nifi.properties", "millrace.listn=http://127.0.0.1:0")
	w.run("serve", 2, "Did you mean millrace.listen?")
}

func TestServeBehindAProxy(t *testing.T) {
	for name, c := range map[string]struct {
		flags         string
		strips, tells bool
	}{
		"that strips the prefix and names it": {"", true, true},
		"that strips the prefix silently":     {" --proxy-prefix /etl", true, false},
		"that passes the prefix on":           {" --proxy-prefix /etl", false, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newWorkdir(t).serve(servePlain + c.flags)
			inner, err := url.Parse(s.url)
			must(t, err)
			var handler http.Handler = &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(inner)
				r.SetXForwarded()
				if c.tells {
					r.Out.Header.Set("X-Forwarded-Prefix", "/etl")
				}
			}}
			if c.strips {
				handler = http.StripPrefix("/etl", handler)
			}
			mux := http.NewServeMux()
			mux.Handle("/etl/", handler)
			proxy := httptest.NewTLSServer(mux)
			defer proxy.Close()
			s.url, s.client = proxy.URL+"/etl", proxy.Client()
			s.client.Jar, err = cookiejar.New(nil)
			must(t, err)

			s.ask("GET /", "", nil, 200, `<base href="/etl/nifi/">`)
			s.ask("GET /nifi/icon.svg", "", nil, 200)
			s.signIn(s.said(`User: +(\S+)`), s.said(`Password: (\S+)`), 201)
			s.ask("GET /nifi-api/process-groups/root", "", nil, 200, `"uri":"`+s.url+"/nifi-api/process-groups/")
			s.ask("DELETE /nifi-api/access/logout", "", nil, 200)
			s.ask(whoAmI, "", nil, 401, "Sign in first")
		})
	}
}
