package text

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"millrace/lang/javanum"
	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/javatime"
	"millrace/proc"
)

// A cellRule makes the check of a column for one FlowFile, since a check may remember earlier rows.
type cellRule func(*cellMemory) cellCheck

// A cellCheck says what is wrong with a cell, in words that follow it, or "". An error means that it cannot tell.
type cellCheck func(cell string) (fault string, err error)

// cellMemory puts what the checks of one FlowFile remember on the memory budget.
type cellMemory struct {
	c          *proc.Ctx
	unreserved int64
	searches   bool // a check has a regular expression
}

func (m *cellMemory) remember(size int) error {
	const perEntry, step = 48, 1 << 20
	if m.unreserved += int64(size + perEntry); m.unreserved < step {
		return nil
	}
	defer func() { m.unreserved = 0 }()
	return m.c.Reserve(m.unreserved)
}

const emptyCell = "is empty"

// requires makes a rule that no empty cell passes.
func requires(fault string, passes func(cell string) bool) cellRule {
	check := func(cell string) (string, error) {
		switch {
		case cell == "":
			return emptyCell, nil
		case !passes(cell):
			return fault, nil
		}
		return "", nil
	}
	return func(*cellMemory) cellCheck { return check }
}

var decimalSyntax = regexp.MustCompile(`^[+-]?(\p{Nd}+\.?\p{Nd}*|\.\p{Nd}+)([eE][+-]?\d{1,9})?$`)

var plainRules = map[string]cellRule{
	"null":              func(*cellMemory) cellCheck { return func(string) (string, error) { return "", nil } },
	"notnull":           requires("", func(string) bool { return true }),
	"strnotnullorempty": requires("", func(string) bool { return true }),
	"parseint":          requires("is not an int", func(cell string) bool { n, ok := parseLong(cell); return ok && n == int64(int32(n)) }),
	"parselong":         requires("is not a long", func(cell string) bool { _, ok := parseLong(cell); return ok }),
	"parsedouble":       requires("is not a double", func(cell string) bool { _, ok := parseDouble(cell); return ok }),
	"parsebigdecimal":   requires("is not a decimal", decimalSyntax.MatchString),
	"parsechar":         requires("is not one character", func(cell string) bool { return javastring.Length(cell) == 1 }),
	"parsebool": requires("is not true, t, y, 1, false, f, n or 0", func(cell string) bool {
		return slices.Contains([]string{"true", "t", "y", "1", "false", "f", "n", "0"}, strings.ToLower(cell))
	}),
	"unique":         distinct("is in an earlier row too", strings.Clone),
	"uniquehashcode": distinct("has the hash code of an earlier row's", func(cell string) string { return strconv.Itoa(int(javastring.Hash(cell))) }),
	"equals":         sameInEveryRow,
}

func newCellRule(name, argument string) (cellRule, error) {
	if rule := plainRules[name]; rule != nil {
		if argument != "" {
			return nil, errors.New("it takes no argument")
		}
		return rule, nil
	}
	length := func(cell string) (int64, bool) { return int64(javastring.Length(cell)), true }
	switch name {
	case "lminmax":
		return rangeRule("is not a whole number", argument, parseLong, parseLong)
	case "dminmax":
		return rangeRule("is not a number", argument, parseDouble, parseDouble)
	case "strminmax":
		return rangeRule("does not have a length", argument, parseLong, length)
	case "strlen":
		lengths, err := numberArguments(argument, parseLong)
		return requires("does not have a length of "+argument, func(cell string) bool { n, _ := length(cell); return slices.Contains(lengths, n) }), err
	case "requirehashcode":
		codes, err := numberArguments(argument, parseLong)
		return requires("has none of the hash codes "+argument, func(cell string) bool { return slices.Contains(codes, int64(javastring.Hash(cell))) }), err
	case "isincludedin":
		texts, err := textArguments(argument)
		slices.Sort(texts)
		return requires("is not one of "+argument, func(cell string) bool { _, found := slices.BinarySearch(texts, cell); return found }), err
	case "requiresubstr":
		texts, err := textArguments(argument)
		return requires("holds none of "+argument, func(cell string) bool { return containsAny(cell, texts) }), err
	case "forbidsubstr":
		texts, err := textArguments(argument)
		return requires("holds one of "+argument, func(cell string) bool { return !containsAny(cell, texts) }), err
	case "strregex":
		return patternRule(argument)
	case "parsedate":
		return dateRule(argument)
	}
	return nil, errors.New("there is no such rule")
}

