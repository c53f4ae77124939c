package sql

import (
	"cmp"
	"regexp"
	"strings"
)

// Gap marks where [Splice] puts a value.
const Gap = "\x00"

var (
	listStart     = regexp.MustCompile(`(?i)\bIN\s*\(\s*$`)
	escapePrefix  = regexp.MustCompile(`(?i)\b(E|U&)$`)
	listSeparator = regexp.MustCompile(`'\s*,\s*'`)
)

// Splice fills the gaps of a query with values, such as those of attributes. Between quotes a value is text, and cannot
// end them. Elsewhere it is SQL, and in a comment it is left out.
//
// Flows from NiFi do their own quoting, and that still works: a quote that is doubled already stays as it is,
// and so does each ',' of a value that starts the list of an IN.
func Splice(template string, values []string) string {
	var out strings.Builder
	closer := "" // what ends the string, name or comment that is open
	var inList, backslashes bool
	for i := 0; i < len(template); i++ {
		rest := template[i:]
		switch {
		case rest[:1] == Gap && len(values) > 0:
			value := values[0]
			if values = values[1:]; closer == "'" && backslashes {
				value = strings.ReplaceAll(value, `\`, `\\`)
			}
			out.WriteString(quoted(value, closer, inList))
			continue
		case closer == "'" && (strings.HasPrefix(rest, "''") || backslashes && strings.HasPrefix(rest, `\'`)), closer == "" && strings.HasPrefix(rest, "/*"):
			closer = cmp.Or(closer, "*/")
			out.WriteString(rest[:2])
			i++
			continue
		case closer != "":
			if strings.HasPrefix(rest, closer) {
				closer = ""
			}
		case rest[0] == '\'', rest[0] == '"':
			before := template[max(0, i-64):i]
			closer, inList, backslashes = rest[:1], rest[0] == '\'' && listStart.MatchString(before), escapePrefix.MatchString(before)
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//"):
			closer = "\n"
		}
		out.WriteByte(rest[0])
	}
	return out.String()
}

func quoted(value, closer string, inList bool) string {
	switch {
	case closer == "":
		return value
	case closer != "'" && closer != `"`:
		return ""
	case inList:
		items := listSeparator.Split(value, -1)
		for i := range items {
			items[i] = quoted(items[i], closer, false)
		}
		return strings.Join(items, "','")
	}
	return strings.NewReplacer(closer+closer, closer+closer, closer, closer+closer).Replace(value)
}
