package text

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"millrace/components/internal/spool"
	"millrace/lang/units"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.ValidateCsv", validateCsv) }

const (
	byRow, byFile = "Line by line validation", "FlowFile validation"

	violationAttribute                                  = "validation.error.message"
	validRowsAttribute, badRowsAttribute, rowsAttribute = "count.valid.lines", "count.invalid.lines", "count.total.lines"
)

type csvValidator struct {
	schema                    *proc.PerFile[[]cellRule]
	delimiter, quote, lineEnd *proc.PerFile[string]
	source, strategy          *proc.Prop[string]
	header, allViolations     *proc.Prop[bool]
	mostLines                 *proc.Prop[int]
	valid, invalid            *proc.Rel
}

func validateCsv(s *proc.Spec) proc.Run {
	s.Doc("Checks the rows of CSV against a rule for each column.\n\n" +
		"The rules for a type are ParseInt(), ParseLong(), ParseDouble(), ParseBigDecimal(), ParseBool(), ParseChar() and ParseDate(\"yyyy-MM-dd\"), " +
		"which allows text after the date. Those for a value are LMinMax(1,5), DMinMax(0,1.5), Strlen(2,3), StrMinMax(1,40), StrRegEx(\"[A-Z]+\"), " +
		"IsIncludedIn(\"a\",\"b\"), RequireSubStr(\"a\"), ForbidSubStr(\"a\"), RequireHashCode(97), NotNull() and StrNotNullOrEmpty(). " +
		"Unique(), UniqueHashCode() and Equals() compare the rows of one FlowFile. " +
		"An empty cell passes only Optional(rule), Equals(), and Null(), which takes anything. Empty lines are skipped.").Stable().Pure()
	s.Tags("csv", "validate", "schema", "quality")
	v := &csvValidator{}
	v.declare(s)
	s.Validate(func() error {
		if !v.schema.IsSet() && !v.header.Get() {
			return fmt.Errorf("%q is false, so %q must be set", v.header.Name(), v.schema.Name())
		}
		delimiter, fixed := v.delimiter.Constant()
		if quote, _ := v.quote.Constant(); fixed {
			return v.checkDistinct(delimiter, quote)
		}
		return nil
	})
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		ws, check := scratch.For(c), csvCheck{csvValidator: v, file: f}
		if err := check.open(c, ws); err != nil {
			return err
		}
		if err := check.readRows(); err != nil {
			return err
		}
		if v.strategy.Get() == byRow {
			return check.sendRows(c, ws)
		}
		if check.violation != nil {
			f.To(v.invalid).Set(violationAttribute, check.violation.Error())
		} else {
			f.To(v.valid)
		}
		return nil
	})
}

var controlEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")

func firstCharacter(text string) (string, error) {
	text = controlEscapes.Replace(text)
	if r, size := utf8.DecodeRuneInString(text); size > 0 && !isLineEnd(r) {
		return text[:size], nil
	}
	return "", errors.New("which is not a character within a line")
}

func (v *csvValidator) declare(s *proc.Spec) {
	v.schema = proc.Parsed(s, "Schema", cached(parseCellRules)).Was("validate-csv-schema").Optional().
		Doc("A rule for each column, with commas between. Unset, a row needs only as many cells as the header.").PerFile()
	source := s.String("CSV Source Attribute").Optional().Env().Doc("The attribute that holds the CSV, if the content does not.")
	v.header = s.Bool("Header").Was("validate-csv-header").Default("true").Doc("The first row is a header, which is not checked.")
	v.delimiter = proc.Parsed(s, "Delimiter Character", firstCharacter).Was("validate-csv-delimiter").Default(",").
		Doc(`What parts the cells: the value's first character, or \t for a tab.`).PerFile()
	v.quote = proc.Parsed(s, "Quote Character", firstCharacter).Was("validate-csv-quote").Default(`"`).
		Doc("What surrounds a cell that holds the delimiter or a line end. Inside, it is doubled.").PerFile()
	v.mostLines = s.Int("Max Lines Per Row").Default("0").Check(proc.AtLeast(0)).
		Doc("A row is invalid if a quote in it stays open for so many lines. 0 sets no limit.")
	v.lineEnd = s.String("End of Line Symbols").Was("validate-csv-eol").Default(`\n`).
		Doc(`What is written between rows that are sorted line by line. It may have \n, \r and \t. Any line end is read.`).PerFile()
	v.strategy = s.Enum("Validation Strategy", byRow, byFile).Was("validate-csv-strategy").Default(byFile).
		Doc("Whether the rows are sorted into a valid and an invalid FlowFile, each with the header, or one bad row makes the FlowFile invalid.")
	v.source = source.When(v.strategy.Is(byFile))
	v.allViolations = s.Bool("Include Violations").Was("validate-csv-violations").Default("false").
		Doc("Report every bad cell of the first bad row, and not just the first.")
	v.valid = s.Rel("valid", "The FlowFile, if every row is valid; or the valid rows.")
	v.invalid = s.Rel("invalid", "The FlowFile, if any row is not; or the invalid rows.")
	s.Writes(violationAttribute, "What is wrong with the first invalid row, and where.")
	s.Writes(validRowsAttribute, "Line by line, the number of valid rows.")
	s.Writes(badRowsAttribute, "Line by line, the number of invalid rows.")
	s.Writes(rowsAttribute, "Line by line, the number of rows below the header. As in NiFi, if all the rows are valid or all invalid, every count is one too high.")
}

