package sockets

import (
	"io"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutUDP", putUDP) }

func putUDP(s *proc.Spec) proc.Run {
	s.Doc("Sends each FlowFile's content as one UDP datagram, of up to 65,507 bytes.\n\n" +
		"UDP has no acknowledgement, so success does not mean that it has arrived. For a FlowFile without content nothing is sent.").Stable()
	s.Tags("socket", "client", "datagram", "send")
	p := declareSender(s, "15 seconds")
	success := s.Rel("success", "The FlowFile, once it is sent.")
	s.Failure("failure", "The FlowFile, penalized, if it is too large or cannot be sent.").Penalizes()
	receiver := proc.Open(s, func(*proc.Ctx) (*outlet, error) { return p.outlet("udp", nil, false), nil })
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		if err := checkDatagram(f.Size()); err != nil {
			return err
		}
		f.To(success).Sent(receiver.Get().uri)
		return yieldAfter(c, receiver.Get().send(c.Context(), func(w io.Writer) error {
			_, err := f.Content().WriteTo(w)
			return err
		}))
	})
}
