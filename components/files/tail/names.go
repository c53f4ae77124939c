package tail

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"millrace/components/files/localfile"
	"millrace/proc"
)

// A Glob matches the names of rolled files. ${filename} in it stands for the tailed file's name without its extension.
type Glob struct{ pattern string }

const stemVariable = "${filename}"

var globParts = regexp.MustCompile(`(?s)\$\{filename\}|\[[^\]]+\]|\\.|.`)

// ParseGlob reads a pattern with Java's wildcards: *, ?, [a-z], [!a-z] and {a,b}.
func ParseGlob(pattern string) (*Glob, error) {
	g := &Glob{pattern}
	if strings.Contains(pattern, "/") {
		return nil, errors.New("which has a folder in it. Rolled files are looked for beside the tailed one")
	}
	if _, err := g.compile("a"); err != nil {
		return nil, errors.New("which has a [...] or {...} that is not complete or not valid")
	}
	return g, nil
}

func (g *Glob) compile(stem string) (*regexp.Regexp, error) {
	inGroup := false
	expression := globParts.ReplaceAllStringFunc(g.pattern, func(part string) string {
		switch {
		case part == stemVariable:
			return regexp.QuoteMeta(strings.ToValidUTF8(stem, "\ufffd"))
		case part == "*":
			return ".*"
		case part == "?":
			return "."
		case part == "{", part == "[":
			inGroup = true
			return "(?:"
		case inGroup && part == ",":
			return "|"
		case inGroup && part == "}":
			inGroup = false
			return ")"
		case strings.HasPrefix(part, "[!"):
			return "[^" + part[2:]
		case part[0] == '[':
			return part
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
	return regexp.Compile("(?s)^" + expression + "$")
}

func stemOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

var compressedExtensions = []string{".gz", ".bz2", ".xz", ".zip", ".zst", ".lz4", ".Z"}

func isCompressed(path string) bool { return slices.Contains(compressedExtensions, filepath.Ext(path)) }

// matchesRolling reports whether path has a name that the rolling pattern gives to origin's files.
func (t *Tailer) matchesRolling(origin, path string) bool {
	if t.Rolling == nil || path == origin {
		return false
	}
	stem := stemOf(origin)
	if t.globs[stem] == nil {
		t.globs[stem], _ = t.Rolling.compile(stem) // the stem is quoted, so it is as valid as it was
	}
	return t.globs[stem].MatchString(filepath.Base(path))
}

// related reports whether path's name makes it likely to be one of origin's files.
func (t *Tailer) related(origin, path string) bool {
	return strings.HasPrefix(filepath.Base(path), stemOf(origin)) || t.matchesRolling(origin, path)
}

// lookUp returns the files below the base folder that match, and changed after some time.
func (l *look) lookUp(after time.Time) (paths []string, _ error) {
	visited := map[string]bool{}
	var walk func(relative string) error
	walk = func(relative string) error {
		dir := filepath.Join(l.Base, relative)
		real, err := l.c.FS().RealPath(dir)
		if err != nil || visited[real] || l.own.Contains(real) {
			return err
		}
		visited[real] = true
		entries, err := l.c.FS().ReadDir(dir)
		for _, entry := range entries {
			name := filepath.Join(relative, entry.Name())
			path := filepath.Join(l.Base, name)
			matches, err := l.Pattern.Matches(filepath.ToSlash(name))
			if err == nil && (matches || l.Recursive && !entry.Type().IsRegular()) {
				var info fs.FileInfo
				switch info, err = l.c.FS().Stat(path); {
				case err != nil:
				case info.IsDir() && l.Recursive && !l.leadsUp(path, real):
					err = walk(name)
				case matches && info.Mode().IsRegular() && !isCompressed(name) && info.ModTime().After(after):
					paths = append(paths, path)
				}
			}
			if err != nil && !localfile.IsGone(err) {
				l.complain(path, err)
			}
		}
		return err
	}
	if err := walk(""); err != nil {
		return nil, fmt.Errorf(`Cannot list %s: %w. Check "Base Directory"`, proc.Quote(l.Base), localfile.Cause(err))
	}
	return paths, nil
}

// leadsUp reports whether path is a link to a folder above the real one in which it lies.
func (l *look) leadsUp(path, folder string) bool {
	real, err := l.c.FS().RealPath(path)
	return err == nil && localfile.Within(folder, real)
}
