package logs

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"millrace/lang/grok"
	"millrace/record"
)

// NoMatch says what becomes of a line that no expression matches.
type NoMatch uint8

// The choices.
const (
	AppendLine NoMatch = iota // to the last field of the message before it
	SkipLine
	RawLine // a record that has only the line
)

const stackTraceField = "stackTrace"

// Grok reads a record from each line that one of its patterns matches. It is safe for concurrent use.
type Grok struct {
	patterns []*grok.Pattern
	noMatch  NoMatch
	schema   *record.Schema
}

// NewGrok returns the format. Of the patterns, the first that matches counts.
func NewGrok(patterns []*grok.Pattern, noMatch NoMatch) *Grok {
	var all, names []string
	for _, p := range patterns {
		all = append(all, p.OuterFields()...)
	}
	for _, name := range append(all, stackTraceField, rawField) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return &Grok{patterns, noMatch, record.NewSchema(stringFields(names...)...)}
}

// Read returns a reader of content. Without a schema, every field that the expressions name is a string.
func (g *Grok) Read(content *io.SectionReader, schema *record.Schema, keep record.Keep) (record.Reader, error) {
	in, err := newLines(content, nil)
	if err != nil {
		return nil, err
	}
	if schema == nil {
		schema = g.schema
	}
	r := &grokReader{Grok: g, in: in, converter: record.Converter{Keep: keep}}
	return record.RowReader(schema, r.add), nil
}

// A line is one of the input, and what it matches.
type line struct {
	text     string
	number   int
	pattern  *grok.Pattern // nil if none matches
	captures []grok.Value
}

// A message is a line, and those that continue it.
type message struct {
	line
	raw, trailing, trace []byte
}

type grokReader struct {
	*Grok
	in        *lines
	ahead     *line // the start of the next message
	message   message
	converter record.Converter
}

func (r *grokReader) next() (*line, error) {
	if l := r.ahead; l != nil {
		r.ahead = nil
		return l, nil
	}
	text, err := r.in.next()
	if err != nil {
		return nil, err
	}
	l := &line{text: text, number: r.in.number}
	for _, p := range r.patterns {
		captures, found, err := p.Find(nil, text)
		if err != nil {
			return nil, record.At(l.number, 0, err)
		} else if found {
			l.pattern, l.captures = p, captures
			break
		}
	}
	return l, nil
}

func (r *grokReader) add(b *record.Batch) error {
	m := &r.message
	m.raw, m.trailing, m.trace = m.raw[:0], m.trailing[:0], m.trace[:0]
	if err := r.start(m); err != nil {
		return err
	}
	if err := r.extend(m); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	row := b.Add()
	row.Line, r.converter.Arena = m.number, &b.Arena
	members := r.members(m, b, row.Schema())
	if r.converter.Keep != record.KeepNothing {
		members = forChecking(members, b, row.Schema())
	}
	if err := r.converter.Fill(row, members); err != nil {
		return record.At(m.number, 0, err)
	}
	return nil
}

// forChecking gives each member its field's type if it can take it, since a log spells everything as text.
// The reader's own two fields are not extra ones, so they go unless the schema has them.
func forChecking(members record.Value, b *record.Batch, schema *record.Schema) record.Value {
	converter, kept := record.Converter{Arena: &b.Arena}, members.Pairs()[:0]
	for pairs := members.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		name, v := pairs[0].String(), pairs[1]
		if i := schema.Index(name); i >= 0 {
			if typed, err := converter.Convert(v, schema.Fields()[i].Type); err == nil {
				v = typed
			}
		} else if name == rawField || name == stackTraceField {
			continue
		}
		kept = append(kept, pairs[0], v)
	}
	return record.MapValue(kept)
}

