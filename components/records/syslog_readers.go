package records

import (
	"millrace/proc"
	"millrace/record"
	"millrace/record/logs"
)

func init() {
	proc.RegisterService("org.apache.nifi.syslog.SyslogReader", syslogReader)
	proc.RegisterService("org.apache.nifi.syslog.Syslog5424Reader", syslog5424Reader)
}

func syslogReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads a syslog message of RFC 3164 or 5424 from each line. " +
		"The fields are priority, severity, facility, version, timestamp, hostname and body, all strings.")
	return declareSyslog(s, false)
}

func syslog5424Reader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads a syslog message of RFC 5424 from each line. The fields are priority, severity, facility, version, timestamp, hostname, " +
		"body, appName, procid, messageid and structuredData, which is a map of maps.")
	return declareSyslog(s, true)
}

func declareSyslog(s *proc.Spec, rfc5424 bool) proc.Enable[record.Reading] {
	s.Stable().Pure().Tags("syslog", "logs", "record", "reader", "parse")
	charset := s.Charset("Character Set").Default("UTF-8").Doc("That of the content, unless it has a byte order mark.")
	raw := s.Bool("Raw Message").Was("syslog-5424-reader-raw-message").Default("false").Doc("Keep each line in the field _raw.")
	return func(*proc.Ctx) (record.Reading, error) { return logs.NewSyslog(rfc5424, raw.Get(), charset.Get()), nil }
}
