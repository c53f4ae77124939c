package excel

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A dialect is the namespaces of one of the two forms of XLSX.
type dialect struct{ main, related string }

var (
	transitional = dialect{"http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://schemas.openxmlformats.org/officeDocument/2006/relationships"}
	strict       = dialect{"http://purl.oclc.org/ooxml/spreadsheetml/main", "http://purl.oclc.org/ooxml/officeDocument/relationships"}
)

const (
	packageNamespace = "http://schemas.openxmlformats.org/package/2006/"
	relationshipList = `<Relationships xmlns="` + packageNamespace + `relationships">`
)

// carried lists the elements of a sheet that go into a piece, with their attributes. The rest may refer to what a piece lacks.
var carried = map[string][]string{
	"cols":       nil,
	"col":        {"min", "max", "width", "style", "hidden", "customWidth"},
	"sheetData":  nil,
	"row":        {"r", "s", "customFormat", "ht", "customHeight", "hidden"},
	"c":          {"r", "s", "t"},
	"mergeCells": nil,
	"mergeCell":  {"ref"},
	"hyperlinks": nil,
	"hyperlink":  {"ref", "id", "location", "display", "tooltip"},
}

// xlsxPiece is the writing of a workbook that has one sheet of another.
type xlsxPiece struct {
	*xlsx
	archive *zip.Writer
	out     *bufio.Writer // the part being written
	used    usedStrings
	rows    int
	text    []byte

	types, links strings.Builder // the entries so far of the list of content types, and of the workbook's relationships
}

func (x *xlsx) writeAlone(w io.Writer, name string, part *zip.File, related map[string]string) (int, error) {
	p := &xlsxPiece{xlsx: x, archive: zip.NewWriter(w)}
	p.list("worksheet", "worksheets/sheet1.xml", "spreadsheetml.worksheet")
	p.list("sharedStrings", "sharedStrings.xml", "spreadsheetml.sharedStrings")
	err := errors.Join(
		p.part("xl/worksheets/sheet1.xml", func() error { return readPart(part, p.sheet) }),
		p.hyperlinks(part.Name),
		p.part("xl/sharedStrings.xml", p.sharedStrings),
		p.copyPart(related["styles"], "styles", "styles.xml", "spreadsheetml.styles"),
		p.copyPart(related["theme"], "theme", "theme/theme1.xml", "theme"),
		p.frame(name),
		p.archive.Close(),
	)
	return p.rows, err
}

func (p *xlsxPiece) part(name string, write func() error) error {
	w, err := p.archive.Create(name)
	if err != nil {
		return err
	}
	p.out = bufio.NewWriter(w)
	p.put(xml.Header)
	if err := write(); err != nil {
		return err
	}
	return p.out.Flush()
}

// put writes markup. An error waits for the part's Flush.
func (p *xlsxPiece) put(markup ...string) {
	for _, s := range markup {
		_, _ = p.out.WriteString(s)
	}
}

func escaped(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder does not fail
	return b.String()
}

// list enters a part of the workbook. Its kind is its id too.
func (p *xlsxPiece) list(kind, name, contentType string) {
	fmt.Fprintf(&p.types, `<Override PartName="/xl/%s" ContentType="application/vnd.openxmlformats-officedocument.%s+xml"/>`, name, contentType)
	fmt.Fprintf(&p.links, `<Relationship Id="%s" Type="%s/%[1]s" Target="%[3]s"/>`, kind, p.dialect.related, name)
}

func (p *xlsxPiece) copyPart(from, kind, name, contentType string) error {
	part := p.parts[partKey(from)]
	if part == nil {
		return nil
	}
	p.list(kind, name, contentType)
	renamed := *part
	renamed.Name = "xl/" + name
	return p.archive.Copy(&renamed)
}

