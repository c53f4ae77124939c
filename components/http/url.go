package http

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"millrace/proc"
)

var urlParts = regexp.MustCompile(`(?is)^(https?://[^/?#]*)([^?#]*)([^#]*)`)

// parseURL reads a URL as people write them, and so encodes spaces and the like in its path and query.
// Its error shows no more of the text than is safe.
func parseURL(text string) (*url.URL, error) {
	parts := urlParts.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return nil, fmt.Errorf("%s does not start with http:// or https://", proc.Quote(placeOf(text)))
	}
	u, err := url.Parse(parts[1] + encode(parts[2], "\"<>^`{}|\\") + encode(parts[3], `"<>`))
	if err != nil || u.Hostname() == "" {
		return nil, fmt.Errorf("%s has no valid host and port", proc.Quote(placeOf(text)))
	}
	if u.Path == "" {
		u.Path = "/"
	}
	return u, nil
}

func encode(text, also string) string {
	var b strings.Builder
	for i, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte(also, c) >= 0 || c == '%' && !startsWithEscape(text[i:]) {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

func startsWithEscape(text string) bool {
	const hex = "0123456789abcdefABCDEF"
	return len(text) >= 3 && strings.Trim(text[1:3], hex) == ""
}

// checkURL is for validation, where the property's name goes first.
func checkURL(name, text string) error {
	if _, err := parseURL(text); err != nil {
		return errors.New(proc.Quote(name) + " is not a URL: " + err.Error())
	}
	return nil
}

var (
	userInfo     = regexp.MustCompile(`^([^/?#]*//)?[^/?#]*@`)
	secretValues = regexp.MustCompile(`(?i)([?&](?:(?:access|auth|private|refresh|x-amz-security)[-_]?token|api[-_]?key|appid|(?:client[-_]?)?secret|passw(?:or)?d|token|sig|(?:x-amz-|x-goog-)?signature)=)[^&#]*`)
)

// withoutSecrets returns a URL for an attribute: without its user and password, and with the values of parameters such as api_key masked.
func withoutSecrets(text string) string {
	if strings.Contains(text, "@") {
		text = userInfo.ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "?") {
		text = secretValues.ReplaceAllString(text, "${1}********")
	}
	return text
}

// placeOf returns a URL for a message or for provenance, which need none of its query.
func placeOf(text string) string {
	if i := strings.IndexAny(text, "?#"); i >= 0 {
		text = text[:i]
	}
	return withoutSecrets(text)
}
