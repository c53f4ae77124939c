package commands

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"millrace/components/files/localfile"
	"millrace/lang/javastring"
	"millrace/proc"
)

func init() {
	proc.Register("org.apache.nifi.processors.standard.ExecuteStreamCommand", executeStreamCommand)
}

const (
	fromProperty, fromAdded = "Command Arguments Property", "Dynamic Property Arguments"

	maxErrorText = 4000
	maxAttribute = 1 << 20
)

var argumentName = regexp.MustCompile(`^command\.argument\.([0-9]{1,9})$`)

func executeStreamCommand(s *proc.Spec) proc.Run {
	s.Doc("Runs a command for each FlowFile, with the content as its input, and takes its output.\n\n" + lifetimeDoc + "\n\n" +
		"What an expression gives stays inside its one argument, whatever delimiters or quotes it has. " +
		"In the script of a shell, as after `sh -c`, it may be only a plain word: pass anything else as an argument after the script. " +
		"A command such as `ssh`, which hands its arguments to a shell elsewhere, is not checked.\n\n" +
		"If the command cannot be started, the FlowFile stays queued. After a stop or a crash, it is run again.").
		Stable().Restricted(proc.ExecuteCode)
	s.Tags("script", "shell", "pipe", "exec", "program", "python")
	x := &streamCommand{}
	x.path = s.String("Command Path").Doc(`The program: a path, or a name to look for on the PATH. An expression in it cannot climb to a folder above with "..".`).PerFile()
	x.strategy = s.Enum("Command Arguments Strategy", fromProperty, fromAdded).Was("argumentsStrategy").Default(fromProperty).
		Doc("Whether the arguments are in one property, or each in an added one.")
	x.arguments = s.String("Command Arguments").Optional().AllowEmpty().When(x.strategy.Is(fromProperty)).
		Doc("The arguments. Double quotes keep a delimiter inside one, and are dropped.").PerFile()
	x.delimiter = declareDelimiter(s, ";").When(x.strategy.Is(fromProperty))
	x.dir = s.String("Working Directory").Optional().AllowEmpty().
		Doc(`The folder in which it runs, which is made if need be. An expression in it cannot climb with ".." either.`).PerFile()
	x.noInput = s.Bool("Ignore STDIN").Default("false").Doc("Give it no input.")
	x.attribute = s.String("Output Destination Attribute").Optional().Doc("Put the output in this attribute of the FlowFile, and not in a new FlowFile.")
	x.length = s.Int("Max Attribute Length").FaultyDefault("256").Check(proc.AtLeast(1)).Check(proc.AtMost(64 << 20)).
		Doc("Cut that attribute to so many bytes. Without it, output of more than 1 MB is left out, and the status is -1.")
	x.mimeType = s.String("Output MIME Type").Optional().Doc("The `mime.type` of both FlowFiles, unless the output goes in an attribute.")
	added := s.Dynamic("An environment variable, whose value has no expressions. `command.argument.1` and so on are the arguments, " +
		"in the order of their numbers, if the strategy says so.").
		CheckName(checkVariableName).Literal(func(name string) bool { return !argumentName.MatchString(name) }).Strings().PerFile()
	x.original = s.Rel("original", "The FlowFile that came in, whatever the status.")
	x.output = s.Rel("output stream", "The output of a command whose status is 0.").When(x.attribute.IsUnset())
	x.nonzero = s.Rel("nonzero status", "The output of a command with any other.").When(x.attribute.IsUnset()).Failing().Penalizes()
	s.Writes("execution.command", "The program.")
	s.Writes("execution.command.args", "The arguments. Added ones have tabs between them, and asterisks in place of a secret.")
	s.Writes("execution.status", "The exit status, or 128 plus the number of the signal that ended the command.")
	s.Writes("execution.error", "The first 4,000 bytes of its error output.")
	s.Validate(func() error {
		for _, p := range added.All() {
			if argumentName.MatchString(p.Name()) {
				x.numbered = append(x.numbered, p)
			} else {
				value, _ := p.Constant()
				x.env = append(x.env, p.Name()+"="+value)
			}
		}
		slices.SortStableFunc(x.numbered, func(a, b *proc.PerFile[string]) int { return cmp.Compare(numberOf(a), numberOf(b)) })
		return nil
	})
	return proc.Each(x.step)
}

func numberOf(argument *proc.PerFile[string]) int {
	n, _ := strconv.Atoi(argumentName.FindStringSubmatch(argument.Name())[1]) // it is a few digits
	return n
}

