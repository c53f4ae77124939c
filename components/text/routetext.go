package text

import (
	"bufio"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/components/internal/spool"
	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.RouteText", routeText) }

// The routing strategies. The slip in the last is NiFi's.
const (
	toEachMatch = "Route to each matching Property Name"
	ifAllMatch  = "Route to 'matched' if line matches all conditions"
	ifAnyMatch  = "Route to 'matched' if lines matches any condition"
)

const (
	lineRouteAttribute, lineGroupAttribute = "RouteText.Route", "RouteText.Group"
	maxLineGroups, maxLineGroupBytes       = 100_000, 32 << 20
)

type lineRouter struct {
	lineRules
	routing            *proc.Prop[string]
	charset            *proc.Prop[encoding.Encoding]
	trim               *proc.Prop[bool]
	grouping           *proc.Prop[*javaregex.Regexp]
	named              *proc.RuleRels
	matched, unmatched *proc.Rel
}

func routeText(s *proc.Spec) proc.Run {
	s.Doc("Tests each line of the content, and gathers the lines that take the same route into one FlowFile.\n\n" +
		"Lines keep their order and their line ends. If a rule cannot be evaluated, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("route", "filter", "lines", "grep", "regex", "group")
	r := &lineRouter{}
	r.routing = s.Enum("Routing Strategy", toEachMatch, ifAllMatch, ifAnyMatch).Default(toEachMatch).
		Doc(`How the rules pick a line's route: a copy for each rule that holds, or "matched" if all do, or if any does.`)
	r.declare(s)
	r.charset = declareCharset(s)
	r.trim = s.Bool("Ignore Leading/Trailing Whitespace").Default("true").Doc("Test a line without the spaces round it. It is written with them.")
	r.grouping = proc.Parsed(s, "Grouping Regular Expression", javaregex.Compile).Optional().Check(hasGroup).
		Doc("Lines share a FlowFile only if this pattern, matched to the whole line, captures the same text from them.")
	r.named = r.rules.Rels("The lines for which the rule of this name holds.").When(r.routing.Is(toEachMatch))
	r.matched = s.Rel("matched", "The lines that satisfy the strategy.").When(r.routing.Is(ifAllMatch, ifAnyMatch))
	r.unmatched = s.Rel("unmatched", "The lines with no other route.")
	original := s.Rel("original", "The input.")
	s.Writes(lineRouteAttribute, "The relationship taken.")
	s.Writes(lineGroupAttribute, `What the grouping pattern captured, joined with ", ".`)
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		ws, sorting := scratch.For(c), lineSorting{lineRouter: r, file: f, numbers: map[lineOutput]int{}}
		if err := sorting.read(c, ws); err != nil {
			return err
		}
		if err := sorting.write(c, ws); err != nil {
			return err
		}
		f.To(original).Set(lineRouteAttribute, original.Name())
		return nil
	})
}

func hasGroup(re *javaregex.Regexp) error {
	if re.GroupCount() == 0 {
		return errors.New("which has no group. Put the part that tells lines apart in parentheses")
	}
	return nil
}

// A lineOutput stands for one of the FlowFiles that are made.
type lineOutput struct {
	to    *proc.Rel
	label string
	shape string // each group's length, since different captures may give one label
}

// A lineSorting is the work on one FlowFile.
type lineSorting struct {
	*lineRouter
	file       *proc.File
	tests      []lineTest
	numbers    map[lineOutput]int
	outputs    []lineOutput
	labelBytes int
	spool      spool.Spool
	routes     []*proc.Rel // of the line in hand
}

func (s *lineSorting) read(c *proc.Ctx, ws *workspace) (err error) {
	lines := ws.lines(c, openText(s.file, s.charset.Get()))
	lines.timed = s.searches() || s.grouping.IsSet()
	scope := &lineScope{File: s.file}
	if s.tests, err = s.testsFor(scope); err != nil {
		return err
	}
	for {
		line, err := lines.next()
		if line == "" || err != nil {
			return err
		}
		if scope.line, scope.number = line, lines.number; lines.number == 1 {
			scope.line = strings.TrimPrefix(line, byteOrderMark)
		}
		if err := s.sort(line, s.subject(scope.line)); err != nil {
			return lines.at(err)
		}
	}
}

// subject returns the part of a line that is tested. As in NiFi, an empty line that is not trimmed is its first line-end character.
func (s *lineSorting) subject(line string) string {
	if s.trim.Get() {
		return javastring.Trim(line)
	}
	text, end := cutLineEnd(line)
	if text == "" && end != "" {
		return end[:1]
	}
	return text
}

func (s *lineSorting) sort(line, subject string) error {
	if err := s.route(subject); err != nil {
		return err
	}
	output, err := s.group(subject)
	if err != nil {
		return fmt.Errorf("%q: %w", s.grouping.Name(), err)
	}
	for _, output.to = range s.routes {
		number, known := s.numbers[output]
		if !known {
			number = len(s.outputs)
			if s.labelBytes += len(output.label); number == maxLineGroups || s.labelBytes > maxLineGroupBytes {
				return fmt.Errorf("it starts one group too many: the limit for a FlowFile is %d groups, and %d MB of text to tell them apart. "+
					"Group by less, or put SplitText first", maxLineGroups, maxLineGroupBytes>>20)
			}
			s.numbers[output], s.outputs = number, append(s.outputs, output)
		}
		if err := s.spool.Add(s.file, number, []byte(line)); err != nil {
			return err
		}
	}
	return nil
}

func (s *lineSorting) route(subject string) error {
	s.routes = s.routes[:0]
	strategy := s.routing.Get()
	for i, test := range s.tests {
		switch holds, err := test(subject); {
		case err != nil:
			return err
		case holds && strategy == toEachMatch:
			s.routes = append(s.routes, s.named.At(i))
		case holds && (strategy == ifAnyMatch || i == len(s.tests)-1):
			s.routes = append(s.routes, s.matched)
			return nil
		case !holds && strategy == ifAllMatch:
			s.routes = append(s.routes, s.unmatched)
			return nil
		}
	}
	if len(s.routes) == 0 {
		s.routes = append(s.routes, s.unmatched)
	}
	return nil
}

func (s *lineSorting) group(subject string) (lineOutput, error) {
	if !s.grouping.IsSet() {
		return lineOutput{}, nil
	}
	m, err := s.grouping.Get().WholeMatch(subject)
	var label, shape []byte
	for group := 1; group < len(m)/2; group++ {
		text, tookPart := m.Group(subject, group)
		if group > 1 {
			label = append(label, ", "...)
		}
		label = append(label, text...)
		shape = strconv.AppendBool(strconv.AppendInt(shape, int64(len(text)), 10), tookPart)
	}
	return lineOutput{label: string(label), shape: string(shape)}, err
}

func (s *lineSorting) write(c *proc.Ctx, ws *workspace) error {
	for number, output := range s.outputs {
		child := s.file.Child(proc.Content{})
		err := ws.write(c, child, s.charset.Get(), func(w *bufio.Writer) error {
			return s.spool.Drain(c.Context(), number, func(line []byte) error {
				_, err := w.Write(line)
				return err
			})
		})
		if err != nil {
			return err
		}
		child.Set(lineRouteAttribute, output.to.Name()).Set(lineGroupAttribute, strings.ToValidUTF8(output.label, unknownRune)).To(output.to)
	}
	s.spool.Discard()
	return nil
}
