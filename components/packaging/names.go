package packaging

import (
	"path"
	"slices"
	"strings"
)

// splitName takes an entry's name apart. changed says that parts were removed because they pointed outside.
func splitName(name string) (folder, base string, changed bool) {
	// On Windows a backslash separates too.
	if slashed := strings.ReplaceAll(name, `\`, "/"); climbs(slashed) || isAbsolute(slashed) {
		name, changed = withoutClimbing(slashed), true
		for isAbsolute(name) {
			name = name[strings.IndexByte(name, '/')+1:]
		}
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' })
	if len(parts) == 0 {
		return "", "", changed
	}
	return strings.Join(parts[:len(parts)-1], "/"), parts[len(parts)-1], changed
}

func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 2 && name[1:3] == ":/" && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

func climbs(name string) bool {
	return strings.Contains(name, "..") && slices.Contains(strings.Split(strings.ReplaceAll(name, `\`, "/"), "/"), "..")
}

func withoutClimbing(name string) string {
	parts := strings.Split(strings.ReplaceAll(name, `\`, "/"), "/")
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == ".." }), "/")
}

// namedLikeFork reports whether macOS would give this name to the metadata of another file.
func namedLikeFork(name string) bool { return strings.HasPrefix(path.Base(name), "._") }
