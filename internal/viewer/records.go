package viewer

import (
	"fmt"
	"io"
	"slices"

	"millrace/lang/units"
	"millrace/proc"
	"millrace/record"
	"millrace/record/csv"
	"millrace/record/excel"
	"millrace/record/json"
)

// eachCSVRow takes commas where the separator is not plain from the content.
func eachCSVRow(content *io.SectionReader, visit func(line int, values [][]byte) bool) error {
	dialect, began := csv.Dialect{Quote: `"`, TextAfterQuote: true}, false
	err := csv.EachRow(content, dialect, func(line int, values [][]byte) bool { began = true; return visit(line, values) })
	if dialect.Separator = ","; err != nil && !began {
		return csv.EachRow(io.NewSectionReader(content, 0, content.Size()), dialect, visit)
	}
	return err
}

func (r *reading) csvTable() error {
	t := r.tabulate()
	t.seek(r.req.Line)
	r.source.allowRecord()
	return eachCSVRow(r.open(), func(line int, values [][]byte) bool {
		r.source.allowRecord()
		return t.offerHeaded(line, len(values), func(i int) *string { return cellOf(values[i]) })
	})
}

func (r *reading) jsonTable() error {
	t := r.tabulate()
	r.source.allowRecord()
	return json.EachObject(r.open, func(object record.Value) bool {
		r.source.allowRecord()
		return t.offer(t.offered+1, func() (cells []*string) {
			for pair := range slices.Chunk(object.Pairs(), 2) {
				cells = t.put(cells, pair[0].String(), valueCell(pair[1]))
			}
			return cells
		})
	})
}

func (r *reading) sheets() ([]excel.Sheet, error) {
	var held int64
	return excel.Sheets(r.open(), excel.Options{XLS: r.magic() == compoundMagic, Formats: shown, Reserve: func(bytes int64) error {
		if held += bytes; held > MaxHeld {
			return fmt.Errorf("the workbook needs more than %s of memory, the limit for a table", units.FormatSize(MaxHeld))
		}
		return nil
	}})
}

func (r *reading) sheetTable() error {
	sheets, err := r.sheets()
	if err != nil || len(sheets) == 0 {
		return err
	}
	for _, s := range sheets {
		r.Sheets = append(r.Sheets, s.Name)
	}
	i := slices.Index(r.Sheets, r.req.Sheet)
	if i < 0 && r.req.Sheet != "" {
		return fmt.Errorf("the workbook has no sheet %s", proc.Quote(r.req.Sheet))
	}
	sheet, t := sheets[max(0, i)], r.tabulate()
	r.Sheet = sheet.Name
	t.seek(r.req.Line)
	return sheet.EachRow(func(number int, values []record.Value) bool {
		return t.offerHeaded(number, len(values), func(i int) *string { return valueCell(values[i]) })
	})
}