type streamCommand struct {
	path, arguments, dir                     *proc.PerFile[string]
	strategy, delimiter, attribute, mimeType *proc.Prop[string]
	noInput                                  *proc.Prop[bool]
	length                                   *proc.Prop[int]
	numbered                                 []*proc.PerFile[string]
	env                                      []string
	original, output, nonzero                *proc.Rel
}

func (x *streamCommand) step(c *proc.Ctx, f *proc.File) error {
	cmd, shownArgs, err := x.commandFor(f)
	if err != nil {
		return err
	}
	complaints := &head{limit: maxErrorText}
	if cmd.stderr = complaints; !x.noInput.Get() {
		cmd.stdin = f.Open()
	}
	var status int
	var results []*proc.File
	if x.attribute.IsSet() {
		status, err = x.runToAttribute(c, f, cmd)
	} else {
		results = append(results, f.Child(proc.Content{}))
		err = results[0].Write(func(w io.Writer) (err error) {
			cmd.stdout = w
			status, err = cmd.run(c.Context())
			return err
		})
	}
	if err != nil {
		return err
	}
	for _, each := range append(results, f) {
		each.Set("execution.command", cmd.path).Set("execution.command.args", shownArgs).
			SetInt("execution.status", int64(status)).Set("execution.error", complaints.text())
		if x.mimeType.IsSet() && !x.attribute.IsSet() {
			each.Set("mime.type", x.mimeType.Get())
		}
	}
	rel := x.output
	if status > 0 {
		rel = x.nonzero
		c.Log(proc.Error, fmt.Sprintf("%s ended with the status %d. Its error output is %s", proc.Quote(cmd.path), status, proc.Quote(complaints.text())))
	}
	for _, result := range results {
		result.To(rel)
	}
	f.To(x.original)
	return nil
}

// runToAttribute reports output past the limit by the status, since a FlowFile that stayed queued would run the command again and again.
func (x *streamCommand) runToAttribute(c *proc.Ctx, f *proc.File, cmd command) (status int, err error) {
	output := &head{limit: cmp.Or(x.length.Get(), maxAttribute)}
	cmd.stdout = output
	if status, err = cmd.run(c.Context()); output.cut && !x.length.IsSet() {
		message := fmt.Sprintf("%s wrote more than 1 MB, so the attribute %s is not set. Set %q, or let the output be content",
			proc.Quote(cmd.path), proc.Quote(x.attribute.Get()), x.length.Name())
		c.Log(proc.Error, message)
		f.Remove(x.attribute.Get()).Set(proc.ErrorAttribute, message)
		return -1, err
	}
	f.Set(x.attribute.Get(), output.text())
	return status, err
}

func (x *streamCommand) commandFor(f *proc.File) (cmd command, shownArgs string, err error) {
	if cmd.path, err = localfile.Directory(x.path, f); err != nil {
		return cmd, "", err
	}
	dir, err := x.dir.For(f)
	if err == nil && strings.TrimSpace(dir) != "" {
		cmd.dir, err = localfile.Directory(x.dir, f)
	}
	if err != nil {
		return cmd, "", err
	}
	args, shownArgs, err := x.argumentsFor(f)
	if err != nil {
		return cmd, "", err
	}
	cmd.args, cmd.env = plain(args), x.env
	return cmd, shownArgs, checkShell(cmd.path, args)
}

func (x *streamCommand) argumentsFor(f *proc.File) (args []marked, shown string, _ error) {
	if x.strategy.Get() == fromProperty {
		text, err := evaluate(x.arguments, f)
		if shown = text.plain(); strings.TrimSpace(shown) != "" {
			args = text.split(x.delimiter.Get())
		}
		return args, shown, err
	}
	for _, p := range x.numbered {
		arg, err := evaluate(p, f)
		if err != nil {
			return nil, "", err
		}
		if args = append(args, arg); p.IsSensitive() {
			arg = "********"
		}
		shown += arg.plain() + "\t"
	}
	return args, javastring.Trim(shown), nil
}

// A head keeps the start of what is written to it.
type head struct {
	limit int
	data  []byte
	cut   bool
}

func (h *head) Write(p []byte) (int, error) {
	room := h.limit - len(h.data)
	h.data, h.cut = append(h.data, p[:min(len(p), room)]...), h.cut || len(p) > room
	return len(p), nil
}

func (h *head) text() string { return strings.ToValidUTF8(string(h.data), "\ufffd") }
