package sql

import (
	"slices"

	"millrace/record"
)

func (c *call) truth(i int) expr { return c.asBool(c.args[i].at, c.in[i]) }

func init() {
	define("and | or", 2, many, func(c *call) expr {
		args, decisive := c.as(c.truth), c.op == "or"
		return expr{typ: typeBool, eval: func(e *env) value {
			return decide(decisive, len(args), func(i int) value { return args[i].eval(e) })
		}}
	})
	define("not", 1, 1, func(c *call) expr {
		return strict1(typeBool, c.truth(0), func(_ *env, v value) value { return record.BoolValue(!v.Bool()) })
	})
	define("is null | is unknown", 1, 1, func(c *call) expr {
		eval := c.in[0].eval
		return expr{typ: typeBool, eval: func(e *env) value { return record.BoolValue(eval(e).IsNull()) }}
	})
	define("is true | is false", 1, 1, func(c *call) expr {
		eval, wanted := c.truth(0).eval, c.op == "is true"
		return expr{typ: typeBool, eval: func(e *env) value {
			v := eval(e)
			return record.BoolValue(!v.IsNull() && v.Bool() == wanted)
		}}
	})
	define("case", 3, many, searchedCase)
	define("case of", 4, many, simpleCase)
	define("COALESCE | fn IFNULL", 1, many, func(c *call) expr { return c.coalesce(c.at, c.in) })
	define("NULLIF", 2, 2, func(c *call) expr {
		equal := c.test(c.at, "=", c.in[0].typ, c.in[1])
		return strict1(c.in[0].typ, c.in[0], func(e *env, v value) value {
			if equal(e, v).Bool() {
				return record.Null()
			}
			return v
		})
	})
}

func (s settings) coalesce(at pos, args []expr) expr {
	return expr{typ: s.unify(at, args), eval: func(e *env) (v value) {
		for i := 0; i < len(args) && v.IsNull(); i++ {
			v = args[i].eval(e)
		}
		return v
	}}
}

// results returns every second argument from the first result on, and then that of ELSE, in their common type.
func (c *call) results(first int) ([]expr, *record.Type) {
	var results []expr
	for i := first; i < len(c.in); i += 2 {
		results = append(results, c.in[i])
	}
	results = append(results, c.in[len(c.in)-1])
	return results, c.unify(c.at, results)
}

func searchedCase(c *call) expr {
	var conditions []evaluator
	for i := 0; i < len(c.in)-1; i += 2 {
		conditions = append(conditions, c.truth(i).eval)
	}
	results, t := c.results(1)
	return expr{typ: t, eval: func(e *env) value {
		i := 0
		for i < len(conditions) && !conditions[i](e).Bool() {
			i++
		}
		return results[i].eval(e)
	}}
}

func simpleCase(c *call) expr {
	subject := c.in[0]
	var conditions [][]test
	for i := 1; i < len(c.in)-1; i += 2 {
		var tests []test
		for _, x := range rowOf(c.in[i]) {
			tests = append(tests, c.test(c.args[i].at, "=", subject.typ, x))
		}
		conditions = append(conditions, tests)
	}
	results, t := c.results(2)
	return expr{typ: t, eval: func(e *env) value {
		i, v := 0, subject.eval(e)
		for i < len(conditions) && !slices.ContainsFunc(conditions[i], func(equal test) bool { return equal(e, v).Bool() }) {
			i++
		}
		return results[i].eval(e)
	}}
}
