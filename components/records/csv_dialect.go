package records

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/record/csv"
)

const customCSV, rfc4180 = "custom", "rfc-4180"

var csvPresets = map[string]csv.Dialect{
	rfc4180:               {Separator: ",", Quote: `"`, LineEnd: "\r\n", KeepEmptyLines: true},
	"excel":               {Separator: ",", Quote: `"`, LineEnd: "\r\n", KeepEmptyLines: true, TextAfterQuote: true},
	"tdf":                 {Separator: "\t", Quote: `"`, LineEnd: "\r\n", TrimUnquoted: true},
	"mysql":               {Separator: "\t", Escape: `\`, LineEnd: "\n", Null: `\N`, KeepEmptyLines: true},
	"informix-unload":     {Separator: "|", Quote: `"`, Escape: `\`, LineEnd: "\n"},
	"informix-unload-csv": {Separator: ",", Quote: `"`, LineEnd: "\n"},
}

// csvDialect is the group of properties that the CSV reader and writer share.
type csvDialect struct {
	format                            *proc.Prop[string]
	separator, quote, escape, comment csvChar
	lineEnd, null                     *proc.Prop[string]
	trim                              *proc.Prop[bool]
	charset                           *proc.Prop[encoding.Encoding]
}

// csvChar is a property that is one character.
type csvChar struct {
	*proc.PerFile[string]
	fallback string // if an expression gives more or less than one
}

// declareCSVDialect declares the group; unsetSeparator says what happens without a separator.
func declareCSVDialect(s *proc.Spec, unsetSeparator string) *csvDialect {
	d := &csvDialect{}
	d.format = s.Enum("CSV Format", customCSV, rfc4180, "excel", "tdf", "mysql", "informix-unload", "informix-unload-csv").
		Default(customCSV).Doc("A ready-made dialect, or custom to set each part.")
	custom := d.format.Is(customCSV)
	char := func(name string) *proc.Prop[string] { return proc.Parsed(s, name, unescapeChar).When(custom) }
	d.separator = csvChar{char("Value Separator").FaultyDefault(",").
		Doc(`The character between values; write a tab as \t. ` + unsetSeparator).PerFile(), ","}
	d.quote = csvChar{char("Quote Character").Default(`"`).
		Doc("Encloses a value that holds separators or line breaks.").PerFile(), `"`}
	d.escape = csvChar{char("Escape Character").FaultyDefault(`\`).AllowEmpty().
		Doc("Makes the next character data. Without one, a quote inside quotes is doubled and a backslash is ordinary.").PerFile(), ""}
	d.comment = csvChar{char("Comment Marker").Optional().
		Doc("Starts a line that is a comment.").PerFile(), ""}
	d.lineEnd = proc.Parsed(s, "Record Separator", unescapeJava).Default(`\n`).When(custom).
		Doc(`What ends a row. A reader always accepts \n, \r\n and \r as well.`)
	d.null = proc.Parsed(s, "Null String", unescapeJava).Optional().When(custom).
		Doc("The text that stands for null. An empty value is read as null in any case.")
	d.trim = s.Bool("Trim Fields").Default("true").When(custom).Doc("Drop spaces from both ends of each value.")
	d.charset = s.Charset("Character Set").Was("csvutils-character-set").Default("UTF-8").
		Doc("The encoding of the text. A reader lets a byte order mark override it.")
	s.Validate(d.validate)
	return d
}

func (d *csvDialect) validate() error {
	dialect, err := d.with(func(c csvChar) (string, error) {
		text, constant := c.Constant()
		if constant && (utf8.RuneCountInString(text) > 1 || text == "\x00") {
			return "", fmt.Errorf("%q is %s, but must be one character, and not NUL", c.Name(), proc.Quote(text))
		}
		return text, nil
	})
	if err != nil {
		return err
	}
	return dialect.Check()
}

func (d *csvDialect) forFile(attrs el.Scope) (csv.Dialect, error) {
	dialect, err := d.with(func(c csvChar) (string, error) {
		text, err := c.For(attrs)
		if c.IsSet() && utf8.RuneCountInString(text) != 1 {
			text = c.fallback
		}
		return text, err
	})
	if err != nil {
		return dialect, err
	}
	return dialect, dialect.Check()
}

// with builds the dialect, taking each character from get.
func (d *csvDialect) with(get func(csvChar) (string, error)) (dialect csv.Dialect, err error) {
	if d.format.Get() != customCSV {
		dialect = csvPresets[d.format.Get()]
	} else {
		var errs [4]error
		dialect = csv.Dialect{LineEnd: d.lineEnd.Get(), Null: d.null.Get(), Trim: d.trim.Get()}
		dialect.Separator, errs[0] = get(d.separator)
		dialect.Quote, errs[1] = get(d.quote)
		dialect.Escape, errs[2] = get(d.escape)
		dialect.Comment, errs[3] = get(d.comment)
		err = errors.Join(errs[:]...)
	}
	dialect.Charset = d.charset.Get()
	return dialect, err
}

// unescapeChar is unescapeJava, except that a needless backslash is dropped, as in \|.
func unescapeChar(text string) (string, error) {
	char, err := unescapeJava(text)
	if len(text) > 1 && char == text {
		char = strings.TrimPrefix(char, `\`)
	}
	return char, err
}

// unescapeJava reads the escapes of a Java string, such as \t and \u0001. Any other backslash is data, as in \N.
func unescapeJava(text string) (string, error) {
	if !strings.Contains(text, `\`) {
		return text, nil
	}
	var b strings.Builder
	for text != "" {
		var quote byte
		if strings.HasPrefix(text, `\'`) || strings.HasPrefix(text, `\"`) {
			quote = text[1]
		}
		r, _, rest, err := strconv.UnquoteChar(text, quote)
		if err != nil {
			r, rest = rune(text[0]), text[1:]
		}
		b.WriteRune(r)
		text = rest
	}
	return b.String(), nil
}
