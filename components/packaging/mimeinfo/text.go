package mimeinfo

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// A census counts the kinds of byte in some content.
type census struct {
	total, controls, high int
	promised              int  // continuation bytes that UTF-8 calls for, less those that there are
	neverUTF8             bool // a byte has no place in UTF-8
}

func count(data []byte) census {
	c := census{total: len(data)}
	for _, b := range data {
		if b >= utf8.RuneSelf {
			c.high++
			if ones := bits.LeadingZeros8(^b); ones == 1 {
				c.promised--
			} else {
				c.promised, c.neverUTF8 = c.promised+ones-1, c.neverUTF8 || ones > utf8.UTFMax
			}
		} else if b < ' ' && b != '\t' && b != '\n' && b != '\r' && b != '\f' && b != 0x1b {
			c.controls++
		}
	}
	return c
}

// isText reports whether under 2% of head is control characters, and it is over 90% ASCII or adds up like UTF-8.
func isText(head []byte) bool {
	c := count(head)
	likeUTF8 := !c.neverUTF8 && 0 <= c.promised && c.promised < utf8.UTFMax
	return c.controls*50 < c.total && ((c.controls+c.high)*10 < c.total || likeUTF8)
}

func isCleanText(head []byte) bool { return startsUTF8(head) && count(head).controls == 0 }

// startsUTF8 reports whether data is UTF-8, but for a last character that may be cut short.
func startsUTF8(data []byte) bool {
	for i := max(0, len(data)-utf8.UTFMax+1); i < len(data); i++ {
		if !utf8.FullRune(data[i:]) {
			return utf8.Valid(data[:i])
		}
	}
	return utf8.Valid(data)
}

var byteOrderMarks = []struct{ mark, charset string }{
	{"\xef\xbb\xbf", "UTF-8"}, {"\xff\xfe\x00\x00", "UTF-32LE"}, {"\x00\x00\xfe\xff", "UTF-32BE"},
	{"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"},
}

// Charset returns the character set of text that starts with head, or "" if it is neither Unicode nor Western.
// While the text is ASCII it reads on in content, since the first other character decides.
// As in Tika, ASCII is called ISO-8859-1, or windows-1252 if it has carriage returns.
func Charset(head []byte, content io.ReaderAt) (string, error) {
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(head, []byte(bom.mark)) {
			return bom.charset, nil
		}
	}
	if name := unmarkedUTF16(head); name != "" {
		return name, nil
	}
	sample, err := firstNonASCII(head, content)
	switch high := count(sample).high; {
	case err != nil:
		return "", err
	case len(head) == 0, high > 0 && (utf8.Valid(sample) || len(sample) == HeadSize && startsUTF8(sample)):
		return "UTF-8", nil
	case high > 8 && high*3 > len(sample):
		return "", nil
	case bytes.IndexByte(head, '\r') >= 0, slices.ContainsFunc(sample, func(b byte) bool { return 0x80 <= b && b < 0xa0 }):
		return "windows-1252", nil
	case bytes.IndexByte(sample, 0xa4) >= 0: // the euro sign
		return "ISO-8859-15", nil
	}
	return "ISO-8859-1", nil
}

// firstNonASCII returns up to HeadSize bytes from the first that is not ASCII, or nothing.
func firstNonASCII(head []byte, content io.ReaderAt) ([]byte, error) {
	isHigh := func(b byte) bool { return b >= utf8.RuneSelf }
	if len(head) < HeadSize {
		return head, nil
	}
	buffer := make([]byte, HeadSize)
	for at := int64(0); ; {
		n, err := content.ReadAt(buffer, at)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		switch i := slices.IndexFunc(buffer[:n], isHigh); {
		case i == 0 || n == 0:
			return buffer[:n], nil
		case i > 0:
			at += int64(i)
		default:
			at += int64(n)
		}
	}
}

// unmarkedUTF16 recognizes Western text in UTF-16, in which every other byte is zero.
func unmarkedUTF16(head []byte) string {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch most := len(head) * 2 / 5; {
	case len(head)%2 != 0:
	case zeros[0] == 0 && zeros[1] > most:
		return "UTF-16LE"
	case zeros[1] == 0 && zeros[0] > most:
		return "UTF-16BE"
	}
	return ""
}
