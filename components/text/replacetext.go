package text

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/lang/javaregex"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ReplaceText", replaceText) }

// The replacement strategies.
const (
	prepend             = "Prepend"
	appendTo            = "Append"
	surround            = "Surround"
	regexReplace        = "Regex Replace"
	literalReplace      = "Literal Replace"
	alwaysReplace       = "Always Replace"
	substituteVariables = "Substitute Variables"
)

// The evaluation modes, and the choices of lines.
const (
	lineByLine, entireText = "Line-by-Line", "Entire text"

	allLines, firstLine, lastLine   = "All", "First-Line", "Last-Line"
	exceptFirstLine, exceptLastLine = "Except-First-Line", "Except-Last-Line"
)

const wholeTextPattern = "(?s)(^.*$)"

// A rewrite writes what becomes of one line, or of the entire text.
type rewrite func(w *bufio.Writer, text string) error

type replacer struct {
	strategy, mode, which        *proc.Prop[string]
	search, value, before, after *proc.PerFile[string]
	charset                      *proc.Prop[encoding.Encoding]
	buffer                       *proc.Prop[int64]

	effective string // the strategy, after NiFi's short cuts
	compile   func(string) (*javaregex.Regexp, error)
	pattern   *javaregex.Regexp // if it has no expression
	template  *replacement      // if neither it nor the pattern has one
}

func replaceText(s *proc.Spec) proc.Run {
	s.Doc("Replaces, wraps or adds to the text of a FlowFile, as a whole or line by line.\n\n" +
		"A line includes its line end, so a pattern can match that too. A byte order mark stays at the start, unless the pattern looks for it.").Stable().Pure()
	s.Tags("regex", "sed", "substitute", "template", "prepend", "append", "modify")
	r := &replacer{compile: cached(javaregex.Compile)}
	r.declare(s)
	success := s.Rel("success", "The FlowFile, changed or not.")
	s.Failure("failure", "The FlowFile, unchanged, if it does not fit the buffer or the character set, or a search or an expression fails.")
	s.Validate(r.prepare)
	scratch := proc.PerTask[workspace](s)
	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		f.To(success)
		if r.mode.Get() == entireText {
			return r.replaceEntire(c, scratch.For(c), f)
		}
		return r.replaceLines(c, scratch.For(c), f)
	})
}

func (r *replacer) declare(s *proc.Spec) {
	r.strategy = s.Enum("Replacement Strategy", prepend, appendTo, surround, regexReplace, literalReplace, alwaysReplace, substituteVariables).
		Default(regexReplace).Doc(`What is done to the text. "Substitute Variables" fills each ${name} or ${name:-default} in it from the attributes.`)
	r.search = s.String("Search Value").Was("Regular Expression").Default(wholeTextPattern).AllowEmpty().
		When(r.strategy.Is(literalReplace, regexReplace)).
		Doc(`The text or regular expression to find. What an expression gives is matched as plain text. The pattern .* means "Always Replace".`).PerFile()
	r.value = s.String("Replacement Value").Default("$1").AllowEmpty().
		When(r.strategy.Is(alwaysReplace, appendTo, literalReplace, prepend, regexReplace)).
		Doc(`The new text. Under "Regex Replace", $1 is the first group, as is ${'$1'} in an expression, and a backslash makes the next character plain, `+
			`in an expression's result too. A $ before anything but a digit makes all of the value plain.`).
		PerFile().Supplies(`\$\d+`, r.strategy.Is(regexReplace))
	r.before = s.String("Text to Prepend").AllowEmpty().When(r.strategy.Is(surround)).Doc("What goes before the text.").PerFile()
	r.after = s.String("Text to Append").AllowEmpty().When(r.strategy.Is(surround)).Doc("What goes after the text, and before a line's end.").PerFile()
	r.charset = declareCharset(s)
	r.buffer = s.Size("Maximum Buffer Size").Default("1 MB").Doc("The longest line, or the largest content that is searched as a whole.")
	r.mode = s.Enum("Evaluation Mode", lineByLine, entireText).Default(lineByLine).Doc("Whether the strategy applies to each line, or once to all the text.")
	r.which = s.Enum("Line-by-Line Evaluation Mode", allLines, firstLine, lastLine, exceptFirstLine, exceptLastLine).Default(allLines).
		Doc(`Which lines are changed under "Line-by-Line".`)
}

