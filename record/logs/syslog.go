package logs

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"millrace/lang/syslog"
	"millrace/record"
)

// Syslog reads one message from each line that is not blank. It is safe for concurrent use.
type Syslog struct {
	schema       *record.Schema
	charset      encoding.Encoding
	rfc5424, raw bool
}

const timestampField = 4

// NewSyslog returns the format: all the parts of RFC 5424, or else the header that it shares with RFC 3164.
// With raw, a record has its line too.
func NewSyslog(rfc5424, raw bool, charset encoding.Encoding) *Syslog {
	fields, name := stringFields("priority", "severity", "facility", "version", "timestamp", "hostname", "body"), "default-syslog-schema"
	if rfc5424 {
		fields[timestampField].Type, name = &record.Type{Kind: record.KindTimestamp, Scale: 6}, "default-5424-schema"
		fields = append(fields, stringFields("appName", "procid", "messageid")...)
		fields = append(fields, record.Field{Name: "structuredData", Type: record.MapOf(record.MapOf(record.TypeOf(record.KindString)))})
	}
	if raw {
		fields = append(fields, stringFields(rawField)...)
	}
	s := &Syslog{record.NewSchema(fields...), charset, rfc5424, raw}
	s.schema.ID.Name = name
	return s
}

// NewReader implements record.Reading.
func (s *Syslog) NewReader(src record.Source) (record.Reader, error) { return s.Read(src.Open()) }

// Read returns a reader of content.
func (s *Syslog) Read(content *io.SectionReader) (record.Reader, error) {
	in, err := newLines(content, s.charset)
	if err != nil {
		return nil, err
	}
	return record.RowReader(s.schema, func(b *record.Batch) (err error) {
		line := ""
		for strings.TrimSpace(line) == "" {
			if line, err = in.next(); err != nil {
				return err
			}
		}
		row, raw := b.Add(), keep(b, line)
		if row.Line = in.number; s.raw {
			row.Set(s.schema.Len()-1, raw)
		}
		if err := s.fill(row, line); err != nil {
			return record.At(in.number, 0, fmt.Errorf("%w: %w", record.BadValue(line, "is not a syslog message"), err))
		}
		return nil
	}), nil
}

func (s *Syslog) fill(row *record.Record, line string) error {
	parse := syslog.Parse
	if s.rfc5424 {
		parse = syslog.Parse5424
	}
	m, err := parse(line)
	if err != nil {
		return err
	}
	parts := []string{m.Priority, strconv.Itoa(m.Severity()), strconv.Itoa(m.Facility()), m.Version, m.Timestamp, m.Hostname, m.Body}
	if s.rfc5424 {
		parts = append(parts, m.AppName, m.ProcID, m.MessageID)
		row.Set(len(parts), structuredData(m.Data))
	}
	for i, part := range parts {
		if row.Set(i, record.Null()); part != "" {
			row.Set(i, record.StringValue(part))
		}
	}
	if s.rfc5424 && m.Timestamp != "" {
		instant, err := time.Parse(time.RFC3339Nano, m.Timestamp)
		if err != nil {
			return record.BadValue(m.Timestamp, "is not a time")
		}
		row.Set(timestampField, record.TimestampValue(instant))
	}
	return nil
}

// structuredData returns a map of maps. The values of a name that is repeated have commas between them.
func structuredData(elements []syslog.Element) record.Value {
	if len(elements) == 0 {
		return record.Null()
	}
	var ids []string
	names, values := map[string][]string{}, map[[2]string][]string{}
	for _, e := range elements {
		if _, known := names[e.ID]; !known {
			ids, names[e.ID] = append(ids, e.ID), nil
		}
		for _, p := range e.Params {
			key := [2]string{e.ID, p.Name}
			if values[key] = append(values[key], p.Value); len(values[key]) == 1 {
				names[e.ID] = append(names[e.ID], p.Name)
			}
		}
	}
	var outer []record.Value
	for _, id := range ids {
		inner := slices.Grow([]record.Value(nil), 2*len(names[id]))
		for _, name := range names[id] {
			inner = append(inner, record.StringValue(name), record.StringValue(strings.Join(values[[2]string{id, name}], ",")))
		}
		outer = append(outer, record.StringValue(id), record.MapValue(inner))
	}
	return record.MapValue(outer)
}
