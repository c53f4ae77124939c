package text

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"millrace/lang/javaregex"
	"millrace/proc"
)

// The matching strategies that are no comparison of plain text.
const satisfies, matchesPattern, containsPattern = "Satisfies Expression", "Matches Regular Expression", "Contains Regular Expression"

var comparisons = map[string]func(line, value string) bool{
	"Starts With": strings.HasPrefix,
	"Ends With":   strings.HasSuffix,
	"Contains":    strings.Contains,
	"Equals":      func(line, value string) bool { return line == value },
}

// lineRules are RouteText's added properties, and how they are read.
type lineRules struct {
	matching   *proc.Prop[string]
	ignoreCase *proc.Prop[bool]
	rules      *proc.PerFileProps[string]
	compile    func(string) (*javaregex.Regexp, error)
}

type lineTest func(line string) (bool, error)

func (r *lineRules) declare(s *proc.Spec) {
	r.matching = s.Enum("Matching Strategy", satisfies, "Starts With", "Ends With", "Contains", "Equals", matchesPattern, containsPattern).
		Doc("How a line is tested against a rule's value. An expression sees the line, with its line end, as ${line}, and its number from 1 as ${lineNo}.")
	r.ignoreCase = s.Bool("Ignore Case").Default("false").Doc("Ignore letter case in a comparison, and that of ASCII letters in a rule's pattern.")
	r.rules = s.Dynamic("A rule's name, and the text, regular expression or expression that lines are tested against.").Strings().PerFile().
		Supplies("line|lineNo", r.matching.Is(satisfies))
	r.compile = cached(func(pattern string) (*javaregex.Regexp, error) {
		if r.ignoreCase.Get() {
			return javaregex.CompileFlags(pattern, javaregex.CaseInsensitive)
		}
		return javaregex.Compile(pattern)
	})
	s.Validate(r.validate)
}

func (r *lineRules) searches() bool { return comparisons[r.matching.Get()] == nil }

func (r *lineRules) validate() error {
	if r.rules.Len() == 0 {
		return errors.New("It has no rule. Add a property with the text to test lines against")
	}
	var problems []error
	for _, rule := range r.rules.All() {
		switch value, fixed := rule.Constant(); {
		case r.matching.Get() == satisfies:
			problems = append(problems, rule.CheckPredicate())
		case fixed && value == "":
			problems = append(problems, fmt.Errorf("%q is empty. Give it a value, or remove it", rule.Name()))
		case fixed:
			_, err := r.testOf(rule.Name(), value)
			problems = append(problems, err)
		}
	}
	return errors.Join(problems...)
}

func (r *lineRules) testsFor(scope *lineScope) ([]lineTest, error) {
	tests := make([]lineTest, r.rules.Len())
	for i, rule := range r.rules.All() {
		if r.matching.Get() == satisfies {
			tests[i] = func(string) (bool, error) {
				result, err := rule.For(scope)
				return result == "true", err
			}
			continue
		}
		value, err := rule.For(scope.File)
		if err != nil {
			return nil, err
		}
		if tests[i], err = r.testOf(rule.Name(), value); err != nil {
			return nil, err
		}
	}
	return tests, nil
}

func (r *lineRules) testOf(name, value string) (lineTest, error) {
	compare := comparisons[r.matching.Get()]
	if compare != nil && r.ignoreCase.Get() {
		value = foldCase(value)
		return func(line string) (bool, error) { return compare(foldCase(line), value), nil }, nil
	}
	if compare != nil {
		return func(line string) (bool, error) { return compare(line, value), nil }, nil
	}
	re, err := r.compile(value)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", name, err)
	}
	return func(line string) (bool, error) {
		ok, err := matches(re, line, r.matching.Get() == matchesPattern)
		if err != nil {
			return false, fmt.Errorf("%q: %w", name, err)
		}
		return ok, nil
	}, nil
}

// foldCase goes by way of the capital, which brings together letters with two small forms, such as sigma.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
}

// A lineScope is what a rule's expression sees: the FlowFile, and one of its lines.
type lineScope struct {
	*proc.File
	line   string
	number int64
}

func (l *lineScope) Attr(name string) (string, bool) {
	switch name {
	case "line":
		return l.line, true
	case "lineNo":
		return strconv.FormatInt(l.number, 10), true
	}
	return l.File.Attr(name)
}
