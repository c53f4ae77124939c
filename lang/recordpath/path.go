// Package recordpath compiles and evaluates NiFi's RecordPath, which selects and computes values in a record.
package recordpath

import (
	"errors"
	"fmt"
	"time"

	"millrace/record"
)

// Limits on a path, and on its work for one record.
const (
	MaxLength  = 64 << 10   // bytes of a path
	MaxNesting = 100        // predicates and calls within one another
	MaxResults = 2_000_000  // results held at once
	MaxSteps   = 50_000_000 // fields visited and functions called
	MaxText    = 128 << 20  // bytes that functions compute
)

var (
	errTooMany   = fmt.Errorf("the path selects more than %d values in one record", MaxResults)
	errTooCostly = fmt.Errorf("the path takes more than %d steps for one record", MaxSteps)
	errTooLong   = fmt.Errorf("the path computes more than %d MB for one record", MaxText>>20)
	errNoCurrent = errors.New(`there is no current field here. Start the path with "/"`)
	errConstant  = errors.New("a constant is not a path. To use one as a value, write concat('text')")
)

// Path is a compiled RecordPath. It is safe for concurrent use.
type Path struct {
	text string
	expr expr
}

// String returns the text that the path was compiled from.
func (p *Path) String() string { return p.text }

// Error is a fault at a place in a path, found when it is compiled or evaluated.
type Error struct {
	Column int // in characters, from 1
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("column %d: %v", e.Column, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Result is one value that a path selected or computed, and where it is. It is read-only.
type Result struct {
	Value record.Value
	// Name is the field's name. An element or a map's entry has the name of the field that holds it.
	Name string
	// Type is what the schema declares, or nil if it declares nothing. As in NiFi, most functions pass their
	// argument's on, so a Computed value may not fit it.
	Type *record.Type
	// Parent is the record, array or map that holds the value, or would if it existed. It is nil at the root.
	Parent *Result
	// Index is the place among the parent's fields, elements or entries, or -1 if it is not there.
	Index int
	// Key is a map entry's key.
	Key string
	// Computed marks a value that a function made, and that is therefore not what the parent holds.
	Computed bool
}

// Evaluator holds the memory that evaluation reuses. The zero value is ready. It is not safe for concurrent use.
type Evaluator struct {
	// Zone is the zone of dates and times that name none; nil means the machine's.
	Zone *time.Location

	root    *Result
	stack   []*Result // each expression leaves its results on top
	chunks  []*[chunkSize]Result
	used    int
	steps   int
	arena   record.Arena
	scratch []byte
	parsed  map[argument]parsedArgument
	err     error // the first fault, which ends every loop
}

const chunkSize = 64

// Eval returns what p selects in r. The results, and any values that it computes, are valid until the next Eval.
func (e *Evaluator) Eval(p *Path, r *record.Record) ([]*Result, error) {
	e.stack, e.used = e.stack[:0], 0
	e.arena.Reset()
	e.root = e.rootOf(r)
	return e.EvalAt(p, nil)
}

// EvalAt evaluates p in the record of the last Eval, with one of its results as ".". Earlier results stay valid.
func (e *Evaluator) EvalAt(p *Path, current *Result) ([]*Result, error) {
	e.err, e.steps = nil, 0
	if constant, ok := p.expr.(*literal); ok {
		return nil, &Error{constant.column, errConstant}
	}
	start := len(e.stack)
	if p.expr.eval(e, current); e.err != nil {
		return nil, e.err
	}
	return e.stack[start:len(e.stack):len(e.stack)], nil
}

func (e *Evaluator) rootOf(r *record.Record) *Result {
	return e.keep(Result{Value: record.RecordValue(r), Name: "root", Index: -1})
}

// keep gives r an address that stays put, so that its children can point at it.
func (e *Evaluator) keep(r Result) *Result {
	if e.used == len(e.chunks)*chunkSize {
		e.chunks = append(e.chunks, new([chunkSize]Result))
	}
	kept := &e.chunks[e.used/chunkSize][e.used%chunkSize]
	*kept = r
	if e.used++; e.used > MaxResults {
		e.fail(errTooMany)
	}
	return kept
}

func (e *Evaluator) push(r *Result) {
	e.stack = append(e.stack, r)
	e.step()
}

func (e *Evaluator) step() {
	if e.steps++; e.steps > MaxSteps {
		e.fail(errTooCostly)
	}
}

func (e *Evaluator) pushComputed(name string, v record.Value, t *record.Type) {
	e.push(e.keep(Result{Value: v, Name: name, Type: t, Index: -1, Computed: true}))
}

func (e *Evaluator) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// mark is a point to return to once the results after it have served.
type mark struct{ stack, used int }

func (e *Evaluator) mark() mark     { return mark{len(e.stack), e.used} }
func (e *Evaluator) release(m mark) { e.stack, e.used = e.stack[:m.stack], m.used }

// results evaluates x and returns what it pushed. Later pushes leave the slice as it is.
func (e *Evaluator) results(x expr, current *Result) []*Result {
	start := len(e.stack)
	x.eval(e, current)
	return e.stack[start:]
}

// expand replaces the results from start on with whatever f pushes for each.
func (e *Evaluator) expand(start int, f func(*Result)) {
	end := len(e.stack)
	for i := start; i < end && e.err == nil; i++ {
		f(e.stack[i])
	}
	e.stack = append(e.stack[:start], e.stack[end:]...)
}

func (e *Evaluator) formats() record.Formats { return record.Formats{Zone: e.Zone} }

// AppendText appends v as functions and attributes see it: a date or time as milliseconds since 1970, and
// a float or double as Java prints it, whatever its spelling in the source.
func (e *Evaluator) AppendText(dst []byte, v record.Value) []byte {
	switch v.Kind() {
	case record.KindDouble:
		v = record.DoubleValue(v.Float64())
	case record.KindFloat:
		v = record.FloatValue(float32(v.Float64()))
	}
	return e.formats().AppendText(dst, v)
}

// text is AppendText in memory that lasts as long as the results.
func (e *Evaluator) text(v record.Value) []byte {
	if v.Kind().IsText() {
		return v.Bytes()
	}
	e.scratch = e.AppendText(e.scratch[:0], v)
	return e.own(e.scratch)
}

func (e *Evaluator) own(b []byte) []byte {
	if !e.hasRoom(len(b)) {
		return nil
	}
	return e.arena.Copy(b)
}

// hasRoom reports whether n more bytes may be computed, and fails the evaluation if not.
func (e *Evaluator) hasRoom(n int) bool {
	if n > MaxText-e.arena.Size() {
		e.fail(errTooLong)
	}
	return e.err == nil
}

// build returns the text that write appends. write must not evaluate anything.
func (e *Evaluator) build(write func(dst []byte) []byte) record.Value {
	e.scratch = write(e.scratch[:0])
	return record.TextValue(e.own(e.scratch))
}
