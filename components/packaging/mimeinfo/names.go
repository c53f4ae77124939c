package mimeinfo

import (
	"strings"

	"millrace/lang/javaregex"
)

// A nameIndex finds a type by a file's name: by the whole of it, else its longest known ending, else a pattern.
type nameIndex struct {
	exact, suffixes map[string]string
	longestSuffix   int
	patterns        []namePattern
}

type namePattern struct {
	mediaType string
	re        *javaregex.Regexp
}

func (s *Set) addGlob(mediaType, glob string) error {
	n := &s.names
	switch suffix, starred := strings.CutPrefix(glob, "*"); {
	case strings.ContainsAny(suffix, "*?["):
		return n.addPattern(mediaType, globToRegexp(glob))
	case starred:
		setOnce(n.suffixes, suffix, mediaType)
		setOnce(s.extensions, mediaType, suffix)
		n.longestSuffix = max(n.longestSuffix, len(suffix))
	default:
		setOnce(n.exact, glob, mediaType)
	}
	return nil
}

// globToRegexp knows * and ? alone, as Tika does.
func globToRegexp(glob string) string {
	var b strings.Builder
	for _, r := range glob {
		switch r {
		case '*':
			b.WriteString(".*")
		case '?':
			b.WriteString(".")
		default:
			b.WriteString(javaregex.Quote(string(r)))
		}
	}
	return b.String()
}

func (n *nameIndex) addPattern(mediaType, pattern string) error {
	re, err := javaregex.Compile(pattern)
	n.patterns = append(n.patterns, namePattern{mediaType, re})
	return err
}

// setOnce lets the first definition win, which is the custom one.
func setOnce(m map[string]string, key, value string) {
	if _, ok := m[key]; !ok {
		m[key] = value
	}
}

func (n *nameIndex) lookup(name string) (string, error) {
	if name == "" {
		return "", nil
	}
	if t, err := n.lookupAsIs(name); t != "" || err != nil {
		return t, err
	}
	return n.lookupAsIs(strings.ToLower(name))
}

func (n *nameIndex) lookupAsIs(name string) (string, error) {
	if t := n.exact[name]; t != "" {
		return t, nil
	}
	for i := max(0, len(name)-n.longestSuffix); i <= len(name); i++ {
		if t := n.suffixes[name[i:]]; t != "" {
			return t, nil
		}
	}
	for _, p := range n.patterns {
		if ok, err := p.re.Matches(name); ok || err != nil {
			return p.mediaType, err
		}
	}
	return "", nil
}
