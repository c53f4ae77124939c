package sql

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"millrace/record"
)

// A key is a value as bytes that are equal if the values are, and sort as they do. No key starts with another.

const nullFirstTag, nullLastTag = 0x00, 0xff

func appendKeys(dst []byte, values []value) []byte {
	for _, v := range values {
		dst = appendKey(dst, v)
	}
	return dst
}

func appendSortKey(dst []byte, v value, d direction) []byte {
	if v.IsNull() && d.nullsFirst {
		return append(dst, nullFirstTag)
	}
	start := len(dst)
	if dst = appendKey(dst, v); d.descending && !v.IsNull() {
		invert(dst[start:])
	}
	return dst
}

func invert(b []byte) {
	for i := range b {
		b[i] = ^b[i]
	}
}

func appendKey(dst []byte, v value) []byte {
	f := familyOfValue(v)
	if f == nulls {
		return append(dst, nullLastTag)
	}
	// The low bits of the tag are for numbers, whose first bytes should say much.
	tag := byte(f) << 4
	switch f {
	case numbers:
		return appendNumberKey(dst, tag, v)
	case booleans:
		if v.Bool() {
			tag++
		}
		return append(dst, tag)
	case texts, binaries:
		return appendBytesKey(append(dst, tag), v.Bytes())
	case arrays:
		return append(appendKeys(append(dst, tag), v.Elems()), 0)
	case dictionaries, records:
		var members [][]byte
		for name, member := range v.Members {
			if !member.IsNull() || f == dictionaries {
				members = append(members, appendKey(appendBytesKey([]byte{1}, name), member))
			}
		}
		slices.SortFunc(members, bytes.Compare)
		return append(append(append(dst, tag), slices.Concat(members...)...), 0)
	}
	t := v.Time(time.UTC)
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(append(dst, tag), uint64(t.Unix())^1<<63), uint32(t.Nanosecond()))
}

// appendBytesKey ends the bytes with a 0, and so writes their own 0 and 1 as pairs.
func appendBytesKey(dst, b []byte) []byte {
	for _, c := range b {
		if c <= 1 {
			dst, c = append(dst, 1), c+1
		}
		dst = append(dst, c)
	}
	return append(dst, 0)
}

// appendNumberKey writes a number's sign, its size as a power of ten, and its digits in pairs.
// A double has the digits that it prints with.
func appendNumberKey(dst []byte, tag byte, v value) []byte {
	const negativeInfinity, negative, zero, positive, infinity, notANumber = 0, 1, 2, 3, 4, 5
	if !v.IsFinite() {
		switch f := v.Float64(); {
		case math.IsNaN(f):
			return append(dst, tag+notANumber)
		case f < 0:
			return append(dst, tag+negativeInfinity)
		}
		return append(dst, tag+infinity)
	}
	var buffer [48]byte
	text, minus := bytes.CutPrefix(v.AppendNumber(buffer[:0]), []byte("-"))
	digits, size, point := text[:0], 0, false
	for i, c := range text {
		if c|0x20 == 'e' {
			exponent, _ := strconv.Atoi(string(text[i+1:]))
			size += exponent
			break
		}
		switch leading := c == '0' && len(digits) == 0; {
		case c == '.':
			point = true
		case leading && point:
			size--
		case !leading:
			if digits = append(digits, c); !point {
				size++
			}
		}
	}
	if digits = bytes.TrimRight(digits, "0"); len(digits) == 0 {
		return append(dst, tag+zero)
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, tag+positive), uint16(size+1<<15))
	for i := 0; i < len(digits); i += 2 {
		pair := 1 + 10*(digits[i]-'0')
		if i+1 < len(digits) {
			pair += digits[i+1] - '0'
		}
		dst = append(dst, pair)
	}
	if dst = append(dst, 0); minus {
		dst[start] = tag + negative
		invert(dst[start+1:])
	}
	return dst
}

// order compares two values that are not null, as their keys do.
func order(a, b value) int {
	ka, kb := a.Kind(), b.Kind()
	switch {
	case ka.IsText() && kb.IsText():
		return bytes.Compare(a.Bytes(), b.Bytes())
	case isWhole(ka) && isWhole(kb):
		return cmp.Compare(long(a), long(b))
	case ka.IsNumber() && kb.IsNumber() && ka != record.KindFloat && kb != record.KindFloat:
		// Rounding keeps the order of two numbers, unless it makes them equal.
		if x, y := a.Float64(), b.Float64(); x < y {
			return -1
		} else if x > y {
			return 1
		}
	case ka == kb && ka.IsTemporal():
		return a.Time(time.UTC).Compare(b.Time(time.UTC))
	}
	var x, y [32]byte
	if ka.IsNumber() && kb.IsNumber() { // apart from appendKey, whose recursion would move the buffers to the heap
		return bytes.Compare(appendNumberKey(x[:0], 0, a), appendNumberKey(y[:0], 0, b))
	} else if ka == record.KindBool && kb == record.KindBool {
		return int(bit(a.Bool()) - bit(b.Bool()))
	}
	return bytes.Compare(appendKey(nil, a), appendKey(nil, b))
}

func bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// long returns the value of a whole number that is known to fit.
func long(v value) int64 {
	n, _ := v.Int64()
	return n
}

func hasNull(values []value) bool { return slices.ContainsFunc(values, value.IsNull) }

var itoa = strconv.Itoa
