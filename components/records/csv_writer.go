package records

import (
	"errors"
	"io"

	"millrace/components/internal/csvprops"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
	"millrace/record/csv"
)

func init() { proc.RegisterService("org.apache.nifi.csv.CSVRecordSetWriter", csvWriter) }

var quoteModes = map[string]csv.Quoting{
	"ALL": csv.QuoteAll, "MINIMAL": csv.QuoteMinimal, "NON_NUMERIC": csv.QuoteNonNumeric, "NONE": csv.QuoteNone,
}

func csvWriter(s *proc.Spec) proc.Enable[record.Writing] {
	s.Doc("Writes records as comma-separated or other delimited text.").Stable().Pure()
	s.Tags("csv", "tsv", "delimited", "record", "writer")
	w := declareWriting(s)
	dates := declareDateFormats(s)
	s.Enum("CSV Writer", "commons-csv", "fast-csv").Was("csv-writer").Default("commons-csv").
		Doc("NiFi's choice of library. One writer serves both, and honours every other property under each.")
	dialect := declareCSVDialect(s, "Without one, a comma.")
	custom := dialect.Format.Is(csvprops.Custom)
	header := s.Bool("Include Header Line").Default("true").Doc("Start with the names of the fields.")
	quoting := s.Enum("Quote Mode", "ALL", "MINIMAL", "NON_NUMERIC", "NONE").Default("MINIMAL").When(custom).
		Doc("Which values are quoted. Under NONE the escape character, or else a backslash, protects separators and line breaks.")
	trailing := s.Bool("Include Trailing Delimiter").Default("false").When(custom).Doc("End each row with a separator.")
	s.Validate(func() error {
		if escape, constant := dialect.Escape.Constant(); constant && escape == "" && quoting.Get() == "NONE" {
			return errors.New(`"Quote Mode" NONE needs an "Escape Character", which is set to be empty`)
		}
		return nil
	})

	w.encode = func(dst io.Writer, schema *record.Schema, attrs el.Scope) (encoder, string, error) {
		d, err := dialect.forFile(attrs)
		if err != nil {
			return nil, "", err
		}
		out, err := csv.NewWriter(dst, schema, csv.WriteOptions{
			Dialect: d, Formats: dates.get(), Quoting: quoteModes[quoting.Get()],
			Header: header.Get(), TrailingSeparator: trailing.Get(),
		})
		return out, "text/csv", err
	}
	return enable[record.Writing](w)
}
