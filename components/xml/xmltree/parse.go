package xmltree

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/unwind"
	"millrace/lang/xmlscan"
)

const (
	maxPath    = 10_000
	maxNesting = 100
	ncName     = `[\pL_][\pL\pN\pM_.-]*`
	qName      = `(?:(?:` + ncName + `|\*):)?(?:` + ncName + `|\*)`
)

var (
	token = regexp.MustCompile(`^\s*(` + qName + `|(?:"[^"]*")+|(?:'[^']*')+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\.\.|//|::|\|\||[<>!]=|\S)`)
	name  = regexp.MustCompile(`^` + qName + `$`)
)

// tokenize ends the tokens with two empty ones.
func tokenize(text string) (tokens []string) {
	if len(text) > maxPath {
		unwind.Fail("it is longer than %d characters", maxPath)
	}
	for m := token.FindStringSubmatch(text); m != nil; m = token.FindStringSubmatch(text) {
		tokens, text = append(tokens, m[1]), text[len(m[0]):]
	}
	return append(tokens, "", "")
}

type parser struct {
	tokens []string
	depth  int
}

func (p *parser) peek() string { return p.tokens[0] }

func (p *parser) next() string {
	if p.peek() == "" {
		unwind.Fail("it ends too early")
	}
	word := p.peek()
	p.tokens = p.tokens[1:]
	return word
}

func (p *parser) accept(word string) bool { return p.peek() == word && p.next() != "" }

// expect takes a token, or with "", checks that there is no more.
func (p *parser) expect(word string) {
	if p.peek() != word {
		p.unexpected(p.next())
	}
	if word != "" {
		p.next()
	}
}

func (p *parser) unexpected(word string) {
	unwind.Fail("%.40q is out of place before %.20q, or is XPath that Millrace lacks", word, strings.TrimSpace(strings.Join(p.tokens, " ")))
}

func (p *parser) list() []expr {
	parts := []expr{p.single()}
	for p.accept(",") {
		parts = append(parts, p.single())
	}
	return parts
}

func (p *parser) sequence() expr {
	parts := p.list()
	if len(parts) == 1 {
		return parts[0]
	}
	return func(e *evaluation, at focus) (all []item) {
		size := 0
		for _, part := range parts {
			for _, v := range part(e, at) {
				e.grow(&size, cost(v))
				all = append(all, v)
			}
		}
		return all
	}
}

func (p *parser) single() expr {
	if p.depth++; p.depth > maxNesting {
		unwind.Fail("it nests deeper than %d", maxNesting)
	}
	defer func() { p.depth-- }()
	if p.tokens[1] != "(" || !p.accept("if") {
		return p.binary(0)
	}
	condition := p.primary()
	p.expect("then")
	yes := p.single()
	p.expect("else")
	no := p.single()
	return func(e *evaluation, at focus) []item {
		if isTrue(condition(e, at)) {
			return yes(e, at)
		}
		return no(e, at)
	}
}

// precedence lists the operators, the loosest first.
var precedence = []struct {
	words   []string
	combine func(word string, left, right expr) expr
}{
	{[]string{"or"}, logic},
	{[]string{"and"}, logic},
	{[]string{"=", "!=", "<", "<=", ">", ">=", "eq", "ne", "lt", "le", "gt", "ge"}, comparison},
	{[]string{"||"}, func(_ string, left, right expr) expr { return call("concat", []expr{left, right}) }},
	{[]string{"+", "-"}, arithmetic},
	{[]string{"*", "div", "idiv", "mod"}, arithmetic},
	{[]string{"|", "union"}, union},
}

func (p *parser) binary(level int) expr {
	if level == len(precedence) {
		if p.accept("-") {
			return arithmetic("*", constant(-1), p.binary(level))
		}
		return p.path()
	}
	left := p.binary(level + 1)
	for slices.Contains(precedence[level].words, p.peek()) {
		word := p.next()
		left = precedence[level].combine(word, left, p.binary(level+1))
	}
	return left
}

