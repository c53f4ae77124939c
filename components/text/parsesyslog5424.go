package text

import (
	"fmt"

	"millrace/lang/syslog"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ParseSyslog5424", parseSyslog5424) }

func parseSyslog5424(s *proc.Spec) proc.Run {
	s.Doc("Sets attributes from every part of a syslog message in the format of RFC 5424, its structured data too.\n\n" +
		"The content must be one message, so put SplitText before a log file.").Stable().Pure()
	s.Tags("syslog", "logs", "rfc5424", "structured data", "parse")
	p := declareSyslog(s, syslog.Parse5424)
	nils := s.Enum("NIL Policy", "OMIT", "NULL", "DASH").Was("nil_policy").Default("NULL").
		Doc(`What a part that is "-" gives. Under DASH its attribute is "-". An attribute cannot be null, so under the others it is not set.`)
	withBody := s.Bool("Include Message Body in Attributes").Was("include_policy").Default("true").Doc("Set syslog.body.")
	appName := s.Writes("syslog.appName", "The application that sent the message.")
	procID := s.Writes("syslog.procid", "Its process id.")
	messageID := s.Writes("syslog.messageid", "The kind of message.")
	const structured = "syslog.structuredData."
	s.Writes(structured+"ID.NAME", "Each value of the structured data, with its backslashes. Of two with one name, the last counts.")

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		m, err := p.accept(c, f)
		if err != nil {
			return err
		}
		for _, part := range [...][2]string{
			{p.version, m.Version}, {p.timestamp, m.Timestamp}, {p.hostname, m.Hostname}, {appName, m.AppName}, {procID, m.ProcID}, {messageID, m.MessageID},
		} {
			if part[1] != "" {
				f.Set(part[0], part[1])
			} else if nils.Get() == "DASH" {
				f.Set(part[0], "-")
			}
		}
		var set captureCount
		for _, element := range m.Data {
			for _, param := range element.Params {
				name := structured + element.ID + "." + param.Name
				if set.add(name, param.Value); set.err() != nil {
					return fmt.Errorf("its structured data: %w", set.err())
				}
				f.Set(name, param.Value)
			}
		}
		if withBody.Get() && m.Body != "" {
			f.Set(p.body, m.Body)
		}
		return nil
	})
}
