package recordops

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"millrace/components/internal/loglevel"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.RegisterService("org.apache.nifi.record.sink.LoggingRecordSink", loggingRecordSink) }

func loggingRecordSink(s *proc.Spec) proc.Enable[loggingSink] {
	s.Doc("Writes each record to the log, as a message of the processor that sends it.").Stable().Pure()
	s.Tags("log", "debug", "print")
	sink := loggingSink{
		writer: proc.Use[record.Writing](s, "Record Writer").Was("record-sink-record-writer").Doc("Writes each record, as a set of its own."),
		level:  loglevel.Declare(s, "Log Level").Was("logsink-log-level").Default("INFO").Doc("The level of the messages."),
	}
	return func(*proc.Ctx) (loggingSink, error) { return sink, nil }
}

type loggingSink struct {
	writer *proc.Service[record.Writing]
	level  *proc.Prop[string]
}

func (s loggingSink) Send(c *proc.Ctx, records record.Reader, attributes el.Scope) (string, error) {
	schema, err := s.writer.Get().Schema(attributes, records.Schema())
	if err != nil {
		return "", err
	}
	for batch := new(record.Batch); c.Context().Err() == nil; {
		if err = records.Read(batch); errors.Is(err, io.EOF) {
			return "log://", nil
		}
		for i := 0; i < batch.Len() && err == nil; i++ {
			err = s.log(c, batch.Rows()[i:i+1], schema, attributes)
		}
		if err != nil {
			return "", err
		}
	}
	return "", c.Context().Err()
}

func (s loggingSink) log(c *proc.Ctx, row []record.Record, schema *record.Schema, attributes el.Scope) error {
	var text strings.Builder
	w, err := s.writer.Get().NewWriter(&text, schema, attributes)
	if err != nil {
		return err
	}
	record.OmitFrame(w)
	if err := cmp.Or(w.Write(row), w.Close()); err != nil {
		return err
	}
	loglevel.Log(c, s.level.Get(), strings.TrimSuffix(text.String(), "\n"))
	return nil
}