// start finds a message's first line. Lines that have no message before them to join are kept in its raw text.
func (r *grokReader) start(m *message) error {
	for {
		l, err := r.next()
		switch {
		case errors.Is(err, io.EOF) && len(m.raw) > 0:
			return record.At(1, 0, errors.New(`no line matches "Grok Expressions". Correct them, or change "No Match Behavior"`))
		case err != nil:
			return err
		case len(m.raw) > MaxMessage:
			return record.At(l.number, 0, errLongMessage)
		case l.pattern != nil || r.noMatch == RawLine:
			m.line, m.raw = *l, append(m.raw, l.text...)
			return nil
		case r.noMatch == AppendLine && strings.TrimSpace(l.text) != "":
			m.raw = append(append(m.raw, l.text...), '\n')
		}
	}
}

// The lines of a Java stack trace: its first, whose first word is the exception, and the rest.
var (
	traceStart = regexp.MustCompile(`^[^ ]*(Exception|Error): `)
	traceRest  = regexp.MustCompile(`^\s*(\s{4}|\t)at |(\s{4}|\t)\[CIRCULAR REFERENCE:|Caused by: |Suppressed: |\s\.\.\. \d+ (more|common frames? omitted)$`)
)

func (r *grokReader) extend(m *message) error {
	for inTrace := false; r.noMatch != RawLine; {
		l, err := r.next()
		if err != nil {
			return err
		}
		if inTrace = inTrace && traceRest.MatchString(l.text) || l.pattern == nil && traceStart.MatchString(l.text); inTrace {
			m.trace = appendLine(m.trace, l.text)
		} else if l.pattern != nil {
			r.ahead = l
			break
		} else if r.noMatch == AppendLine {
			m.trailing = appendLine(m.trailing, l.text)
		} else {
			continue
		}
		if m.raw = appendLine(m.raw, l.text); len(m.raw) > MaxMessage {
			return record.At(m.number, 0, errLongMessage)
		}
	}
	return nil
}

func appendLine(dst []byte, text string) []byte { return append(append(dst, '\n'), text...) }

// members returns a map of the message's fields. One that is captured several times is an array.
func (r *grokReader) members(m *message, b *record.Batch, schema *record.Schema) record.Value {
	var fields []grok.Field
	if m.pattern != nil {
		fields = m.pattern.Fields()
	}
	pairs := b.Values(2*len(fields) + 4)
	own, captured := pairs[:4], pairs[4:] // where a name comes twice, the later counts
	own[0], own[1] = record.StringValue(rawField), record.TextValue(b.Copy(m.raw))
	if own[2], own[3] = record.StringValue(stackTraceField), record.Null(); len(m.trace) > 0 {
		own[3] = record.TextValue(b.Copy(m.trace[1:]))
	}
	for i, f := range fields {
		captured[2*i], captured[2*i+1] = record.StringValue(f.Name), record.Null()
	}
	for _, c := range m.captures {
		switch v := &captured[2*c.Field+1]; {
		case c.Null:
		case v.IsNull():
			*v = record.StringValue(c.Text)
		case v.Kind() == record.KindArray:
			*v = record.ArrayValue(append(v.Elems(), record.StringValue(c.Text)))
		default:
			*v = record.ArrayValue([]record.Value{*v, record.StringValue(c.Text)})
		}
	}
	if len(m.trailing) > 0 {
		r.appendTrailing(captured, string(m.trailing), schema)
	}
	return record.MapValue(pairs)
}

// appendTrailing adds text to the last field that has a value, if that is a string. The raw text has it anyway.
func (r *grokReader) appendTrailing(pairs []record.Value, text string, schema *record.Schema) {
	last, rank := -1, -1
	for i := 0; i < len(pairs); i += 2 {
		if at := r.schema.Index(pairs[i].String()); at > rank && !pairs[i+1].IsNull() {
			last, rank = i, at
		}
	}
	if last < 0 || pairs[last+1].Kind() != record.KindString {
		return
	}
	if i := schema.Index(pairs[last].String()); i >= 0 && schema.Fields()[i].Type.Member(record.KindString) != nil {
		pairs[last+1] = record.StringValue(pairs[last+1].String() + text)
	}
}
