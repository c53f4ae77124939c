package http

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/text/encoding/charmap"

	"millrace/components/internal/netio"
	"millrace/service/proxyconfig"
	"millrace/service/tlscontext"
)

// A route is how a client gets to servers.
type route struct {
	secure    tlscontext.Provider // nil for the system's trust
	proxy     proxyconfig.Proxy
	protocols protocols
	timeout   time.Duration // to connect, with any handshake
}

// transport makes its own TLS connections, and so its own tunnels, since it must tap them.
func (r route) transport() *http.Transport {
	return &http.Transport{
		DialContext: r.dialPlain, DialTLSContext: r.dialTLS, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20,
		Proxy: func(request *http.Request) (*url.URL, error) {
			if request.URL.Scheme == "https" {
				return nil, nil
			}
			return r.proxy.URL(), nil
		},
	}
}

func (r route) dialPlain(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := netio.Within(ctx, r.timeout)
	defer cancel()
	if r.proxy.Kind == proxyconfig.HTTP {
		r.proxy = proxyconfig.Proxy{} // the address is the proxy's own
	}
	conn, err := r.proxy.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return tap(conn, http1)
}

func (r route) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := netio.Within(ctx, r.timeout)
	defer cancel()
	conn, err := r.proxy.DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	host, _, _ := net.SplitHostPort(address) // it has been dialled
	config := tlscontext.Client(r.secure, host)
	config.NextProtos = r.protocols.alpn()
	secured := tls.Client(conn, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return tap(secured, r.protocols)
}

// withoutURL takes off what a client adds to an error, which is the URL with any secret in its query.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// basicAuthorization is in ISO-8859-1, as NiFi sends it, unless that lacks a character.
func basicAuthorization(user, password string) string {
	pair := user + ":" + password
	if latin, err := charmap.ISO8859_1.NewEncoder().String(pair); err == nil {
		pair = latin
	}
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
}
