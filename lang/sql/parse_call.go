package sql

import (
	"fmt"
	"maps"
	"strings"

	"millrace/lang/units"
	"millrace/lang/words"
	"millrace/record"
)

// foreignFunctions are common in other dialects, and have another form here.
var foreignFunctions = map[string]string{
	"CONCAT": "a || b", "LENGTH": "CHAR_LENGTH(s)", "LEN": "CHAR_LENGTH(s)", "SUBSTR": "SUBSTRING(s, from, count)",
	"NVL": "COALESCE(a, b)", "IFNULL": "COALESCE(a, b)", "ISNULL": "COALESCE(a, b)", "IF": "CASE WHEN c THEN a ELSE b END",
	"NOW": "CURRENT_TIMESTAMP", "INSTR": "POSITION(part IN s)", "DAY": "DAYOFMONTH(d)", "TO_DATE": "CAST(s AS DATE FORMAT 'DD/MM/YYYY')",
	"TO_CHAR": "CAST(d AS VARCHAR FORMAT 'DD/MM/YYYY')", "DATEDIFF": "TIMESTAMPDIFF(DAY, a, b)", "DATE_TRUNC": "FLOOR(t TO MONTH)",
	"STRING_AGG": "LISTAGG(s, ', ')", "GROUP_CONCAT": "LISTAGG(s, ', ')", "ARRAY_AGG": "COLLECT(x)",
}

// call parses a function's name and arguments. Inside {fn ...}, JDBC's names count too.
func (p *parser) call(jdbc bool) *node {
	if p.peek().kind != tokenWord {
		p.expected("a function")
	}
	n := &node{at: p.at(), op: p.take().word}
	name := n.op
	p.expect("(")
	if jdbc && operators["fn "+name] != nil {
		n.op = "fn " + name
	}
	if f := aggregates[name]; f != nil {
		return p.aggregateCall(n, f)
	}
	if jdbc && name == "CONVERT" {
		n.op, n.args = "cast", []*node{p.expression()}
		p.expect(",")
		p.peek().word = strings.TrimPrefix(p.peek().word, "SQL_")
		n.typ = p.typeName()
	} else if !p.specialArguments(n) {
		if operators[n.op] == nil {
			unknownFunction(n.at, name)
		}
		if !p.sees(")") {
			n.args = p.expressions()
		}
	}
	p.expect(")")
	operators[n.op].arity.check(n, name)
	return p.made(n)
}

func unknownFunction(at pos, name string) {
	advice := ""
	if form, ok := foreignFunctions[name]; ok {
		advice = ". Write " + form
	} else if operators["fn "+name] != nil {
		advice = fmt.Sprintf(". Write {fn %s(...)}", name)
	} else if nearest := words.Nearest(name, maps.Keys(Functions())); nearest != "" {
		advice = ". Did you mean " + nearest + "?"
	}
	at.failf("there is no function %s%s", name, advice)
}

// An arity is how many arguments a function takes.
type arity struct{ least, most int }

const many = MaxLength

func (a arity) check(n *node, name string) {
	switch count := len(n.args); {
	case a.least == a.most && count != a.least:
		n.at.failf("%s takes %s", name, units.Plural(int64(a.least), "argument"))
	case count < a.least:
		n.at.failf("%s takes at least %s", name, units.Plural(int64(a.least), "argument"))
	case count > a.most:
		n.at.failf("%s takes at most %s", name, units.Plural(int64(a.most), "argument"))
	}
}

// specialArguments parses those of a function that has words among them, and reports whether n is one.
func (p *parser) specialArguments(n *node) bool {
	add := func() { n.args = append(n.args, p.expression()) }
	addAfter := func(words ...string) {
		if p.acceptAny(words...) != "" {
			add()
		}
	}
	switch n.op {
	case "CAST":
		add()
		p.expect("AS")
		n.op, n.typ = "cast", p.typeName()
		addAfter("FORMAT")
	case "EXTRACT":
		n.word = p.unit().name
		p.expect("FROM")
		add()
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		n.word = p.intervalUnit().name
		addAfter(",")
		addAfter(",")
	case "FLOOR", "CEIL", "CEILING":
		if add(); p.accept("TO") {
			n.word = p.intervalUnit().name
		}
	case "SUBSTRING":
		add()
		addAfter("FROM", ",")
		addAfter("FOR", ",")
	case "POSITION":
		defer p.descend()()
		n.args = []*node{p.sum()}
		p.expect("IN")
		add()
		addAfter("FROM")
	case "OVERLAY":
		add()
		p.expect("PLACING")
		add()
		addAfter("FROM")
		addAfter("FOR")
	case "TRIM":
		if n.word = p.acceptAny("BOTH", "LEADING", "TRAILING"); !p.sees("FROM") {
			add()
		}
		addAfter("FROM")
	default:
		return p.jsonArguments(n)
	}
	return true
}

var sqlTypes = map[string]*record.Type{
	"BOOLEAN": typeBool, "TINYINT": record.TypeOf(record.KindByte), "SMALLINT": record.TypeOf(record.KindShort), "INT": typeInt,
	"INTEGER": typeInt, "BIGINT": typeLong, "REAL": typeFloat, "FLOAT": typeDouble, "DOUBLE": typeDouble,
	"DECIMAL": bareDecimal, "DEC": bareDecimal, "NUMERIC": bareDecimal, "VARCHAR": typeString, "CHAR": typeString, "CHARACTER": typeString,
	"VARBINARY": typeBytes, "BINARY": typeBytes, "DATE": typeDate, "TIME": typeTime, "TIMESTAMP": typeTimestamp,
}

var foreignTypes = map[string]string{
	"STRING": "VARCHAR", "TEXT": "VARCHAR", "LONG": "BIGINT", "NUMBER": "DECIMAL", "DATETIME": "TIMESTAMP", "BOOL": "BOOLEAN",
}

// typeName returns the target of a cast. Its Precision is also a text's length, or the digits of a second.
func (p *parser) typeName() *record.Type {
	at, word := p.at(), p.peek().word
	if sqlTypes[word] == nil {
		if foreignTypes[word] != "" {
			at.failf("there is no type %s. Write %s", word, foreignTypes[word])
		}
		p.expected("a type, such as INTEGER or VARCHAR,")
	}
	p.next++
	t := sqlTypes[word]
	if word == "DOUBLE" {
		p.accept("PRECISION")
	} else if (word == "CHAR" || word == "CHARACTER") && !p.accept("VARYING") {
		t = &record.Type{Kind: t.Kind, Precision: 1}
	}
	most := map[record.Kind]int64{
		record.KindDecimal: record.MaxNumberLength, record.KindString: 1<<31 - 1, record.KindBytes: 1<<31 - 1, record.KindTime: 9, record.KindTimestamp: 9,
	}[t.Kind]
	if most > 0 && p.accept("(") {
		precision, scale := p.count(), int64(0)
		if t.Kind == record.KindDecimal && p.accept(",") {
			scale = p.count()
		}
		if precision > most || scale > precision || precision == 0 && !t.Kind.IsTemporal() {
			at.failf("the size of this %s is out of range", word)
		}
		p.expect(")")
		t = &record.Type{Kind: t.Kind, Precision: int(precision), Scale: int(scale)}
	}
	if t.Kind.IsTemporal() && !p.accept("WITHOUT", "TIME", "ZONE") && p.sees("WITH") {
		p.at().failf("types with a time zone are not supported")
	}
	return t
}
