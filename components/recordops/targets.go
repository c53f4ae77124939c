package recordops

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

const variablesDoc = "Its expressions can also use field.name, field.value, field.type and record.index, which counts from 1."

// A target is an added property whose name is a RecordPath.
type target struct {
	namedPath
	value *proc.PerFile[string]
}

// declareTargets declares such properties. The slice is filled at validation.
func declareTargets(s *proc.Spec, doc, ifNone string, withVariables ...proc.Cond) *[]target {
	added := s.Dynamic(doc).InNiFiOrder().Strings().PerFile().Supplies(strings.ReplaceAll(strings.Join(variables, "|"), ".", `\.`), withVariables...)
	requireAdded(s, added.Len, ifNone)
	targets := new([]target)
	s.Validate(func() error {
		*targets = nil
		for _, property := range added.All() {
			path, err := recordpath.Compile(property.Name())
			if err != nil {
				return fmt.Errorf("%q is not a RecordPath: %w", property.Name(), err)
			}
			*targets = append(*targets, target{namedPath{property.Name(), path}, property})
		}
		return nil
	})
	return targets
}

// A fieldScope is a FlowFile's attributes, with variables about one field before them.
type fieldScope struct {
	*proc.File
	of    *rewriting
	field *recordpath.Result
}

var variables = []string{"field.name", "field.type", "field.value", "record.index"}

func (s *fieldScope) AttrNames() []string { return slices.Concat(s.File.AttrNames(), variables) }

func (s *fieldScope) Attr(name string) (string, bool) {
	switch v := s.field.Value; name {
	case "field.name":
		return s.field.Name, true
	case "field.value":
		if v.IsNull() {
			return "", false
		} else if v.Kind().IsText() || v.Kind() == record.KindBytes {
			return string(v.Bytes()), true
		}
		return string(s.of.paths.AppendText(nil, v)), true
	case "field.type":
		if s.field.Type == nil {
			return "STRING", true
		} else if s.field.Type.Kind == record.KindBytes {
			return "ARRAY", true
		}
		return strings.ToUpper(s.field.Type.Kind.String()), true
	case "record.index":
		return strconv.FormatInt(s.of.in.count, 10), true
	}
	return s.File.Attr(name)
}

// eachTarget returns a step that calls apply with each field that a target selects, and the target's value for it.
func eachTarget(r *rewriting, targets []target, apply func(field *recordpath.Result, value string) error) step {
	scope := &fieldScope{File: r.f, of: r}
	return func(row *record.Record) error {
		for _, t := range targets {
			fields, err := t.eval(&r.paths, row)
			if err != nil {
				return err
			}
			for _, scope.field = range fields {
				value, err := t.value.For(scope)
				if err == nil {
					err = t.blame(apply(scope.field, value))
				}
				if err != nil {
					return err
				}
			}
		}
		return nil
	}
}
