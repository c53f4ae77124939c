package recordpath

import (
	"errors"
	"fmt"
	"slices"

	"millrace/lang/javaregex"
	"millrace/record"
)

// Many is the MaxArgs of a function that takes any number of arguments.
const Many = -1

// Function describes a function that paths can call.
type Function struct {
	Name             string
	Args             string // as the manual shows them
	MinArgs, MaxArgs int
	Doc              string

	// A function has one of these three. Faults go to call.fail.
	each  func(c call, in *Result) record.Value // maps each result of the first argument
	test  func(c call, v record.Value) bool     // likewise, and can be a predicate
	whole func(c call)                          // pushes its own results

	seesNull       bool        // each gets nulls too, which otherwise give no result
	gives          record.Kind // the type of what each makes, if not its argument's
	takesPattern   bool        // the second argument is a regular expression
	takesPairs     bool
	takesCondition bool
}

var functions = slices.Concat(filterFunctions, textFunctions, dateFunctions, encodingFunctions, mathFunctions, collectionFunctions)

// Functions lists every function, by family.
func Functions() []Function { return slices.Clone(functions) }

func lookup(name string) *Function {
	if i := slices.IndexFunc(functions, func(f Function) bool { return f.Name == name }); i >= 0 {
		return &functions[i]
	}
	return nil
}

type callExpr struct {
	fn     *Function
	args   []expr
	column int
}

func (x *callExpr) check() error {
	n := len(x.args)
	if n < x.fn.MinArgs || x.fn.MaxArgs != Many && n > x.fn.MaxArgs || x.fn.takesPairs && n%2 != 0 {
		return fmt.Errorf("it takes (%s), not %d arguments", x.fn.Args, n)
	}
	if !x.fn.takesPattern {
		return nil
	}
	if pattern, ok := x.args[1].(*literal); ok {
		if _, err := javaregex.Compile(pattern.result.Value.String()); err != nil {
			return fmt.Errorf("in the pattern, %w", err)
		}
	}
	return nil
}

func (x *callExpr) eval(e *Evaluator, current *Result) {
	c, fn, start := call{e, x, current}, x.fn, len(e.stack)
	if e.err != nil {
		return
	}
	if fn.whole != nil {
		fn.whole(c)
		return
	}
	x.args[0].eval(e, current)
	e.expand(start, func(in *Result) {
		switch {
		case fn.test != nil:
			c.give(record.BoolValue(fn.test(c, in.Value)))
		case fn.seesNull || !in.Value.IsNull():
			out := *in
			out.Value, out.Computed = fn.each(c, in), true
			if fn.gives != record.KindNull && fn.gives == out.Value.Kind() {
				out.Type = record.TypeOf(fn.gives)
			}
			e.push(e.keep(out))
		}
	})
}

// call is one evaluation of a function.
type call struct {
	*Evaluator
	expr    *callExpr
	current *Result
}

// refuse ends the evaluation with a fault in this call. The value is there to be returned.
func (c call) refuse(format string, args ...any) record.Value {
	c.fail(&Error{c.expr.column, fmt.Errorf("%s: %w", c.expr.fn.Name, fmt.Errorf(format, args...))})
	return record.Value{}
}

func (c call) give(v record.Value) { c.pushComputed(c.expr.fn.Name, v, TypeOf(v)) }

// first returns the first value that argument i gives, and whether the argument exists and gives any.
func (c call) first(i int) (v record.Value, ok bool) {
	if i >= len(c.expr.args) {
		return v, false
	}
	m := c.mark()
	if results := c.results(c.expr.args[i], c.current); len(results) > 0 {
		v, ok = results[0].Value, true
	}
	c.release(m)
	return v, ok
}

// required is first for an argument that must give something, be it null.
func (c call) required(i int) record.Value {
	v, ok := c.first(i)
	if !ok {
		c.refuse("argument %d selects nothing", i+1)
	}
	return v
}

// textArg returns argument i as text, unless it is null or gives nothing.
func (c call) textArg(i int) ([]byte, bool) {
	if v, _ := c.first(i); !v.IsNull() {
		return c.text(v), true
	}
	return nil, false
}

// intArg returns argument i as an int, if it is a number in range or the text of a whole one.
func (c call) intArg(i int) (int, bool) {
	v, _ := c.first(i)
	n, ok := c.number(v)
	if !ok || !v.Kind().IsNumber() && !n.Kind().IsInteger() {
		return 0, false
	}
	f := n.Float64()
	return int(f), -1<<31 <= f && f < 1<<31
}

type argument struct {
	call  *callExpr
	index int
}

type parsedArgument struct {
	text  string
	value any
	err   error
}

// maxParsed bounds what an Evaluator remembers when each FlowFile brings paths of its own.
const maxParsed = 256

var errNoArgument = errors.New("the argument is null")

// parsedArg returns the text of argument i as parse reads it, and parses only when that text changes.
func parsedArg[T any](c call, i int, parse func(string) (T, error)) (value T, err error) {
	text, ok := c.textArg(i)
	if !ok {
		return value, errNoArgument
	}
	key := argument{c.expr, i}
	known, ok := c.parsed[key]
	if !ok || known.text != string(text) {
		known.text = string(text)
		known.value, known.err = parse(known.text)
		if c.parsed == nil || len(c.parsed) >= maxParsed {
			c.parsed = map[argument]parsedArgument{}
		}
		c.parsed[key] = known
	}
	value, _ = known.value.(T)
	return value, known.err
}

// pattern returns the second argument as a regular expression, or nil if it is null or faulty.
func (c call) pattern() *javaregex.Regexp {
	re, err := parsedArg(c, 1, javaregex.Compile)
	if err != nil && !errors.Is(err, errNoArgument) {
		c.refuse("in the pattern, %w", err)
	}
	return re
}
