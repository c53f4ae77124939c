package http

import (
	"context"
	"crypto/tls"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"millrace/components/internal/netio"
	"millrace/proc"
	"millrace/service/tlscontext"
)

// serverSettings are the properties that ListenHTTP and HandleHttpRequest share.
type serverSettings struct {
	host, protocols                                      *proc.Prop[string]
	port                                                 *proc.Prop[int]
	secure                                               *proc.Service[tlscontext.Provider]
	headerSize, bodySize, multipartSize, multipartMemory *proc.Prop[int64]
	idle                                                 *proc.Prop[time.Duration]
}

func declareServer(s *proc.Spec) *serverSettings {
	p := &serverSettings{
		port:   netio.DeclarePort(s, "Listening Port").Env().Doc("The port. With 0 the system picks one, and the card shows it."),
		host:   s.String("Hostname").Optional().Doc("The address to listen on, such as 0.0.0.0 for all. If unset, the server's own, or with no server, loopback."),
		secure: tlscontext.Declare(s).Doc("The server's key, and who may vouch for clients. With it the port speaks only HTTPS."),
	}
	p.protocols = declareProtocols(s, http1, p.secure.Is())
	return p
}

func (p *serverSettings) declareLimits(s *proc.Spec) {
	positive := proc.AtLeast[int64](1)
	p.headerSize = s.Size("Request Header Maximum Size").Default("8 KB").Check(positive).Doc("A request whose line and headers are longer gets 431.")
	p.bodySize = s.Size("Maximum Request Size").Default("1 GB").Check(positive).Doc("A larger body gets 413, and so does one that decompresses to more.")
	p.multipartSize = s.Size("Multipart Request Max Size").Was("multipart-request-max-size").Default("1 MB").Doc("A larger multipart form gets 413.")
	p.multipartMemory = s.Size("Multipart Read Buffer Size").Was("multipart-read-buffer-size").Default("512 KB").
		Doc("How much of a form is kept in memory while it arrives. The rest goes straight to the data folder.")
	p.idle = s.Duration("Idle Connection Timeout").Default("30 sec").Check(proc.AtLeast(time.Millisecond)).
		Doc("How long a client may take over its headers, or send or take nothing, before its connection is closed.")
}

// A server is one open port.
type server struct {
	*serverSettings
	port    net.Listener
	http    http.Server
	url     string
	conns   sync.Map // each net.Conn's *connection
	cancel  context.CancelFunc
	running sync.WaitGroup
	serving sync.RWMutex // handlers hold it for reading, since HTTP/2 does not wait for them
}

// A connection is what a server knows of one.
type connection struct {
	tapped *tappedConn // nil for HTTP/2
	heard  *transcript // of the next request
	closed chan struct{}
	used   sync.Once // a request has begun, or the server is stopping and none will
}

type connectionKey struct{}

// A request is one that a server has read the head of.
type request struct {
	*http.Request
	w     http.ResponseWriter
	heard *transcript
	idle  time.Duration
}

// listen opens a port. handle returns nil once it has answered, and otherwise why it refuses.
func (p *serverSettings) listen(c *proc.Ctx, port int, clients tlscontext.ClientAuth, handle func(*request) error) (_ *server, err error) {
	s, scheme := &server{serverSettings: p}, "http://"
	var secure *tls.Config
	if p.secure.IsSet() {
		if secure, err = p.secure.Get().ServerTLS(clients); err != nil {
			return nil, err
		}
		secure.NextProtos, scheme = protocols(p.protocols.Get()).alpn(), "https://"
	}
	if s.port, err = net.Listen("tcp", netio.BindAddress(c, p.host.Get(), port)); err != nil {
		return nil, err
	}
	complaints := netio.NewComplainer(c)
	s.url, s.http = scheme+s.port.Addr().String(), http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, handle, complaints) }),
		ReadHeaderTimeout: p.idle.Get(), IdleTimeout: p.idle.Get(), MaxHeaderBytes: int(p.headerSize.Get()),
		ErrorLog: log.New(complaining{complaints}, "", 0), ConnState: s.follow,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			known, _ := s.conns.Load(conn)
			return context.WithValue(ctx, connectionKey{}, known)
		},
	}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(c.Context())
	ready := handover{s.port, make(chan net.Conn), ctx}
	s.running.Go(func() { _ = s.http.Serve(ready) }) // it ends with ctx
	s.running.Go(func() { netio.Accept(ctx, s.port, secure, complaints, func(conn net.Conn) { s.adopt(conn, ready) }) })
	return s, nil
}

// adopt gives a connection to net/http, and returns when that is done with it.
func (s *server) adopt(conn net.Conn, ready handover) {
	conn, err := tap(conn, protocols(s.protocols.Get()))
	if err != nil {
		return
	}
	known := &connection{closed: make(chan struct{})}
	if known.tapped, _ = conn.(*tappedConn); known.tapped != nil {
		known.heard = known.tapped.record()
	}
	s.conns.Store(conn, known)
	defer s.conns.Delete(conn)
	// A shutdown would wait for a connection that has never sent anything.
	defer context.AfterFunc(ready.ctx, func() { known.used.Do(func() { conn.Close() }) })()
	select {
	case ready.conns <- conn:
		<-known.closed
	case <-ready.ctx.Done():
	}
}

func (s *server) follow(conn net.Conn, state http.ConnState) {
	switch known, ok := s.conns.Load(conn); {
	case !ok:
	case state == http.StateActive:
		known.(*connection).used.Do(func() {})
	case state == http.StateClosed:
		close(known.(*connection).closed)
	}
}

func (s *server) serve(w http.ResponseWriter, raw *http.Request, handle func(*request) error, complaints *netio.Complainer) {
	if !s.serving.TryRLock() {
		panic(http.ErrAbortHandler) // the server is closed
	}
	defer s.serving.RUnlock()
	r := &request{Request: raw, w: w, idle: s.idle.Get()}
	if known := raw.Context().Value(connectionKey{}).(*connection); known.tapped != nil {
		r.heard, r.TLS = known.heard, known.tapped.secure
		known.tapped.current.Store(nil)
		defer func() { known.heard = known.tapped.record() }()
	}
	if r.ContentLength != 0 {
		r.patientlyRead() // net/http reads what a refusal leaves of the body
	}
	var err error
	if headerSize(raw) > s.headerSize.Get() {
		err = refuse(http.StatusRequestHeaderFieldsTooLarge, "The headers are too long")
	} else {
		err = handle(r)
	}
	if err != nil {
		r.refuse(err, complaints)
	}
}

// headerSize is needed since net/http allows 4 KB more than it is told.
func headerSize(r *http.Request) int64 {
	size := len(r.RequestURI) + len(r.Host)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value) + len(": \r\n")
		}
	}
	return int64(size)
}

// Close gives the answers that are under way a moment to arrive.
func (s *server) Close() error {
	s.cancel()
	s.port.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = s.http.Shutdown(ctx) // what is left is cut off
	_ = s.http.Close()
	s.running.Wait()
	s.serving.Lock() // for good
	return nil
}

// A handover is the listener that net/http sees: it gives connections whose handshake is done.
type handover struct {
	net.Listener
	conns chan net.Conn
	ctx   context.Context
}

func (h handover) Accept() (net.Conn, error) {
	select {
	case conn := <-h.conns:
		return conn, nil
	case <-h.ctx.Done():
		return nil, net.ErrClosed
	}
}

type complaining struct{ *netio.Complainer }

func (w complaining) Write(line []byte) (int, error) {
	w.Warnf("%s", strings.TrimSpace(string(line)))
	return len(line), nil
}
