package sql

import (
	"errors"
	"fmt"
	"strings"

	"millrace/lang/jsonpath"
	"millrace/lang/jsontree"
	"millrace/record"
)

// jsonArguments is specialArguments for the functions on JSON text.
//
// Those that query get two more arguments, for ON EMPTY and ON ERROR; an "error" there fails.
// Those that build get each value as JSON text, or as null if it is to be absent.
func (p *parser) jsonArguments(n *node) bool {
	switch n.op {
	case "JSON_VALUE", "JSON_QUERY", "JSON_EXISTS":
		p.jsonQueryArguments(n)
	case "JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG":
		p.jsonMembers(n, strings.HasPrefix(n.op, "JSON_OBJECT"))
	default:
		return false
	}
	return true
}

func (p *parser) jsonQueryArguments(n *node) {
	document := p.expression()
	p.accept("FORMAT", "JSON")
	p.expect(",")
	n.args = []*node{document, p.expression(), literal(n.at, record.Null()), literal(n.at, record.Null())}
	if n.typ = typeString; n.op == "JSON_EXISTS" {
		n.typ, n.args[3] = typeBool, literal(n.at, record.BoolValue(false))
	} else if n.op == "JSON_VALUE" && p.accept("RETURNING") {
		n.typ = p.typeName()
	}
	if n.op == "JSON_QUERY" && (p.sees("WITH") || p.sees("WITHOUT")) {
		if p.take().word == "WITH" {
			n.word = "WITH" + p.acceptAny("CONDITIONAL")
			p.accept("UNCONDITIONAL")
		}
		p.accept("ARRAY")
		p.expect("WRAPPER")
	}
	for !p.sees(")") {
		at := p.at()
		outcome := literal(at, record.Null())
		switch word := p.expectAny("NULL", "UNKNOWN", "ERROR", "DEFAULT", "TRUE", "FALSE", "EMPTY"); word {
		case "ERROR":
			outcome = &node{at: at, op: "error"}
		case "DEFAULT":
			outcome = p.expression()
		case "TRUE", "FALSE":
			outcome = literal(at, record.BoolValue(word == "TRUE"))
		case "EMPTY":
			outcome = literal(at, record.StringValue(map[string]string{"ARRAY": "[]", "OBJECT": "{}"}[p.expectAny("ARRAY", "OBJECT")]))
		}
		p.expect("ON")
		n.args[2+bit(p.expectAny("EMPTY", "ERROR") == "ERROR")] = outcome
	}
}

func (p *parser) jsonMembers(n *node, keyed bool) {
	var values []*node
	for more := !p.sees(")"); more; more = p.accept(",") {
		if keyed {
			if after := p.ahead(1).word; after != ":" && after != "VALUE" && after != "," {
				p.accept("KEY")
			}
			n.args = append(n.args, p.expression())
			p.expectAny(":", "VALUE", ",")
		}
		member := p.expression()
		encoded := &node{at: member.at, op: "as json", args: []*node{member}}
		if p.accept("FORMAT", "JSON") || strings.HasPrefix(member.op, "JSON_") && member.op != "JSON_VALUE" && member.op != "JSON_EXISTS" {
			encoded.op = "json as it is"
		}
		n.args, values = append(n.args, p.made(encoded)), append(values, encoded)
	}
	if n.op == "JSON_ARRAYAGG" {
		n.order = p.orderBy()
	}
	if p.accept("NULL", "ON", "NULL") || !p.accept("ABSENT", "ON", "NULL") && keyed {
		for _, v := range values {
			v.word = "NULL"
		}
	}
}

func init() {
	define("JSON_VALUE | JSON_QUERY | JSON_EXISTS", 4, 4, queryJSON)
	define("error", 0, 0, func(*call) expr { return constant(record.Null(), typeNull) })
	define("as json | json as it is", 1, 1, encodeJSON)
	define("is json", 1, 1, func(c *call) expr {
		return strict1(typeBool, c.text(0), func(_ *env, v value) value {
			doc, err := parseJSON(v)
			return record.BoolValue(err == nil && (c.word == "" || c.word == "VALUE" || c.word == "SCALAR" && !doc.IsContainer() ||
				c.word == "OBJECT" && doc.Kind == jsontree.Object || c.word == "ARRAY" && doc.Kind == jsontree.Array))
		})
	})
	define("JSON_OBJECT | JSON_ARRAY", 0, many, func(c *call) expr {
		args, brackets, width := c.as(c.text), "[]", 1
		if c.op == "JSON_OBJECT" {
			brackets, width = "{}", 2
		}
		return expr{typ: typeString, eval: func(e *env) value {
			values := e.evalRow(args)
			e.buffer = append(e.buffer[:0], brackets[0])
			for ; len(values) > 0; values = values[width:] {
				e.buffer = appendMember(c.at, e.buffer, values[:width])
			}
			return e.text(c.at, append(e.buffer, brackets[1]))
		}}
	})
}

