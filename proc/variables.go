package proc

import (
	"regexp"
	"slices"
)

// Variables are names that a processor itself gives to a property's expressions, besides the FlowFile's attributes.
type Variables struct {
	Names *regexp.Regexp // nil if there are none
	When  []Cond         // choices, which must all be made
}

func variables(pattern string, when []Cond) Variables {
	return Variables{regexp.MustCompile(`^(?:` + pattern + `)$`), when}
}

// Supplies says that under some choices, or always, the expressions also see the names that match a pattern.
// The canvas then does not miss them in a sample.
func (p *PerFile[T]) Supplies(pattern string, when ...Cond) *PerFile[T] {
	p.h.p.Variables = variables(pattern, when)
	return p
}

// Supplies is like [PerFile.Supplies].
func (p *PerFileProps[T]) Supplies(pattern string, when ...Cond) *PerFileProps[T] {
	p.props.dynamic.spec.d.DynamicVariables = variables(pattern, when)
	return p
}

// Under returns the names that are supplied with these values of properties, or nil.
func (v Variables) Under(values map[string]*string) *regexp.Regexp {
	for _, c := range v.When {
		if choice := values[c.Property.Name]; choice == nil || !slices.Contains(c.Values, *choice) {
			return nil
		}
	}
	return v.Names
}
