package excel

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/richardlehane/mscfb"

	"millrace/record"
)

func open(data []byte, opts Options) (*Reader, error) {
	opts.Formats.Zone = time.UTC
	return NewReader(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), opts)
}

// readAll returns the records as JSON, one a line.
func readAll(data []byte, opts Options) (string, error) {
	r, err := open(data, opts)
	if err != nil {
		return "", err
	}
	defer r.Close()
	shown := headerFormats
	shown.Zone = time.UTC
	var lines []string
	for batch := new(record.Batch); ; {
		if err := r.Read(batch); errors.Is(err, io.EOF) {
			return strings.Join(lines, "\n"), nil
		} else if err != nil {
			return "", err
		}
		for i := range batch.Rows() {
			lines = append(lines, string(shown.AppendJSON(nil, record.RecordValue(&batch.Rows()[i]))))
		}
	}
}

func check(t *testing.T, data []byte, opts Options, want string) {
	t.Helper()
	got, err := readAll(data, opts)
	if cause, fails := strings.CutPrefix(want, "error: "); fails {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %.300s, %v; want %s", got, err, want)
		}
	} else if err != nil || got != want {
		t.Errorf("got  %.600s, %v\nwant %.600s", got, err, want)
	}
}

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryContainerGivesTheSameRecords(t *testing.T) {
	const parts = `{"code":"007","name":"Café <&> 😀","qty":3,"price":0.1,"ok":true,"day":"2024-02-29","at":"2024-02-29 13:05:09","clock":"00:00:00"}
{"code":"008","name":" two\nlines ","qty":-40,"price":1234567.891,"ok":false,"day":"1999-12-31","at":"2024-03-01 00:00:00","clock":"23:59:59"}
{"code":"009","name":null,"qty":123456789012345,"price":0.07,"ok":null,"day":null,"at":null,"clock":null}`
	long := `{"text":"` + strings.Repeat("a", 9000) + "\"}\n" + `{"text":"` + strings.Repeat("é", 5000) + strings.Repeat("€", 5000) + `"}`
	for _, name := range []string{"parts.xlsx", "parts-agile.xlsx", "parts.xls", "parts-binaryrc4.xls", "parts-cryptoapi.xls"} {
		t.Run(name, func(t *testing.T) {
			data := fixture(t, name)
			opts := Options{XLS: strings.HasSuffix(name, "xls"), Header: true, Password: "sésame", Sheets: []string{"Parts"}}
			want := parts
			if !opts.XLS { // openpyxl stores no blank cells, so those at a row's end are missing
				want = strings.Replace(parts, `,"ok":null,"day":null,"at":null,"clock":null`, "", 1)
			}
			check(t, data, opts, want)
			opts.Sheets = []string{" Long", "Long"}
			check(t, data, opts, long)
			check(t, data[:len(data)/2], opts, "error: cut short")
			check(t, data, Options{XLS: !opts.XLS}, `error: Set "Input File Type"`)
			if strings.Contains(name, "-") {
				check(t, data, Options{XLS: opts.XLS}, "error: the workbook is encrypted")
				check(t, data, Options{XLS: opts.XLS, Password: "other"}, "error: does not open")
			}
		})
	}
}

func TestXLSFormulas(t *testing.T) {
	check(t, fixture(t, "parts-cryptoapi.xls"), Options{XLS: true, Password: "sésame", Sheets: []string{"Formulas"}},
		`{"column_0":5.0,"column_1":"aé","column_2":true,"column_3":"#DIV/0!","column_4":""}`)
}