// appendMember appends JSON text to an open array, or a key and JSON text to an open object.
func appendMember(at pos, b []byte, member []value) []byte {
	v := member[len(member)-1]
	if v.IsNull() {
		return b
	} else if len(b) > 1 {
		b = append(b, ',')
	}
	if len(member) == 2 {
		if member[0].IsNull() {
			at.failf("the key of a JSON object cannot be null")
		}
		b = append(record.Formats{}.AppendJSON(b, member[0]), ':')
	}
	checkText(at, len(b))
	return append(b, v.Bytes()...)
}

func parseJSON(text value) (*jsontree.Value, error) {
	return jsontree.ParseAll(string(text.Bytes()), jsontree.Options{})
}

func encodeJSON(c *call) expr {
	x := c.in[0]
	if c.op == "json as it is" || x.family().isTemporal() {
		x = c.text(0)
	}
	return expr{typ: typeString, eval: func(e *env) value {
		switch v := x.eval(e); {
		case v.IsNull() && c.word != "NULL":
			return v
		case v.IsNull() || c.op == "as json":
			e.buffer = record.Formats{Zone: e.zone}.AppendJSON(e.buffer[:0], v)
		default:
			doc, err := parseJSON(v)
			c.at.check(err)
			e.buffer = doc.AppendJSON(e.buffer[:0])
		}
		return e.text(c.at, e.buffer)
	}}
}

// A sqlPath is a JSON path with its mode. Where a strict one has an error, a lax one finds nothing.
type sqlPath struct {
	*jsonpath.Path
	lax bool
}

func compileSQLPath(texts []string) (p sqlPath, err error) {
	text := strings.TrimSpace(texts[0])
	if mode, rest, _ := strings.Cut(text, " "); strings.EqualFold(mode, "lax") || strings.EqualFold(mode, "strict") {
		p.lax, text = strings.EqualFold(mode, "lax"), strings.TrimSpace(rest)
	}
	p.Path, err = jsonpath.Compile(text)
	return p, err
}

var errEmpty = errors.New("the JSON path finds no value")

// find returns what JSON_VALUE, JSON_QUERY or JSON_EXISTS asks for.
func (p sqlPath) find(n *node, document value) (value, error) {
	doc, err := parseJSON(document)
	if err != nil {
		return value{}, err
	}
	found, err := p.Get(doc)
	switch {
	case err != nil && !p.lax:
		return value{}, err
	case n.op == "JSON_EXISTS":
		return record.BoolValue(err == nil && found.Kind != jsontree.Null), nil
	case err != nil || found.Kind == jsontree.Null:
		return value{}, errEmpty
	case n.word == "WITH", n.word == "WITHCONDITIONAL" && found.Kind != jsontree.Array:
		found = jsontree.NewArray(found)
	}
	if found.IsContainer() == (n.op == "JSON_QUERY") {
		return record.StringValue(found.String()), nil
	} else if p.lax {
		return value{}, errEmpty
	}
	return value{}, fmt.Errorf("the JSON path finds %v, which %s does not give", found.Kind, n.op)
}

func queryJSON(c *call) expr {
	args := []expr{c.text(0), c.text(1)}
	path := compiled(c, args[1:], compileSQLPath)
	t, convert := c.typ, caster(c.at, typeAny, c.typ)
	if t == bareDecimal {
		t = c.defaultDecimal()
	} else if t.Kind == record.KindString {
		t = typeString
	}
	return strict(t, args, func(e *env, v []value) value {
		result, err := path(e, v[1:]).find(c.node, v[0])
		if outcome := 3 - bit(errors.Is(err, errEmpty)); err != nil && c.args[outcome].op == "error" {
			c.at.check(err)
		} else if err != nil {
			result = c.in[outcome].eval(e)
		}
		return convert.apply(e, result)
	})
}
