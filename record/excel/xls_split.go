package excel

import (
	"io"
	"unicode/utf16"
)

// Records that are copied into a piece, or written for it, but never read.
const (
	biffFont        = 0x031
	biffWindow1     = 0x03D
	biffCodePage    = 0x042
	biffDefColWidth = 0x055
	biffColInfo     = 0x07D
	biffPalette     = 0x092
	biffMergeCells  = 0x0E5
	biffHLink       = 0x1B8
	biffDimensions  = 0x200
	biffRow         = 0x208
	biffWindow2     = 0x23E
	biffStyle       = 0x293
)

const maxBIFFBody = 8224

func appendBIFF(dst []byte, kind uint16, body ...byte) []byte {
	return append(little.AppendUint16(little.AppendUint16(dst, kind), uint16(len(body))), body...)
}

// appendWhole copies the record that has just started, with its continuations.
func (b *biff) appendWhole(dst []byte) []byte {
	dst = appendBIFF(dst, b.kind, b.body...)
	for b.body = nil; b.more(); b.body = nil {
		dst = appendBIFF(dst, b.kind, b.body...)
	}
	return dst
}

// xlsLooks returns the workbook-wide records that say how cells look.
func xlsLooks(stream []byte) (looks []byte) {
	for b := (&biff{rest: stream}); b.next() && b.kind != biffEOF; {
		switch b.kind {
		case biffBOF, biffCodePage, biffDate1904, biffFont, biffFormat, biffXF, biffStyle, biffPalette:
			looks = b.appendWhole(looks)
		case biffWindow1: // with the first sheet selected
			looks = appendBIFF(looks, b.kind, append(b.take(10), 0, 0, 0, 0, 1, 0, 0x58, 2)...)
		}
	}
	return looks
}

// xlsPiece is the writing of a workbook that has one sheet of another.
type xlsPiece struct {
	xlsScan
	records []byte
	used    usedStrings
	rows    map[uint16]bool
}

func (b *book) writeXLSAlone(w io.Writer, name string, looks, records []byte) (int, error) {
	p := &xlsPiece{xlsScan: xlsScan{book: b, biff: biff{rest: records}}, rows: map[uint16]bool{}}
	if err := p.sheet(); err != nil {
		return 0, err
	}
	units := utf16.Encode([]rune(name))
	bound := appendUnits([]byte{0, 0, 0, 0, 0, 0, byte(len(units)), 1}, units) // where the sheet starts, its kind and its name
	stream := appendBIFF(append([]byte(nil), looks...), biffBoundSheet, bound...)
	stream = appendBIFF(appendSST(stream, p.used.texts), biffEOF)
	little.PutUint32(stream[len(looks)+biffHeadBytes:], uint32(len(stream)))
	return len(p.rows), writeCompound(w, "Workbook", append(stream, p.records...))
}

func (p *xlsPiece) sheet() error {
	for depth := 0; p.next(); {
		if p.kind == biffBOF {
			depth++
		}
		if depth == 1 {
			if err := p.copyRecord(); err != nil {
				return err
			}
		}
		if p.kind == biffEOF {
			if depth--; depth == 0 {
				break
			}
		}
	}
	return p.err
}

func (p *xlsPiece) copyRecord() error {
	const placeBytes = 6 // a cell's row, column and style
	switch p.kind {
	case biffRow, biffBlank, biffMulBlank, biffNumber, biffRK, biffMulRK, biffLabel, biffRString, biffBoolErr, biffLabelSST, biffFormula:
		if len(p.body) < placeBytes {
			return errDamagedXLS
		}
		p.rows[little.Uint16(p.body)] = true
	case biffBOF, biffEOF, biffDefColWidth, biffColInfo, biffDimensions, biffWindow2, biffMergeCells, biffHLink:
	default:
		return nil
	}
	switch p.kind {
	case biffLabelSST:
		place, index := p.take(placeBytes), p.int(4)
		text, err := p.sharedString(index)
		p.label(place, p.used.add(index, text.Bytes()))
		return err
	case biffFormula:
		return p.result(p.take(placeBytes), p.uint(8))
	}
	p.records = p.appendWhole(p.records)
	return nil
}

func (p *xlsPiece) label(place []byte, index int) {
	p.records = appendBIFF(p.records, biffLabelSST, little.AppendUint32(place, uint32(index))...)
}

// result writes a formula's saved result as a plain cell.
func (p *xlsPiece) result(place []byte, bits uint64) error {
	switch kind := byte(bits); {
	case bits>>48 != resultIsNoNumber:
		p.records = appendBIFF(p.records, biffNumber, little.AppendUint64(place, bits)...)
	case kind == resultBoolean || kind == resultError:
		p.records = appendBIFF(p.records, biffBoolErr, append(place, byte(bits>>16), kind-resultBoolean)...)
	default:
		var c cell
		if err := p.setResult(&c, bits, 0); err != nil {
			return err
		}
		p.used.texts = append(p.used.texts, c.value.Bytes()) // the row's arena is never reset
		p.label(place, len(p.used.texts)-1)
	}
	return nil
}

func appendUnits(dst []byte, units []uint16) []byte {
	for _, unit := range units {
		dst = little.AppendUint16(dst, unit)
	}
	return dst
}

// appendSST writes a table of shared strings, in as many records as it takes.
func appendSST(dst []byte, texts [][]byte) []byte {
	const isWide, leastStart = 1, 7 // a string's length, its flags and its first character stay together
	kind, body := uint16(biffSST), little.AppendUint32(little.AppendUint32(nil, uint32(len(texts))), uint32(len(texts)))
	flush := func() { dst, kind, body = appendBIFF(dst, kind, body...), biffContinue, body[:0] }
	for _, text := range texts {
		if len(body)+leastStart > maxBIFFBody {
			flush()
		}
		runes := []rune(string(text))
		body = append(little.AppendUint16(body, uint16(len(utf16.Encode(runes)))), isWide)
		for _, r := range runes {
			if len(body)+2*utf16.RuneLen(r) > maxBIFFBody {
				flush()
				body = append(body, isWide)
			}
			var units [2]uint16
			body = appendUnits(body, utf16.AppendRune(units[:0], r))
		}
	}
	flush()
	return dst
}