// workbook zips sheets, given as the XML of their rows. Styles 1 to 4 are a date, 00000, money and elapsed time.
func workbook(properties string, sheets ...string) []byte {
	var list, related string
	parts := map[string]string{}
	for i, rows := range sheets {
		list += fmt.Sprintf(`<sheet name="S%d" r:id="r%[1]d"/>`, i+1)
		related += fmt.Sprintf(`<Relationship Id="r%d" Type="x/worksheet" Target="/xl/s%[1]d.xml"/>`, i+1)
		parts[fmt.Sprintf("xl/s%d.xml", i+1)] = `<?xml version="1.0"?><x:worksheet><x:sheetData>` + rows + `</x:sheetData></x:worksheet>`
	}
	parts["_rels/.rels"] = `<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`
	parts["xl/workbook.xml"] = `<workbook><workbookPr ` + properties + `/><sheets>` + list + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = `<Relationships>` + related +
		`<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>`
	parts["xl/strings.xml"] = `<sst><si><r><t>ri</t></r><r><t>ch</t></r><rPh><t>hint</t></rPh></si><si><t/></si></sst>`
	parts["xl/styles.xml"] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/>` +
		`<numFmt numFmtId="165" formatCode="[Red]0.0&quot; days&quot;\m"/><numFmt numFmtId="166" formatCode="[h]"/></numFmts>` +
		`<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>` +
		`<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/></cellXfs></styleSheet>`
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range parts {
		w, _ := archive.Create(name)
		_, _ = io.WriteString(w, text)
	}
	archive.Close()
	return out.Bytes()
}

// table turns lines of values with commas between them into rows.
func table(lines ...string) string {
	var xml strings.Builder
	for _, line := range lines {
		xml.WriteString("<row>")
		for value := range strings.SplitSeq(line, ",") {
			if _, err := record.ParseNumber([]byte(value)); err == nil || value == "" {
				xml.WriteString("<c><v>" + value + "</v></c>")
			} else {
				xml.WriteString(`<c t="inlineStr"><is><t>` + value + "</t></is></c>")
			}
		}
		xml.WriteString("</row>")
	}
	return xml.String()
}

var cellCases = [][2]string{
	{`<c><v>0.10000000000000001</v></c>`, `0.1`},
	{`<c><v>1.23456789012345E+17</v></c>`, `123456789012345000`},
	{`<c><v>9007199254740993</v></c>`, `9007199254740993`},
	{`<c><v>123456789012345678901234567890</v></c>`, `123456789012345678901234567890`},
	{`<c><v>1E-300</v></c>`, `1.0E-300`},
	{`<c s="1"><v>1</v></c>`, `"1900-01-01"`},
	{`<c s="1"><v>61</v></c>`, `"1900-03-01"`},
	{`<c s="1"><v>45351.999999999</v></c>`, `"2024-03-01"`},
	{`<c s="1"><v>-1</v></c>`, `-1`},
	{`<c s="2"><v>731</v></c>`, `"00731"`},
	{`<c s="2"><v>10731</v></c>`, `10731`},
	{`<c s="2"><v>7.5</v></c>`, `7.5`},
	{`<c s="3"><v>2.5</v></c>`, `2.5`},
	{`<c s="4"><v>0.5</v></c>`, `"12:00:00"`},
	{`<c t="d"><v>2024-02-29T13:05:09.0000001</v></c>`, `"2024-02-29 13:05:09"`},
	{`<c t="s"><v>0</v></c>`, `"rich"`},
	{`<c t='e' x="a>b"><f>1/0</f><v>#DIV/0!</v></c>`, `"#DIV/0!"`},
	{`<c t="str"><f>A1&lt;2</f><v>a&amp;&#xE9;<!-- > --><![CDATA[<&>]]>_x000D__x005F_x000D__xD83D__xDE00__x</v></c>`, `"a&é<&>\r_x000D_😀_x"`},
	{`<c><f>1+1</f><v/></c>`, `error: sheet "S1", cell A1: field "column_0": its formula has no saved result`},
	{`<c r="AB1" t="s"><v>2</v></c>`, `error: cell AB1: the cell refers to shared text 2`},
	{`<c><v>12a</v></c>`, `error: "12a" is not a number`},
	{`<c r="XFE1"/>`, `error: more than 16384 columns`},
	{`<c t="str"><v>&nbsp;</v></c>`, `error: unknown reference`},
	{"<c t=\"str\"><v>\xff</v></c>", `error: not UTF-8`},
	{`<c><v>1</v>`, `error: cut short`},
}

