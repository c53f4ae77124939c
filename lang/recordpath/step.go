package recordpath

import (
	"fmt"

	"millrace/record"
)

// An expr pushes its results. current is what "." means, or nil.
type expr interface {
	eval(e *Evaluator, current *Result)
}

type literal struct {
	result Result
	column int
}

func (l *literal) eval(e *Evaluator, _ *Result) { e.push(&l.result) }

// A step pushes what it selects from one result of the step before.
type step func(e *Evaluator, from *Result)

type chain struct {
	relative bool
	steps    []step
	column   int
}

func (c *chain) eval(e *Evaluator, current *Result) {
	if !c.relative {
		current = e.root
	} else if current == nil {
		e.fail(&Error{c.column, errNoCurrent})
		return
	}
	start := len(e.stack)
	e.push(current)
	for _, s := range c.steps {
		e.expand(start, func(from *Result) { s(e, from) })
	}
}

func selfStep(e *Evaluator, from *Result) { e.push(from) }

func parentStep(e *Evaluator, from *Result) {
	if from.Parent != nil {
		e.push(from.Parent)
	}
}

// childStep selects a null where there is no such field, so that one can be added there.
func childStep(name string) step {
	return func(e *Evaluator, from *Result) {
		if r := from.Value.Record(); r != nil {
			if i := r.Schema().Index(name); i >= 0 {
				e.push(e.field(from, r, i))
				return
			}
		}
		absent := Result{Name: name, Parent: from, Index: -1}
		if t := from.member(record.KindRecord); t != nil && t.Schema != nil {
			if i := t.Schema.Index(name); i >= 0 {
				absent.Type = t.Schema.Fields()[i].Type
			}
		}
		e.push(e.keep(absent))
	}
}

func (r *Result) member(k record.Kind) *record.Type {
	if r.Type == nil {
		return nil
	}
	return r.Type.Member(k)
}

func (r *Result) elemType(k record.Kind) *record.Type {
	if t := r.member(k); t != nil {
		return t.Elem
	}
	return nil
}

func (e *Evaluator) field(parent *Result, r *record.Record, i int) *Result {
	f := &r.Schema().Fields()[i]
	return e.keep(Result{Value: r.Get(i), Name: f.Name, Type: f.Type, Parent: parent, Index: i})
}

func (e *Evaluator) element(array *Result, i int) *Result {
	return e.keep(Result{Value: array.Value.Elems()[i], Name: array.Name, Type: array.elemType(record.KindArray), Parent: array, Index: i})
}

func (e *Evaluator) entry(of *Result, i int, key string) *Result {
	r := Result{Name: of.Name, Type: of.elemType(record.KindMap), Parent: of, Index: i, Key: key}
	if i >= 0 {
		r.Value = of.Value.Pairs()[2*i+1]
	}
	return e.keep(r)
}

func childrenStep(e *Evaluator, from *Result) {
	r := from.Value.Record()
	for i := 0; r != nil && i < r.Schema().Len(); i++ {
		if !r.Get(i).IsNull() {
			e.push(e.field(from, r, i))
		}
	}
}

// descent selects the fields at any depth that have a name, or all of them. It passes over nulls.
type descent struct {
	name string
	all  bool
}

func (d descent) step(e *Evaluator, from *Result) {
	r := from.Value.Record()
	if r == nil {
		return
	}
	named := r.Schema().Index(d.name)
	for i := 0; i < r.Schema().Len() && e.err == nil; i++ {
		e.step()
		v := r.Get(i)
		selected := !v.IsNull() && (d.all || i == named)
		if !selected && !v.Kind().IsNested() {
			continue
		}
		field := e.field(from, r, i)
		if selected {
			e.push(field)
		}
		d.below(e, field)
	}
}

func (d descent) below(e *Evaluator, field *Result) {
	d.step(e, field)
	for _, elem := range field.Value.Elems() {
		// As in NiFi, a descent leaves the array out of the chain of parents.
		if e.step(); elem.Kind() == record.KindRecord && e.err == nil {
			inPlace := *field
			inPlace.Value = elem
			d.step(e, e.keep(inPlace))
		}
	}
	for i, pairs := 0, field.Value.Pairs(); 2*i < len(pairs) && e.err == nil; i++ {
		if e.step(); d.all || string(pairs[2*i].Bytes()) == d.name {
			e.push(e.entry(field, i, pairs[2*i].String()))
		}
	}
}

func everyStep(e *Evaluator, from *Result) {
	for i := 0; i < len(from.Value.Elems()) && e.err == nil; i++ {
		e.push(e.element(from, i))
	}
	for i, pairs := 0, from.Value.Pairs(); 2*i < len(pairs) && e.err == nil; i++ {
		e.push(e.entry(from, i, pairs[2*i].String()))
	}
}

func fromEnd(index, length int) int {
	if index < 0 {
		return length + index
	}
	return index
}

func indexStep(index, column int) step {
	return func(e *Evaluator, from *Result) {
		n := len(from.Value.Elems())
		switch i := fromEnd(index, n); {
		case from.Value.Kind() != record.KindArray, i >= n:
		case i < 0:
			e.fail(&Error{column, fmt.Errorf("[%d] is before the start of %s, which has %d elements", index, record.Quote(from.Name), n)})
		default:
			e.push(e.element(from, i))
		}
	}
}

// span is a range of indexes that includes both ends.
type span struct{ first, last int }

func spansStep(spans []span) step {
	return func(e *Evaluator, from *Result) {
		n := len(from.Value.Elems())
		for _, s := range spans {
			e.step()
			for i := fromEnd(s.first, n); i >= 0 && i < n && i <= fromEnd(s.last, n) && e.err == nil; i++ {
				e.push(e.element(from, i))
			}
		}
	}
}

func keysStep(keys []string) step {
	return func(e *Evaluator, from *Result) {
		isNullMap := from.Value.IsNull() && from.member(record.KindMap) != nil
		if from.Value.Kind() != record.KindMap && !isNullMap {
			return
		}
		for _, key := range keys {
			e.push(e.entry(from, findKey(from.Value.Pairs(), key), key))
		}
	}
}

func findKey(pairs []record.Value, key string) int {
	for i := 0; i < len(pairs); i += 2 {
		if string(pairs[i].Bytes()) == key {
			return i / 2
		}
	}
	return -1
}

// predicateStep keeps what the condition, which gives booleans, finds true at least once.
func predicateStep(condition expr) step {
	return func(e *Evaluator, from *Result) {
		m, holds := e.mark(), false
		for _, r := range e.results(condition, from) {
			holds = holds || r.Value.Bool()
		}
		if e.release(m); holds {
			e.push(from)
		}
	}
}
