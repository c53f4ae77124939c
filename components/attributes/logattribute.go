package attributes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/javaregex"
	"millrace/lang/units"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.LogAttribute", logAttribute) }

const maxPayload = 1 << 20

var logLevels = map[string]proc.Level{
	"trace": proc.Trace, "debug": proc.Debug, "info": proc.Info, "warn": proc.Warn, "error": proc.Error,
}

func logAttribute(s *proc.Spec) proc.Run {
	const manyLines, oneLine = "Line per Attribute", "Single Line"
	s.Doc("Writes a FlowFile's attributes, and if asked its content, to the log.\n\n" +
		`Line breaks and control characters in the data are written as escapes such as \n and \x1b, ` +
		"so data can neither pose as a line of the log nor drive a terminal.").Stable().Pure()
	s.Tags("log", "debug", "print", "attributes")
	level := s.Enum("Log Level", "trace", "debug", "info", "warn", "error").Default("info").Doc("The level of the message.")
	withPayload := s.Bool("Log Payload").Default("false").Doc("Log the content too, if it is smaller than 1 MB.")
	filter := declareFilter(s)
	withProperties := s.Bool("Log FlowFile Properties").Default("true").Doc("Log the entry date, the lineage start date and the size too.")
	format := s.Enum("Output Format", manyLines, oneLine).Default(manyLines).Doc("Whether each attribute gets lines of its own, or all share one.")
	prefix := s.String("Log Prefix").Was("Log prefix").Optional().
		Doc("A title that tells this processor's messages from others'. It is cut to 40 characters.").PerFile()
	charset := s.Charset("Character Set").Was("character-set").Default("UTF-8").Doc("The character set of the content.").PerFile()
	success := s.Rel("success", "Every FlowFile, unchanged.")

	describe := func(f *proc.File) (string, error) {
		title, err := prefix.For(f)
		if err != nil {
			return "", err
		}
		attributes, err := filter.pick(f)
		if err != nil {
			return "", err
		}
		var properties []result
		if withProperties.Get() {
			properties = propertiesOf(f)
		}
		if format.Get() == oneLine {
			return singleLine(title, append(attributes, properties...)), nil
		}
		return linePerAttribute(title, properties, attributes), nil
	}
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		f.To(success)
		at := logLevels[level.Get()]
		if !c.Logs(at) {
			return nil
		}
		message, err := describe(f)
		if err != nil {
			return err
		}
		if withPayload.Get() {
			text, err := payload(f, charset)
			if err != nil {
				return err
			}
			message += "\n" + text
		}
		c.Log(at, message)
		return nil
	})
}

// A nameFilter picks the attributes to log.
type nameFilter struct {
	only, never                 *proc.Prop[[]string]
	onlyMatching, neverMatching *proc.Prop[*javaregex.Regexp]
}

func declareFilter(s *proc.Spec) (n nameFilter) {
	n.only = proc.Parsed(s, "Attributes to Log", splitNames).Optional().
		Doc("Names, separated by commas. If set, no other attribute is logged.")
	n.onlyMatching = proc.Parsed(s, "Attributes to Log Regular Expression", javaregex.Compile).Was("attributes-to-log-regex").
		Optional().AllowEmpty().Default(".*").Doc("An attribute is logged only if its whole name matches, even if it is listed.")
	n.never = proc.Parsed(s, "Attributes to Ignore", splitNames).Optional().Doc("Names to leave out, separated by commas.")
	n.neverMatching = proc.Parsed(s, "Attributes to Ignore Regular Expression", javaregex.Compile).Was("attributes-to-ignore-regex").
		Optional().AllowEmpty().Doc("An attribute whose whole name matches is left out.")
	return n
}

func (n nameFilter) pick(f *proc.File) (picked []result, _ error) {
	for _, name := range sortedNames(f) {
		ok, err := n.admits(name)
		if err != nil {
			return nil, fmt.Errorf("Cannot decide whether to log the attribute %s: %w", proc.Quote(name), err)
		}
		if ok {
			picked = append(picked, result{name, f.Get(name)})
		}
	}
	return picked, nil
}

func (n nameFilter) admits(name string) (bool, error) {
	if only := n.only.Get(); len(only) > 0 && !slices.Contains(only, name) || slices.Contains(n.never.Get(), name) {
		return false, nil
	}
	if n.neverMatching.IsSet() {
		if ignored, err := n.neverMatching.Get().Matches(name); ignored || err != nil {
			return false, err
		}
	}
	return n.onlyMatching.Get().Matches(name)
}

func propertiesOf(f *proc.File) []result {
	return []result{
		{"entryDate", f.Entered().Format(time.UnixDate)},
		{"lineageStartDate", f.LineageStart().Format(time.UnixDate)},
		{"fileSize", strconv.FormatInt(f.Size(), 10)},
	}
}

func singleLine(title string, all []result) string {
	slices.SortStableFunc(all, func(a, b result) int { return strings.Compare(a.name, b.name) })
	pairs := make([]string, len(all))
	for i, a := range all {
		pairs[i] = a.name + "=" + a.value
	}
	return escape(strings.TrimSpace(shorten(title) + " FlowFile Properties: {" + strings.Join(pairs, ", ") + "}"))
}

func linePerAttribute(title string, properties, attributes []result) string {
	var b strings.Builder
	section := func(heading string, all []result) {
		b.WriteString("\n" + heading)
		for _, a := range all {
			b.WriteString("\nKey: '" + escape(a.name) + "'\n\tValue: '" + escape(a.value) + "'")
		}
	}
	if len(properties) > 0 {
		section("FlowFile Properties", properties)
	}
	section("FlowFile Attribute Map Content", attributes)
	title = shorten(title)
	dashes := 50 - utf8.RuneCountInString(title)
	border := strings.Repeat("-", dashes/2) + escape(title) + strings.Repeat("-", dashes-dashes/2)
	return border + b.String() + "\n" + border
}

func shorten(title string) string {
	if runes := []rune(title); len(runes) > 40 {
		return string(runes[:37]) + "..."
	}
	return strings.TrimSpace(title)
}

// payload returns the content with a bar before each line, so that none of them can pass for one of the log's.
func payload(f *proc.File, charset *proc.PerFile[encoding.Encoding]) (string, error) {
	if f.Size() >= maxPayload {
		return "The content is left out: it is " + units.FormatSize(f.Size()) + ", and only less than 1 MB is logged.", nil
	}
	enc, err := charset.For(f)
	if err != nil {
		return "", err
	}
	data, err := f.Bytes()
	if err == nil {
		data, err = enc.NewDecoder().Bytes(data)
	}
	var b strings.Builder
	b.WriteString("Content:")
	for line := range strings.Lines(string(data)) {
		b.WriteString("\n| " + escape(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
	return b.String(), err
}

// escape spells out what would break a line, reorder it or command a terminal.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
