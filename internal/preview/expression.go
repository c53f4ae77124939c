package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"millrace/flowfile"
	"millrace/lang/el"
	"millrace/lang/recordpath"
	"millrace/proc"
)

// An Evaluation is what an expression or a RecordPath gives for a sample.
type Evaluation struct {
	Text     string // of an expression
	Cut      bool   // it is longer than MaxText, or there are more records than MaxRecords
	Records  []Selection
	Fault    *Fault
	Warnings []string
}

// A Fault is why there is no result.
type Fault struct {
	Message      string
	Line, Column int // from 1; 0 if the fault is at no place in the text
}

func faultOf(err error) *Fault {
	if e, ok := errors.AsType[*el.Error](err); ok {
		return &Fault{e.Err.Error(), e.Line, e.Column}
	}
	if e, ok := errors.AsType[*recordpath.Error](err); ok {
		return &Fault{e.Err.Error(), 1, e.Column}
	}
	return &Fault{Message: err.Error()}
}

// A Setting is what an expression can read besides its FlowFile.
type Setting struct {
	Parameters map[string]proc.Parameter
	Processor  string // the id of the one whose state it is, if any
}

func (s Setting) parameter(name string) (string, bool) {
	if p := s.Parameters[name]; p.Value != nil && !p.Sensitive {
		return *p.Value, true
	}
	return "", false
}

// Expression evaluates a property's text, as a processor would for the sample.
func (p *Previewer) Expression(ctx context.Context, text string, setting Setting, sample *flowfile.Record) (*Evaluation, error) {
	return limited(ctx, p, func(context.Context) (*Evaluation, error) {
		scope := p.watch(sample, setting)
		result, err := expand(text, setting, scope)
		if err != nil {
			return &Evaluation{Fault: faultOf(err), Warnings: scope.warnings()}, nil
		}
		evaluation := &Evaluation{Warnings: scope.warnings()}
		evaluation.Text, evaluation.Cut = clip(result)
		return evaluation, nil
	})
}

func expand(text string, setting Setting, scope el.Scope) (string, error) {
	for _, name := range el.ParamRefs(text) {
		if p, defined := setting.Parameters[name]; p.Sensitive {
			return "", fmt.Errorf("the parameter %q is sensitive, so no expression can use it", name)
		} else if defined && p.Value == nil {
			return "", fmt.Errorf("the parameter %q has no value", name)
		}
	}
	evaluate := func(text string) (string, error) {
		template, err := el.Compile(text, setting.parameter)
		if err != nil {
			return "", err
		}
		return template.Eval(scope)
	}
	expanded, err := el.Expand(text, true, setting.parameter)
	if err != nil {
		return "", err
	}
	result, err := evaluate(expanded)
	if err != nil && expanded != text {
		if _, asTyped := evaluate(text); asTyped != nil {
			return "", asTyped // its column is one in the text that the person sees
		}
	}
	return result, err
}

// A watchedScope notes the attributes that are asked for in vain.
type watchedScope struct {
	el.Scope
	state   func() map[string]string
	lacking []string
}

// maxWarnings keeps an expression that computes its attributes' names from filling the answer.
const maxWarnings = 20

func (p *Previewer) watch(sample *flowfile.Record, setting Setting) *watchedScope {
	return &watchedScope{Scope: proc.ScopeOf(sample), state: sync.OnceValue(func() map[string]string { return p.engine.State(setting.Processor) })}
}

func (s *watchedScope) Attr(name string) (string, bool) {
	value, ok := s.Scope.Attr(name)
	if !ok && len(s.lacking) < maxWarnings && !slices.Contains(s.lacking, name) {
		s.lacking = append(s.lacking, name)
	}
	return value, ok
}

func (s *watchedScope) StateValue(key string) (string, bool) {
	value, ok := s.state()[key]
	return value, ok
}

func (s *watchedScope) warnings() (warnings []string) {
	for _, name := range s.lacking {
		warnings = append(warnings, fmt.Sprintf("The sample has no attribute %s.%s", proc.Quote(name), nearest(name, s.AttrNames())))
	}
	return warnings
}

// nearest returns a sentence that offers the name which was probably meant, or "".
func nearest(name string, among []string) (sentence string) {
	const longest = 100
	closest := min(3, 1+len(name)/3)
	for _, other := range among {
		if len(name) > longest || len(other) > longest {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(other)); d < closest {
			closest, sentence = d, fmt.Sprintf(" Did you mean %q?", other)
		}
	}
	return sentence
}
