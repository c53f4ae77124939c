package el

import (
	"slices"
	"strings"
)

// Function describes a function, for completion and help in an editor.
type Function struct {
	Name    string
	Family  string
	Usage   string // like "substring(start, end?)", where ? marks an optional argument
	Subject bool   // it follows a colon; otherwise it starts an expression
	MinArgs int
	MaxArgs int // -1 for any number
	Result  Type
	Doc     string

	// One of these compiles a call.
	build  func(*call) evalFunc
	node   func(*call) *node
	series func(*call) *series
	reduce func(*call, results) evalFunc
}

// Functions lists every function, by family. The name math occurs twice: with a subject and without.
func Functions() []Function { return slices.Clone(functions) }

var (
	functions         []Function
	chained, starters = map[string]*Function{}, map[string]*Function{}
)

// The tables are read here, not in an initializer, because evaluateELString refers back to the compiler.
func init() {
	for _, family := range []struct {
		name string
		list []Function
	}{
		{"Logic", logicFunctions}, {"Text", textFunctions}, {"Searching and replacing", searchFunctions},
		{"Delimited text", listFunctions}, {"Encoding", encodingFunctions}, {"Numbers", numberFunctions},
		{"Dates", dateFunctions}, {"JSON", jsonFunctions}, {"Several values", seriesFunctions}, {"Sources", sourceFunctions},
	} {
		for _, f := range family.list {
			f.Family = family.name
			functions = append(functions, f)
			if f.Subject {
				chained[f.Name] = &f
			} else {
				starters[f.Name] = &f
			}
		}
	}
}

// describe reads a usage, which starts with a colon if the function has a subject.
func describe(usage string, result Type, doc string) Function {
	f := Function{Result: result, Doc: doc}
	f.Usage, f.Subject = strings.CutPrefix(usage, ":")
	name, args, _ := strings.Cut(f.Usage, "(")
	if f.Name = name; args != ")" {
		f.MaxArgs = strings.Count(args, ",") + 1
	}
	if f.MinArgs = f.MaxArgs - strings.Count(args, "?"); strings.Contains(args, "...") {
		f.MaxArgs = -1
	}
	return f
}

func define(usage string, result Type, doc string, build func(*call) evalFunc) Function {
	f := describe(usage, result, doc)
	f.build = build
	return f
}

// defineNode is for a function whose result says more about itself than how to evaluate it.
func defineNode(usage string, result Type, doc string, build func(*call) *node) Function {
	f := describe(usage, result, doc)
	f.node = build
	return f
}
