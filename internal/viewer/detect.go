package viewer

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// headSize is how much of the content decides what it is.
const headSize = 32 << 10

const compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

// detect also reports whether JSON is a list of objects, which a table suits.
func (r *reading) detect() (_ Format, isRecords bool) {
	switch magic := r.magic(); {
	case strings.HasPrefix(magic, "Obj\x01"):
		return Avro, true
	case strings.HasPrefix(magic, "PK\x03\x04"), strings.HasPrefix(magic, "PK\x05\x06"):
		if r.zipHas("xl/workbook.xml") {
			return Workbook, true
		}
		return Zip, true
	case magic == compoundMagic:
		if _, err := r.sheets(); err == nil {
			return Workbook, true
		}
		return Hex, false
	}
	head, _ := io.ReadAll(io.LimitReader(decoded(r.open()), headSize)) // the source keeps a failure
	if isBinary(head) {
		return Hex, false
	}
	if isJSON, isRecords := sniffJSON(head); isJSON {
		return JSON, isRecords
	}
	switch {
	case isXML(head):
		return XML, false
	case isCSV(head):
		return CSV, true
	}
	return Text, false
}

func (r *reading) magic() string {
	magic := make([]byte, len(compoundMagic))
	n, _ := r.open().ReadAt(magic, 0) // the source keeps a failure
	return string(magic[:n])
}

// isBinary lets text have a stray control character, and the accents of a character set other than UTF-8.
func isBinary(head []byte) bool {
	var control, undecoded, all int
	for _, c := range string(head) {
		switch all++; {
		case c == 0:
			return true
		case c == utf8.RuneError:
			undecoded++
		case c < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", c):
			control++
		}
	}
	return control*20 > all || undecoded*3 > all
}

// sniffJSON takes broken JSON for JSON too, once it has seen a member of an object. That is when people come to look.
func sniffJSON(head []byte) (isJSON, isRecords bool) {
	dec := jsontext.NewDecoder(bytes.NewReader(head), jsontext.AllowDuplicateNames(true))
	first := dec.PeekKind()
	if first != '{' && first != '[' {
		return false, false
	}
	for tokens := 0; ; tokens++ {
		token, err := dec.ReadToken()
		if err != nil {
			return isJSON || errors.Is(err, io.EOF) || len(head) == headSize && errors.Is(err, io.ErrUnexpectedEOF), isRecords
		}
		within, length := dec.StackIndex(dec.StackDepth())
		isJSON = isJSON || within == '{' && length > 1
		if token.Kind() == '{' && (first == '[' && tokens == 1 || tokens > 0 && dec.StackDepth() == 1) {
			isRecords = true
		}
	}
}

func isXML(head []byte) bool {
	if head = bytes.TrimSpace(head); bytes.HasPrefix(head, []byte("<?xml")) {
		return true
	}
	for dec := xml.NewDecoder(bytes.NewReader(head)); ; {
		token, err := dec.RawToken()
		if text, isText := token.(xml.CharData); err != nil || isText && len(bytes.TrimSpace(text)) > 0 {
			return false
		}
		if _, ok := token.(xml.StartElement); ok {
			return bytes.Contains(head, []byte("</")) || bytes.Contains(head, []byte("/>"))
		}
	}
}

// isCSV wants a first row of several short values, and at least half of the rows below to be as wide.
func isCSV(head []byte) bool {
	const sample, longestName = 50, 64
	var width, rows, fitting int
	// A fault ends the sample, as the end of the head may.
	_ = eachCSVRow(io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))), func(_ int, values [][]byte) bool {
		if width == 0 {
			for _, name := range values {
				if len(name) > longestName || len(name) > 8 && name[0] == ' ' && bytes.Count(name, []byte(" ")) > 2 { // a clause of a sentence
					return false
				}
			}
			width = len(values)
			return width > 1
		}
		if rows++; len(values) == width {
			fitting++
		}
		return rows < sample
	})
	return fitting > 0 && 2*fitting >= rows
}
