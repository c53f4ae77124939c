package sockets

import (
	"millrace/components/internal/netio"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ListenTCP", listenTCP) }

func listenTCP(s *proc.Spec) proc.Run {
	s.Doc("Accepts TCP connections, and makes FlowFiles of the messages between their delimiters.\n\n" +
		"While the queue after it is full it stops reading, which holds senders back. TCP has no acknowledgement, so a crash loses the messages " +
		"that are not yet flushed. A stop loses none that has arrived.").Stable()
	s.Tags("socket", "server", "stream", "lines", "tls")
	port := netio.DeclarePort(s, "Port").Env().Doc(portDoc)
	p := declareListener(s, "Batching Message Delimiter")
	p.delimiterText.Was("Message Delimiter")
	idle := s.Duration("Idle Connection Timeout").Was("idle-timeout").Default("0 seconds").
		Doc("How long a client may send nothing before its connection is closed. With 0 it stays for as long as it answers TCP's keep-alive.")
	secure := declareTLS(s)
	declareWorkers(s)
	s.Enum("Pool Receive Buffers", "True", "False").Was("pool-receive-buffers").WasValue("true", "True").WasValue("false", "False").Default("True").
		Doc("Tunes NiFi's memory. Here each connection has one buffer, so no value changes anything.")
	s.Migrate(func(properties map[string]string) { delete(properties, "max-receiving-threads") })
	success := s.Rel("success", "A message or a batch, without a delimiter at its end.")
	host, ownPort := s.Writes("tcp.sender", "The client's address."), s.Writes("tcp.port", "The port that it connected to.")
	subject := s.Writes("client.certificate.subject.dn", "The subject of its certificate, if it showed one.")
	issuer := s.Writes("client.certificate.issuer.dn", "That certificate's issuer.")
	socket := proc.Open(s, func(c *proc.Ctx) (*receiver, error) {
		config, err := secure()
		if err != nil {
			return nil, err
		}
		return p.listenTCP(c, port.Get(), config, idle.Get())
	})
	return proc.Listen(func(c *proc.Ctx, out *proc.Out) error {
		r := socket.Get()
		return r.produce(c, out, true, func(f *proc.File, m message) {
			if f.To(success).Set(host, m.from.host).Set(ownPort, r.port); m.from.issuer != "" {
				f.Set(subject, m.from.subject).Set(issuer, m.from.issuer)
			}
			c.Count(successCounter, 1)
		})
	})
}
