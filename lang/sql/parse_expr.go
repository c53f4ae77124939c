package sql

import (
	"bytes"
	"encoding/hex"
	"strings"

	"millrace/record"
)

// made finishes a node, and checks it as far as its literals allow.
func (p *parser) made(n *node) *node {
	for _, arg := range n.args {
		n.depth = max(n.depth, arg.depth+1)
	}
	if n.depth > MaxNesting {
		n.at.tooDeep()
	}
	rehearse(n)
	return n
}

func (p *parser) apply(at pos, op string, args ...*node) *node {
	return p.made(&node{at: at, op: op, args: args})
}

func (p *parser) negatedIf(not bool, n *node) *node {
	if not {
		return p.apply(n.at, "not", n)
	}
	return n
}

func literal(at pos, v value) *node {
	return &node{at: at, op: opLiteral, value: v, typ: typeOfValue(v)}
}

func (p *parser) expression() *node {
	defer p.descend()()
	return p.chain("OR", func() *node { return p.chain("AND", p.negation) })
}

func (p *parser) expressions() []*node { return list(p, p.expression) }

// chain parses operands between which one operator stands, as one node.
func (p *parser) chain(word string, operand func() *node) *node {
	first := operand()
	at, args := p.at(), []*node{first}
	for p.accept(word) {
		args = append(args, operand())
	}
	if len(args) == 1 {
		return first
	}
	return p.apply(at, strings.ToLower(word), args...)
}

func (p *parser) negation() *node {
	if at := p.at(); p.accept("NOT") {
		defer p.descend()()
		return p.apply(at, "not", p.negation())
	}
	for n := p.sum(); ; {
		next := p.predicate(n)
		if next == nil {
			return n
		}
		n = next
	}
}

// predicate parses a test of left, if one follows.
func (p *parser) predicate(left *node) *node {
	at := p.at()
	if sign := p.acceptAny("=", "<>", "<", "<=", ">", ">="); sign != "" {
		if p.ahead(1).word != "(" || !p.sees("ALL") && !p.sees("ANY") && !p.sees("SOME") {
			return p.apply(at, sign, left, p.sum())
		}
		if p.take().word == "ALL" {
			return p.apply(at, "not", p.anyOf(at, opposites[sign], left))
		}
		return p.anyOf(at, sign, left)
	}
	if p.accept("IS") {
		return p.negatedIf(p.accept("NOT"), p.is(at, left))
	}
	not := p.accept("NOT")
	switch {
	case p.accept("IN"):
		return p.negatedIf(not, p.anyOf(at, "=", left))
	case p.accept("BETWEEN"):
		word, low := p.acceptAny("SYMMETRIC", "ASYMMETRIC"), p.sum()
		p.expect("AND")
		return p.negatedIf(not, p.made(&node{at: at, op: "between", word: word, args: []*node{left, low, p.sum()}}))
	case p.accept("MEMBER", "OF"):
		return p.negatedIf(not, p.apply(at, "member of", left, p.sum()))
	case p.sees("LIKE"), p.sees("SIMILAR", "TO"):
		op := strings.ToLower(p.take().word)
		if op == "similar" {
			p.next++
		}
		args := []*node{left, p.sum()}
		if p.accept("ESCAPE") {
			args = append(args, p.sum())
		}
		return p.negatedIf(not, p.apply(at, op, args...))
	case not:
		p.expected("IN, BETWEEN, LIKE or SIMILAR TO")
	}
	return nil
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// anyOf parses the list or query after IN or ANY.
func (p *parser) anyOf(at pos, sign string, left *node) *node {
	if p.seesSubquery() {
		return p.made(&node{at: at, op: "any row", word: sign, args: []*node{left}, query: p.subquery()})
	}
	return p.made(&node{at: at, op: "any", word: sign, args: append([]*node{left}, parenthesized(p, p.expressions)...)})
}

func (p *parser) is(at pos, left *node) *node {
	switch word := p.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT", "EMPTY", "JSON"); word {
	case "DISTINCT":
		p.expect("FROM")
		return p.apply(at, "is distinct from", left, p.sum())
	case "JSON":
		return p.made(&node{at: at, op: "is json", word: p.acceptAny("VALUE", "OBJECT", "ARRAY", "SCALAR"), args: []*node{left}})
	default:
		return p.apply(at, "is "+strings.ToLower(word), left)
	}
}

func (p *parser) binary(operand func() *node, signs ...string) *node {
	for n := operand(); ; {
		at, sign := p.at(), p.acceptAny(signs...)
		if sign == "" {
			return n
		}
		n = p.apply(at, sign, n, operand())
	}
}

// In Calcite, || binds as tightly as * does.
func (p *parser) sum() *node     { return p.binary(p.product, "+", "-") }
func (p *parser) product() *node { return p.binary(p.signed, "*", "/", "||") }

func (p *parser) signed() *node {
	at := p.at()
	sign := p.acceptAny("+", "-")
	switch {
	case sign == "-" && p.peek().kind == tokenNumber:
		return number(at, sign+p.take().text)
	case sign != "":
		defer p.descend()()
		return p.apply(at, "sign "+sign, p.signed())
	}
	n := p.primary()
	for at := p.at(); p.accept("["); at = p.at() {
		n = p.apply(at, "item", n, p.expression())
		p.expect("]")
	}
	if p.sees(".") {
		p.at().failf("%s", noDots)
	}
	return n
}

const noDots = "a dot cannot reach into a record. Write it like RPATH(home, '/city')"

