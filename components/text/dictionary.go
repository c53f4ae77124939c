package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"millrace/components/internal/resource"
	"millrace/proc"
)

// maxDictionary is the limit on a file of mappings, terms or patterns.
const maxDictionary = 16 << 20

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

// utf8Text is resource.Text for a file whose entries would never match if it were in another character set.
func utf8Text(data []byte, err error) (string, error) {
	text, err := resource.Text(data, err)
	if err != nil {
		return "", err
	}
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not UTF-8. Save the file in that character set", number)
		}
	}
	return text, nil
}

// about names the property that an error, if there is one, is about.
func about(p *proc.Prop[string], err error) error {
	if err != nil {
		return fmt.Errorf("%q: %w", p.Name(), err)
	}
	return nil
}

// verifyBy makes the component invalid unless a resource can be opened.
func verifyBy[T any](s *proc.Spec, open func(*proc.Ctx) (T, error)) {
	s.Verify(func(c *proc.Ctx) error {
		_, err := open(c)
		return err
	})
}
