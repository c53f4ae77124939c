// Package testscript reads the scripts that proctest runs and that the manual shows as examples.
package testscript

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/tools/txtar"
)

// A Script is lines of commands, and the files that they name.
type Script struct {
	Lines []string
	Files map[string][]byte
}

// Parse reads a txtar archive, and decodes the files whose names end in .base64.
func Parse(text string) (*Script, error) {
	archive := txtar.Parse([]byte(text))
	s := &Script{Lines: strings.Split(string(archive.Comment), "\n"), Files: map[string][]byte{}}
	for _, f := range archive.Files {
		if s.Files[f.Name] = f.Data; strings.HasSuffix(f.Name, ".base64") {
			decoded, err := base64.StdEncoding.DecodeString(string(f.Data))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", f.Name, err)
			}
			s.Files[f.Name] = decoded
		}
	}
	return s, nil
}

// Words splits a line, up to a comment. Single quotes keep spaces in a word, and two stand for one.
func Words(line string) (words []string, err error) {
	var word []byte
	inWord, quoted := false, false
	line = strings.TrimSpace(line) + " "
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '#' && !inWord:
			return words, nil
		case c == '\'' && quoted && line[i+1] == '\'':
			word = append(word, c)
			i++
		case c == '\'':
			inWord, quoted = true, !quoted
		case quoted || c != ' ' && c != '\t':
			inWord, word = true, append(word, c)
		case inWord:
			words, word, inWord = append(words, string(word)), nil, false
		}
	}
	if quoted {
		return nil, errors.New("a quote is not closed")
	}
	return words, nil
}

// Content returns what a word stands for: one of the files, =TEXT with Go's escapes, or - for nothing.
func (s *Script) Content(word string) ([]byte, error) {
	if text, literal := strings.CutPrefix(word, "="); literal {
		unquoted, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
		return []byte(unquoted), err
	}
	data, ok := s.Files[word]
	if !ok && word != "-" {
		return nil, fmt.Errorf("the script has no file %q", word)
	}
	return data, nil
}

// Pair reads KEY=VALUE or KEY<FILE.
func (s *Script) Pair(word string) (key, value string, err error) {
	i := strings.IndexAny(word, "=<")
	if i < 0 {
		return "", "", fmt.Errorf("%q is not KEY=VALUE", word)
	}
	if word[i] == '<' {
		data, err := s.Content(word[i+1:])
		return word[:i], string(data), err
	}
	return word[:i], word[i+1:], nil
}
