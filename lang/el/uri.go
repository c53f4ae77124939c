package el

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	uriScheme = regexp.MustCompile(`^[A-Za-z][-+.A-Za-z0-9]*$`)
	// The last of several labels starts with a letter, which tells a name from an address.
	uriHost = regexp.MustCompile(`^(?i)(?:[a-z\d]+(?:-+[a-z\d]+)*|(?:[a-z\d]+(?:-+[a-z\d]+)*\.)+[a-z][a-z\d]*(?:-+[a-z\d]+)*)\.?$`)
)

// getURI follows the constructor of java.net.URI.
func getURI(c *call) evalFunc {
	var args [7]evalFunc
	for i := range args {
		args[i] = c.text(i)
	}
	return func(e env) value {
		scheme, user, host, port, path := args[0](e), args[1](e), args[2](e), args[3](e), args[4](e)
		number, err := strconv.ParseInt(port.s, 10, 32)
		switch {
		case err != nil || number < -1:
			c.fail("the port is %.40q; write a number, or -1 for none", port.s)
		case scheme != null && !uriScheme.MatchString(scheme.s):
			c.fail("%.40q is not a scheme", scheme.s)
		case path.s != "" && path.s[0] != '/' && (scheme != null || host != null):
			c.fail("the path %.100q must start with /", path.s)
		case host.s == "" && path.s == "" && (scheme != null || host != null):
			c.fail("a URI needs a host or a path")
		}
		var uri string
		if scheme != null {
			uri = scheme.s + ":"
		}
		if host != null {
			uri += "//" + c.authority(user, host.s, number)
		}
		const reserved = ";/?:@&=+$,[]"
		return text(uri + uriPart("", path, ";/:@&=+$,") + uriPart("?", args[5](e), reserved) + uriPart("#", args[6](e), reserved))
	}
}

func (c *call) authority(user value, host string, port int64) string {
	address, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(host, "["), "]"))
	switch {
	case err == nil && address.Is6():
		host = "[" + strings.Trim(host, "[]") + "]"
	case err == nil && host[0] != '[', uriHost.MatchString(host), host == "" && user == null && port < 0:
	default:
		c.fail("%.100q is not a host's name or address", host)
	}
	if user != null {
		host = uriPart("", user, ";:&=+$,") + "@" + host
	}
	if port >= 0 {
		host += ":" + strconv.FormatInt(port, 10)
	}
	return host
}

// uriPart escapes spaces, control characters, and the ASCII punctuation that is not allowed. Other letters stay.
func uriPart(prefix string, part value, allowed string) string {
	if part == null {
		return ""
	}
	allowed += "-_.!~*'()"
	return prefix + escapeRunes(part.s, func(r rune) (escaped string, ok bool) {
		plain := r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(allowed, r)
		if plain && !unicode.In(r, unicode.Z, unicode.Cc) {
			return "", false
		}
		for _, b := range []byte(string(r)) {
			escaped += fmt.Sprintf("%%%02X", b)
		}
		return escaped, true
	})
}