func (r *replacer) prepare() (err error) {
	r.effective = r.strategy.Get()
	search, fixedSearch := r.search.Constant()
	value, fixedValue := r.value.Constant()
	switch {
	case r.effective == literalReplace && fixedSearch && search == "":
		return fmt.Errorf("%q is empty. Give the text to find", r.search.Name())
	case r.effective != regexReplace || !fixedSearch:
	case search == ".*", search == wholeTextPattern && r.mode.Get() == entireText && fixedValue && value == "":
		r.effective = alwaysReplace
	default:
		if r.pattern, err = javaregex.Compile(search); err != nil {
			return fmt.Errorf("%q: %w", r.search.Name(), err)
		}
		if fixedValue {
			r.template = parseReplacement(value, r.pattern.GroupCount())
		}
	}
	return nil
}

func (r *replacer) searches() bool {
	return r.effective == regexReplace || r.effective == literalReplace || r.effective == substituteVariables
}

// additions returns what goes before and after the text under a strategy that does not search.
func (r *replacer) additions(f *proc.File) (before, after string, err error) {
	switch r.effective {
	case appendTo:
		after, err = r.value.For(f)
	case surround:
		if before, err = r.before.For(f); err == nil {
			after, err = r.after.For(f)
		}
	default:
		before, err = r.value.For(f)
	}
	return before, after, err
}

func (r *replacer) replaceEntire(c *proc.Ctx, ws *workspace, f *proc.File) error {
	if !r.searches() {
		return r.addToEntire(c, ws, f)
	}
	text, err := readExact(c, ws, f, r.charset.Get(), r.buffer)
	if err != nil {
		return err
	}
	change, err := r.rewriteFor(c, f)
	if err != nil {
		return err
	}
	err = ws.write(c, f, r.charset.Get(), func(w *bufio.Writer) error { return change(w, text) })
	if errors.Is(err, errNoMatch) {
		return nil
	}
	return err
}

// addToEntire streams, so it takes content of any size.
func (r *replacer) addToEntire(c *proc.Ctx, ws *workspace, f *proc.File) error {
	before, after, err := r.additions(f)
	if err != nil {
		return err
	}
	return ws.write(c, f, r.charset.Get(), func(w *bufio.Writer) error {
		if r.effective == alwaysReplace {
			put(w, before)
			return nil
		}
		content, start := openExact(f, r.charset.Get()), ws.buffer()[:len(byteOrderMark)]
		n, _, err := fill(content, start)
		if err != nil {
			return err
		}
		putAfterMark(w, before, string(start[:n]))
		_, err = io.Copy(w, content)
		put(w, after)
		return err
	})
}

func (r *replacer) replaceLines(c *proc.Ctx, ws *workspace, f *proc.File) error {
	change, err := r.rewriteFor(c, f)
	if err != nil {
		return err
	}
	lines := ws.lines(c, openExact(f, r.charset.Get()))
	lines.longest, lines.timed = r.buffer, r.effective == regexReplace
	return ws.write(c, f, r.charset.Get(), func(w *bufio.Writer) error {
		for {
			line, err := lines.next()
			if line == "" || err != nil {
				return err
			}
			if !r.changes(lines.number == 1, lines.atEnd()) {
				put(w, line)
			} else if err := change(w, line); err != nil {
				return lines.at(err)
			}
		}
	})
}

func (r *replacer) changes(first, last bool) bool {
	switch r.which.Get() {
	case firstLine:
		return first
	case lastLine:
		return last
	case exceptFirstLine:
		return !first
	case exceptLastLine:
		return !last
	}
	return true
}

func (r *replacer) rewriteFor(c *proc.Ctx, f *proc.File) (rewrite, error) {
	switch r.effective {
	case regexReplace:
		return r.regexRewrite(c, f)
	case literalReplace:
		return r.literalRewrite(f)
	case substituteVariables:
		return (&substitution{file: f}).write, nil
	}
	before, after, err := r.additions(f)
	return func(w *bufio.Writer, line string) error {
		text, end := cutLineEnd(line)
		if r.effective == alwaysReplace {
			text = ""
		}
		putAfterMark(w, before, text)
		put(w, after)
		put(w, end)
		return nil
	}, err
}

func (r *replacer) literalRewrite(f *proc.File) (rewrite, error) {
	search, err := r.search.For(f)
	if err != nil {
		return nil, err
	}
	value, err := r.value.For(f)
	return func(w *bufio.Writer, text string) error {
		// As in Java, the empty text is found round every character.
		between := search == ""
		for part := range strings.SplitSeq(text, search) {
			if between {
				put(w, value)
			}
			put(w, part)
			between = true
		}
		if search == "" {
			put(w, value)
		}
		return nil
	}, err
}

func put(w *bufio.Writer, text string) { _, _ = w.WriteString(text) } // the error shows at Flush

// putAfterMark writes before and text, but keeps text's byte order mark in front.
func putAfterMark(w *bufio.Writer, before, text string) {
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked && !strings.HasPrefix(before, byteOrderMark) {
		put(w, byteOrderMark)
		text = rest
	}
	put(w, before)
	put(w, text)
}
