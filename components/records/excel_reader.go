package records

import (
	"io"
	"strings"

	"millrace/proc"
	"millrace/record"
	"millrace/record/excel"
)

func init() { proc.RegisterService("org.apache.nifi.excel.ExcelReader", excelReader) }

func excelReader(s *proc.Spec) proc.Enable[record.Reading] {
	const fromHeader = "Use Starting Row"
	const firstRows, allRows, sampledRows = "STANDARD", "ALL", 10
	s.Doc("Reads each row of an Excel workbook's sheets as a record.\n\n" +
		`Under "Use Starting Row", each sheet's first row names its columns. Under "infer-schema" they are column_0, column_1 ` +
		"and so on, and a schema that is given names them by position. Blank rows are passed over. A formula gives its saved result, " +
		"and an error gives its text, such as #DIV/0!. A number in a date format is a date, a time or a timestamp.").Stable().Pure()
	s.Tags("excel", "xlsx", "spreadsheet", "record", "reader")
	access := declareSchemaAccess(s, fromHeader, schemaByName, schemaByText, schemaByReference, fromHeader, schemaInferred)
	opening := declareWorkbook(s)
	firstRow := s.Int("Starting Row").Default("1").Check(proc.AtLeast(1)).
		Doc(`The first row to read in every sheet, counted from 1. Under "Use Starting Row" it is the header.`).PerFile()
	evaluation := s.Enum("Row Evaluation Strategy", firstRows, allRows).Default(firstRows).When(access.strategy.Is(fromHeader)).
		Doc("Which rows settle a column's kind of number. Under STANDARD, if the first 10 are whole, whole numbers stay so and a later " +
			"fraction is kept beside them. Under ALL, one fraction makes every number in its column a double.")
	sheets := proc.Parsed(s, "Required Sheets", splitSheetNames).Optional().
		Doc("The names of the sheets to read, with commas between them. A workbook that lacks one fails. Without this, all are read.").PerFile()
	dates := declareDateFormats(s)

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		opts := opening.options(reserving(src))
		opts.Header, opts.Formats, opts.Keep = access.strategy.Get() == fromHeader, dates.get(), record.Keeping(src)
		if record.Inferring(src) {
			opts.Header = true
		} else if opts.Header && evaluation.Get() == firstRows {
			opts.Sample = sampledRows
		}
		var open func() *io.SectionReader
		var err error
		if opts.Schema, open, err = access.forReading(src); err != nil {
			return nil, err
		}
		if opts.FirstRow, err = firstRow.For(src); err != nil {
			return nil, err
		}
		if opts.Sheets, err = sheets.For(src); err != nil {
			return nil, err
		}
		return excel.NewReader(open(), opts)
	}))
}

// workbook is the group of properties that it takes to open one.
type workbook struct{ fileType, password *proc.Prop[string] }

func declareWorkbook(s *proc.Spec) workbook {
	const unprotected, byPassword = "UNPROTECTED", "PASSWORD"
	fileType := s.Enum("Input File Type", "XLS", "XLSX").Default("XLSX").Doc("XLSX, which covers XLSM too, or the XLS of Excel 97 to 2003.")
	protection := s.Enum("Protection Type", unprotected, byPassword).Default(unprotected).Doc("Whether it takes a password to open the workbook.")
	password := s.String("Password").Sensitive().When(protection.Is(byPassword)).Doc("Opens the workbook.")
	return workbook{fileType, password}
}

func (w workbook) options(reserve func(int64) error) excel.Options {
	return excel.Options{XLS: w.fileType.Get() == "XLS", Password: w.password.Get(), Reserve: reserve}
}

func splitSheetNames(list string) ([]string, error) {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' }), nil
}