func number(at pos, text string) *node {
	v, err := record.ParseNumber([]byte(text))
	at.check(err)
	switch {
	case strings.ContainsAny(text, "eE"):
		v = finite(at, v.Float64())
	case v.Kind() == record.KindInt:
		n, _ := v.Int64()
		v = record.IntValue(int32(n))
	case v.Kind() != record.KindLong:
		v = record.DecimalValue(v.Decimal())
	}
	return literal(at, v)
}

func (p *parser) primary() *node {
	t := p.peek()
	switch {
	case t.kind == tokenNumber:
		return number(t.at, p.take().text)
	case t.kind == tokenString:
		return literal(t.at, record.StringValue(p.take().text))
	case t.kind == tokenBinary:
		data, err := hex.DecodeString(p.take().text)
		if err != nil {
			t.at.failf("a binary string must be pairs of hexadecimal digits")
		}
		return literal(t.at, record.BytesValue(data))
	case p.seesSubquery():
		return &node{at: t.at, op: "scalar query", query: p.subquery()}
	case p.sees("("):
		return p.group()
	case p.accept("{"):
		return p.jdbcEscape()
	case p.accept("NULL"):
		return literal(t.at, record.Null())
	case p.accept("TRUE"), p.accept("FALSE"):
		return literal(t.at, record.BoolValue(t.word == "TRUE"))
	case p.accept("CASE"):
		return p.caseExpression(t.at)
	}
	if n := p.ledByWord(); n != nil {
		return n
	}
	if t.kind == tokenWord && p.ahead(1).word == "(" && (!reserved[t.word] || t.word == "LEFT" || t.word == "RIGHT") {
		return p.call(false)
	}
	if !p.seesName() || missing[t.word] && strings.HasSuffix(t.word, "_USER") {
		p.expected(anExpression)
	}
	n := &node{at: t.at, op: opName, name: p.name(), word: t.word}
	if p.accept(".") {
		if p.peek().kind != tokenWord && !p.seesName() {
			p.expected(aName)
		}
		n.table, n.name, n.word = n.name, p.take().text, ""
	}
	return n
}

// ledByWord parses what starts with a word that could also be a column's name, or returns nil.
func (p *parser) ledByWord() *node {
	t, after := p.peek(), p.ahead(1)
	switch t.word {
	case "DATE", "TIME", "TIMESTAMP":
		if after.kind == tokenString {
			return p.temporalLiteral(sqlTypes[p.take().word])
		}
	case "INTERVAL":
		if p.seesInterval() {
			return p.interval()
		}
	case "EXISTS":
		if after.word == "(" {
			p.next++
			return &node{at: t.at, op: "exists", query: p.subquery()}
		}
	case "ARRAY", "MULTISET", "MAP":
		op := "array"
		if t.word == "MAP" {
			op = "map"
		}
		if after.word == "[" {
			p.next += 2
			n := p.apply(t.at, op, p.expressions()...)
			p.expect("]")
			return n
		} else if after.word == "(" && op == "array" {
			p.next++
			return &node{at: t.at, op: "array query", query: p.subquery()}
		}
	}
	return nil
}

// group parses an expression in parentheses, a row, or a difference of times with its unit.
func (p *parser) group() *node {
	at, parts := p.at(), parenthesized(p, p.expressions)
	if len(parts) > 1 {
		return p.apply(at, opRow, parts...)
	}
	n := parts[0]
	if first := unitNamed(p.peek().word); n.op == "-" && first != nil && first.typ != nil {
		_, last := p.intervalFields()
		return p.made(&node{at: n.at, op: "time between", args: n.args, typ: last.typ})
	}
	return n
}

// caseExpression gives a "case" its conditions and results in turn, and then the ELSE. A "case of" has its subject
// first, and a row of values for each condition.
func (p *parser) caseExpression(at pos) *node {
	op, args := "case", []*node(nil)
	if !p.sees("WHEN") {
		op, args = "case of", []*node{p.expression()}
	}
	for p.expect("WHEN"); ; {
		if op == "case" {
			args = append(args, p.expression())
		} else {
			args = append(args, p.apply(p.at(), opRow, p.expressions()...))
		}
		p.expect("THEN")
		if args = append(args, p.expression()); !p.accept("WHEN") {
			break
		}
	}
	otherwise := literal(at, record.Null())
	if p.accept("ELSE") {
		otherwise = p.expression()
	}
	p.expect("END")
	return p.apply(at, op, append(args, otherwise)...)
}

func (p *parser) temporalLiteral(t *record.Type) *node {
	if p.peek().kind != tokenString {
		p.expected("a string")
	}
	text := literal(p.at(), record.StringValue(p.take().text))
	parseTemporal(text.at, text.value.Bytes(), t.Kind, settingsOf(Options{}).zone)
	_, fraction, _ := bytes.Cut(text.value.Bytes(), []byte("."))
	return p.made(&node{at: text.at, op: "cast", args: []*node{text}, typ: &record.Type{Kind: t.Kind, Precision: min(len(fraction), 9)}})
}

func (p *parser) jdbcEscape() (n *node) {
	switch p.expectAny("FN", "D", "T", "TS") {
	case "FN":
		n = p.call(true)
	case "D":
		n = p.temporalLiteral(typeDate)
	case "T":
		n = p.temporalLiteral(typeTime)
	default:
		n = p.temporalLiteral(typeTimestamp)
	}
	p.expect("}")
	return n
}
