// Package jolt reshapes JSON by the specifications of Jolt 0.1.8, the library behind NiFi's Jolt processors.
package jolt

import (
	"errors"
	"fmt"
	"strings"

	"millrace/lang/jsontree"
	"millrace/lang/memory"
	"millrace/lang/unwind"
)

type value = jsontree.Value

// The operations, by their names in a chain.
const (
	Shift           = "shift"
	Default         = "default"
	Remove          = "remove"
	Cardinality     = "cardinality"
	Sort            = "sort"
	ModifyOverwrite = "modify-overwrite-beta"
	ModifyDefault   = "modify-default-beta"
	ModifyDefine    = "modify-define-beta"
	Chain           = "chain"
)

var classes = map[string]string{
	"Shiftr": Shift, "Defaultr": Default, "Removr": Remove, "CardinalityTransform": Cardinality, "Sortr": Sort,
	"Modifier$Overwritr": ModifyOverwrite, "Modifier$Defaultr": ModifyDefault, "Modifier$Definr": ModifyDefine,
}

// OperationOf returns the operation that one of Jolt's own Java classes stands for, or "".
func OperationOf(class string) string {
	if name, ok := strings.CutPrefix(class, "com.bazaarvoice.jolt."); ok {
		return classes[name]
	}
	return ""
}

// A Transform is a compiled specification. It is safe for concurrent use.
type Transform struct{ steps []operation }

// An operation may change the document that it is given, and returns the result.
type operation func(r *run, doc *value) *value

// within names the place of a failure in f.
func within(place string, f func()) {
	var err error
	func() {
		defer unwind.Catch(&err)
		f()
	}()
	if err != nil {
		unwind.Fail("%s: %w", place, err)
	}
}

// Compile reads the specification of an operation or a [Chain]. It is JSON, and may have comments. [Sort] needs none.
func Compile(name, text string) (_ *Transform, err error) {
	defer unwind.Catch(&err)
	var spec *value
	if name != Sort {
		// Specifications in the field have stray brackets at the end, which NiFi does not look at.
		var d jsontree.Decoder
		d.Reset(strings.NewReader(text), jsontree.Options{Comments: true})
		if spec, err = d.Value(nil); err != nil {
			return nil, err
		}
	}
	if name != Chain {
		return &Transform{[]operation{compile(name, spec)}}, nil
	}
	if len(spec.Elements()) == 0 {
		return nil, errors.New(`a chain is an array of one or more steps like {"operation": "shift", "spec": {...}}`)
	}
	t := &Transform{}
	for i, step := range spec.Items {
		within(fmt.Sprint("step ", i+1), func() {
			name := step.Member("operation")
			if name == nil || name.Kind != jsontree.String {
				unwind.Fail(`it needs an "operation"`)
			}
			t.steps = append(t.steps, compile(name.Text, step.Member("spec")))
		})
	}
	return t, nil
}

func compile(name string, spec *value) operation {
	if known := OperationOf(name); known != "" {
		name = known
	}
	var build func(spec *value) operation
	switch name {
	case Sort:
		return func(r *run, doc *value) *value { return r.sorted(doc, 0) }
	case Shift:
		build = compileShift
	case Default:
		build = compileDefault
	case Remove:
		build = compileRemove
	case Cardinality:
		build = compileCardinality
	case ModifyOverwrite:
		build = overwrite.compile
	case ModifyDefault:
		build = fillNull.compile
	case ModifyDefine:
		build = fillMissing.compile
	default:
		unwind.Fail("there is no operation %.100q. Write shift, default, remove, cardinality, sort, %s, %s or %s", name, ModifyOverwrite, ModifyDefault, ModifyDefine)
	}
	if spec == nil || spec.Kind != jsontree.Object {
		unwind.Fail("the specification of %s must be an object", name)
	}
	return build(spec)
}

// eachRule compiles the members of an object in a specification.
func eachRule(spec *value, compile func(key string, rule *value)) {
	for i, key := range spec.Keys {
		within(fmt.Sprintf("%.100q", key), func() { compile(key, spec.Items[i]) })
	}
}

// Apply transforms a document, which it uses up. What it builds is charged to the budget.
//
// As in Jolt, a value that is written to two places is shared by them. So the result may be far larger as text than in memory,
// or hold itself: write it with [jsontree.Format.Append], or walk it no deeper than [jsontree.MaxBuiltDepth].
func (t *Transform) Apply(doc *jsontree.Value, budget *memory.Budget) (_ *jsontree.Value, err error) {
	defer unwind.Catch(&err)
	r := &run{budget: budget, levels: make([]level, 0, 8)}
	for _, step := range t.steps {
		r.levels = r.levels[:0]
		doc = step(r, doc)
	}
	return doc, nil
}
