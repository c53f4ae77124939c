package sql

import (
	"slices"
	"strconv"
	"strings"

	"millrace/record"
)

type parser struct {
	tokens []token
	next   int
	depth  int

	tables  []string
	named   []*namedRef // those in sight, innermost last
	context parseContext
	selects []*selectQuery
}

// A parseContext says where an expression stands.
type parseContext struct {
	in                  *selectQuery
	clause              string
	aggregates, windows bool // they are allowed
}

func newParser(text string, tables []string) *parser {
	return &parser{tokens: tokenize(text), tables: tables}
}

// reserved are the words that are never a name, because they steer the parser. Calcite has many more.
var reserved = wordSet(`ALL AND AS BETWEEN BY CASE CROSS DISTINCT ELSE END EXCEPT FALSE FETCH FOR FROM FULL GROUP HAVING IN INNER
	INTERSECT IS JOIN LATERAL LEFT LIKE LIMIT NATURAL NOT NULL OFFSET ON OR ORDER OUTER OVER QUALIFY RIGHT SELECT SIMILAR THEN TRUE
	UNION USING VALUES WHEN WHERE WINDOW WITH`)

// missing are the words that start something which Calcite has and we lack.
var missing = wordSet(`MATCH_RECOGNIZE TABLESAMPLE ASOF OVERLAPS CONTAINS PRECEDES SUCCEEDS IMMEDIATELY COLLATE
	SUBMULTISET MULTISET INSERT UPDATE DELETE MERGE EXPLAIN DESCRIBE UESCAPE CURRENT_USER SESSION_USER SYSTEM_USER`)

var foreignWords = map[string]string{
	"MINUS": "Write EXCEPT", "ILIKE": "Write LOWER(a) LIKE LOWER(b)", "RLIKE": "Use SIMILAR TO", "REGEXP": "Use SIMILAR TO",
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (p *parser) ahead(n int) *token { return &p.tokens[min(p.next+n, len(p.tokens)-1)] }
func (p *parser) peek() *token       { return p.ahead(0) }
func (p *parser) at() pos            { return p.peek().at }

func (p *parser) take() *token {
	t := p.peek()
	p.next++
	return t
}

// sees reports whether these words and signs come next.
func (p *parser) sees(words ...string) bool {
	for i, word := range words {
		if p.ahead(i).word != word {
			return false
		}
	}
	return true
}

func (p *parser) accept(words ...string) bool {
	found := p.sees(words...)
	if found {
		p.next += len(words)
	}
	return found
}

// acceptAny takes and returns whichever of the words comes next, or "".
func (p *parser) acceptAny(words ...string) string {
	if slices.Contains(words, p.peek().word) {
		return p.take().word
	}
	return ""
}

func (p *parser) expect(words ...string) {
	for _, word := range words {
		p.expectAny(word)
	}
}

func (p *parser) expectAny(words ...string) string {
	word := p.acceptAny(words...)
	if word == "" {
		p.expected(strings.Join(words, " or "))
	}
	return word
}

func (p *parser) expected(what string) {
	switch t := p.peek(); {
	case t.kind == tokenEnd:
		t.at.failf("the text ends where %s should follow", what)
	case missing[t.word]:
		t.at.failf("%s is not supported", t.word)
	case foreignWords[t.word] != "":
		t.at.failf("%s is not part of this dialect. %s", t.word, foreignWords[t.word])
	case reserved[t.word] && (what == aName || what == anExpression):
		t.at.failf("%s stands where %s should. If it is a name, put it in double quotes", t.text, what)
	default:
		t.at.failf("%s stands where %s should", record.Quote(t.text), what)
	}
}

const aName, anExpression = "a name", "an expression"

func (p *parser) seesName() bool {
	t := p.peek()
	return t.kind == tokenQuotedName || t.kind == tokenWord && !reserved[t.word]
}

func (p *parser) name() string {
	if !p.seesName() || p.peek().text == "" {
		p.expected(aName)
	}
	return p.take().text
}

func (p *parser) count() int64 {
	n, err := strconv.ParseInt(p.peek().text, 10, 62)
	if p.peek().kind != tokenNumber || err != nil {
		p.expected("a whole number")
	}
	p.next++
	return n
}

// descend counts a level of nesting, until the function that it returns is called.
func (p *parser) descend() func() {
	before := p.depth
	p.deepen()
	return func() { p.depth = before }
}

func (p *parser) deepen() {
	if p.depth++; p.depth > MaxNesting {
		p.at().tooDeep()
	}
}

func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func parenthesized[T any](p *parser, inner func() T) T {
	p.expect("(")
	result := inner()
	p.expect(")")
	return result
}

func (p *parser) names() []string {
	return parenthesized(p, func() []string { return list(p, p.name) })
}

// within parses in another context.
func within[T any](p *parser, c parseContext, parse func() T) T {
	defer func(before parseContext) { p.context = before }(p.context)
	p.context = c
	return parse()
}
