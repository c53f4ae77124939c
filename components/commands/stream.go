package commands

import (
	"bytes"
	"io"
	"time"

	"millrace/proc"
)

// maxLine is the most of an unfinished line that waits for its end.
const maxLine = 1 << 20

// A stream is a command that runs on from one batch to the next. While no batch takes its output, it waits to write.
type stream struct {
	c   *proc.Ctx
	run func(*proc.Ctx, io.Writer) error

	chunks chan []byte // nil unless the command runs
	ended  chan error
	line   []byte // the start of one
	sawCR  bool
}

// Write hands the command's output over to collect.
func (s *stream) Write(p []byte) (int, error) {
	select {
	case s.chunks <- bytes.Clone(p):
		return len(p), nil
	case <-s.c.Context().Done():
		return 0, s.c.Context().Err()
	}
}

// collect writes the lines that come in some time, or until the processor stops. It takes all of that time even if the
// command ends, unless it is hasty: that is what spaces out the runs of a short command.
func (s *stream) collect(w io.Writer, period time.Duration, hasty bool) error {
	if s.chunks == nil {
		s.chunks, s.ended = make(chan []byte), make(chan error, 1)
		go func() { s.ended <- proc.Guard(func() error { return s.run(s.c, s) }) }()
	}
	ctx, over := s.c.Context(), time.After(period)
	for {
		select {
		case chunk := <-s.chunks:
			if err := s.writeLines(w, chunk); err != nil {
				return err
			}
		case err := <-s.ended:
			if s.chunks = nil; ctx.Err() != nil {
				return nil //nolint:nilerr // the processor's stop ended the command
			}
			if err == nil && len(s.line) > 0 {
				_, err = w.Write(append(s.line, '\n'))
			}
			if s.line, s.sawCR = nil, false; err != nil || hasty {
				return err
			}
		case <-over:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// writeLines turns each kind of line end into a line feed, and keeps back what follows the last.
func (s *stream) writeLines(w io.Writer, chunk []byte) error {
	whole := 0
	for _, b := range chunk {
		if b != '\r' && b != '\n' {
			s.line = append(s.line, b)
		} else if b == '\r' || !s.sawCR {
			s.line = append(s.line, '\n')
			whole = len(s.line)
		}
		s.sawCR = b == '\r'
	}
	if len(s.line)-whole > maxLine {
		whole = len(s.line)
	}
	if whole == 0 {
		return nil
	}
	_, err := w.Write(s.line[:whole])
	s.line = append(s.line[:0], s.line[whole:]...)
	return err
}

// Close waits for the command, which the processor's stop has ended.
func (s *stream) Close() error {
	if s.chunks != nil {
		<-s.ended //nolint:errcheck // it says no more than that
	}
	return nil
}
