// Package charset looks character sets up by the names that Java, and so NiFi, gives them.
package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Lookup returns the character set with this IANA or Java name, in any case.
// Every name of UTF-8 gives unicode.UTF8, so callers can compare with it to skip decoding.
func Lookup(name string) (encoding.Encoding, error) {
	key := strings.ToLower(strings.TrimSpace(name))
	if enc, ok := unindexed[key]; ok {
		return enc, nil
	}
	for _, candidate := range ianaNames(key) {
		// The index knows some names that it has no encoding for.
		if enc, err := ianaindex.IANA.Encoding(candidate); err == nil && enc != nil {
			return enc, nil
		}
	}
	return nil, fmt.Errorf("%q is not a supported character set; use a name like UTF-8, ISO-8859-1 or windows-1252", name)
}

var unindexed = map[string]encoding.Encoding{
	"utf-8":          unicode.UTF8,
	"utf-32":         javaUTF32{utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	"utf-32be":       utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
	"utf-32le":       utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM),
	"x-utf-32be-bom": utf32.UTF32(utf32.BigEndian, utf32.UseBOM),
	"x-utf-32le-bom": utf32.UTF32(utf32.LittleEndian, utf32.UseBOM),
	"x-utf-16le-bom": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"unicodelittle":  unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
}

// javaUTF32 obeys a byte order mark, and writes none.
type javaUTF32 struct{ encoding.Encoding }

func (javaUTF32) NewDecoder() *encoding.Decoder {
	return utf32.UTF32(utf32.BigEndian, utf32.UseBOM).NewDecoder()
}
func (javaUTF32) String() string { return "UTF-32" }

// javaNames holds Java's names that no rule in ianaNames covers.
var javaNames = map[string]string{
	"utf8": "utf-8", "utf16": "utf-16", "unicode": "utf-16", "unicodebig": "utf-16",
	"unicodebigunmarked": "utf-16be", "unicodelittleunmarked": "utf-16le",
	"ascii": "us-ascii", "ascii7": "us-ascii", "646": "us-ascii", "latin9": "iso-8859-15",
	"sjis": "shift_jis", "shift-jis": "shift_jis", "ms932": "shift_jis", "windows-31j": "shift_jis",
	"eucjp": "euc-jp", "euckr": "euc-kr", "ms949": "euc-kr", "x-windows-949": "euc-kr",
	"gb2312": "gbk", "euc-cn": "gbk", "ms950": "big5", "x-windows-950": "big5", "iso2022jp": "iso-2022-jp",
	"tis-620": "windows-874", "tis620": "windows-874", "ms874": "windows-874", "x-windows-874": "windows-874",
	"macroman": "macintosh", "x-macroman": "macintosh", "koi8": "koi8-r",
	"cp858": "ibm00858", "cp1140": "ibm01140",
}

// ianaNames lists the registered names that a lower-case Java name may stand for.
func ianaNames(key string) []string {
	dashed := strings.ReplaceAll(key, "_", "-")
	names := []string{key, dashed}
	if name, ok := javaNames[dashed]; ok {
		names = append([]string{name}, names...)
	}
	if _, part, ok := strings.Cut(dashed, "8859-"); ok {
		names = append(names, "iso-8859-"+part)
	}
	if page, ok := strings.CutPrefix(key, "cp"); ok {
		names = append(names, "windows-"+page, "ibm"+page)
	}
	return names
}
