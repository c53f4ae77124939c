package listen

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// tlsOnly tells a client that speaks plain HTTP which address to use.
type tlsOnly struct{ net.Listener }

func (l tlsOnly) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &tlsOnlyConn{Conn: conn}, nil
}

// A tlsOnlyConn looks at its first byte as the handshake reads it, and so under the handshake's deadline.
type tlsOnlyConn struct {
	net.Conn
	begun bool
}

func (c *tlsOnlyConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.begun || n == 0 {
		return n, err
	}
	c.begun = true
	if p[0] < 'A' || p[0] > 'Z' { // a method starts with a capital, and a TLS record does not
		return n, err
	}
	c.advise(io.MultiReader(bytes.NewReader(p[:n]), io.LimitReader(c.Conn, MaxHeaderBytes)))
	return 0, errors.New("the client spoke plain HTTP")
}

// advise does not redirect: a script that followed would work, and go on sending its token in the clear first.
func (c *tlsOnlyConn) advise(sent io.Reader) {
	request, err := http.ReadRequest(bufio.NewReader(sent))
	if err != nil {
		return
	}
	if request.ContentLength > 0 && request.Header.Get("Expect") == "" {
		_, _ = io.Copy(io.Discard, request.Body) // closing with bytes unread could lose the answer
	}
	host := request.Host
	if host == "" || !httpguts.ValidHostHeader(host) {
		host = c.LocalAddr().String()
	}
	text := fmt.Sprintf("This port of Millrace speaks HTTPS, and the request was plain HTTP. Use https://%s/nifi\n", host)
	answer := http.Response{
		StatusCode: http.StatusBadRequest, ProtoMajor: 1, ProtoMinor: 1, Close: true, Request: request,
		Header:        http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "X-Content-Type-Options": {"nosniff"}},
		ContentLength: int64(len(text)), Body: io.NopCloser(strings.NewReader(text)),
	}
	_ = answer.Write(c.Conn) // the connection is closed either way
}
