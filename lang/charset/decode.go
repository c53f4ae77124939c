package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// ErrUndecodable reports bytes that mean nothing in the character set.
var ErrUndecodable = errors.New("the content has bytes that are not valid in its character set")

// UTF-32 comes first, since its little-endian mark begins with UTF-16's.
var byteOrderMarks = []struct {
	mark string
	enc  encoding.Encoding
}{
	{"\xef\xbb\xbf", unicode.UTF8},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// Decode returns content as UTF-8, going by its byte order mark or else by enc; nil means UTF-8.
// UTF-8 passes through unchecked, since a parser can check it faster and name the line.
func Decode(content *io.SectionReader, enc encoding.Encoding) (io.Reader, error) {
	var head [4]byte
	n, err := content.ReadAt(head[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("cannot read the content: %w", err)
	}
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(head[:n], []byte(bom.mark)) {
			skip := int64(len(bom.mark))
			content, enc = io.NewSectionReader(content, skip, content.Size()-skip), bom.enc
			break
		}
	}
	if enc == nil || enc == unicode.UTF8 {
		return content, nil
	}
	return transform.NewReader(content, strict{enc.NewDecoder(), encodedReplacement(enc)}), nil
}

var replacement = []byte("\uFFFD")

// encodedReplacement returns U+FFFD in enc, or nil if enc lacks it.
func encodedReplacement(enc encoding.Encoding) []byte {
	one, _ := enc.NewEncoder().Bytes(replacement)
	two, err := enc.NewEncoder().Bytes(bytes.Repeat(replacement, 2))
	if err != nil {
		return nil
	}
	return two[len(one):] // without any byte order mark
}

// strict fails where a decoder would put U+FFFD in place of bad bytes.
type strict struct {
	transform.Transformer
	genuine []byte // a U+FFFD that the input really has
}

func (s strict) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = s.Transformer.Transform(dst, src, atEOF)
	made := bytes.Count(dst[:nDst], replacement)
	if made > 0 && (s.genuine == nil || made > bytes.Count(src[:nSrc], s.genuine)) {
		return bytes.Index(dst[:nDst], replacement), nSrc, ErrUndecodable
	}
	return nDst, nSrc, err
}