func containsAny(cell string, texts []string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(cell, text) })
}

func parseDouble(text string) (float64, bool) { return javanum.ParseFloat(text, 64) }

// parseLong takes the digits of any script, as Java does. Each script's run from 0 to 9.
func parseLong(text string) (int64, bool) {
	n, err := strconv.ParseInt(strings.Map(func(r rune) rune {
		zero := r
		for r > '9' && unicode.IsDigit(r) && unicode.IsDigit(zero-1) {
			zero--
		}
		if r > '9' && unicode.IsDigit(r) {
			return '0' + (r-zero)%10
		}
		return r
	}, text), 10, 64)
	return n, err == nil
}

func rangeRule[T int64 | float64](fault, argument string, parse, measure func(string) (T, bool)) (cellRule, error) {
	bounds, err := numberArguments(argument, parse)
	if err != nil {
		return nil, err
	}
	if len(bounds) != 2 || bounds[0] > bounds[1] {
		return nil, errors.New("it takes two numbers, the smaller first")
	}
	return requires(fmt.Sprintf("%s from %v to %v", fault, bounds[0], bounds[1]), func(cell string) bool {
		n, ok := measure(cell)
		return ok && bounds[0] <= n && n <= bounds[1]
	}), nil
}

func patternRule(argument string) (cellRule, error) {
	pattern, err := quotedArgument(argument)
	if err != nil {
		return nil, err
	}
	re, err := javaregex.Compile(pattern)
	fault := "does not match " + argument
	return func(m *cellMemory) cellCheck {
		m.searches = true
		return func(cell string) (string, error) {
			if cell == "" {
				return emptyCell, nil
			}
			if ok, err := re.Matches(cell); !ok {
				return fault, err
			}
			return "", nil
		}
	}, err
}

// dateRule lets other text follow the date, as Java's SimpleDateFormat does, so a pattern for a day takes a timestamp.
func dateRule(argument string) (cellRule, error) {
	pattern, err := quotedArgument(argument)
	if err != nil {
		return nil, err
	}
	layout, err := javatime.Compile(pattern)
	if err != nil {
		return nil, err
	}
	layout = layout.Lenient()
	return requires("is not a date like "+argument, func(cell string) bool {
		cell = strings.TrimLeft(cell, " \t")
		for n := min(len(cell), len(pattern)+100); n > 0; n-- {
			if n < len(cell) && isDigit(cell[n-1]) && isDigit(cell[n]) {
				continue
			}
			if date, ok := layout.TryParse(cell[:n]); ok {
				return !date.Clamped
			}
		}
		return false
	}), nil
}

func distinct(fault string, keyOf func(cell string) string) cellRule {
	return func(m *cellMemory) cellCheck {
		seen := map[string]struct{}{}
		return func(cell string) (string, error) {
			if cell == "" {
				return emptyCell, nil
			}
			key := keyOf(cell)
			if _, repeated := seen[key]; repeated {
				return fault, nil
			}
			seen[key] = struct{}{}
			return "", m.remember(len(key))
		}
	}
}

func sameInEveryRow(*cellMemory) cellCheck {
	var first, fault string
	return func(cell string) (string, error) {
		if fault == "" {
			first, fault = cell, "differs from the first row's "+proc.Quote(cell)
		}
		if cell != first {
			return fault, nil
		}
		return "", nil
	}
}
