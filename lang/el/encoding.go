package el

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"
)

var encodingFunctions = []Function{
	define(":escapeJson()", Text, "Escapes the subject for use inside a JSON string, in ASCII.", mapText(text(""), escapeJSON)),
	define(":unescapeJson()", Text, "Resolves backslash escapes.", tryText(text(""), unescapeJSON)),
	define(":escapeXml()", Text, "Escapes the subject for XML 1.0, dropping the control characters that it forbids.", mapText(text(""), escapeXML)),
	define(":unescapeXml()", Text, "Resolves XML's five entities, and numeric references.", tryText(text(""), xmlEntities.unescape)),
	define(":escapeHtml3()", Text, "Escapes with the entities of HTML 3.", mapText(text(""), html3Entities.escape)),
	define(":unescapeHtml3()", Text, "Resolves the entities of HTML 3, and numeric references.", tryText(text(""), html3Entities.unescape)),
	define(":escapeHtml4()", Text, "Escapes with the entities of HTML 4.", mapText(text(""), html4Entities.escape)),
	define(":unescapeHtml4()", Text, "Resolves the entities of HTML 4, and numeric references.", tryText(text(""), html4Entities.unescape)),
	define(":escapeCsv()", Text, "Quotes the subject if it holds a comma, a quote or a line break.", mapText(text(""), escapeCSV)),
	define(":unescapeCsv()", Text, "Removes a CSV field's quoting.", mapText(text(""), unescapeCSV)),
	define(":urlEncode()", Text, "Encodes the subject as a form value, with + for a space.", mapText(null, urlEncode)),
	define(":urlDecode()", Text, "Decodes a form value.", tryText(null, urlDecode)),
	define(":base64Encode()", Text, "The subject's UTF-8 bytes in Base64.", mapText(null, func(s string) string {
		return base64.StdEncoding.EncodeToString([]byte(s))
	})),
	define(":base64Decode()", Text, "Decodes Base64, and reads the bytes as UTF-8.", tryText(null, base64Decode)),
	define(":hash(algorithm)", Text, "The digest in hexadecimal: MD2, MD5, SHA-1, or one of the SHA-2 and SHA-3 families, like SHA-256.", hashOf),
	define(":UUID3(namespace)", Text, "The name-based UUID of the subject, by MD5.", nameUUID(3)),
	define(":UUID5(namespace)", Text, "The name-based UUID of the subject, by SHA-1.", nameUUID(5)),
}

func escapeCSV(s string) string {
	if !strings.ContainsAny(s, ",\"\r\n") {
		return s
	}
	return `"` + strings.ReplaceAll(s, `"`, `""`) + `"`
}

func unescapeCSV(s string) string {
	if len(s) < 2 || s[0] != '"' || s[len(s)-1] != '"' {
		return s
	}
	return strings.ReplaceAll(s[1:len(s)-1], `""`, `"`)
}

// Java and Go disagree on two characters.
var javaFormEncoding = strings.NewReplacer("~", "%7E", "%2A", "*")

func urlEncode(s string) string { return javaFormEncoding.Replace(url.QueryEscape(s)) }

func urlDecode(s string) (string, error) {
	s, err := url.QueryUnescape(s)
	if err != nil {
		return "", err
	}
	return decodeUTF8(s)
}

func base64Decode(s string) (string, error) {
	if strings.ContainsAny(s, "\r\n") {
		return "", errors.New("Base64 text cannot hold a line break")
	}
	encoding := base64.RawStdEncoding
	if strings.HasSuffix(s, "=") {
		encoding = base64.StdEncoding
	}
	data, err := encoding.DecodeString(s)
	if err != nil {
		return "", err
	}
	return decodeUTF8(string(data))
}
