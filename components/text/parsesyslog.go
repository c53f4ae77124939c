package text

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/lang/syslog"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ParseSyslog", parseSyslog) }

func parseSyslog(s *proc.Spec) proc.Run {
	s.Doc("Sets attributes from the header of a syslog message in the format of RFC 3164 or RFC 5424.\n\n" +
		"The content must be one message on one line, so put SplitText before a log file. All that follows the host name is the body.").Stable().Pure()
	s.Tags("syslog", "logs", "rfc3164", "parse")
	p := declareSyslog(s, syslog.Parse)
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		m, err := p.accept(c, f)
		if err != nil {
			return err
		}
		for _, part := range [...][2]string{{p.version, m.Version}, {p.timestamp, m.Timestamp}, {p.hostname, m.Hostname}} {
			if part[1] != "" {
				f.Set(part[0], part[1])
			}
		}
		f.Set(p.body, m.Body)
		return nil
	})
}

// A syslogParser is what the two syslog processors share.
type syslogParser struct {
	parse   func(string) (syslog.Message, error)
	charset *proc.Prop[encoding.Encoding]
	success *proc.Rel
	scratch proc.TaskLocal[workspace]

	priority, severity, facility, version, timestamp, hostname, body string // attributes
}

func declareSyslog(s *proc.Spec, parse func(string) (syslog.Message, error)) *syslogParser {
	p := &syslogParser{
		parse: parse, charset: declareCharset(s), scratch: proc.PerTask[workspace](s),
		success:   s.Rel("success", "The FlowFile, with the message's parts as attributes."),
		priority:  s.Writes("syslog.priority", "The number in angle brackets."),
		severity:  s.Writes("syslog.severity", "The priority's severity, from 0 for an emergency to 7 for debugging."),
		facility:  s.Writes("syslog.facility", "The priority's facility, as a number."),
		version:   s.Writes("syslog.version", "The format's version, if the message has one."),
		timestamp: s.Writes("syslog.timestamp", "The time, as it was sent."),
		hostname:  s.Writes("syslog.hostname", "The host that the message names."),
		body:      s.Writes("syslog.body", "The rest of the message."),
	}
	s.Failure("failure", "The FlowFile, unchanged, if it is not such a message.")
	return p
}

// accept parses the content, and routes the FlowFile with its priority.
func (p *syslogParser) accept(c *proc.Ctx, f *proc.File) (syslog.Message, error) {
	text, err := readText(c, p.scratch.For(c), f.Content(), p.charset.Get())
	if err != nil {
		return syslog.Message{}, err
	}
	m, err := p.parse(strings.TrimPrefix(text, byteOrderMark))
	if err != nil {
		return m, fmt.Errorf("it is not a syslog message of this format: %w", err)
	}
	f.To(p.success).Set(p.priority, m.Priority).SetInt(p.severity, int64(m.Severity())).SetInt(p.facility, int64(m.Facility()))
	return m, nil
}
