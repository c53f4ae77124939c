package typedoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/internal/testscript"
	"millrace/proc"
)

// Example tells a test script in words: the settings, what goes in and what comes out. Comment lines become prose.
func Example(t *proc.Type, text string) (string, error) {
	if !strings.HasPrefix(text, "# ") {
		return "", errors.New("it must start with a comment that says what it shows")
	}
	script, err := testscript.Parse(text)
	if err != nil {
		return "", err
	}
	e := &example{script: script, types: map[string]*proc.Type{}, shown: map[string]bool{}}
	for i, line := range script.Lines {
		if prose, ok := strings.CutPrefix(line, "# "); ok {
			if i == 0 || !strings.HasPrefix(script.Lines[i-1], "# ") {
				e.printf("\n")
			}
			e.printf("%s\n", prose)
			continue
		}
		words, err := testscript.Words(line)
		if e.err = err; len(words) > 0 {
			e.tell(words[0], words[1:], line)
		}
		if e.err != nil {
			return "", fmt.Errorf("line %d: %w", i+1, e.err)
		}
	}
	if e.count(func(added *proc.Type) bool { return added == t }) == 0 {
		return "", fmt.Errorf("it adds no %s", t.Name())
	}
	return strings.TrimSpace(e.String()), nil
}

type example struct {
	page
	script *testscript.Script
	types  map[string]*proc.Type // by the names that the script gives
	shown  map[string]bool       // the content that went in
	err    error
}

// tell writes one command. That the arguments fit is for the test that runs the script to say.
func (e *example) tell(command string, args []string, line string) {
	a := append(slices.Clone(args), "", "", "")
	rest := func(from int) []string { return args[min(from, len(args)):] }
	switch command {
	case "add":
		if e.types[a[0]] = proc.Lookup(a[1]); e.types[a[0]] == nil {
			e.err = fmt.Errorf("there is no type %s", a[1])
			return
		}
		e.printf("\n**%s**", a[1])
		if e.types[a[0]].IsService() || e.name(a[0]) != a[1] {
			e.printf(" named %s", code(a[0]))
		}
		e.settings(rest(2))
	case "set", "schedule":
		e.printf("\n**%s**", e.name(a[0]))
		if command == "schedule" {
			e.printf(" is scheduled")
		}
		e.settings(rest(1))
	case "annotate":
		e.content("Annotation data", a[1], nil, true)
	case "connect":
		e.printf("\n%s of %s leads to %s.\n", code(a[1]), e.name(a[0]), e.name(a[2]))
	case "put":
		attributes := rest(2)
		if e.script.Files[a[1]] != nil && !slices.ContainsFunc(attributes, func(w string) bool { return strings.HasPrefix(w, "filename=") }) {
			attributes = append([]string{"filename=" + strings.TrimSuffix(a[1], ".base64")}, attributes...)
		}
		e.content("**In**"+e.which(" to ", a[0]), a[1], attributes, true)
	case "write":
		e.content("**In**, the file "+code(a[0]), a[1], nil, true)
	case "want":
		e.content("**Out** by "+code(a[1])+e.which(" of ", a[0]), a[2], rest(3), false)
	case "file":
		e.content("**Out**, the file "+code(a[0]), a[1], nil, false)
	case "count":
		e.printf("\n**Out** by %s%s: %s.\n", code(a[1]), e.which(" of ", a[0]), flowFiles(a[2]))
	case "stays":
		e.printf("\nStill queued%s: %s.\n", e.which(" for ", a[0]), flowFiles(a[1]))
	case "ls":
		e.printf("\nThe folder %s now holds %s.\n", code(a[0]), orNothing(codes(rest(1), ", ")))
	case "state":
		e.printf("\nThe state%s is now %s.\n", e.which(" of ", a[0]), orNothing(codes(rest(1), ", ")))
	case "logged":
		e.printf("\nThe log has %s.\n", code(a[1]))
	case "note":
		e.printf("\nThe card%s says %s.\n", e.which(" of ", a[0]), code(a[1]))
	case "advance":
		e.printf("\nTime passes: %s.\n", a[0])
	case "crash":
		e.printf("\nThe power fails, and Millrace starts again.\n")
	case "run", "start", "once", "stop", "mkdir", "silent", "valid":
	default:
		e.printf("\n%s\n", code(strings.TrimSpace(line)))
	}
}

func flowFiles(count string) string {
	if count == "1" {
		return "1 FlowFile"
	}
	return count + " FlowFiles"
}

func orNothing(text string) string {
	if text == "" {
		return "nothing"
	}
	return text
}

func (e *example) count(is func(*proc.Type) bool) (n int) {
	for _, t := range e.types {
		if is(t) {
			n++
		}
	}
	return n
}

// name calls a component by its type, unless there are several of that type.
func (e *example) name(name string) string {
	if t := e.types[name]; e.count(func(other *proc.Type) bool { return other == t }) == 1 {
		return t.Name()
	}
	return code(name)
}

// which names a processor if there is more than one.
func (e *example) which(joint, name string) string {
	if e.count(func(t *proc.Type) bool { return !t.IsService() }) < 2 {
		return ""
	}
	return joint + e.name(name)
}

func (e *example) settings(words []string) {
	if len(words) == 0 {
		e.printf(" with its defaults.\n")
		return
	}
	e.printf(" with:\n\n")
	for _, word := range words {
		key, value, err := e.script.Pair(word)
		e.err = errors.Join(e.err, err)
		if service, ok := strings.CutPrefix(value, "@"); ok && e.types[service] != nil {
			value = service
		}
		e.printf("- %s:%s\n", key, literal(value, "  "))
	}
}

// content writes a FlowFile or a file: a heading, the content, and a list of attributes or checks on them.
func (e *example) content(heading, word string, attributes []string, input bool) {
	data, err := e.script.Content(word)
	e.err = errors.Join(e.err, err)
	switch text := string(data); {
	case word == "-":
	case text == "":
		heading += ": no content"
	case !input && e.shown[text]:
		heading += ": the content as it went in"
	default:
		heading += ":" + literal(text, "")
		e.shown[text] = input
	}
	e.printf("\n%s\n", heading)
	if len(attributes) > 0 {
		e.printf("\n")
	}
	for _, attribute := range attributes {
		e.printf("- %s\n", e.attribute(attribute))
	}
}

func (e *example) attribute(word string) string {
	i := strings.IndexAny(word, "=<~")
	switch {
	case i < 0 && strings.HasPrefix(word, "!"):
		return code(word[1:]) + " is not set"
	case i < 0:
		return code(word) + " is set"
	case word[i] == '~':
		return code(word[:i]) + " contains " + code(word[i+1:])
	}
	key, value, err := e.script.Pair(word)
	e.err = errors.Join(e.err, err)
	return code(key) + " =" + literal(value, "  ")
}

// literal shows text after a colon: in the line if it is one, else as a block, and what cannot be printed with escapes.
func literal(text, indent string) string {
	const mostEscaped = 60
	if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
		if len(text) > mostEscaped {
			return fmt.Sprintf(" %d bytes of binary data", len(text))
		}
		return " " + code(strconv.Quote(text))
	}
	if !strings.Contains(text, "\n") || strings.TrimSpace(text) == "" {
		return " " + code(text)
	}
	lines := strings.Split("```\n"+strings.TrimSuffix(text, "\n")+"\n```", "\n")
	return "\n\n" + indent + strings.Join(lines, "\n"+indent)
}
