package sockets

import (
	"fmt"
	"net"
	"net/netip"

	"millrace/components/internal/netio"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ListenUDP", listenUDP) }

func listenUDP(s *proc.Spec) proc.Run {
	s.Doc("Makes FlowFiles of UDP datagrams.\n\n" +
		"UDP cannot hold a sender back. While the queue after it is full, datagrams wait in memory, and once that is full too they are lost, with a warning. " +
		"A crash loses those that are not yet flushed. A stop loses none that has arrived.").Stable()
	s.Tags("socket", "server", "datagram")
	port := netio.DeclarePort(s, "Port").Env().Doc(portDoc)
	p := declareListener(s, "Batching Message Delimiter")
	p.delimiterText.Was("Message Delimiter")
	onlyHost := s.String("Sending Host").Optional().Env().Doc("Take datagrams from this host and port only.")
	onlyPort := netio.DeclarePort(s, "Sending Host Port").Optional().Env().Doc("The port that it sends from.")
	s.Validate(func() error {
		if onlyHost.IsSet() != onlyPort.IsSet() {
			return fmt.Errorf("%q and %q go together. Set both, or neither", onlyHost.Name(), onlyPort.Name())
		}
		return nil
	})
	success := s.Rel("success", "A datagram or a batch.")
	host := s.Writes("udp.sender", "The sender's address after a slash, as in NiFi: /192.0.2.7.")
	hostPort, ownPort := s.Writes("udp.sender.port", "The port that it sent from."), s.Writes("udp.port", "The port that it sent to.")
	socket := proc.Open(s, func(c *proc.Ctx) (*receiver, error) {
		var only netip.AddrPort
		if onlyHost.IsSet() {
			address, err := net.ResolveUDPAddr("udp", netio.Address(onlyHost.Get(), onlyPort.Get()))
			if err != nil {
				return nil, fmt.Errorf("%q cannot be found: %w", onlyHost.Name(), err)
			}
			only = unmapped(address.AddrPort())
		}
		return p.listenUDP(c, port.Get(), only)
	})
	return proc.Listen(func(c *proc.Ctx, out *proc.Out) error {
		r := socket.Get()
		return r.produce(c, out, true, func(f *proc.File, m message) {
			f.To(success).Set(host, "/"+m.from.host).Set(hostPort, m.from.port).Set(ownPort, r.port)
			c.Count(successCounter, 1)
		})
	})
}
