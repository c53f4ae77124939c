package sockets

import (
	"io"

	"millrace/proc"
	"millrace/record"
	"millrace/service/tlscontext"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutTCP", putTCP) }

func putTCP(s *proc.Spec) proc.Run {
	const whole, byRecord = "FLOWFILE_ORIENTED", "RECORD_ORIENTED"
	s.Doc("Sends each FlowFile's content, or its records, over a TCP connection.\n\n" +
		"TCP has no acknowledgement, so success means that the system has taken the bytes.").Stable()
	s.Tags("socket", "client", "stream", "send", "tls")
	p := declareSender(s, "15 seconds")
	once := s.Bool("Connection Per FlowFile").Default("false").Doc("Close the connection after each FlowFile.")
	secure := tlscontext.Declare(s).Doc("The certificates to trust, and one to show. With it the connection is TLS.")
	strategy := s.Enum("Transmission Strategy", whole, byRecord).Default(whole).Doc("Send the content as it is, or its records as the writer writes them, with no array round them.")
	delimiter := s.String("Outgoing Message Delimiter").Optional().When(strategy.Is(whole)).Doc(`What to send after the content. It may have \n, \r and \t.`).PerFile()
	charset := s.Charset("Character Set").Default("UTF-8").Env().When(strategy.Is(whole)).Doc("That of the delimiter.")
	reader := proc.Use[record.Reading](s, "Record Reader").When(strategy.Is(byRecord)).Doc("Parses the content. If it cannot, nothing is sent.")
	writer := proc.Use[record.Writing](s, "Record Writer").When(strategy.Is(byRecord)).Doc("Writes what is sent.")
	success := s.Rel("success", "The FlowFile, once it is sent.")
	s.Failure("failure", "The FlowFile, penalized. A part of it may have been sent.").Penalizes()
	transmitted := s.Writes("record.count.transmitted", "How many records were sent, and 0 for content as it is.")
	receiver := proc.Open(s, func(*proc.Ctx) (*outlet, error) { return p.outlet("tcp", secure.Get(), once.Get()), nil })

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		content, count := f.Content(), int64(0)
		text, err := delimiter.For(f)
		if err != nil {
			return err
		}
		end, err := encodeDelimiter(delimiter.Name(), text, charset.Get())
		if err == nil && strategy.Get() == byRecord {
			scratch := f.Child(proc.Content{})
			defer scratch.Drop()
			err = scratch.Write(func(w io.Writer) (err error) {
				count, err = record.Rewrite(w, f, reader.Get(), writer.Get(), func(w record.Writer) { record.OmitFrame(w) })
				return err
			})
			content = scratch.Content()
		}
		if err != nil {
			return err
		}
		f.To(success).SetInt(transmitted, count).Sent(receiver.Get().uri)
		return yieldAfter(c, receiver.Get().send(c.Context(), func(w io.Writer) error {
			_, err := content.WriteTo(w)
			if err == nil {
				_, err = w.Write(end)
			}
			return err
		}))
	})
}

// yieldAfter rests the processor if the receiver has failed, so that it does not fail a whole queue at once.
func yieldAfter(c *proc.Ctx, err error) error {
	if err != nil {
		c.Yield()
	}
	return err
}
