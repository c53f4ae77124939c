package sockets

import (
	"fmt"
	"net/netip"

	"millrace/components/internal/netio"
	"millrace/lang/syslog"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ListenSyslog", listenSyslog) }

func listenSyslog(s *proc.Spec) proc.Run {
	s.Doc("Receives syslog messages over UDP or TCP, and sets attributes from their headers, in the format of RFC 3164 or RFC 5424.\n\n" +
		"Over TCP, messages end at the delimiter. What ListenTCP and ListenUDP say of back pressure, crashes and stops holds here too.").Stable()
	s.Tags("logs", "rfc3164", "rfc5424", "udp", "tcp", "server")
	protocol := s.Enum("Protocol", "TCP", "UDP").Default("UDP").Doc("What senders speak.")
	overTCP := protocol.Is("TCP")
	tcpPort := netio.DeclarePort(s, "TCP Port").Env().When(overTCP).Doc(portDoc)
	udpPort := netio.DeclarePort(s, "UDP Port").Env().When(protocol.Is("UDP")).Doc(portDoc)
	p := declareListener(s, "Message Delimiter")
	p.charset.Env()
	parse := s.Bool("Parse Messages").Default("true").Doc("Set attributes from each message. A batch cannot be parsed.")
	secure := declareTLS(s, overTCP)
	declareWorkers(s).When(overTCP)
	s.Migrate(func(properties map[string]string) {
		if port, ok := properties["Port"]; ok {
			properties[tcpPort.Name()], properties[udpPort.Name()] = port, port
		}
		for _, retired := range []string{"Port", "Socket Keep Alive", "socket-keep-alive"} { // keep-alive is always on
			delete(properties, retired)
		}
	})
	s.Validate(func() error {
		if parse.Get() && p.batchSize.Get() > 1 {
			return fmt.Errorf("%q is more than 1, so %q must be false", p.batchSize.Name(), parse.Name())
		}
		return nil
	})
	success := s.Rel("success", "A message or a batch, as it was sent.")
	invalid := s.Rel("invalid", "A message that cannot be parsed, with the reason in "+proc.ErrorAttribute+".")
	host, ownProtocol := s.Writes("syslog.sender", "The sender's address."), s.Writes("syslog.protocol", "TCP or UDP.")
	ownPort, mimeType := s.Writes("syslog.port", "The port that it sent to."), s.Writes("mime.type", "text/plain.")
	describe := declareSyslogParts(s)
	socket := proc.Open(s, func(c *proc.Ctx) (*receiver, error) {
		if protocol.Get() == "UDP" {
			return p.listenUDP(c, udpPort.Get(), netip.AddrPort{})
		}
		config, err := secure()
		if err != nil {
			return nil, err
		}
		return p.listenTCP(c, tcpPort.Get(), config, 0)
	})
	return proc.Listen(func(c *proc.Ctx, out *proc.Out) error {
		r := socket.Get()
		return r.produce(c, out, false, func(f *proc.File, m message) {
			f.Set(host, m.from.host).Set(ownProtocol, protocol.Get()).Set(ownPort, r.port).Set(mimeType, "text/plain")
			if parse.Get() {
				text, _ := p.charset.Get().NewDecoder().Bytes(m.data) // it replaces what it cannot read
				parsed, err := syslog.Parse(string(text))
				if err != nil {
					f.To(invalid).Set(proc.ErrorAttribute, err.Error())
					return
				}
				describe(f, &parsed)
			}
			f.To(success)
			c.Count(successCounter, 1)
		})
	})
}

func declareSyslogParts(s *proc.Spec) func(*proc.File, *syslog.Message) {
	priority := s.Writes("syslog.priority", "The number in angle brackets.")
	severity := s.Writes("syslog.severity", "Its severity, from 0 for an emergency to 7 for debugging.")
	facility := s.Writes("syslog.facility", "Its facility, as a number.")
	version := s.Writes("syslog.version", "The format's version, if the message has one.")
	timestamp := s.Writes("syslog.timestamp", "The time, as it was sent.")
	hostname := s.Writes("syslog.hostname", "The host that the message names.")
	body := s.Writes("syslog.body", "The rest of the message.")
	valid := s.Writes("syslog.valid", "true, on a message that was parsed.")
	return func(f *proc.File, m *syslog.Message) {
		f.Set(priority, m.Priority).SetInt(severity, int64(m.Severity())).SetInt(facility, int64(m.Facility())).Set(body, m.Body).Set(valid, "true")
		for _, part := range [...][2]string{{version, m.Version}, {timestamp, m.Timestamp}, {hostname, m.Hostname}} {
			if part[1] != "" {
				f.Set(part[0], part[1])
			}
		}
	}
}
