package recordops

import (
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"UpdateRecord", updateRecord) }

func updateRecord(s *proc.Spec) proc.Run {
	const literal, byPath, cachedPaths = "literal-value", "record-path-value", 256
	s.Doc("Sets or adds fields in each record, to a text or to what a RecordPath gives.\n\n" +
		"The properties apply in NiFi's order, which follows a hash of their names: where one needs another's result, use two processors. " +
		"Text that spells a number stays a number in a field of numbers.").Stable().Pure()
	s.Tags("set", "add", "column", "field", "recordpath", "transform")
	with := declareServices(s)
	strategy := s.Enum("Replacement Value Strategy", literal, byPath).Was("replacement-value-strategy").Default(literal).
		Doc("Whether the added properties' values are text, or RecordPaths in which `.` is the field being set. " +
			"A path with several results gives a record of them.")
	targets := declareTargets(s, "A RecordPath to the fields to set, and their value. If that is literal: "+variablesDoc,
		`there is nothing to update. Add a property whose name is a RecordPath, such as /status`, strategy.Is(literal))
	compiled := proc.Open(s, func(*proc.Ctx) (*lru.Cache[string, *recordpath.Path], error) {
		return lru.New[string, *recordpath.Path](cachedPaths + len(*targets))
	})

	return editInPlace(s, with, func(r *rewriting) (step, error) {
		if strategy.Get() == literal {
			return eachTarget(r, *targets, func(field *recordpath.Result, text string) error {
				if text == "" && field.Value.IsNull() && field.Type != nil && field.Type.Kind.IsNumber() {
					return nil // an expression of field.value makes nothing of a null, which must not turn the column to text
				}
				return r.set(field, record.StringValue(text), record.TypeOf(record.KindString))
			}), nil
		}
		sources := make([]*recordpath.Path, len(*targets))
		for i, t := range *targets {
			text, err := t.value.For(r.f)
			if err != nil {
				return nil, err
			}
			if sources[i], _ = compiled.Get().Get(text); sources[i] != nil {
				continue
			}
			if sources[i], err = recordpath.Compile(text); err != nil {
				return nil, fmt.Errorf("%q is %s, which is not a RecordPath: %w", t.property, proc.Quote(text), err)
			}
			compiled.Get().Add(text, sources[i])
		}
		return func(row *record.Record) error {
			for i, t := range *targets {
				if err := update(r, row, t.Path, sources[i]); err != nil {
					return t.blame(err)
				}
			}
			return nil
		}, nil
	})
}

func update(r *rewriting, row *record.Record, target, source *recordpath.Path) error {
	fields, err := r.paths.Eval(target, row)
	if err != nil {
		return err
	}
	var results []*recordpath.Result
	for i, field := range fields {
		if i == 0 || !strings.HasPrefix(source.String(), "/") { // an absolute path is evaluated before any change
			if results, err = r.paths.EvalAt(source, field); err != nil {
				return err
			}
		}
		v, t := record.Null(), (*record.Type)(nil)
		isRoot := field.Parent == nil && !field.Computed
		switch {
		case len(results) == 1 && (!isRoot || results[0].Value.Record() != nil):
			v, t = results[0].Value, typeOfResult(results[0])
		case len(results) == 1 && results[0].Value.IsNull() && declares(results[0].Type, record.KindRecord):
			v = record.RecordValue(r.arena.Record(results[0].Type.Member(record.KindRecord).Schema))
		case len(results) > 0:
			if v, err = recordOf(results); err != nil {
				return err
			}
		}
		if !isRoot {
			if err := r.set(field, v, t); err != nil {
				return err
			}
		} else if !v.IsNull() {
			line := row.Line
			*row = *r.arena.Clone(v).Record()
			row.Line = line
		}
	}
	return nil
}

// recordOf returns a record with a field for each result.
func recordOf(results []*recordpath.Result) (record.Value, error) {
	fields, values, seen := make([]record.Field, len(results)), make([]record.Value, len(results)), map[string]bool{}
	for i, result := range results {
		if seen[result.Name] {
			return record.Value{}, fmt.Errorf("the path gives several values named %s, which make no record. Wrap it in arrayOf or join", record.Quote(result.Name))
		}
		seen[result.Name], fields[i], values[i] = true, record.Field{Name: result.Name, Type: typeOfResult(result)}, result.Value
		if fields[i].Type == nil {
			fields[i].Type = recordpath.TypeOf(result.Value)
		}
	}
	return record.RecordValue(record.NewRecord(record.NewSchema(fields...), values...)), nil
}
