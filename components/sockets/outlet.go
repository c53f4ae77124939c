package sockets

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"millrace/components/internal/netio"
	"millrace/lang/units"
	"millrace/proc"
	"millrace/service/tlscontext"
)

// sendSettings are the properties that the senders share.
type sendSettings struct {
	host          *proc.Prop[string]
	port          *proc.Prop[int]
	socketBuffer  *proc.Prop[int64]
	idle, timeout *proc.Prop[time.Duration]
}

func declareSender(s *proc.Spec, idle string) *sendSettings {
	return &sendSettings{
		host:         s.String("Hostname").Default("localhost").Env().Doc("The receiver's name or address."),
		port:         netio.DeclarePort(s, "Port").Env().Doc("Its port."),
		socketBuffer: s.Size("Max Size of Socket Send Buffer").Default("1 MB").Doc("How much the system is asked to keep of what is not yet sent."),
		idle:         s.Duration("Idle Connection Expiration").Default(idle).Env().Doc("How long an unused connection is kept."),
		timeout:      s.Duration("Timeout").Default("10 seconds").Env().Doc("How long connecting may take, and how long the receiver may take nothing."),
	}
}

// An outlet is the connections to one receiver. A task has one of them to itself while it sends.
type outlet struct {
	*sendSettings
	network, uri string
	secure       tlscontext.Provider // nil for plain
	once         bool                // a connection carries one message

	mu    sync.Mutex
	spare []*line
}

func (p *sendSettings) outlet(network string, secure tlscontext.Provider, once bool) *outlet {
	return &outlet{sendSettings: p, network: network, uri: network + "://" + netio.Address(p.host.Get(), p.port.Get()), secure: secure, once: once}
}

// A line is one connection.
type line struct {
	net.Conn
	out    *bufio.Writer
	over   atomic.Bool // either side has closed it
	expiry *time.Timer
}

func (l *line) close() {
	l.over.Store(true)
	l.Close()
}

// longestDatagram is what UDP carries over IPv4.
const longestDatagram = 65507

func checkDatagram(size int64) error {
	if size > longestDatagram {
		return fmt.Errorf("it is %s, and a datagram holds at most %d bytes. Split it, or use TCP", units.Plural(size, "byte"), longestDatagram)
	}
	return nil
}

// send sends what write writes. Over UDP that is one datagram.
func (o *outlet) send(ctx context.Context, write func(io.Writer) error) error {
	l, err := o.borrow(ctx)
	if err == nil {
		keep := context.AfterFunc(ctx, l.close)
		if err = write(struct{ io.Writer }{l.out}); err == nil {
			err = l.out.Flush()
		}
		keep()
		o.giveBack(l, err)
	}
	switch {
	case err == nil || proc.IsRetry(err):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("it cannot be sent to %s: %w", o.uri, err)
}

func (o *outlet) borrow(ctx context.Context) (*line, error) {
	o.mu.Lock()
	for len(o.spare) > 0 {
		l := o.spare[len(o.spare)-1]
		if o.spare = o.spare[:len(o.spare)-1]; l.expiry.Stop() && !l.over.Load() {
			o.mu.Unlock()
			return l, nil
		}
		l.close()
	}
	o.mu.Unlock()
	return o.dial(ctx)
}

func (o *outlet) giveBack(l *line, err error) {
	if err != nil || o.once {
		l.close()
		return
	}
	if l.expiry == nil {
		l.expiry = time.AfterFunc(o.idle.Get(), l.close)
	} else {
		l.expiry.Reset(o.idle.Get())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.spare = append(o.spare, l)
}

func (o *outlet) dial(ctx context.Context) (*line, error) {
	ctx, cancel := netio.Within(ctx, o.timeout.Get())
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, o.network, netio.Address(o.host.Get(), o.port.Get()))
	if err != nil {
		return nil, err
	}
	_ = conn.(interface{ SetWriteBuffer(int) error }).SetWriteBuffer(int(o.socketBuffer.Get())) // a wish, which the system cuts to its own limit
	if o.secure != nil {
		if conn, err = o.handshake(ctx, conn); err != nil {
			return nil, err
		}
	}
	l := &line{Conn: conn, out: bufio.NewWriterSize(netio.Patient{Conn: conn, WriteTimeout: o.timeout.Get()}, 64<<10)}
	if o.network == "tcp" {
		// The first write after the receiver has closed would succeed, and be lost. Only reading tells of that in time.
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			l.over.Store(true)
		}()
	}
	return l, nil
}

// handshake waits a moment for a refusal, since under TLS 1.3 a server judges a client's certificate after the client is done.
func (o *outlet) handshake(ctx context.Context, plain net.Conn) (net.Conn, error) {
	config, asked, began := tlscontext.Client(o.secure, o.host.Get()), false, time.Now()
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		asked = true
		return &append(config.Certificates, tls.Certificate{})[0], nil
	}
	conn := tls.Client(plain, config)
	err := conn.HandshakeContext(ctx)
	if err == nil && asked && conn.ConnectionState().Version >= tls.VersionTLS13 {
		_ = conn.SetReadDeadline(time.Now().Add(100*time.Millisecond + 2*time.Since(began)))
		if _, err = conn.Read(make([]byte, 1)); netio.IsTimeout(err) || err == nil {
			err = conn.SetReadDeadline(time.Time{})
		}
	}
	if err != nil {
		plain.Close()
	}
	return conn, err
}

// Close implements io.Closer.
func (o *outlet) Close() error {
	for _, l := range o.spare {
		l.expiry.Stop()
		l.close()
	}
	return nil
}
