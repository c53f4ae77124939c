package commands

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"millrace/lang/el"
	"millrace/proc"
)

// mark surrounds the result of each expression. No argument can hold it.
const mark = "\x00"

// marked is text in which what came from data can be told from what the user wrote.
type marked string

func evaluate(p *proc.PerFile[string], f el.Scope) (marked, error) {
	marks := 0
	text, err := p.ForEscaped(f, func(value string) string {
		marks += 2
		return mark + value + mark
	})
	if err == nil && strings.Count(text, mark) != marks {
		err = fmt.Errorf("%q comes out with a NUL character, which no argument can hold. Check the attributes that it uses", p.Name())
	}
	return marked(text), err
}

func (m marked) plain() string { return strings.ReplaceAll(string(m), mark, "") }

// split parts arguments at each delimiter, tab and line break that the user wrote outside double quotes, and drops those quotes.
func (m marked) split(delimiter string) (args []marked) {
	var arg strings.Builder
	inData, inQuotes := false, false
	for rest := string(m); rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		char := rest[:size]
		rest, inData = rest[size:], inData != (char == mark)
		parts := char == delimiter || char == "\t" || char == "\r" || char == "\n"
		switch {
		case !inData && parts && !inQuotes:
			args = append(args, marked(arg.String()))
			arg.Reset()
		case !inData && !parts && char == `"`:
			inQuotes = !inQuotes
		default:
			arg.WriteString(char)
		}
	}
	return append(args, marked(arg.String()))
}

func plain(args []marked) []string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.plain()
	}
	return texts
}

func declareDelimiter(s *proc.Spec, initial string) *proc.Prop[string] {
	return s.String("Argument Delimiter").Default(initial).Check(func(text string) error {
		if utf8.RuneCountInString(text) != 1 || text == mark {
			return errors.New("which is not one character")
		}
		return nil
	}).Doc("The character between arguments. A tab or a line break parts them too, and two in a row make an empty argument.")
}

var (
	unixShell    = regexp.MustCompile(`^(a|ba|c|da|fi|k|mk|tc|z)?sh$|^su$`)
	windowsShell = regexp.MustCompile(`(?i)^(cmd|powershell|pwsh)(\.exe)?$|\.(bat|cmd)$`)
	scriptOption = regexp.MustCompile(`^-[A-Za-z]*c[A-Za-z]*$|^--command$`)
	plainWord    = regexp.MustCompile(`^[\pL\pM\pN_./:,+=@-]*$`)
	windowsWord  = regexp.MustCompile(`^[\pL\pM\pN_./:+\\-]*$`)
)

// checkShell refuses data that a shell in the command line would read as more than a word.
func checkShell(path string, args []marked) error {
	// The shell may follow a wrapper such as sudo or timeout.
	shell, script, windows := "", false, false
	for _, arg := range append([]marked{marked(path)}, args...) {
		text := arg.plain()
		switch name := filepath.Base(text); {
		case windows:
			if err := arg.checkWords(shell, windowsWord); err != nil {
				return err
			}
		case script:
			if err := arg.checkWords(shell, plainWord); err != nil || !strings.HasPrefix(text, "-") {
				return err // what follows the script is its parameters
			}
		case shell != "":
			script = scriptOption.MatchString(text)
		case strings.Contains(string(arg), mark):
		case unixShell.MatchString(name), windowsShell.MatchString(name):
			shell, windows = name, windowsShell.MatchString(name)
		}
	}
	return nil
}

func (m marked) checkWords(shell string, word *regexp.Regexp) error {
	for i, piece := range strings.Split(string(m), mark) {
		if i%2 == 1 && !word.MatchString(piece) {
			return fmt.Errorf("An expression puts spaces or punctuation into a script for %s, which would run them as code. Nothing was run. "+
				`Pass the value as an argument after the script and a name for it, where it is $1, or on the standard input`, shell)
		}
	}
	return nil
}
