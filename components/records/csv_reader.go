package records

import (
	"millrace/components/internal/csvprops"
	"millrace/proc"
	"millrace/record"
	"millrace/record/csv"
)

func init() { proc.RegisterService("org.apache.nifi.csv.CSVReader", csvReader) }

func csvReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads records from comma-separated and other delimited text.").Stable().Pure()
	s.Tags("csv", "tsv", "delimited", "record", "reader", "parse")
	access := declareSchemaAccess(s, schemaInferred, schemaByName, schemaByText, schemaByReference, "csv-header-derived", schemaInferred)
	s.Enum("CSV Parser", "commons-csv", "jackson-csv", "fast-csv").Was("csv-reader-csv-parser").Default("commons-csv").
		Doc("NiFi's choice of library. One parser serves all three, and honours every other property under each.")
	dates := declareDateFormats(s)
	dialect := declareCSVDialect(s, "Without one, the file's first rows decide between comma, semicolon, tab and |.")
	hasHeader := s.Bool("Treat First Line as Header").Was("Skip Header Line").Default("false").
		Doc("The first row names the columns. It always does when the schema is inferred or taken from the header.")
	byPosition := s.Bool("Ignore CSV Header Column Names").Was("ignore-csv-header").Default("false").Optional().
		Doc("Skip the header, and give the columns to the schema's fields by position.")
	repeats := s.Bool("Allow Duplicate Header Names").Was("csvutils-allow-duplicate-header-names").Default("true").Optional().
		When(dialect.Format.Is(csvprops.Custom)).
		Doc("Accept a header that repeats a name which the schema does not use. Two columns for one field always fail.")
	trimQuotes := s.Bool("Trim Double Quote").Was("Trim double quote").FaultyDefault("true").When(dialect.Format.Is(csvprops.RFC4180)).
		Doc("Drop a pair of double quotes that still encloses a value after parsing.")

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		schema, open, err := access.forReading(src)
		if err != nil {
			return nil, err
		}
		opts := csv.ReadOptions{
			Formats: dates.get(), Schema: schema, Infer: access.strategy.Get() == schemaInferred,
			UniqueNames: !repeats.Get(), TrimQuotes: trimQuotes.Get(), Keep: record.Keeping(src),
		}
		if record.Inferring(src) {
			opts.Infer, opts.ShortRows = true, true
		}
		if notice := record.Noticing(src); notice != nil {
			opts.OnOddity = func(o csv.Oddity) {
				if o.Header {
					o.Property, o.Value = hasHeader.Name(), "true"
				}
				notice(o.Notice)
			}
		}
		if opts.Dialect, err = dialect.forFile(src); err != nil {
			return nil, err
		}
		if hasHeader.Get() && byPosition.Get() {
			opts.Header = csv.SkipHeader
		} else if hasHeader.Get() {
			opts.Header = csv.NamesHeader
		}
		return csv.NewReader(open, opts)
	}))
}
