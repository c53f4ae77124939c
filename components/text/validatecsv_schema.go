package text

import (
	"errors"
	"fmt"
	"strings"
)

// parseCellRules reads a schema: rules such as Name, Name() or Name(arguments), with commas between.
func parseCellRules(schema string) (rules []cellRule, err error) {
	for rest := schema; ; {
		if rest = strings.TrimLeft(rest, ", \t\r\n"); rest == "" {
			break
		}
		var rule cellRule
		if rule, rest, err = cutCellRule(rest); err != nil {
			return nil, fmt.Errorf("column %d: %w", len(rules)+1, err)
		}
		rules = append(rules, rule)
	}
	if rules == nil {
		return nil, errors.New("which has no rule")
	}
	return rules, nil
}

func cutCellRule(text string) (rule cellRule, rest string, err error) {
	name, argument := text, ""
	if i := strings.IndexAny(text, "(,"); i >= 0 {
		name, rest = text[:i], text[i:]
	}
	if name = strings.TrimSpace(name); strings.HasPrefix(rest, "(") {
		end := closingParenthesis(rest)
		if end < 0 {
			return nil, "", fmt.Errorf("%.40s( is never closed", name)
		}
		argument, rest = strings.TrimSpace(rest[1:end]), rest[end+1:]
	}
	if strings.EqualFold(name, "Optional") {
		rule, err = optionalRule(argument)
	} else {
		rule, err = newCellRule(strings.ToLower(name), argument)
	}
	if err != nil {
		return nil, "", fmt.Errorf("%.40s: %w", name, err)
	}
	return rule, rest, nil
}

// closingParenthesis passes over escaped characters, as a pattern may have them.
func closingParenthesis(text string) int {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func optionalRule(argument string) (cellRule, error) {
	if name, _, _ := strings.Cut(argument, "("); name == "" || strings.EqualFold(strings.TrimSpace(name), "Optional") {
		return nil, errors.New("it takes one other rule")
	}
	inner, rest, err := cutCellRule(argument)
	if err == nil && rest != "" {
		err = errors.New("it takes only one rule")
	}
	return func(m *cellMemory) cellCheck {
		check := inner(m)
		return func(cell string) (string, error) {
			if cell == "" {
				return "", nil
			}
			return check(cell)
		}
	}, err
}

// textArguments drops every quote, as NiFi does, so no argument can hold one or a comma.
func textArguments(argument string) ([]string, error) {
	texts := strings.Split(strings.TrimRight(strings.ReplaceAll(argument, `"`, ""), ","), ",")
	for i := 1; i < len(texts); i++ {
		texts[i] = strings.TrimLeft(texts[i], " ")
	}
	if argument == "" {
		return nil, errors.New("it takes one or more texts")
	}
	return texts, nil
}

func quotedArgument(argument string) (string, error) {
	if last := len(argument) - 1; last < 2 || argument[0] != argument[last] || argument[0] != '"' && argument[0] != '\'' {
		return "", errors.New("it takes a pattern in quotes")
	}
	return argument[1 : len(argument)-1], nil
}

func numberArguments[T any](argument string, parse func(string) (T, bool)) (numbers []T, err error) {
	for text := range strings.SplitSeq(argument, ",") {
		n, ok := parse(strings.TrimSpace(text))
		if !ok {
			return nil, fmt.Errorf("%.40q is not a number of the kind that it takes", text)
		}
		numbers = append(numbers, n)
	}
	return numbers, nil
}
