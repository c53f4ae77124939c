package records

import (
	"fmt"
	"io"
	"path"
	"strings"

	"millrace/proc"
	"millrace/record/excel"
)

func init() {
	proc.Register("org.apache.nifi.processors.excel.SplitExcel", splitExcel, "org.apache.nifi.processors.poi.SplitExcel")
}

func splitExcel(s *proc.Spec) proc.Run {
	s.Doc("Splits an Excel workbook into one workbook for each sheet.\n\n" +
		"A piece has the input's type and no password. It keeps its sheet's values, cell styles, column widths, merged cells and links, " +
		"and a formula becomes its saved result. Charts, pictures, comments and the text of other sheets are left out.").Stable().Pure()
	s.Tags("excel", "xlsx", "spreadsheet", "split")
	opening := declareWorkbook(s)
	split := s.Rel("split", "The pieces, in the order of the sheets.")
	original := s.Rel("original", "The input, once it is split.")
	s.Failure("failure", "The input, unchanged, if any of it cannot be read. No piece of it is sent.")
	numbering := s.Fragments(0)
	filename := s.Writes("filename", "The input's, with the piece's index before the extension, as in stock-0.xlsx.")
	sheetName := s.Writes("sheetname", "The sheet's name.")
	totalRows := s.Writes("total.rows", "The rows that the sheet stores, with its header and any that have only a style.")

	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		sheets, err := excel.Sheets(f.Open(), opening.options(f.Reserve))
		if err != nil {
			return err
		}
		fragments := numbering.Of(f)
		extension := path.Ext(fragments.Filename)
		for i, sheet := range sheets {
			piece, rows := fragments.Add(f.Child(proc.Content{})), 0
			if err := piece.Write(func(w io.Writer) (err error) {
				rows, err = sheet.WriteAlone(w)
				return err
			}); err != nil {
				return err
			}
			piece.Set(filename, fmt.Sprintf("%s-%d%s", strings.TrimSuffix(fragments.Filename, extension), i, extension))
			piece.Set(sheetName, sheet.Name).SetInt(totalRows, int64(rows)).To(split)
		}
		fragments.Finish().To(original)
		return nil
	})
}
