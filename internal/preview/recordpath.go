package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"millrace/flowfile"
	"millrace/internal/flow"
	"millrace/internal/refusal"
	"millrace/lang/el"
	"millrace/lang/recordpath"
	"millrace/lang/units"
	"millrace/proc"
	"millrace/record"
	"millrace/record/json"
)

// How much of a RecordPath's result is shown.
const (
	MaxRecords = 20
	MaxValues  = 50 // for each record
)

// A Selection is what a RecordPath selects in one record.
type Selection struct {
	Count  int
	Values []Value // the first MaxValues
}

// A Value is one result of a RecordPath.
type Value struct {
	Name, Kind string
	Text       *string // nil for a null
}

// RecordPath evaluates a path, whose expressions are evaluated first, on the sample's first records.
// They are read by the controller service of doc with the id reader, enabled or not, or as JSON if that is empty.
func (p *Previewer) RecordPath(ctx context.Context, text string, setting Setting, sample *flowfile.Record, doc *flow.Document, reader string) (*Evaluation, error) {
	return limited(ctx, p, func(ctx context.Context) (*Evaluation, error) {
		content, err := p.engine.Store().OpenContent(ctx, sample.Content)
		if err != nil {
			return nil, err
		}
		defer content.Close()
		reading, closeReader, err := p.reading(ctx, doc, reader)
		if err != nil {
			return nil, err
		}
		defer closeReader()
		scope, evaluation := p.watch(sample, setting), &Evaluation{}
		var path *recordpath.Path
		if text, err = expand(text, setting, scope); err == nil {
			path, err = recordpath.Compile(text)
		}
		if evaluation.Warnings = scope.warnings(); err == nil {
			err = evaluation.selectIn(reading, &source{Scope: scope.Scope, content: content.SectionReader}, path)
		}
		if err != nil {
			evaluation.Fault = faultOf(err)
		}
		return evaluation, nil
	})
}

type inferredJSON struct{}

func (inferredJSON) NewReader(src record.Source) (record.Reader, error) {
	return json.NewReader(src.Open, json.ReadOptions{})
}

func (p *Previewer) reading(ctx context.Context, doc *flow.Document, id string) (_ record.Reading, done func(), _ error) {
	if id == "" {
		return inferredJSON{}, func() {}, nil
	}
	path := pathTo(doc.Root, func(g *flow.Group) bool {
		return slices.ContainsFunc(g.Services, func(s *flow.Service) bool { return s.ID == id })
	})
	if path == nil {
		return nil, nil, refusal.Missing("No process group has a controller service with the id %s", proc.Quote(id))
	}
	plan, c := newStage(doc, path).compile(p.options(), id)
	if problems := problemsOf(plan, c); len(problems) > 0 {
		return nil, nil, refusal.Conflict("The controller service %q is invalid. %w", c.Name, problems[0])
	}
	if !c.Instance.Type.Provides(reflect.TypeFor[record.Reading]()) {
		return nil, nil, refusal.Invalid("The controller service %q is no record reader", c.Name)
	}
	if err := checkServices(plan); err != nil {
		return nil, nil, err
	}
	r, err := p.rehearse(proc.Error)
	if err != nil {
		return nil, nil, err
	}
	if err = r.Apply(ctx, plan); err == nil {
		err = r.Quiet(ctx)
	}
	if err == nil {
		if reading, ok := c.Instance.Value().(record.Reading); ok {
			return reading, r.close, nil
		}
		why := fmt.Sprintf("The controller service %q cannot be enabled", c.Name)
		if logged := r.log.all(); len(logged) > 0 {
			why = logged[len(logged)-1].Text
		}
		err = refusal.Conflict("%s", why)
	}
	r.close()
	return nil, nil, err
}

// A source is the sample as a record reader sees it.
type source struct {
	el.Scope
	content  *io.SectionReader
	reserved int64
}

func (s *source) Open() *io.SectionReader { return io.NewSectionReader(s.content, 0, s.content.Size()) }

func (s *source) Reserve(bytes int64) error {
	if s.reserved += bytes; s.reserved > MaxMemory {
		return fmt.Errorf("it needs more than %s in memory at once, the limit for a preview", units.FormatSize(MaxMemory))
	}
	return nil
}

func (e *Evaluation) selectIn(reading record.Reading, src *source, path *recordpath.Path) error {
	reader, err := reading.NewReader(src)
	if err != nil {
		return fmt.Errorf("the sample cannot be read as records: %w", err)
	}
	defer reader.Close()
	var batch record.Batch
	var evaluator recordpath.Evaluator
	var absent *recordpath.Result
	found := false
	for !e.Cut {
		if err := reader.Read(&batch); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("the sample cannot be read as records: %w", err)
		}
		rows := batch.Rows()
		for i := range rows {
			if e.Cut = len(e.Records) == MaxRecords; e.Cut {
				break
			}
			results, err := evaluator.Eval(path, &rows[i])
			if err != nil {
				return err
			}
			e.Records = append(e.Records, selectionOf(&evaluator, results))
			for _, r := range results {
				if r.Index >= 0 || r.Computed || r.Parent == nil {
					found = true
				} else {
					absent = cmp.Or(absent, &recordpath.Result{Name: r.Name})
				}
			}
		}
	}
	switch {
	case len(e.Records) == 0:
		e.Warnings = append(e.Warnings, "The sample has no records.")
	case !found && absent != nil:
		var names []string
		for _, f := range reader.Schema().Fields() {
			names = append(names, f.Name)
		}
		e.Warnings = append(e.Warnings, fmt.Sprintf("The records have no field %s there.%s", proc.Quote(absent.Name), nearest(absent.Name, names)))
	case !found:
		e.Warnings = append(e.Warnings, "The path selects nothing in these records.")
	}
	return nil
}

func selectionOf(evaluator *recordpath.Evaluator, results []*recordpath.Result) Selection {
	s := Selection{Count: len(results)}
	for _, r := range results[:min(len(results), MaxValues)] {
		v := Value{Name: r.Name, Kind: r.Value.Kind().String()}
		if !r.Value.IsNull() {
			text, _ := clip(string(evaluator.AppendText(nil, r.Value)))
			v.Text = &text
		}
		s.Values = append(s.Values, v)
	}
	return s
}
