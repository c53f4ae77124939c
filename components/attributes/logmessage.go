package attributes

import (
	"errors"
	"strings"

	"millrace/lang/el"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.LogMessage", logMessage) }

func logMessage(s *proc.Spec) proc.Run {
	s.Doc("Writes a message to the log for each FlowFile.\n\n" +
		`Line breaks and control characters that an expression gives are written as escapes such as \n, ` +
		"so data cannot pose as a line of the log.").Stable().Pure()
	s.Tags("debug", "print", "bulletin")
	level := proc.Parsed(s, "Log Level", parseLevel).Was("log-level").Default("info").
		Doc("`trace`, `debug`, `info`, `warn` or `error`, in either letter case. With any other, the FlowFile stays queued.").PerFile()
	prefix := s.String("Log Prefix").Was("log-prefix").Optional().Doc("Goes directly before the message.").PerFile()
	message := s.String("Log Message").Was("log-message").Optional().Doc("The message.").PerFile()
	success := s.Rel("success", "Every FlowFile, unchanged.")

	compose := func(f el.Scope) (string, error) {
		start, err := prefix.ForEscaped(f, escape)
		if err != nil {
			return "", err
		}
		if strings.TrimSpace(start) == "" {
			start = ""
		}
		rest, err := message.ForEscaped(f, escape)
		return start + rest, err
	}
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		f.To(success)
		at, err := level.For(f)
		if err != nil || !c.Logs(at) {
			return err
		}
		text, err := compose(f)
		if err == nil {
			c.Log(at, text)
		}
		return err
	})
}

func parseLevel(text string) (proc.Level, error) {
	level, ok := logLevels[strings.ToLower(text)]
	if !ok {
		return 0, errors.New("which is not trace, debug, info, warn or error")
	}
	return level, nil
}
