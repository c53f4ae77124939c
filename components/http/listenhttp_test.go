package http

import (
	"bytes"
	"compress/gzip"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"millrace/components/internal/nettest"
	"millrace/components/packaging/flowpack"
	"millrace/proc/proctest"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

// A site is a flow whose processor "listen" listens, and a client of it.
type site struct {
	*proctest.Flow
	t      testing.TB
	client *http.Client
	url    string
}

func newSite(t testing.TB, kind string, properties settings) *site {
	s := &site{Flow: proctest.New(t), t: t}
	s.Add("listen", kind, merged(settings{"Listening Port": "0"}, properties))
	s.secure(nil, false)
	return s
}

func (s *site) secure(config *tls.Config, useHTTP2 bool) {
	transport := &http.Transport{TLSClientConfig: config, ForceAttemptHTTP2: useHTTP2, MaxIdleConnsPerHost: 100}
	s.client = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	s.t.Cleanup(transport.CloseIdleConnections)
}

func (s *site) start(names ...string) *site {
	s.Start(names...)
	nettest.Address(s.t, s, "listen")
	s.url = strings.TrimSuffix(strings.Fields(s.Note("listen"))[2], ",")
	return s
}

type answer struct {
	status int // 0 if there was none
	body   string
	header http.Header
}

// ask sends headers, which are names and values in turn, as they are spelled.
func (s *site) ask(method, path, body string, headers ...string) answer {
	request, err := http.NewRequest(method, s.url+path, strings.NewReader(body))
	nettest.Check(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header[headers[i]] = append(request.Header[headers[i]], headers[i+1])
	}
	if request.Header["Transfer-Encoding"] != nil {
		request.ContentLength = -1
	}
	response, err := s.client.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	return answer{response.StatusCode, readAll(response.Body), response.Header}
}

func (s *site) post(body string, headers ...string) int {
	return s.ask("POST", "", body, headers...).status
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

const (
	formType = "multipart/form-data; boundary=B"
	form     = "--B\r\nContent-Disposition: form-data; name=\"b\"\r\n\r\nfield\r\n" +
		"--B\r\nContent-Disposition: form-data; name=\"up\"; filename=\"../a.txt\"\r\nContent-Type: text/plain\r\n\r\na longer file\r\n--B--\r\n"
)

func TestWhatIsPosted(t *testing.T) {
	s := newSite(t, "ListenHTTP", settings{"HTTP Headers for Attributes": "x-.*|Content-Type", "Return Code": "202", "Multipart Read Buffer Size": "8 B"})
	s.Schedule("listen", "period", "1 hour")
	s.start()
	var pack bytes.Buffer
	for _, name := range []string{"one", "two"} {
		nettest.Check(t, flowpack.V3.Write(&pack, settings{"filename": name, "uuid": "theirs"}, strings.NewReader(name), 3))
	}
	large := strings.Repeat("large", 100_000)
	for _, status := range []int{
		s.post("plain", "x-Shop", "north", "content-type", "text/csv", "filename", "a.csv", "Other", "1"),
		s.post("", "x-shop", "again"), s.post(large), s.post(zipped("unzipped"), "Content-Encoding", "gzip"),
		s.post(strings.TrimSpace(form), "Content-Type", formType), s.post(pack.String(), "Content-Type", "application/flowfile-v3", "filename", "pack"),
	} {
		equal(t, "status", status, 202)
	}
	files := s.Output("listen", "success")
	for i, want := range []string{"plain", "", large, "unzipped", "field", "a longer file", "one", "two"} {
		equal(t, "content", string(files[i].Content), want)
	}
	equal(t, "FlowFiles", len(files), 8)
	has(t, files[0], settings{"x-Shop": "north", "Content-Type": "text/csv", "filename": "a.csv", "Other": "-", "restlistener.request.uri": "/contentListener", "restlistener.remote.user.dn": "none"})
	has(t, files[1], settings{"x-shop": "again"})
	has(t, files[5], settings{
		"http.multipart.name": "up", "http.multipart.filename": "a.txt", "http.multipart.size": "13", "http.multipart.content.type": "text/plain",
		"http.multipart.fragments.sequence.number": "2", "http.multipart.fragments.total.number": "2", "http.headers.multipart.Content-Type": "text/plain",
	})
	has(t, files[7], settings{"filename": "two"})
}

func TestRefusalsLeaveNothing(t *testing.T) {
	s := newSite(t, "ListenHTTP", settings{"Maximum Request Size": "100 KB", "Multipart Request Max Size": "300 B"}).start()
	large := strings.Repeat("x", 100<<10+1)
	for what, c := range map[string][2]int{
		"path":          {s.ask("POST", "/other", "a").status, 404},
		"method":        {s.ask("PUT", "", "a").status, 405},
		"head":          {s.ask("HEAD", "", "").status, 200},
		"health":        {s.ask("GET", "/healthcheck", "").status, 200},
		"large":         {s.post(large), 413},
		"large, chunks": {s.post(large, "Transfer-Encoding", "chunked"), 413},
		"large, zipped": {s.post(zipped(large), "Content-Encoding", "gzip"), 413},
		"not zipped":    {s.post("plain", "Content-Encoding", "gzip"), 400},
		"cut zip":       {s.post(zipped("some text")[:20], "Content-Encoding", "gzip"), 400},
		"large form":    {s.post(form+large[:300], "Content-Type", formType), 413},
		"cut form":      {s.post(form[:len(form)-12], "Content-Type", formType), 400},
		"cut header":    {s.post(form[:strings.Index(form, "Content-Type")], "Content-Type", formType), 400},
		"bad package":   {s.post("NiFiFF3 and no more", "Content-Type", "application/flowfile-v3"), 400},
		"long headers":  {s.post("a", "X-Long", large[:9000]), 431},
	} {
		equal(t, what, c[0], c[1])
	}
	equal(t, "FlowFiles", len(s.Output("listen", "success")), 0)
	contains(t, fmt.Sprint(s.Logs("listen")), `"POST /contentListener/other" from 127.0.0.1 got 404`)
	contains(t, s.ask("POST", "", "plain", "Content-Encoding", "gzip").body, "does not start with a gzip header")
	contains(t, s.ask("POST", "", zipped("some text")[:20], "Content-Encoding", "gzip").body, "ends too early")
}

func TestAStalledClientHoldsUpNobody(t *testing.T) {
	s := newSite(t, "ListenHTTP", settings{"Idle Connection Timeout": "1 sec"}).start()
	var stalled []net.Conn
	for _, text := range []string{"POST /contentListener HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf", ""} {
		conn, err := net.Dial("tcp", nettest.Address(t, s, "listen"))
		nettest.Check(t, err)
		defer conn.Close()
		_, _ = io.WriteString(conn, text)
		stalled = append(stalled, conn)
	}
	equal(t, "status", s.post("whole"), 200)
	contains(t, readAll(stalled[0]), "408 Request Timeout")
	equal(t, "answer to silence", readAll(stalled[1]), "")
	equal(t, "content", string(only(t, s.Flow, "listen", "success").Content), "whole")
}

func TestRecordsAreConverted(t *testing.T) {
	s := newSite(t, "ListenHTTP", settings{"Record Reader": "@json", "Record Writer": "@csv", "Base Path": "", "Max Data to Receive per Second": "1 MB"})
	s.Add("json", "JsonTreeReader", nil)
	s.Add("csv", "CSVRecordSetWriter", nil)
	equal(t, "status", s.start().post(`[{"a":1},{"a":`), 400)
	equal(t, "status", s.post(`[{"a":1},{"a":2}]`), 200)
	equal(t, "content", string(only(t, s.Flow, "listen", "success").Content), "a\n1\n2\n")
}

func TestAHoldCountsOnceConfirmed(t *testing.T) {
	s := newSite(t, "ListenHTTP", settings{"Base Path": "/"}).start()
	held := s.ask("POST", "/", "held", "x-prefer-acknowledge-uri", "true")
	equal(t, "status", held.status, 303)
	equal(t, "FlowFiles", len(s.Output("listen", "success")), 0)
	equal(t, "confirmed", s.ask("DELETE", held.header.Get("Location"), "").status, 200)
	equal(t, "twice", s.ask("DELETE", held.body, "").status, 404)

	s.Set("listen", settings{"Max Unconfirmed Flowfile Time": "1 millis"})
	held = s.start().ask("POST", "/", "late", "x-prefer-acknowledge-uri", "true")
	nettest.Eventually(t, "the expiry", func() bool { return strings.Contains(fmt.Sprint(s.Logs("listen")), "did not confirm") })
	equal(t, "late", s.ask("DELETE", held.body, "").status, 404)
	equal(t, "content", string(only(t, s.Flow, "listen", "success").Content), "held")
}

func TestListenOverTLS(t *testing.T) {
	ca := nettest.NewAuthority(t)
	s := newSite(t, "ListenHTTP", settings{
		"SSL Context Service": "@keys", "HTTP Protocols": "H2_HTTP_1_1", "Authorized Subject DN Pattern": "CN=ada, .*",
		"Listening Port for Health Check Requests": "0", "HTTP Headers for Attributes": "x-.*",
	})
	ca.AddService(s, "keys")
	s.start()
	stranger := ca.Config("")
	stranger.Certificates = nettest.NewAuthority(t).Config("ada").Certificates
	for _, c := range []struct {
		config   *tls.Config
		useHTTP2 bool
		want     int
	}{{ca.Config("ada"), false, 200}, {ca.Config("ada"), true, 200}, {ca.Config("eve"), true, 403}, {stranger, false, 0}, {ca.Config(""), false, 0}} {
		s.secure(c.config, c.useHTTP2)
		equal(t, "status", s.post("a", "x-Odd", "1"), c.want)
		s.client.CloseIdleConnections()
	}
	files := s.Output("listen", "success")
	equal(t, "FlowFiles", len(files), 2)
	has(t, files[0], settings{"x-Odd": "1", "restlistener.remote.user.dn": "CN=ada, O=Mill", "restlistener.remote.issuer.dn": "CN=Test CA"})
	has(t, files[1], settings{"x-odd": "1"})

	_, health, _ := strings.Cut(s.Note("listen"), "health at ")
	s.url = health + "/contentListener"
	equal(t, "health", s.ask("GET", "/healthcheck", "").body, "OK")
	equal(t, "a post to the health port", s.post("a"), 404)

	s.Set("listen", settings{"Client Authentication": "WANT"})
	equal(t, "no certificate", s.start().post("a"), 403)
}

func TestAFullQueueGets503(t *testing.T) {
	s := newSite(t, "ListenHTTP", nil)
	s.Add("next", "UpdateAttribute", nil)
	s.ConnectLimited("listen", "success", "next", 2)
	s.start("listen")
	equal(t, "statuses", fmt.Sprint(s.post("a"), s.post("b"), s.post("c")), "200 200 503")
	equal(t, "with room", s.start().post("d"), 200)
	s.Advance(0)
	equal(t, "FlowFiles", len(s.Output("next", "success")), 3)
}

func TestADiskThatIsFullGets503(t *testing.T) {
	s := newSite(t, "ListenHTTP", nil).start()
	s.Mem().SetCapacity(4 << 20)
	if status := s.post(strings.Repeat("x", 4<<20)); status != 503 && status != 0 { // the client may see the connection close first
		t.Errorf("the status is %d", status)
	}
	contains(t, fmt.Sprint(s.Logs("listen")), "got 503")
	equal(t, "FlowFiles", len(s.Output("listen", "success")), 0)
}

// crowd posts from many connections at once, and calls took with each body that gets 200.
func (s *site) crowd(connections int, next func() (body string, ok bool), took func(body string)) {
	var clients sync.WaitGroup
	for range connections {
		clients.Go(func() {
			for body, ok := next(); ok; body, ok = next() {
				if s.post(body) == 200 {
					took(body)
				}
			}
		})
	}
	clients.Wait()
}

func TestWhatGot200SurvivesAPowerCut(t *testing.T) {
	s := newSite(t, "ListenHTTP", nil).start()
	var sent atomic.Int64
	var mu sync.Mutex
	var promised []string
	var disk *memfs.FS
	s.crowd(16, func() (string, bool) {
		n := sent.Add(1)
		return strconv.FormatInt(n, 10) + strings.Repeat(" ", []int{0, 2000, 100_000}[n%3]), n <= 200
	}, func(body string) {
		mu.Lock()
		defer mu.Unlock()
		if disk == nil {
			if promised = append(promised, body); len(promised) == 100 {
				disk = s.Mem().PowerCut(memfs.Nothing)
			}
		}
	})
	s.Crash(disk)
	kept := map[string]bool{}
	for _, f := range s.Output("listen", "success") {
		kept[string(f.Content)] = true
	}
	for _, body := range promised {
		equal(t, "kept: "+strings.TrimSpace(body), kept[body], true)
	}
}

func TestRequestsShareFlushes(t *testing.T) {
	const requests = 320
	s := newSite(t, "ListenHTTP", nil).start()
	var sent, taken, flushes atomic.Int64
	s.Mem().SetHook(func(op memfs.Op) error {
		if op.Kind == memfs.Sync {
			flushes.Add(1)
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	})
	s.crowd(32, func() (string, bool) { return "a", sent.Add(1) <= requests }, func(string) { taken.Add(1) })
	if taken.Load() != requests || flushes.Load() == 0 || flushes.Load() > requests/2 {
		t.Errorf("%d requests took %d flushes", taken.Load(), flushes.Load())
	}
}

// BenchmarkListenHTTP posts 1 KB bodies on 64 connections to a real disk. The clients share its processors.
func BenchmarkListenHTTP(b *testing.B) {
	s := newSite(b, "ListenHTTP", nil)
	s.FS, s.DataDir = vfs.OS, b.TempDir()
	s.start()
	body := strings.Repeat("x", 1024)
	var sent, taken atomic.Int64
	b.ResetTimer()
	s.crowd(64, func() (string, bool) { return body, sent.Add(1) <= int64(b.N) }, func(string) { taken.Add(1) })
	b.StopTimer()
	equal(b, "requests", taken.Load(), int64(b.N))
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "requests/s")
	s.Stop()
}