func (p *parser) path() expr {
	if p.peek() != "/" && p.peek() != "//" {
		return p.steps(p.step())
	}
	root := func(e *evaluation, _ focus) []item { return []item{e.doc.root} }
	if after := p.tokens[1]; p.peek() == "/" && !name.MatchString(after) && !slices.Contains([]string{"@", ".", "..", "("}, after) {
		p.next()
		return root
	}
	return once(p.steps(root))
}

func (p *parser) steps(left expr) expr {
	for p.peek() == "/" || p.peek() == "//" {
		if p.next() == "//" {
			left = then(left, axisStep("descendant-or-self", anyNode, nil))
		}
		left = then(left, p.step())
	}
	return left
}

var kindTests = map[string]kind{"text": text, "comment": comment, "processing-instruction": instruction, "node": document}

func (p *parser) step() expr {
	axis := "child"
	_, isKindTest := kindTests[p.peek()]
	switch {
	case p.accept(".."):
		return axisStep("parent", anyNode, p.predicates())
	case p.accept("@"):
		axis = "attribute"
	case p.tokens[1] == "::":
		if axis, _ = p.next(), p.next(); axes[axis] == nil {
			unwind.Fail("there is no axis %.40q", axis)
		}
	case !name.MatchString(p.peek()) || p.tokens[1] == "(" && !isKindTest:
		return filtered(p.primary(), p.predicates())
	}
	return axisStep(axis, p.nodeTest(axis), p.predicates())
}

func (p *parser) nodeTest(axis string) func(*Node) bool {
	word := p.next()
	if want, ok := kindTests[word]; ok && p.accept("(") {
		target := ""
		if want == instruction && p.peek() != ")" {
			target = strings.Trim(p.next(), `"'`)
		}
		p.expect(")")
		return func(n *Node) bool {
			return word == "node" || n.kind == want && (target == "" || n.name.Local == target)
		}
	}
	if !name.MatchString(word) {
		p.unexpected(word)
	}
	want, namespace := element, ""
	if axis == "attribute" {
		want = attribute
	}
	prefix, local, prefixed := strings.Cut(word, ":")
	switch {
	case !prefixed:
		local = word
	case prefix == "xml":
		namespace = xmlscan.XMLNamespace
	case prefix != "*":
		unwind.Fail("the prefix %.40q is not declared, and cannot be. Write *:%.40s", prefix, local)
	}
	return func(n *Node) bool {
		return n.kind == want && (local == "*" || n.name.Local == local) && (prefix == "*" || n.name.Namespace == namespace)
	}
}

func (p *parser) predicates() (all []predicate) {
	for p.accept("[") {
		position, err := strconv.Atoi(p.peek())
		if err != nil || p.tokens[1] != "]" {
			position = 0
		}
		all = append(all, predicate{p.sequence(), position})
		p.expect("]")
	}
	return all
}

func constant(items ...item) expr { return func(*evaluation, focus) []item { return items } }

func current(_ *evaluation, at focus) []item { return []item{at.item} }

func (p *parser) primary() expr {
	switch word := p.next(); {
	case word == ".":
		return current
	case word == "(" && p.accept(")"):
		return constant()
	case word == "(":
		inner := p.sequence()
		p.expect(")")
		return inner
	case len(word) > 1 && (word[0] == '"' || word[0] == '\''):
		return constant(strings.ReplaceAll(word[1:len(word)-1], word[:1]+word[:1], word[:1]))
	case double.MatchString(word) && strings.ContainsAny(word, "eE"):
		return constant(parseDouble(word))
	case double.MatchString(word):
		exact, _ := new(big.Rat).SetString(word)
		return constant(narrow(exact))
	case name.MatchString(word) && p.accept("("):
		var args []expr
		if p.peek() != ")" {
			args = p.list()
		}
		p.expect(")")
		return call(word, args)
	default:
		p.unexpected(word)
		return nil
	}
}
