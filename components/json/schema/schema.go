// Package schema checks JSON documents against JSON Schemas. It never uses the network.
package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"millrace/lang/javaregex"
	"millrace/lang/jsontree"
	"millrace/lang/memory"
	"millrace/lang/unwind"
	"millrace/proc"
)

// A Registry is a controller service that holds schemas by name.
type Registry interface {
	JSONSchema(name string) (*Schema, error)
}

func init() { proc.NameAPI[Registry]("org.apache.nifi.schemaregistry.services.JsonSchemaRegistry") }

// Versions are the drafts, as flows store them. The last is the newest.
var Versions = []string{"DRAFT_4", "DRAFT_6", "DRAFT_7", "DRAFT_2019_09", "DRAFT_2020_12"}

var drafts = []*jsonschema.Draft{jsonschema.Draft4, jsonschema.Draft6, jsonschema.Draft7, jsonschema.Draft2019, jsonschema.Draft2020}

// A Schema is safe for concurrent use.
type Schema struct{ compiled *jsonschema.Schema }

// Source is a schema's text, and what is needed to understand it.
type Source struct {
	Text    string
	Version string // for a schema that names no draft
	URL     string // of its file, if it has one
	// ReadFile gets the file: URL of a schema that this one refers to. If it is nil, there can be none.
	ReadFile func(url string) (string, error)
}

// Compile checks a schema and all that it refers to.
func Compile(from Source) (*Schema, error) {
	if from.URL == "" {
		from.URL = "millrace:///schema"
	}
	c := jsonschema.NewCompiler()
	c.DefaultDraft(drafts[slices.Index(Versions, from.Version)])
	c.UseLoader(loader(from.ReadFile))
	c.UseRegexpEngine(func(text string) (jsonschema.Regexp, error) {
		re, err := javaregex.Compile(text)
		return pattern{re}, err
	})
	doc, err := parse(from.Text)
	if err == nil {
		err = c.AddResource(from.URL, doc)
	}
	if err != nil {
		return nil, err
	}
	compiled, err := c.Compile(from.URL)
	if unfit, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if faults, ok := errors.AsType[*jsonschema.ValidationError](unfit.Err); ok {
			return nil, fmt.Errorf("it breaks the rules of its draft: %s", describe(faults))
		}
	}
	if err != nil {
		return nil, err
	}
	return &Schema{compiled}, nil
}

type loader func(url string) (string, error)

func (read loader) Load(url string) (any, error) {
	if read == nil || !strings.HasPrefix(url, "file:") {
		return nil, errors.New(`Millrace fetches no schema. Copy it into "$defs"`)
	}
	text, err := read(url)
	if err != nil {
		return nil, err
	}
	return parse(text)
}

func parse(text string) (any, error) {
	doc, err := jsontree.ParseAll(text, jsontree.Options{Comments: true})
	if err != nil {
		return nil, err
	}
	return plain(doc, nil)
}

type pattern struct{ *javaregex.Regexp }

// MatchString unwinds the check on an error, since the library expects a match to have none.
func (p pattern) MatchString(s string) bool {
	found, err := p.Find(s)
	if err != nil {
		unwind.Fail("the pattern %s: %w", proc.Quote(p.String()), err)
	}
	return found
}

// Numbers are compared as exact fractions, whose size grows with the exponent.
const maxExponent = 1000

// plain returns a value in the library's form.
func plain(v *jsontree.Value, budget *memory.Budget) (_ any, err error) {
	// This covers the copy, and a fault for it.
	if err := budget.Charge(2 * jsontree.ValueCost); err != nil {
		return nil, err
	}
	switch v.Kind {
	case jsontree.Null:
		return nil, nil
	case jsontree.Bool:
		return v.Text == "true", nil
	case jsontree.Number:
		if i := strings.IndexAny(v.Text, "eE"); i >= 0 {
			if exponent, _ := strconv.Atoi(v.Text[i+1:]); exponent > maxExponent || exponent < -maxExponent {
				return nil, fmt.Errorf("the exponent of %s is past the limit of %d", proc.Quote(v.Text), maxExponent)
			}
		}
		return json.Number(v.Text), nil
	case jsontree.Array:
		items := make([]any, len(v.Items))
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = plain(v.Items[i], budget)
		}
		return items, err
	case jsontree.Object:
		members := make(map[string]any, len(v.Items))
		for i := 0; i < len(v.Items) && err == nil; i++ {
			members[v.Keys[i]], err = plain(v.Items[i], budget)
		}
		return members, err
	}
	return v.Text, nil
}

// Violations is the error for a document that does not fit. Its text lists the places and the rules that they break.
type Violations string

func (v Violations) Error() string { return string(v) }

// Check returns [Violations] if the document does not fit, and another error if that cannot be told.
func (s *Schema) Check(doc *jsontree.Value, budget *memory.Budget) (err error) {
	defer unwind.Catch(&err)
	instance, err := plain(doc, budget)
	if err != nil {
		return err
	}
	err = s.compiled.Validate(instance)
	if faults, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return Violations(describe(faults))
	}
	return err
}

const maxListed = 100

var english = message.NewPrinter(language.English)

func describe(all *jsonschema.ValidationError) string {
	faults := appendLeaves(nil, all)
	slices.SortStableFunc(faults, func(a, b *jsonschema.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, compareSteps)
	})
	var lines []string
	for _, fault := range faults[:min(len(faults), maxListed)] {
		place := strings.Join(append([]string{"$"}, fault.InstanceLocation...), ".")
		lines = append(lines, fmt.Sprintf("%.300s: %.300s", place, fault.ErrorKind.LocalizedString(english)))
	}
	if len(faults) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(faults)-maxListed))
	}
	return "[" + strings.Join(lines, ", ") + "]"
}

// compareSteps puts index 9 before index 10.
func compareSteps(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

func appendLeaves(leaves []*jsonschema.ValidationError, fault *jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(fault.Causes) == 0 {
		return append(leaves, fault)
	}
	for _, cause := range fault.Causes {
		leaves = appendLeaves(leaves, cause)
	}
	return leaves
}
