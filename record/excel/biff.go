package excel

import (
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"
)

// The types of the BIFF8 records that are read, by their names in [MS-XLS].
const (
	biffFormula    = 0x006
	biffEOF        = 0x00A
	biffDate1904   = 0x022
	biffFilePass   = 0x02F
	biffContinue   = 0x03C
	biffBoundSheet = 0x085
	biffMulRK      = 0x0BD
	biffMulBlank   = 0x0BE
	biffRString    = 0x0D6
	biffXF         = 0x0E0
	biffSST        = 0x0FC
	biffLabelSST   = 0x0FD
	biffBlank      = 0x201
	biffNumber     = 0x203
	biffLabel      = 0x204
	biffBoolErr    = 0x205
	biffString     = 0x207
	biffRK         = 0x27E
	biffFormat     = 0x41E
	biffBOF        = 0x809
)

var errDamagedXLS = errors.New("the XLS workbook is damaged or cut short")

var little = binary.LittleEndian

// biff reads the records of an XLS stream. Reading past an end gives zeros and sets err.
type biff struct {
	kind  uint16
	body  []byte // what is left of this record
	rest  []byte // the records after it
	err   error
	units []uint16
}

const biffHeadBytes = 4

// next moves to the next record. A stream ends with a record that says so, so running out is damage.
func (b *biff) next() bool {
	if b.err != nil || len(b.rest) < biffHeadBytes || len(b.rest)-biffHeadBytes < int(little.Uint16(b.rest[2:])) {
		b.err = errDamagedXLS
		return false
	}
	end := biffHeadBytes + int(little.Uint16(b.rest[2:]))
	b.kind, b.body, b.rest = little.Uint16(b.rest), b.rest[biffHeadBytes:end], b.rest[end:]
	return true
}

// more reports whether the record has bytes left, and moves into its continuation if that is where they are.
func (b *biff) more() bool {
	for len(b.body) == 0 {
		if len(b.rest) < biffHeadBytes || little.Uint16(b.rest) != biffContinue || !b.next() {
			return false
		}
	}
	return true
}

// uint reads a number of n bytes.
func (b *biff) uint(n int) (value uint64) {
	for i := range n {
		if !b.more() {
			b.err = errDamagedXLS
			return 0
		}
		value, b.body = value|uint64(b.body[0])<<(8*i), b.body[1:]
	}
	return value
}

func (b *biff) int(n int) int { return int(b.uint(n)) }

func (b *biff) skip(n int) {
	for n > 0 && b.more() {
		step := min(n, len(b.body))
		b.body, n = b.body[step:], n-step
	}
	if n != 0 {
		b.err = errDamagedXLS
	}
}

// appendString appends a string whose length takes lengthBytes, as UTF-8.
func (b *biff) appendString(dst []byte, lengthBytes int) []byte {
	const isWide, hasPhonetics, hasRuns = 1, 4, 8
	length, trailer := b.int(lengthBytes), 0
	if length == 0 && !b.more() {
		return dst
	}
	flags := b.int(1)
	if flags&hasRuns != 0 {
		trailer += 4 * b.int(2)
	}
	if flags&hasPhonetics != 0 {
		trailer += b.int(4)
	}
	for b.units = b.units[:0]; len(b.units) < length && b.err == nil; {
		if len(b.body) == 0 {
			flags = b.int(1) // a continuation says anew how wide its characters are
		}
		b.units = append(b.units, uint16(b.uint(1+flags&isWide)))
	}
	b.skip(trailer)
	for _, r := range utf16.Decode(b.units) {
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}