func TestCells(t *testing.T) {
	for _, c := range cellCases {
		want := c[1]
		if !strings.HasPrefix(want, "error: ") {
			want = `{"column_0":` + want + `}`
		}
		check(t, workbook("", "<row>"+c[0]+"</row>"), Options{}, want)
	}
	check(t, workbook(`date1904="true"`, `<row><c s="1"><v>1</v></c></row>`), Options{}, `{"column_0":"1904-01-02"}`)
}

func TestHeadersAndSheets(t *testing.T) {
	header := Options{Header: true}
	for _, c := range []struct {
		sheets []string
		opts   Options
		want   string
	}{
		{[]string{table("a,a,,a_1,2024", "1,2,3,4,5")}, header, `{"a":1,"a_1":2,"column_2":3,"a_1_1":4,"2024":5}`},
		{[]string{table("", "a,,", ",,", "1,,"), ""}, header, `{"a":1}`},
		{[]string{table("a,", "1,2")}, header, `{"a":1,"column_1":2}`},
		{[]string{table(",,a , b", ",,1,2", ",,3,")}, header, "{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":null}"},
		{[]string{table(",a", "0,1")}, header, `{"column_0":0,"a":1}`},
		{[]string{table("a")}, header, ``},
		{[]string{""}, header, ``},
		{[]string{table("A note"), table("a", "1"), table("Another")}, header, `{"a":1}`},
		{[]string{table("Title", "a,b", "1,2")}, header, `error: cell B2: it has a value, but its column has no header`},
		{[]string{table("Title", "a,b", "1,2")}, Options{Header: true, FirstRow: 2}, `{"a":1,"b":2}`},
		{[]string{table("a,b", "1,2"), table("b,a,c", "3,4,5")}, header, "{\"a\":1,\"b\":2}\n{\"a\":4,\"b\":3,\"c\":5}"},
		{[]string{table("a", "1"), table("", "2"), table("", "a", "3")}, header, "{\"a\":1}\n{\"a\":2}\n{\"a\":3}"},
		{[]string{table("a", "1", "2.5")}, header, "{\"a\":1.0}\n{\"a\":2.5}"},
		{[]string{table("a", "1", "2.5", "x")}, Options{Header: true, Sample: 1}, "{\"a\":1}\n{\"a\":2.5}\n{\"a\":\"x\"}"},
		{[]string{table("1"), table("2")}, Options{Sheets: []string{"S2", "S1"}}, "{\"column_0\":2}\n{\"column_0\":1}"},
		{[]string{table("1")}, Options{Sheets: []string{"s1"}}, `error: the required sheet "s1" is not in the workbook, which has "S1"`},
	} {
		check(t, workbook("", c.sheets...), c.opts, c.want)
	}
}

func TestHeaderAloneGivesTheSchema(t *testing.T) {
	r, err := open(workbook("", "", table("a,b"), table("A note")), Options{Header: true})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if fields := r.Schema().Fields(); len(fields) != 2 || fields[1].Name != "b" {
		t.Errorf("got %v", fields)
	}
}

func TestGivenSchema(t *testing.T) {
	opts := Options{Schema: record.NewSchema(
		record.Field{Name: "zip", Type: record.TypeOf(record.KindString)}, record.Field{Name: "qty", Type: record.TypeOf(record.KindInt)})}
	check(t, workbook("", `<row><c s="2"><v>731</v></c><c t="s"><v>1</v></c><c><f>1</f></c></row>`), opts, `{"zip":"00731","qty":null}`)
	check(t, workbook("", table("12345678901,2")), opts, `{"zip":"12345678901","qty":2}`)
	check(t, workbook("", table("1,2", "1,2.5")), opts, `error: sheet "S1", cell B2: field "qty": "2.5" is not an int`)
}

