package records

import (
	"golang.org/x/text/encoding"

	"millrace/components/internal/csvprops"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record/csv"
)

// csvDialect is the group of properties that the CSV reader and writer share.
type csvDialect struct {
	*csvprops.Syntax
	lineEnd, null *proc.Prop[string]
	charset       *proc.Prop[encoding.Encoding]
}

// declareCSVDialect declares the group; unsetSeparator says what happens without a separator.
func declareCSVDialect(s *proc.Spec, unsetSeparator string) *csvDialect {
	format := s.Enum("CSV Format", csvprops.Formats...).Default(csvprops.Custom)
	d, custom := &csvDialect{Syntax: csvprops.Declare(s, format, unsetSeparator)}, format.Is(csvprops.Custom)
	d.lineEnd = proc.Parsed(s, "Record Separator", csvprops.Unescape).Default(`\n`).When(custom).
		Doc(`What ends a row. A reader always accepts \n, \r\n and \r as well.`)
	d.null = proc.Parsed(s, "Null String", csvprops.Unescape).Optional().When(custom).
		Doc("The text that stands for null. An empty value is read as null in any case.")
	d.charset = s.Charset("Character Set").Was("csvutils-character-set").Default("UTF-8").
		Doc("The encoding of the text. A reader lets a byte order mark override it.")
	s.Validate(func() error {
		_, err := d.complete(d.Constant())
		return err
	})
	return d
}

func (d *csvDialect) forFile(attrs el.Scope) (csv.Dialect, error) { return d.complete(d.For(attrs)) }

func (d *csvDialect) complete(dialect csv.Dialect, err error) (csv.Dialect, error) {
	if err != nil {
		return dialect, err
	}
	if dialect.Charset = d.charset.Get(); d.Format.Get() == csvprops.Custom {
		dialect.LineEnd, dialect.Null = d.lineEnd.Get(), d.null.Get()
	}
	return dialect, dialect.Check()
}
