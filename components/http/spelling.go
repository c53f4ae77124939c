package http

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
)

// Attributes are named after headers, and flows refer to them as the other side spells them: ${http.headers.x-api-version}.
// net/http keeps only its own spelling, X-Api-Version. So a connection of HTTP/1 keeps a copy of each head that it reads.
// The copy gives nothing but the case of the names that net/http has found.

// A tappedConn copies what it reads to a transcript, while it has one.
type tappedConn struct {
	net.Conn
	secure  *tls.ConnectionState // nil without TLS
	current atomic.Pointer[transcript]
}

// tap returns conn as net/http is to see it. It knows HTTP/2, whose names are all in lower case, by a bare *tls.Conn.
func tap(conn net.Conn, allowed protocols) (net.Conn, error) {
	secured, ok := conn.(*tls.Conn)
	if !ok {
		return &tappedConn{Conn: conn}, nil
	}
	switch state := secured.ConnectionState(); {
	case state.NegotiatedProtocol == "h2":
		return conn, nil
	case allowed == http2:
		conn.Close()
		return nil, errors.New("the other side does not speak HTTP/2")
	default:
		return &tappedConn{Conn: conn, secure: &state}, nil
	}
}

func (c *tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if t := c.current.Load(); t != nil {
		t.add(p[:n])
	}
	return n, err
}

// CloseWrite lets net/http end a connection without a reset, which could overtake a refusal.
func (c *tappedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (c *tappedConn) record() *transcript {
	t := &transcript{}
	c.current.Store(t)
	return t
}

// A transcript is the start of one request or response.
type transcript struct {
	mu    sync.Mutex
	bytes []byte
}

func (t *transcript) add(p []byte) {
	const longest = 32 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes = append(t.bytes, p[:min(len(p), longest-len(t.bytes))]...)
}

// spellings returns the names of a header as they were sent, by Go's spelling. t is nil for HTTP/2.
func (t *transcript) spellings(header http.Header) map[string]string {
	names := make(map[string]string, len(header))
	if t == nil {
		for key := range header {
			names[key] = strings.ToLower(key)
		}
		return names
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for line := range bytes.Lines(t.bytes) {
		if name, _, ok := bytes.Cut(line, []byte(":")); ok && len(names) < len(header) {
			if key := http.CanonicalHeaderKey(string(name)); header[key] != nil && names[key] == "" {
				names[key] = string(name)
			}
		}
	}
	for key := range header {
		if names[key] == "" {
			names[key] = key
		}
	}
	return names
}
