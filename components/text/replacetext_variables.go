package text

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"millrace/proc"
)

// Limits on what one ${name} in the content leads to, since an attribute's value may refer to further ones.
const (
	maxNestedVariables = 1000
	maxNestedBytes     = 64 << 20
)

// A substitution fills the variables in a text from a FlowFile's attributes.
type substitution struct {
	file         *proc.File
	open         []string // the variables whose values are being written
	nested, size int
}

// write leaves a variable that has no value as it is. $${ stands for ${.
func (s *substitution) write(w *bufio.Writer, text string) error {
	for closed := true; ; {
		before, rest, found := strings.Cut(text, "${")
		if !found {
			put(w, text)
			return nil
		}
		put(w, before)
		if strings.HasSuffix(before, "$") {
			put(w, "{")
			text = rest
			continue
		}
		var variable, after string
		if closed {
			variable, after, closed = strings.Cut(rest, "}")
		}
		if !closed {
			put(w, "${")
			text = rest
			continue
		}
		if err := s.writeVariable(w, variable); err != nil {
			return err
		}
		text = after
	}
}

func (s *substitution) writeVariable(w *bufio.Writer, variable string) error {
	name, fallback, hasFallback := strings.Cut(variable, ":-")
	value, known := s.file.Lookup(name)
	if !known && hasFallback {
		put(w, fallback)
		return nil
	}
	if !known {
		put(w, "${"+variable+"}")
		return nil
	}
	if len(s.open) == 0 {
		s.nested, s.size = 0, 0
	} else if s.nested, s.size = s.nested+1, s.size+len(value); s.nested > maxNestedVariables || s.size > maxNestedBytes {
		return fmt.Errorf("the attribute %s leads to more than %d further variables, or %d MB", proc.Quote(s.open[0]), maxNestedVariables, maxNestedBytes>>20)
	}
	if slices.Contains(s.open, name) {
		return fmt.Errorf("the attribute %s refers to itself, by way of %s", proc.Quote(name), proc.Quote(s.open[len(s.open)-1]))
	}
	s.open = append(s.open, name)
	err := s.write(w, value)
	s.open = s.open[:len(s.open)-1]
	return err
}
