package el

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"

	"millrace/lang/javastring"
)

func isBlank(s string) bool { return javastring.Trim(s) == "" }

func equalIgnoringCase(a, b string) bool {
	for _, x := range a {
		y, size := utf8.DecodeRuneInString(b)
		if size == 0 || x != y && unicode.ToLower(unicode.ToUpper(x)) != unicode.ToLower(unicode.ToUpper(y)) {
			return false
		}
		b = b[size:]
	}
	return b == ""
}

// decodeUTF8 replaces each malformed sequence with U+FFFD.
func decodeUTF8(s string) (string, error) {
	if utf8.ValidString(s) {
		return s, nil
	}
	return xunicode.UTF8.NewDecoder().String(s)
}

// unitWriter builds text from escapes that may each give half of a UTF-16 pair.
type unitWriter struct {
	out  strings.Builder
	high rune
}

func (w *unitWriter) text(s string) {
	if s == "" {
		return
	}
	w.flush()
	w.out.WriteString(s)
}

func (w *unitWriter) unit(r rune) {
	if pair := utf16.DecodeRune(w.high, r); pair != unicode.ReplacementChar {
		r, w.high = pair, 0
	}
	if w.flush(); utf16.IsSurrogate(r) {
		w.high = r
	} else {
		w.out.WriteRune(r)
	}
}

func (w *unitWriter) flush() {
	if w.high != 0 {
		w.out.WriteByte('?')
		w.high = 0
	}
}

func (w *unitWriter) String() string {
	w.flush()
	return w.out.String()
}
