package sockets

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/lang/syslog"
	"millrace/proc"
	"millrace/service/tlscontext"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutSyslog", putSyslog) }

func putSyslog(s *proc.Spec) proc.Run {
	s.Doc("Sends a syslog message for each FlowFile, made of its attributes.\n\n" +
		"The message is `<PRIORITY>VERSION TIMESTAMP HOSTNAME BODY`, and over TCP a newline follows it. One with a line break in it is invalid, so data never becomes a second message.").Stable()
	s.Tags("logs", "rfc3164", "rfc5424", "udp", "tcp", "send")
	p := declareSender(s, "5 seconds")
	p.socketBuffer.Was("Send Buffer Size").Env()
	protocol := s.Enum("Protocol", "TCP", "UDP").Default("UDP").Doc("What the receiver speaks.")
	secure := tlscontext.Declare(s).Doc("The certificates to trust, and one to show. With it the connection is TLS, which needs TCP.")
	batch := s.Int("Batch Size").Default("25").Check(proc.AtLeast(1)).Env().Doc("How many FlowFiles to send in one run.")
	charset := s.Charset("Character Set").Default("UTF-8").Env().Doc("That of the messages.")
	form := syslogForm{
		s.String("Message Priority").AllowEmpty().Doc("The facility times 8, plus the severity.").PerFile(),
		s.String("Message Version").Optional().AllowEmpty().Doc("1 for RFC 5424.").PerFile(),
		s.String("Message Timestamp").Default("${now():format('MMM d HH:mm:ss')}").AllowEmpty().Doc(`Like "Mar 3 10:11:12" or "2026-03-03T10:11:12Z".`).PerFile(),
		s.String("Message Hostname").Default("${hostname(true)}").AllowEmpty().Doc("The host that the message is about.").PerFile(),
		s.String("Message Body").AllowEmpty().Doc("The rest of the message.").PerFile(),
	}
	s.Validate(func() error {
		if secure.IsSet() && protocol.Get() == "UDP" {
			return fmt.Errorf("%q is set, and there is no TLS over UDP. Set %q to TCP", secure.Name(), protocol.Name())
		}
		return nil
	})
	success := s.Rel("success", "The FlowFile, once its message is sent.")
	invalid := s.Rel("invalid", "The FlowFile, if its parts make no syslog message.").Failing().AlsoWrites(proc.ErrorAttribute)
	s.Failure("failure", "The FlowFile, if its message cannot be sent.")
	receiver := proc.Open(s, func(*proc.Ctx) (*outlet, error) {
		return p.outlet(strings.ToLower(protocol.Get()), secure.Get(), false), nil
	})

	return proc.Batch(batch.Get, func(c *proc.Ctx, files []*proc.File) error {
		o := receiver.Get()
		for i, f := range files {
			data, err := form.message(f, charset.Get(), o.network == "tcp")
			if err != nil {
				f.FailTo(invalid, err)
				continue
			}
			if err = o.send(c.Context(), func(w io.Writer) error { _, err := w.Write(data); return err }); err == nil {
				f.To(success).Sent(o.uri)
				continue
			}
			// The rest would each wait out the same timeout.
			for _, rest := range files[i:] {
				rest.Stay()
			}
			if c.Yield(); c.Context().Err() == nil {
				f.Fail(err)
			}
			break
		}
		return nil
	})
}

// A syslogForm is the priority, version, timestamp, host name and body.
type syslogForm [5]*proc.PerFile[string]

func (form syslogForm) message(f *proc.File, in encoding.Encoding, stream bool) (data []byte, err error) {
	var parts [len(form)]string
	for i, property := range form {
		if parts[i], err = property.For(f); err != nil {
			return nil, err
		} else if strings.ContainsAny(parts[i], "\r\n") {
			return nil, fmt.Errorf("%q is %s, which has a line break", property.Name(), proc.Quote(parts[i]))
		}
	}
	if parts[1] != "" {
		parts[1] += " "
	}
	text := "<" + parts[0] + ">" + parts[1] + strings.Join(parts[2:], " ")
	if _, err := syslog.Parse(text); err != nil {
		return nil, fmt.Errorf("%s is no syslog message: %w", proc.Quote(text), err)
	}
	if stream {
		text += "\n"
	}
	if data, err = in.NewEncoder().Bytes([]byte(text)); err != nil {
		return nil, errors.New(proc.Quote(text) + " has a character that the character set lacks")
	} else if !stream {
		err = checkDatagram(int64(len(data)))
	}
	return data, err
}
