package excel

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/richardlehane/mscfb"
	"github.com/xuri/excelize/v2"
)

func pieces(data []byte, opts Options) (all map[string][]byte, err error) {
	sheets, err := Sheets(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), opts)
	all = map[string][]byte{}
	for _, s := range sheets {
		var out bytes.Buffer
		if _, err := s.WriteAlone(&out); err != nil {
			return nil, err
		}
		all[s.Name] = out.Bytes()
	}
	return all, err
}

func checkPieces(t *testing.T, data []byte, opts Options) {
	t.Helper()
	all, err := pieces(data, opts)
	if err != nil || len(all) == 0 {
		t.Fatal(len(all), err)
	}
	for name, piece := range all {
		opts.Sheets = []string{name}
		want, err := readAll(data, opts)
		if err != nil {
			t.Fatal(err)
		}
		if name == "Formulas" { // only a formula's whole number is a double
			want = strings.Replace(want, "5.0", "5", 1)
		}
		check(t, piece, Options{XLS: opts.XLS}, want)
	}
}

func TestAPieceReadsAsItsSheetDoes(t *testing.T) {
	for _, name := range []string{"parts.xlsx", "parts.xls", "parts-cryptoapi.xls"} {
		checkPieces(t, fixture(t, name), Options{XLS: strings.HasSuffix(name, "xls"), Password: "sésame"})
	}
	checkPieces(t, workbook(`date1904="1"`, `<row><c s="1"><v>5</v></c><c t="s"><v>0</v></c><c t="str"><f>A1</f><v>a&lt;_x000D_</v></c>`+
		`<c t="inlineStr"><is><t> _x005F_x0041__x0001_ _x005F_x0041_x0001_</t></is></c></row>`), Options{})
}

func TestAFormulaWithoutAResultIsNotSplit(t *testing.T) {
	_, err := pieces(workbook("", `<row><c r="B1"><f>1+1</f><v/></c></row>`), Options{})
	if err == nil || !strings.Contains(err.Error(), `sheet "S1", cell B1: its formula has no saved result`) {
		t.Error(err)
	}
}

func TestAPieceKeepsItsLooksAndNothingOfOtherSheets(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const link = "https://example.com/?a=1&b=2"
	in := excelize.NewFile()
	_, err := in.NewSheet("R&D")
	must(err)
	bold, err := in.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	must(err)
	must(in.SetCellStr("Sheet1", "A1", "salaries"))
	must(in.SetCellStr("R&D", "A1", "title"))
	must(in.SetCellStyle("R&D", "A1", "A1", bold))
	must(in.MergeCell("R&D", "A1", "B1"))
	must(in.SetCellHyperLink("R&D", "A1", link, "External"))
	data, err := in.WriteToBuffer()
	must(err)
	all, err := pieces(data.Bytes(), Options{})
	must(err)
	out, err := excelize.OpenReader(bytes.NewReader(all["R&D"]))
	must(err)
	merged, _ := out.GetMergeCells("R&D")
	_, target, _ := out.GetCellHyperLink("R&D", "A1")
	index, _ := out.GetCellStyle("R&D", "A1")
	look, err := out.GetStyle(index)
	must(err)
	if len(merged) != 1 || merged[0].GetCellValue() != "title" || target != link || !look.Font.Bold {
		t.Errorf("merged %v, link %q, font %v", merged, target, look.Font)
	}
	for name, part := range out.Pkg.Range {
		if bytes.Contains(part.([]byte), []byte("salaries")) {
			t.Errorf("%s has the other sheet's text", name)
		}
	}
}

func TestACompoundFileHoldsItsStream(t *testing.T) {
	for _, size := range []int{1, 127 * sectorBytes, 7 << 20, 16 << 20} { // the last two need one DIFAT sector, and two
		stream := bytes.Repeat([]byte("seven b"), size/7+1)[:size]
		var out bytes.Buffer
		if err := writeCompound(&out, "Workbook", stream); err != nil {
			t.Fatal(err)
		}
		container, err := mscfb.New(bytes.NewReader(out.Bytes()))
		if err != nil {
			t.Fatal(size, err)
		}
		if got, err := io.ReadAll(container.File[1]); err != nil || !bytes.HasPrefix(got, stream) {
			t.Errorf("of %d bytes, read %d: %v", size, len(got), err)
		}
	}
}
