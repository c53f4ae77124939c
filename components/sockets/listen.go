package sockets

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/components/internal/netio"
	"millrace/proc"
	"millrace/service/tlscontext"
)

// listenSettings are the properties that the listeners share.
type listenSettings struct {
	device, delimiterText *proc.Prop[string]
	longest, socketBuffer *proc.Prop[int64]
	queueSize, batchSize  *proc.Prop[int]
	charset               *proc.Prop[encoding.Encoding]
	delimiter             []byte
}

const portDoc = "The port. With 0 the system picks one, and the card shows it."

func declareListener(s *proc.Spec, delimiterName string) *listenSettings {
	const longestMessage, longestQueue = 1 << 30, 10_000_000
	p := &listenSettings{
		device: s.String("Local Network Interface").Optional().Env().
			Doc("An interface such as eth0, or an address such as 0.0.0.0 for all. If unset, the server's own address, or with no server, loopback."),
		longest: s.Size("Receive Buffer Size").Default("65507 B").Check(proc.AtLeast[int64](1)).Check(proc.AtMost[int64](longestMessage)).
			Doc("The longest message. A longer one is discarded, with a warning."),
		queueSize: s.Int("Max Size of Message Queue").Default("10000").Check(proc.AtLeast(1)).Check(proc.AtMost(longestQueue)).
			Doc("How many messages may wait in memory to become FlowFiles. Then no more are read."),
		socketBuffer: s.Size("Max Size of Socket Buffer").Default("1 MB").Doc("How much the system is asked to keep of what is not yet read."),
		charset:      s.Charset("Character Set").Default("UTF-8").Doc("That of the messages, for the delimiter and for parsing. The content stays as it was sent."),
		batchSize: s.Int("Max Batch Size").Default("1").Check(proc.AtLeast(1)).
			Doc("How many messages to take at a time. Those of one sender share a FlowFile. A batch ends at a pause of 20 ms, or after a second."),
		delimiterText: s.String(delimiterName).Default(`\n`).Doc(`What stands between messages, in a batch and over TCP. It may have \n, \r and \t.`),
	}
	s.Validate(func() (err error) {
		p.delimiter, err = encodeDelimiter(p.delimiterText.Name(), p.delimiterText.Get(), p.charset.Get())
		return err
	})
	return p
}

var escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")

func encodeDelimiter(name, text string, in encoding.Encoding) ([]byte, error) {
	if text == "" {
		return nil, nil // and no byte order mark
	}
	delimiter, err := in.NewEncoder().Bytes([]byte(escapes.Replace(text)))
	if err != nil {
		return nil, fmt.Errorf("%q is %s, which the character set cannot write", name, proc.Quote(text))
	}
	return delimiter, nil
}

// declareTLS returns the server's configuration, which is nil without a service.
func declareTLS(s *proc.Spec, when ...proc.Cond) func() (*tls.Config, error) {
	service := tlscontext.Declare(s).When(when...).Doc("The server's key, and who may vouch for clients. With it the port speaks only TLS.")
	clients := s.Enum("Client Auth", string(tlscontext.Want), string(tlscontext.Required), string(tlscontext.None)).Default(string(tlscontext.Required)).
		When(service.Is()).Doc("Whether clients show a certificate.")
	return func() (*tls.Config, error) {
		if !service.IsSet() {
			return nil, nil
		}
		return service.Get().ServerTLS(tlscontext.ClientAuth(clients.Get()))
	}
}

func declareWorkers(s *proc.Spec) *proc.Prop[int] {
	return s.Int("Worker Threads").Was("Max Number of TCP Connections").Default("2").Check(proc.AtLeast(1)).
		Doc("Tunes NiFi's threads. Here each connection is read by itself, so no value changes anything.")
}

// address prefers an interface's IPv4 address.
func (p *listenSettings) address(c *proc.Ctx, port int) (string, error) {
	name := p.device.Get()
	if _, err := netip.ParseAddr(name); err == nil || name == "" {
		return netio.BindAddress(c, name, port), nil
	}
	var addresses []net.Addr
	device, err := net.InterfaceByName(name)
	if err == nil {
		addresses, err = device.Addrs()
	}
	var chosen net.IP
	for _, a := range addresses {
		if network, ok := a.(*net.IPNet); ok && chosen.To4() == nil && (chosen == nil || network.IP.To4() != nil) {
			chosen = network.IP
		}
	}
	if err != nil || chosen == nil {
		return "", fmt.Errorf("%q is %s, and this host has no such interface with an address", p.device.Name(), proc.Quote(name))
	}
	return netio.Address(chosen.String(), port), nil
}

// produce makes a FlowFile for each sender in the next batch, and has label route it.
// A message that is empty counts only within a batch, and only if keepEmpty.
func (r *receiver) produce(c *proc.Ctx, out *proc.Out, keepEmpty bool, label func(f *proc.File, first message)) error {
	for made := false; !made; {
		batch := r.take(c, r.batchSize.Get())
		if len(batch) == 0 {
			return nil
		}
		for _, joined := range r.join(batch, keepEmpty) {
			if len(joined.data) == 0 {
				continue
			}
			f := out.New().Received(r.scheme + "://" + net.JoinHostPort(joined.from.host, r.port))
			if err := f.WriteBytes(joined.data); err != nil {
				return err
			}
			label(f, joined)
			made = true
		}
		c.Count("Messages Received", int64(len(batch)))
	}
	return nil
}

// join makes one message of those from each host and certificate.
func (r *receiver) join(batch []message, keepEmpty bool) (joined []message) {
	if len(batch) == 1 {
		return batch
	}
	places := map[sender]int{}
	for _, m := range batch {
		key := *m.from
		key.port = ""
		switch i, ok := places[key]; {
		case len(m.data) == 0 && !keepEmpty:
		case ok:
			joined[i].data = append(append(joined[i].data, r.delimiter...), m.data...)
		default:
			places[key], joined = len(joined), append(joined, message{bytes.Clone(m.data), m.from})
		}
	}
	return joined
}

const successCounter = "FlowFiles Transferred to Success"
