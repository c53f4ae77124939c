package flowpack

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
)

const magic = "NiFiFF3"

// A length takes two bytes. These two say that it is in the next four.
const longLength = math.MaxUint16

var errNoAttributes = errors.New("it has no attributes")

func (v Version) readStreamEntry(in *io.SectionReader) (e Entry, err error) {
	r := fieldReader{in: in, left: MaxAttributeBytes}
	if v == V3 && string(r.bytes(int64(len(magic)))) != magic {
		return e, cmp.Or(r.err, errors.New(`it does not start with "`+magic+`"`))
	}
	switch count := r.length(); {
	case r.err != nil:
	case count == 0:
		return e, errNoAttributes
	case count > MaxAttributes:
		return e, errTooLarge
	default:
		e.Attributes = map[string]string{}
		for ; count > 0 && r.err == nil; count-- {
			name := r.text()
			e.Attributes[name] = r.text()
		}
	}
	if e.Size = r.number(8); r.err != nil {
		return e, r.err
	}
	e.Offset = position(in)
	_, err = in.Seek(min(max(e.Size, 0), in.Size()), io.SeekCurrent)
	return e, err
}

// A fieldReader gives zero values after its first error.
type fieldReader struct {
	in   *io.SectionReader
	left int64
	err  error
}

func (r *fieldReader) bytes(n int64) []byte {
	switch r.left -= n; {
	case r.err != nil:
	case n > r.in.Size()-position(r.in):
		r.err = io.ErrUnexpectedEOF
	case r.left < 0:
		r.err = errTooLarge
	default:
		data := make([]byte, n)
		if _, r.err = io.ReadFull(r.in, data); r.err == nil {
			return data
		}
	}
	return nil
}

func (r *fieldReader) number(width int64) (n int64) {
	for _, b := range r.bytes(width) {
		n = n<<8 | int64(b)
	}
	return n
}

func (r *fieldReader) length() int64 {
	if n := r.number(2); n != longLength {
		return n
	}
	return r.number(4)
}

func (r *fieldReader) text() string {
	data := r.bytes(r.length())
	if !utf8.Valid(data) {
		r.err = errors.New("an attribute is not UTF-8")
	}
	return string(data)
}

func (v Version) writeStreamEntry(w io.Writer, attributes map[string]string, content io.Reader, size int64) error {
	if len(attributes) == 0 {
		return errNoAttributes
	}
	var head []byte
	if v == V3 {
		head = append(head, magic...)
	}
	head = appendLength(head, len(attributes))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		head = append(appendLength(head, len(name)), name...)
		head = append(appendLength(head, len(attributes[name])), attributes[name]...)
	}
	if _, err := w.Write(binary.BigEndian.AppendUint64(head, uint64(size))); err != nil {
		return err
	}
	_, err := io.CopyN(w, content, size)
	return err
}

func appendLength(b []byte, n int) []byte {
	if n < longLength {
		return binary.BigEndian.AppendUint16(b, uint16(n))
	}
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(b, longLength), uint32(n))
}
