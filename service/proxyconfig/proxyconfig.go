// Package proxyconfig is the service behind a "Proxy Configuration Service" property, and connects through such a proxy.
package proxyconfig

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/proxy"

	"millrace/proc"
)

func init() { proc.NameAPI[Provider]("org.apache.nifi.proxy.ProxyConfigurationService") }

// A Provider says which proxy to use.
type Provider interface {
	Proxy() Proxy
}

// Declare declares the usual optional property.
func Declare(s *proc.Spec) *proc.Service[Provider] {
	return proc.Use[Provider](s, "Proxy Configuration Service").Was("proxy-configuration-service").Optional().
		Doc("The proxy to connect through. Without one the connection is direct, whatever the environment says.")
}

// Of returns p's proxy, or none if p is nil.
func Of(p Provider) Proxy {
	if p == nil {
		return Proxy{}
	}
	return p.Proxy()
}

// A Kind is the protocol that a proxy speaks.
type Kind uint8

// The kinds of proxy.
const (
	Direct Kind = iota
	HTTP
	SOCKS4
	SOCKS5
)

// A Proxy is a way to reach servers. Its zero value connects directly.
type Proxy struct {
	Kind           Kind
	Address        string // host:port
	User, Password string
}

// Proxy makes a Proxy its own Provider.
func (p Proxy) Proxy() Proxy { return p }

// URL returns an HTTP proxy as net/http takes it, with its password, and nil for the other kinds.
func (p Proxy) URL() *url.URL {
	if p.Kind != HTTP {
		return nil
	}
	u := &url.URL{Scheme: "http", Host: p.Address}
	if p.User != "" {
		u.User = url.UserPassword(p.User, p.Password)
	}
	return u
}

// DialContext opens a TCP connection to address. The proxy looks up the name. ctx bounds the opening alone.
func (p Proxy) DialContext(ctx context.Context, network, address string) (conn net.Conn, err error) {
	switch p.Kind {
	case Direct:
		return new(net.Dialer).DialContext(ctx, network, address)
	case HTTP:
		conn, err = p.tunnel(ctx, address, p.askHTTP)
	case SOCKS4:
		conn, err = p.tunnel(ctx, address, p.askSOCKS4)
	case SOCKS5:
		conn, err = p.dialSOCKS5(ctx, address)
	}
	if err != nil {
		return nil, fmt.Errorf("through the proxy %s: %w", p.Address, err)
	}
	return conn, nil
}

func (p Proxy) dialSOCKS5(ctx context.Context, address string) (net.Conn, error) {
	var auth *proxy.Auth
	if p.User != "" {
		auth = &proxy.Auth{User: p.User, Password: p.Password}
	}
	dialer, err := proxy.SOCKS5("tcp", p.Address, auth, new(net.Dialer))
	if err != nil {
		return nil, err
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}

func (p Proxy) tunnel(ctx context.Context, address string, ask func(net.Conn, string) error) (net.Conn, error) {
	if strings.ContainsFunc(address, func(r rune) bool { return r <= ' ' }) {
		return nil, fmt.Errorf("%q is not an address", address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.Address)
	if err != nil {
		return nil, err
	}
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	if err = ask(conn, address); !keep() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p Proxy) askHTTP(conn net.Conn, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if p.User != "" {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(p.User+":"+p.Password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	const longestAnswer = 64 << 10
	response, err := http.ReadResponse(bufio.NewReader(byteByByte{io.LimitReader(conn, longestAnswer)}), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && response.StatusCode/100 != 2 {
		err = errors.New("it answered " + response.Status)
	}
	return err
}

// byteByByte keeps a buffer from reading past the proxy's answer, into the greeting of a server that speaks first.
type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(1, len(p))]) }

// askSOCKS4 gives a name in the way of SOCKS4a.
func (p Proxy) askSOCKS4(conn net.Conn, address string) error {
	host, service, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	port, err := net.LookupPort("tcp", service)
	if err != nil {
		return err
	}
	const version, connect, granted = 4, 1, 90
	ip, name := []byte{0, 0, 0, 1}, host+"\x00"
	if literal, err := netip.ParseAddr(host); err == nil && literal.Is4() {
		ip, name = literal.AsSlice(), ""
	}
	request := append(binary.BigEndian.AppendUint16([]byte{version, connect}, uint16(port)), ip...)
	if _, err := conn.Write(append(request, p.User+"\x00"+name...)); err != nil {
		return err
	}
	var answer [8]byte
	if _, err = io.ReadFull(conn, answer[:]); err == nil && answer[1] != granted {
		err = fmt.Errorf("it refused, with the SOCKS4 code %d", answer[1])
	}
	return err
}
