package http

import (
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"millrace/lang/charset"
	"millrace/lang/javaregex"
	"millrace/proc"
)

// An attribute is one that is yet to be set.
type attribute struct{ name, value string }

func setAll(f *proc.File, attributes []attribute) {
	for _, a := range attributes {
		f.Set(a.name, a.value)
	}
}

// standardNames gives the usual spelling of well-known headers, by Go's. NiFi's server spells them so, whatever was sent.
var standardNames = func() map[string]string {
	names := map[string]string{}
	for name := range strings.FieldsSeq(`Accept Accept-Charset Accept-Encoding Accept-Language Accept-Ranges Access-Control-Allow-Origin
		Access-Control-Request-Headers Access-Control-Request-Method Age Allow Authorization Cache-Control Connection Content-Disposition
		Content-Encoding Content-Language Content-Length Content-Location Content-MD5 Content-Range Content-Transfer-Encoding Content-Type
		Cookie Date ETag Expect Expires Forwarded From Host If-Match If-Modified-Since If-None-Match If-Range If-Unmodified-Since Keep-Alive
		Last-Modified Location Max-Forwards MIME-Version Origin Pragma Proxy-Authorization Proxy-Connection Range Referer Retry-After Server
		Set-Cookie TE Trailer Transfer-Encoding Upgrade User-Agent Vary Via Warning WWW-Authenticate X-Forwarded-For X-Forwarded-Host
		X-Forwarded-Port X-Forwarded-Proto X-Forwarded-Server X-Powered-By`) {
		names[http.CanonicalHeaderKey(name)] = name
	}
	return names
}()

// outgoing gathers the headers of a request or a response. It has at most one of each name.
type outgoing struct {
	http.Header
	keys map[string]string // of Header, by Go's spelling
}

func newOutgoing() outgoing { return outgoing{http.Header{}, map[string]string{}} }

func (h outgoing) has(name string) bool { return h.keys[http.CanonicalHeaderKey(name)] != "" }

// put sets a header. Its error never shows the value, which may be a secret.
func (h outgoing) put(name, value string) error {
	if err := checkHeaderName(name); err != nil {
		return fmt.Errorf("%s cannot be sent as a header: %w", proc.Quote(name), err)
	}
	if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value of the header %q has a line break or another control character. Remove or encode it", name)
	}
	key := http.CanonicalHeaderKey(name)
	switch {
	case key == "Content-Length" || key == "Transfer-Encoding":
		return nil // these follow from the content
	case standardNames[key] != "":
		name = key // net/http looks for some of them
	}
	delete(h.Header, h.keys[key])
	h.Header[name], h.keys[key] = []string{value}, name
	return nil
}

func checkHeaderName(name string) error {
	if !httpguts.ValidHeaderFieldName(name) {
		return errors.New("a header's name has only letters, digits and signs such as - and _")
	}
	return nil
}

// matchingAttributes calls visit with each attribute whose whole name matches. A nil pattern matches none.
func matchingAttributes(f *proc.File, pattern *javaregex.Regexp, visit func(name, value string) error) error {
	if pattern == nil {
		return nil
	}
	for _, name := range f.AttrNames() {
		matches, err := pattern.Matches(name)
		if matches {
			err = visit(name, f.Get(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// headerText reads a header's value as UTF-8, or if it is not, as the ISO-8859-1 that HTTP began with.
func headerText(value string) string {
	if !utf8.ValidString(value) {
		value, _ = charmap.ISO8859_1.NewDecoder().String(value) // every byte has a character
	}
	return value
}

// charsetOf returns the character set that a Content-Type names, and UTF-8 if it names none that is known.
func charsetOf(contentType string) encoding.Encoding {
	_, params, _ := mime.ParseMediaType(contentType)
	if named, err := charset.Lookup(params["charset"]); err == nil {
		return named
	}
	return unicode.UTF8
}

// A protocols is a value of the property "HTTP Protocols".
type protocols string

const (
	http1     protocols = "HTTP_1_1"
	http1And2 protocols = "H2_HTTP_1_1"
	http2     protocols = "H2"
)

func declareProtocols(s *proc.Spec, otherwise protocols, secure proc.Cond) *proc.Prop[string] {
	return s.Enum("HTTP Protocols", string(http1), string(http1And2), string(http2)).Default(string(otherwise)).When(secure).
		Doc("The versions of HTTP to speak over TLS.")
}

func (p protocols) alpn() []string {
	return map[protocols][]string{http1: {"http/1.1"}, http1And2: {"h2", "http/1.1"}, http2: {"h2"}}[p]
}