func (v *csvValidator) checkDistinct(delimiter, quote string) error {
	if delimiter == quote {
		return fmt.Errorf("%q and %q are both %q", v.delimiter.Name(), v.quote.Name(), quote)
	}
	return nil
}

// The partitions of a csvCheck's spool.
const goodRows, badRows = 0, 1

// A csvCheck is the work on one FlowFile.
type csvCheck struct {
	*csvValidator
	file      *proc.File
	rows      csvRows
	columns   []cellCheck
	width     int
	headerRow []byte
	violation error // the first
	counts    [2]int64
	spool     spool.Spool
}

func (k *csvCheck) open(c *proc.Ctx, ws *workspace) error {
	rules, badSchema := k.schema.For(k.file)
	delimiter, badDelimiter := k.delimiter.For(k.file)
	quote, badQuote := k.quote.For(k.file)
	if err := cmp.Or(badSchema, badDelimiter, badQuote, k.checkDistinct(delimiter, quote)); err != nil {
		return err
	}
	var content io.Reader = k.file.Open()
	if k.source.IsSet() {
		content = strings.NewReader(k.file.Get(k.source.Get()))
	}
	k.width = len(rules)
	k.rows = csvRows{lines: ws.lines(c, content), delimiter: delimiter, quote: quote, mostLines: k.mostLines.Get(), keeps: k.width}
	memory := &cellMemory{c: c}
	for _, rule := range rules {
		k.columns = append(k.columns, rule(memory))
	}
	k.rows.lines.timed = memory.searches
	return nil
}

func (k *csvCheck) readRows() error {
	for first := k.header.Get(); ; first = false {
		more, err := k.rows.next()
		switch {
		case err != nil:
			return err
		case !more && first && !k.schema.IsSet():
			k.violation = errors.New("there is neither a header nor a schema")
			return nil
		case !more:
			return nil
		case first && k.rows.malformed == nil:
			if k.headerRow = slices.Clone(k.rows.text); !k.schema.IsSet() {
				k.width = k.rows.width
			}
			continue
		}
		violation, err := k.checkRow()
		if err != nil {
			return err
		}
		partition := goodRows
		if violation != nil {
			partition, k.violation = badRows, cmp.Or(k.violation, violation)
		}
		if k.counts[partition]++; k.strategy.Get() == byRow {
			err = k.spool.Add(k.file, partition, k.rows.text)
		} else if partition == badRows {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// checkRow returns what is wrong with the row in hand, or an error if that cannot be told.
func (k *csvCheck) checkRow() (violation, err error) {
	if k.rows.malformed != nil {
		return fmt.Errorf("line %d: %w", k.rows.firstLine, k.rows.malformed), nil
	}
	if k.rows.width != k.width {
		return fmt.Errorf("line %d has %s, and should have %d", k.rows.firstLine, units.Plural(int64(k.rows.width), "cell"), k.width), nil
	}
	var faults []string
	for i, check := range k.columns {
		cell := k.rows.cell(i)
		fault, err := check(cell)
		if err != nil {
			return nil, fmt.Errorf("line %d, column %d: %w", k.rows.firstLine, i+1, err)
		}
		if fault == "" {
			continue
		}
		if k.violation != nil {
			return k.violation, nil // only the first is reported
		}
		if faults = append(faults, fmt.Sprintf("column %d: %s %s", i+1, proc.Quote(cell), fault)); !k.allViolations.Get() {
			break
		}
	}
	if faults == nil {
		return nil, nil
	}
	return fmt.Errorf("line %d, %s", k.rows.firstLine, strings.Join(faults, "; ")), nil
}

func (k *csvCheck) sendRows(c *proc.Ctx, ws *workspace) error {
	lineEnd, err := k.lineEnd.For(k.file)
	if err != nil {
		return err
	}
	lineEnd = controlEscapes.Replace(lineEnd)
	sends := [2]bool{goodRows: k.violation == nil || k.counts[goodRows] > 0, badRows: k.violation != nil}
	var surplus int64 // flows have come to allow for NiFi's miscount
	if sends[goodRows] != sends[badRows] {
		surplus = 1
	}
	for partition, send := range sends {
		if !send {
			continue
		}
		child := k.file.Child(proc.Content{})
		if err := ws.write(c, child, unicode.UTF8, func(w *bufio.Writer) error { return k.writeRows(c, w, partition, lineEnd) }); err != nil {
			return err
		}
		child.SetInt(rowsAttribute, k.counts[goodRows]+k.counts[badRows]+surplus)
		if count := k.counts[partition] + surplus; partition == goodRows {
			child.SetInt(validRowsAttribute, count).To(k.valid)
		} else {
			child.SetInt(badRowsAttribute, count).Set(violationAttribute, k.violation.Error()).To(k.invalid)
		}
	}
	k.spool.Discard()
	k.file.Drop()
	return nil
}

func (k *csvCheck) writeRows(c *proc.Ctx, w *bufio.Writer, partition int, lineEnd string) error {
	if k.rows.marked {
		put(w, byteOrderMark)
	}
	put(w, string(k.headerRow))
	follows := k.headerRow != nil
	return k.spool.Drain(c.Context(), partition, func(row []byte) error {
		if follows {
			put(w, lineEnd)
		}
		follows = true
		_, err := w.Write(row)
		return err
	})
}
