// Package listen puts an HTTP handler on a port: TLS and its certificates, timeouts, and a clean stop.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The limits of a connection. None bounds a whole request, which may be a long download or an event stream.
const (
	MaxHeaderBytes = 64 << 10
	HeaderWithin   = 10 * time.Second
	StallLimit     = time.Minute // for a body or an answer to make no progress
	IdleLimit      = 2 * time.Minute
	FinishWithin   = 10 * time.Second // for requests under way when the server stops
)

// An Address is where to listen.
type Address struct {
	TLS  bool
	Host string // empty for every interface
	Port int    // 0 for any that is free
}

// ParseAddress reads a URL. Its error continues a sentence that ends with the text.
func ParseAddress(text string) (Address, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return Address{}, errors.New(`which is not an address. Write it like "https://127.0.0.1:8443", or "https://0.0.0.0:8443" for every interface`)
	}
	if u.Path != "" && u.Path != "/" {
		return Address{}, errors.New("which has a path. Leave it out; a proxy's path goes in --proxy-prefix")
	}
	a := Address{TLS: u.Scheme == "https", Host: u.Hostname(), Port: 80}
	if a.TLS {
		a.Port = 443
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return Address{}, errors.New("whose port is above 65535")
		}
		a.Port = int(port)
	}
	return a, nil
}

func (a Address) hostPort() string { return net.JoinHostPort(a.Host, strconv.Itoa(a.Port)) }

// URL returns the address as a browser on this machine can use it.
func (a Address) URL() string {
	if a.Host == "" || net.ParseIP(a.Host).IsUnspecified() {
		a.Host = "127.0.0.1"
	}
	u := url.URL{Scheme: "http", Host: a.hostPort()}
	if a.TLS {
		u.Scheme = "https"
	}
	return u.String()
}

// A Port is bound, and holds connections until it is served.
type Port struct {
	Address  // with the port that was chosen
	listener net.Listener
}

// Open binds a port.
func Open(a Address) (*Port, error) {
	listener, err := net.Listen("tcp", a.hostPort())
	if errors.Is(err, errInUse) {
		return nil, fmt.Errorf("%s is already in use, perhaps by NiFi or another Millrace. Stop that program, or choose another port with --listen", a.hostPort())
	} else if err != nil {
		return nil, fmt.Errorf("%w. Choose another address with --listen", err)
	}
	a.Port = listener.Addr().(*net.TCPAddr).Port
	return &Port{a, listener}, nil
}

// Local reports whether only this machine can reach the port.
func (p *Port) Local() bool { return p.listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

// Close frees the port.
func (p *Port) Close() error { return p.listener.Close() }

// Serve answers requests until ctx ends, and then lets those under way finish. secure is nil for plain HTTP.
// The context of a GET ends with ctx, which is how an event stream learns of it.
func (p *Port) Serve(ctx context.Context, handler http.Handler, secure *tls.Config, logger *slog.Logger) error {
	server := &http.Server{
		Handler:           endingReads(ctx, withoutStalls(handler, StallLimit)),
		TLSConfig:         secure,
		MaxHeaderBytes:    MaxHeaderBytes,
		ReadHeaderTimeout: HeaderWithin,
		IdleTimeout:       IdleLimit,
		HTTP2:             &http.HTTP2Config{WriteByteTimeout: StallLimit},
		ErrorLog:          log.New(serverLog{logger}, "", 0),
	}
	failed := make(chan error, 1)
	go func() {
		if secure != nil {
			failed <- server.ServeTLS(tlsOnly{p.listener}, "", "")
		} else {
			failed <- server.Serve(p.listener)
		}
	}()
	defer server.Close()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	finishing, cancel := context.WithTimeout(context.Background(), FinishWithin)
	defer cancel()
	if server.Shutdown(finishing) != nil {
		logger.Warn(fmt.Sprintf("Requests that did not finish within %v were cut off", FinishWithin))
	}
	return nil
}

func endingReads(stop context.Context, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(stop, cancel)()
			r = r.WithContext(ctx)
		}
		next.ServeHTTP(w, r)
	})
}

// serverLog demotes what any stranger can cause, such as the failed handshake of a browser that has yet to accept the certificate.
type serverLog struct{ *slog.Logger }

func (l serverLog) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if strings.HasPrefix(text, "http: panic") || strings.HasPrefix(text, "http2: panic") || strings.HasPrefix(text, "http: Accept") {
		l.Error(text)
	} else {
		l.Debug(text)
	}
	return len(line), nil
}
