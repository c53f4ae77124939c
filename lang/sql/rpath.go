package sql

import (
	"fmt"

	"millrace/lang/recordpath"
	"millrace/record"
)

func init() {
	define("RPATH", 2, 2, func(c *call) expr {
		return rpath(c, typeAny, func(e *env, found []value) value {
			if len(found) > 1 {
				return record.ArrayValue(found)
			}
			return elementAt(found, 1)
		})
	})
	for name, t := range map[string]*record.Type{
		"RPATH_STRING": typeString, "RPATH_INT": typeInt, "RPATH_LONG": typeLong, "RPATH_DATE": typeLong,
		"RPATH_FLOAT": typeFloat, "RPATH_DOUBLE": typeDouble,
	} {
		define(name, 2, 2, func(c *call) expr {
			return rpath(c, t, func(e *env, found []value) (only value) {
				for _, v := range found {
					if v.IsNull() {
						continue
					} else if !only.IsNull() {
						c.at.failf("the RecordPath selects more than one value, such as %s and %s. Narrow it with a predicate", quote(only), quote(v))
					}
					only = v
				}
				return e.typedResult(c, only, t)
			})
		})
	}
}

func (e *env) typedResult(c *call, v value, t *record.Type) value {
	switch k := v.Kind(); {
	case k == record.KindNull:
		return v
	case t == typeString && k.IsTemporal():
		return e.toText(c.at, v, 3)
	case t == typeString:
		e.buffer = e.paths.AppendText(e.buffer[:0], v)
		return e.text(c.at, e.buffer)
	case k.IsTemporal():
		v = record.LongValue(v.Time(e.zone).UnixMilli())
	case k.IsText() && c.op == "RPATH_DATE":
		c.at.failf(`%s is text. Make it a date in the RecordPath, as in toDate(/day, "yyyy-MM-dd")`, quote(v))
	}
	return e.toNumber(c.at, v, t)
}

// holder is the record in which a path finds a map, as ".".
var holder = record.NewSchema(record.Field{Name: "root", Type: record.MapOf(typeString)})

// rpath evaluates a path in a record, a map, or each element of an array.
func rpath(c *call, t *record.Type, result func(e *env, found []value) value) expr {
	if f := c.in[0].family(); !f.isNested() && f != mixed && f != nulls {
		needs(c.args[0].at, c.in[0], records)
	}
	text := c.text(1)
	path := compiled(c, []expr{text}, func(texts []string) (*recordpath.Path, error) {
		path, err := recordpath.Compile(texts[0])
		if err != nil {
			return nil, fmt.Errorf("%s is not a RecordPath: %w", record.Quote(texts[0]), err)
		}
		return path, nil
	})
	root, err := recordpath.Compile("/root")
	c.at.check(err)
	return strict(t, []expr{c.in[0], text}, func(e *env, v []value) value {
		if e.paths == nil {
			e.paths = &recordpath.Evaluator{Zone: e.zone}
		}
		e.found = e.found[:0]
		for _, subject := range e.elementsOf(v[0]) {
			var results []*recordpath.Result
			var err error
			switch subject.Kind() {
			case record.KindNull:
			case record.KindRecord:
				results, err = e.paths.Eval(path(e, v[1:]), subject.Record())
			case record.KindMap:
				r := e.arena.Record(holder)
				r.Set(0, subject)
				if results, err = e.paths.Eval(root, r); err == nil {
					results, err = e.paths.EvalAt(path(e, v[1:]), results[0])
				}
			default:
				c.at.failf("%s is not a record, so a RecordPath cannot reach into it", quote(subject))
			}
			c.at.check(err)
			for _, r := range results {
				// What the path has computed would be gone at its next use.
				e.found = append(e.found, e.arena.Clone(r.Value))
			}
		}
		return result(e, append(e.arena.Values(len(e.found))[:0], e.found...))
	})
}