// frame writes the parts that make the others a workbook.
func (p *xlsxPiece) frame(sheetName string) error {
	for _, part := range [][2]string{
		{"xl/workbook.xml", fmt.Sprintf(`<workbook xmlns="%s" xmlns:r="%s"><workbookPr date1904="%t"/><sheets><sheet name="%s" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
			p.dialect.main, p.dialect.related, p.from1904, escaped(withUnits(sheetName)))},
		{"xl/_rels/workbook.xml.rels", relationshipList + p.links.String() + `</Relationships>`},
		{"_rels/.rels", relationshipList + `<Relationship Id="main" Type="` + p.dialect.related + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"[Content_Types].xml", `<Types xmlns="` + packageNamespace + `content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"/>` +
			p.types.String() + `</Types>`},
	} {
		if err := p.part(part[0], func() error { p.put(part[1]); return nil }); err != nil {
			return err
		}
	}
	return nil
}

func (p *xlsxPiece) sheet(t *tags) (err error) {
	p.put(`<worksheet xmlns="`, p.dialect.main, `" xmlns:r="`, p.dialect.related, `">`)
	if t.within(0) && t.is("worksheet") {
		err = p.children(t)
	} else { // a chart
		p.put("<sheetData/>")
	}
	for err == nil && t.within(0) { // to the checksum
	}
	p.put("</worksheet>")
	return err
}

// children copies what is carried of the element that has just started.
func (p *xlsxPiece) children(t *tags) error {
	const deepest = 4 // worksheet, sheetData, row, c
	for depth := t.depth; t.within(depth); {
		attributes, ok := carried[string(t.name)]
		if !ok || t.depth != depth+1 || t.depth > deepest {
			continue
		}
		name, content := string(t.name), p.children
		switch name {
		case "row":
			p.rows++
		case "c":
			content = p.cell
		}
		p.put("<", name)
		for key, value := range t.attributes {
			if i := slices.Index(attributes, string(key)); i >= 0 {
				if p.put(" "); attributes[i] == "id" {
					p.put("r:")
				}
				p.put(attributes[i], `="`, strings.ReplaceAll(string(value), `"`, "&quot;"), `"`)
			}
		}
		p.put(">")
		if err := content(t); err != nil {
			return err
		}
		p.put("</", name, ">")
	}
	return nil
}

func (p *xlsxPiece) cell(t *tags) error {
	reference, shared, formula, hasValue := t.attr("r"), t.attr("t") == "s", false, false
	isText := t.attr("t") == "str"
	for depth := t.depth; t.within(depth); {
		switch {
		case t.is("f"):
			formula = true
		case t.is("is"):
			p.text, hasValue = t.appendRichText(p.text[:0]), true
			p.put("<is>", textElement(p.text), "</is>")
		case t.is("v"):
			if p.text = t.appendText(p.text[:0]); !isText && len(bytes.TrimSpace(p.text)) == 0 {
				continue
			}
			if hasValue = true; shared {
				index := intOr(bytes.TrimSpace(p.text), -1)
				text, err := p.sharedString(index)
				if err != nil {
					return fmt.Errorf("cell %s: %w", reference, err)
				}
				p.text = strconv.AppendInt(p.text[:0], int64(p.used.add(index, text.Bytes())), 10)
			}
			p.put("<v>", escaped(string(p.text)), "</v>")
		}
	}
	if formula && !hasValue {
		return fmt.Errorf("cell %s: %w", reference, errNoResult)
	}
	return nil
}

func (p *xlsxPiece) sharedStrings() error {
	p.put(`<sst xmlns="`, p.dialect.main, `">`)
	for _, text := range p.used.texts {
		p.put("<si>", textElement(text), "</si>")
	}
	p.put("</sst>")
	return nil
}

func textElement(text []byte) string {
	return `<t xml:space="preserve">` + escaped(withUnits(string(text))) + "</t>"
}

// withUnits is the inverse of appendUnescaped.
func withUnits(text string) string {
	var b strings.Builder
	for i, r := range text {
		if r < ' ' && r != '\n' && r != '\t' || r == 0xFFFE || r == 0xFFFF || startsWithUnit(text[i:]) {
			fmt.Fprintf(&b, "_x%04X_", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// startsWithUnit leaves out a unit's last character, which the escape of the next one can supply.
func startsWithUnit(text string) bool {
	const length = len("_x000D")
	if len(text) <= length || text[0] != '_' {
		return false
	}
	_, _, ok := cutUnit([]byte(text[:length] + "_"))
	return ok
}

// hyperlinks copies the addresses to which a sheet's cells link.
func (p *xlsxPiece) hyperlinks(sheetPart string) error {
	dir, file := path.Split(partKey(sheetPart))
	part := p.parts[dir+"_rels/"+file+".rels"]
	if part == nil {
		return nil
	}
	if _, err := p.claim(part.Name); err != nil {
		return err
	}
	return p.part("xl/worksheets/_rels/sheet1.xml.rels", func() error {
		p.put(relationshipList)
		defer p.put("</Relationships>")
		return readPart(part, func(t *tags) error {
			for t.within(0) {
				if t.is("Relationship") && path.Base(t.attr("Type")) == "hyperlink" {
					p.put(`<Relationship Id="`, escaped(t.attr("Id")), `" Type="`, p.dialect.related, `/hyperlink" Target="`, escaped(t.attr("Target")), `" TargetMode="External"/>`)
				}
			}
			return nil
		})
	})
}