func TestLimits(t *testing.T) {
	check(t, []byte("a,b\n1,2\n3,4\n"), Options{}, "error: not an Excel workbook")
	check(t, nil, Options{}, "error: not an Excel workbook")
	check(t, workbook("", table(strings.Repeat("x", maxToken))), Options{}, "error: more than 4 MB")

	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	if _, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	archive.Close()
	check(t, bomb.Bytes(), Options{}, "error: more than 200 times its size")

	noRoom := func(int64) error { return errors.New("no room") }
	check(t, workbook("", ""), Options{Reserve: noRoom}, "error: no room")
	check(t, fixture(t, "parts.xls"), Options{XLS: true, Reserve: noRoom}, "error: no room")
}

func manyRows(n int) []byte {
	var rows strings.Builder
	for i := range n {
		fmt.Fprintf(&rows, `<row r="%d">`, i+1)
		for _, c := range "ABCDE" {
			fmt.Fprintf(&rows, `<c r="%c%d" s="0"><v>%d.25</v></c><c t="s"><v>0</v></c>`, 2*c-'A', i+1, i)
		}
		rows.WriteString("</row>")
	}
	return workbook("", rows.String())
}

func TestReadsInBatchesAndClosesEarly(t *testing.T) {
	r, err := open(manyRows(6*record.BatchRows), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var batch record.Batch
	allocs := testing.AllocsPerRun(3, func() {
		if err := r.Read(&batch); err != nil || batch.Len() != record.BatchRows {
			t.Fatalf("got %d rows, %v", batch.Len(), err)
		}
	})
	if allocs > 20 {
		t.Errorf("a batch takes %v allocations", allocs)
	}
}

func BenchmarkInferAndRead(b *testing.B) {
	const rows = 10_000
	data := manyRows(rows)
	var batch record.Batch
	for b.Loop() {
		r, err := open(data, Options{})
		for err == nil {
			err = r.Read(&batch)
		}
		r.Close()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

func FuzzSheet(f *testing.F) {
	for _, c := range cellCases {
		f.Add(table("a,b") + "<row>" + c[0] + "</row>")
	}
	f.Fuzz(func(t *testing.T, rows string) {
		wb := &book{zone: time.UTC, styles: []style{{}, {isDate: true}}}
		scanAll(t, []sheet{{scan: func(visit func(*row) error) error {
			return (&sheetScan{book: wb, tags: newTags(strings.NewReader("<w><d>" + rows + "</d></w>"))}).rows(visit)
		}}})
	})
}

func FuzzXLS(f *testing.F) {
	for _, name := range []string{"parts.xls", "parts-binaryrc4.xls", "parts-cryptoapi.xls"} {
		container, err := mscfb.New(bytes.NewReader(fixture(f, name)))
		if err != nil {
			f.Fatal(err)
		}
		for _, stream := range container.File[1:] {
			data, _ := io.ReadAll(stream)
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		sheets, _ := openXLS(bytes.Clone(stream), &Options{Password: "sésame"})
		scanAll(t, sheets)
		for _, s := range sheets {
			var piece bytes.Buffer
			if _, err := s.writeAlone(&piece); err == nil {
				if _, err := mscfb.New(bytes.NewReader(piece.Bytes())); err != nil {
					t.Error(err)
				}
			}
		}
	})
}

// scanAll checks that whatever is accepted gives a schema whose names differ.
func scanAll(t *testing.T, sheets []sheet) {
	r := &Reader{opts: Options{Header: true}, sheets: sheets, layouts: make([]layout, len(sheets))}
	if r.infer() != nil {
		return
	}
	for i, field := range r.schema.Fields() {
		if r.schema.Index(field.Name) != i {
			t.Errorf("two fields are named %q", field.Name)
		}
	}
}
