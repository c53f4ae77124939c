package commands

import (
	"bytes"
	"fmt"
	"io"
	"time"

	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ExecuteProcess", executeProcess) }

func executeProcess(s *proc.Spec) proc.Run {
	s.Doc("Runs a command on its schedule, and makes a FlowFile of its output, if there is any.\n\n" + lifetimeDoc + "\n\n" +
		"The command gets no input. An exit status other than 0 is logged as a warning.").Stable().Restricted(proc.ExecuteCode)
	s.Tags("script", "shell", "exec", "program", "source")
	x := &process{}
	x.path = s.String("Command").Env().Doc("The program: a path, or a name to look for on the PATH.")
	x.arguments = s.String("Command Arguments").Optional().Env().Doc("The arguments. Double quotes keep a delimiter inside one, and are dropped.")
	x.delimiter = declareDelimiter(s, " ")
	x.dir = s.String("Working Directory").Optional().AllowEmpty().Env().Doc("The folder in which it runs, which is made if need be.")
	x.batch = s.Duration("Batch Duration").Optional().
		Doc("For a command that goes on writing text: each run takes the whole lines of so long a time, each ended by a line feed. " +
			"A command that has ended is started again. Without this a run waits for the end, and a stop discards the output so far.")
	x.merge = s.Bool("Redirect Error Stream").Default("false").Doc("Take the error output too. Otherwise its lines are logged as warnings.")
	mimeType := s.String("MIME Type").Was("Output MIME type").Optional().Doc("The `mime.type` of the output, unless it comes in batches.")
	x.env = s.Dynamic("An environment variable.").CheckName(checkVariableName).Strings()
	success := s.Rel("success", "The output.")
	pathAttribute := s.Writes("command", "The program.")
	argumentsAttribute := s.Writes("command.arguments", "Its arguments, if it has any.")
	s.Serial(x.batch.Is())
	streams := proc.Open(s, func(c *proc.Ctx) (*stream, error) { return &stream{c: c, run: x.run}, nil })

	return proc.Source(func(c *proc.Ctx, out *proc.Out) error {
		f, running := out.New(), streams.Get()
		err := f.Write(func(w io.Writer) error {
			if x.batch.IsSet() {
				return running.collect(w, x.batch.Get(), c.Draining())
			}
			return x.run(running.c, w)
		})
		if err != nil || f.Size() == 0 {
			f.Drop()
			return err
		}
		if f.To(success).Set(pathAttribute, x.path.Get()); x.arguments.IsSet() {
			f.Set(argumentsAttribute, x.arguments.Get())
		}
		if mimeType.IsSet() && !x.batch.IsSet() {
			f.Set("mime.type", mimeType.Get())
		}
		return nil
	})
}

type process struct {
	path, arguments, delimiter, dir *proc.Prop[string]
	batch                           *proc.Prop[time.Duration]
	merge                           *proc.Prop[bool]
	env                             *proc.Props[string]
}

// run runs the command to its end. c is the Ctx that Open gave, which any goroutine may use.
func (x *process) run(c *proc.Ctx, stdout io.Writer) error {
	cmd := command{path: x.path.Get(), dir: x.dir.Get(), stdout: stdout}
	if x.arguments.IsSet() {
		cmd.args = plain(marked(x.arguments.Get()).split(x.delimiter.Get()))
	}
	for name, value := range x.env.All() {
		cmd.env = append(cmd.env, name+"="+value)
	}
	complaints := &warnings{c: c, line: head{limit: maxErrorText}}
	if !x.merge.Get() {
		cmd.stderr = complaints
	}
	status, err := cmd.run(c.Context())
	if complaints.flush(); err == nil && status != 0 {
		c.Warn(fmt.Errorf("%s ended with the status %d", proc.Quote(cmd.path), status))
	}
	return err
}

// warnings logs each line that is written to it.
type warnings struct {
	c    *proc.Ctx
	line head
}

func (w *warnings) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if _, _ = w.line.Write(bytes.TrimRight(piece, "\r\n")); piece[len(piece)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *warnings) flush() {
	if len(w.line.data) > 0 {
		w.c.Warn(fmt.Errorf("The command says %q", w.line.text()))
	}
	w.line.data = w.line.data[:0]
}
