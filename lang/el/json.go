package el

import (
	"errors"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/jsonpath"
	"millrace/lang/jsontree"
	"millrace/lang/memory"
)

var jsonFunctions = []Function{
	define(":isJson()", Boolean, "True if the subject is a JSON object or array.", isJSON),
	define(":jsonPath(path)", Text, "What the path selects: a scalar as text, anything else as JSON, and empty if nothing. A list of one is unwrapped.", jsonPath),
	define(":jsonPathSet(path, value)", Text, "The document with the selected values replaced.", jsonUpdate((*jsonpath.Path).Set)),
	define(":jsonPathAdd(path, value)", Text, "The document with the value appended to the selected arrays; empty if one is no array.", jsonUpdate((*jsonpath.Path).Add)),
	define(":jsonPathPut(path, key, value)", Text, "The document with a member, as a string, set in the selected objects; empty if there is none.", jsonPathPut),
	define(":jsonPathDelete(path)", Text, "The document without the selected values.", func(c *call) evalFunc {
		return c.onJSON(func(_ env, p *jsonpath.Path, doc *jsontree.Value) (*jsontree.Value, error) {
			return edited(doc, p.Delete(doc))
		})
	}),
}

func isJSON(c *call) evalFunc {
	return c.onText(boolean(false), func(_ env, s string) value {
		if s = javastring.Trim(s); s == "" || s[0] != '[' && s[0] != '{' || s[len(s)-1] != s[0]+(']'-'[') {
			return boolean(false)
		}
		_, err := jsontree.Parse(s)
		return boolean(err == nil)
	})
}

// onJSON parses the subject. As in NiFi, a path that does not suit the document gives empty text.
func (c *call) onJSON(f func(env, *jsonpath.Path, *jsontree.Value) (*jsontree.Value, error)) evalFunc {
	subject, path := c.requiredText(0), prepare(c, 1, true, jsonpath.Compile)
	return func(e env) value {
		doc, err := jsontree.Parse(subject(e).s)
		c.check(err)
		result, err := f(e, path(e).need(c, 1), doc)
		if errors.Is(err, jsonpath.ErrTooCostly) || errors.Is(err, javaregex.ErrTooCostly) {
			c.check(err)
		}
		if err != nil || result.Kind == jsontree.Null {
			return text("")
		}
		return text(c.spell(result))
	}
}

// spell returns a result's text, which can be far longer than its document, since a deep scan repeats what is nested.
func (c *call) spell(result *jsontree.Value) string {
	if !result.IsContainer() {
		out := result.String()
		c.checkSize(len(out))
		return out
	}
	written := 0
	out, err := jsontree.Format{}.Append(nil, result, &memory.Budget{Reserve: func(more int64) error {
		c.checkSize(written)
		written += int(more)
		return nil
	}})
	c.check(err)
	c.checkSize(len(out))
	return string(out)
}

func jsonPath(c *call) evalFunc {
	return c.onJSON(func(_ env, p *jsonpath.Path, doc *jsontree.Value) (*jsontree.Value, error) {
		v, err := p.Get(doc)
		for err == nil && v.Kind == jsontree.Array && len(v.Items) == 1 {
			v = v.Items[0]
		}
		return v, err
	})
}

// edited treats an edit that found nothing as a success.
func edited(doc *jsontree.Value, err error) (*jsontree.Value, error) {
	if errors.Is(err, jsonpath.ErrNotFound) {
		err = nil
	}
	if !doc.IsContainer() {
		doc = jsontree.NewString(string(doc.AppendJSON(nil))) // still JSON, where a selected string loses its quotes
	}
	return doc, err
}

func jsonValue(v value) *jsontree.Value {
	switch v.kind {
	case kindNull:
		return jsontree.NewNull()
	case kindBool:
		return jsontree.NewBool(v.isTrue())
	case kindWhole:
		return jsontree.NewInt(v.n)
	case kindDecimal:
		return jsontree.NewFloat(v.float())
	}
	return jsontree.NewString(v.s)
}

func jsonUpdate(update func(p *jsonpath.Path, doc, v *jsontree.Value) error) func(*call) evalFunc {
	return func(c *call) evalFunc {
		c.refuse(2, "a JSON value", Date, Instant)
		return c.onJSON(func(e env, p *jsonpath.Path, doc *jsontree.Value) (*jsontree.Value, error) {
			return edited(doc, update(p, doc, jsonValue(c.args[2].eval(e))))
		})
	}
}

func jsonPathPut(c *call) evalFunc {
	c.refuse(2, "a JSON key", Date, Instant)
	c.refuse(3, "a JSON value", Date, Instant)
	key, member := c.requiredText(2), c.text(3)
	return c.onJSON(func(e env, p *jsonpath.Path, doc *jsontree.Value) (*jsontree.Value, error) {
		return doc, p.Put(doc, key(e).s, jsonValue(member(e)))
	})
}
