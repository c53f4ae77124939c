package el

import (
	"errors"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/jsonpath"
)

var jsonFunctions = []Function{
	define(":isJson()", Boolean, "True if the subject is a JSON object or array.", isJSON),
	define(":jsonPath(path)", Text, "What the path selects: a scalar as text, anything else as JSON, and empty if nothing. A list of one is unwrapped.", jsonPath),
	define(":jsonPathSet(path, value)", Text, "The document with the selected values replaced.", jsonUpdate((*jsonpath.Path).Set)),
	define(":jsonPathAdd(path, value)", Text, "The document with the value appended to the selected arrays; empty if one is no array.", jsonUpdate((*jsonpath.Path).Add)),
	define(":jsonPathPut(path, key, value)", Text, "The document with a member, as a string, set in the selected objects; empty if there is none.", jsonPathPut),
	define(":jsonPathDelete(path)", Text, "The document without the selected values.", func(c *call) evalFunc {
		return c.onJSON(func(_ env, p *jsonpath.Path, doc *jsonpath.Value) (*jsonpath.Value, error) {
			return edited(doc, p.Delete(doc))
		})
	}),
}

func isJSON(c *call) evalFunc {
	return c.onText(boolean(false), func(_ env, s string) value {
		if s = javastring.Trim(s); s == "" || s[0] != '[' && s[0] != '{' || s[len(s)-1] != s[0]+(']'-'[') {
			return boolean(false)
		}
		_, err := jsonpath.Parse(s)
		return boolean(err == nil)
	})
}

// onJSON parses the subject. As in NiFi, a path that does not suit the document gives empty text.
func (c *call) onJSON(f func(env, *jsonpath.Path, *jsonpath.Value) (*jsonpath.Value, error)) evalFunc {
	subject, path := c.requiredText(0), prepare(c, 1, true, jsonpath.Compile)
	return func(e env) value {
		doc, err := jsonpath.Parse(subject(e).s)
		c.check(err)
		result, err := f(e, path(e).need(c, 1), doc)
		if errors.Is(err, jsonpath.ErrTooCostly) || errors.Is(err, javaregex.ErrTooCostly) {
			c.check(err)
		}
		if err != nil || result.Kind() == jsonpath.Null {
			return text("")
		}
		out, fits := result.StringWithin(MaxResult)
		if !fits {
			c.checkSize(MaxResult + 1)
		}
		return text(out)
	}
}

func jsonPath(c *call) evalFunc {
	return c.onJSON(func(_ env, p *jsonpath.Path, doc *jsonpath.Value) (*jsonpath.Value, error) {
		v, err := p.Get(doc)
		for err == nil && v.Kind() == jsonpath.Array && len(v.Items()) == 1 {
			v = v.Items()[0]
		}
		return v, err
	})
}

// edited treats an edit that found nothing as a success.
func edited(doc *jsonpath.Value, err error) (*jsonpath.Value, error) {
	if errors.Is(err, jsonpath.ErrNotFound) {
		err = nil
	}
	if !doc.IsContainer() {
		doc = jsonpath.NewString(string(doc.AppendJSON(nil))) // still JSON, where a selected string loses its quotes
	}
	return doc, err
}

func jsonValue(v value) *jsonpath.Value {
	switch v.kind {
	case kindNull:
		return jsonpath.NewNull()
	case kindBool:
		return jsonpath.NewBool(v.isTrue())
	case kindWhole:
		return jsonpath.NewInt(v.n)
	case kindDecimal:
		return jsonpath.NewFloat(v.float())
	}
	return jsonpath.NewString(v.s)
}

func jsonUpdate(update func(p *jsonpath.Path, doc, v *jsonpath.Value) error) func(*call) evalFunc {
	return func(c *call) evalFunc {
		c.refuse(2, "a JSON value", Date, Instant)
		return c.onJSON(func(e env, p *jsonpath.Path, doc *jsonpath.Value) (*jsonpath.Value, error) {
			return edited(doc, update(p, doc, jsonValue(c.args[2].eval(e))))
		})
	}
}

func jsonPathPut(c *call) evalFunc {
	c.refuse(2, "a JSON key", Date, Instant)
	c.refuse(3, "a JSON value", Date, Instant)
	key, member := c.requiredText(2), c.text(3)
	return c.onJSON(func(e env, p *jsonpath.Path, doc *jsonpath.Value) (*jsonpath.Value, error) {
		return doc, p.Put(doc, key(e).s, jsonValue(member(e)))
	})
}
