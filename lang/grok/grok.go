// Package grok compiles Grok expressions: Java regular expressions in which %{NAME}, %{NAME:field} or %{NAME:field:type}
// stands for a named pattern. %{NAME:field=pattern} defines one in place.
package grok

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"millrace/lang/javaregex"
)

//go:embed patterns.txt
var standardText string

var standard = sync.OnceValue(func() map[string]string { return parseDefinitions(standardText) })

var definitionSyntax = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]+(.*\S)`)

// parseDefinitions passes over the lines that are not a name and a pattern, such as comments.
func parseDefinitions(text string) map[string]string {
	definitions := map[string]string{}
	for _, m := range definitionSyntax.FindAllStringSubmatch(strings.ReplaceAll(text, "\r", "\n"), -1) {
		definitions[m[1]] = m[2]
	}
	return definitions
}

// Options say how an expression is compiled.
type Options struct {
	Definitions string // lines of a name and its pattern, which add to the standard ones or replace them
	NamedOnly   bool   // %{NAME} without a field captures nothing; otherwise its field is NAME
}

// A Field is a name under which an expression captures.
type Field struct {
	Name string
	Type Type // of its first capture
}

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	outer    []string
	re       *javaregex.Regexp
	fields   []Field
	captures []capture
}

type capture struct {
	group, field int
	conversion
}

// Compile expands and compiles an expression.
func Compile(expression string, opts Options) (*Pattern, error) {
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("the expression is empty")
	}
	x := expander{definitions: maps.Clone(standard()), namedOnly: opts.NamedOnly, fields: map[string]string{}}
	maps.Copy(x.definitions, parseDefinitions(opts.Definitions))
	if err := x.expand(expression); err != nil {
		return nil, err
	}
	re, err := javaregex.Compile(x.out.String())
	if err != nil {
		return nil, x.blame(expression, err)
	}
	p := &Pattern{re: re, outer: x.outer}
	for group, name := range re.GroupNames() {
		if err := p.addCapture(group, cmp.Or(x.fields[name], name)); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Pattern) addCapture(group int, field string) error {
	if field == "" || field == "UNWANTED" {
		return nil
	}
	name, conversion, err := parseField(field)
	if err != nil {
		return fmt.Errorf("the field %q: %w", name, err)
	}
	number := slices.IndexFunc(p.fields, func(f Field) bool { return f.Name == name })
	if number < 0 {
		number, p.fields = len(p.fields), append(p.fields, Field{name, conversion.to})
	}
	p.captures = append(p.captures, capture{group, number, conversion})
	return nil
}

// Fields returns the fields in the order of the expression. The slice is read-only.
func (p *Pattern) Fields() []Field { return p.fields }

// OuterFields returns the names in %{NAME:field}, less those inside a pattern that has a field name itself. The slice is read-only.
func (p *Pattern) OuterFields() []string { return p.outer }

// Regexp returns the expanded expression.
func (p *Pattern) Regexp() *javaregex.Regexp { return p.re }

// Limits on an expression, once its names are expanded.
const maxReferences, maxExpanded = 10_000, 1 << 20

var referenceSyntax = regexp.MustCompile(`%\{(\w+)(?::([\w:;,./'\s\[\]\\^-]+))?(?:=([^{}]+))?\}`)

type expander struct {
	definitions map[string]string
	namedOnly   bool
	out         strings.Builder
	fields      map[string]string // by the name of the group made for each
	open, used  []string
	outer       []string
	inField     bool
}

func (x *expander) expand(text string) error {
	for {
		at := referenceSyntax.FindStringIndex(text)
		if at == nil {
			x.out.WriteString(text)
			return nil
		}
		x.out.WriteString(text[:at[0]])
		m := referenceSyntax.FindStringSubmatch(text[at[0]:at[1]])
		if m[3] != "" {
			x.definitions[m[1]] = m[3]
		}
		if err := x.refer(m[1], m[2]); err != nil {
			return err
		}
		text = text[at[1]:]
	}
}

func (x *expander) refer(name, field string) error {
	definition, known := x.definitions[name]
	switch x.used = append(x.used, name); {
	case !known:
		return fmt.Errorf("no pattern is named %s", name)
	case slices.Contains(x.open, name):
		return fmt.Errorf("the pattern %s refers to itself: %s, %[1]s", name, strings.Join(x.open, ", "))
	case len(x.used) > maxReferences || x.out.Len()+len(definition) > maxExpanded:
		return fmt.Errorf("it expands to more than %d patterns, or %d MB", maxReferences, maxExpanded>>20)
	}
	if private := name[0] == '_' && standard()[name] != ""; field == "" && (x.namedOnly || private) {
		x.out.WriteString("(?:")
	} else {
		group := "grokCapture" + strconv.Itoa(len(x.fields))
		x.fields[group] = cmp.Or(field, name)
		x.out.WriteString("(?<" + group + ">")
	}
	inField := x.inField
	if own, _, _ := parseField(field); own != "" && own != "UNWANTED" && !inField { // a fault in it is reported later
		x.outer = append(x.outer, own)
	}
	x.open, x.inField = append(x.open, name), inField || field != ""
	err := x.expand(definition)
	x.open, x.inField = x.open[:len(x.open)-1], inField
	x.out.WriteByte(')')
	return err
}

// blame finds a syntax error in the text that the user wrote, since a place in the expansion would tell them nothing.
func (x *expander) blame(expression string, otherwise error) error {
	check := func(text string) error {
		_, err := javaregex.Compile(referenceSyntax.ReplaceAllStringFunc(text, func(reference string) string {
			return strings.NewReplacer("%{", "%<", "}", ">").Replace(reference) // plain text of the same length
		}))
		return err
	}
	if err := check(expression); err != nil {
		return err
	}
	slices.Sort(x.used)
	for _, name := range slices.Compact(x.used) {
		if err := check(x.definitions[name]); err != nil {
			return fmt.Errorf("the pattern %s: %w", name, err)
		}
	}
	return otherwise
}
