package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/proc"
)

// parameters are those that a group sees, by name.
type parameters map[string]*Parameter

// gather adds a context's parameters, and then those of the contexts that it inherits, in order. The first of a name wins.
func (ps parameters) gather(doc *Document, name string, heirs []string, seen map[string]bool) error {
	context := doc.ParameterContexts[name]
	switch {
	case slices.Contains(heirs, name):
		return fmt.Errorf("The parameter context %q inherits from itself", name)
	case context == nil:
		return fmt.Errorf("The parameter context %q is not in the flow", name)
	case seen[name]:
		return nil
	}
	seen[name] = true
	for _, p := range context.Parameters {
		if ps[p.Name] == nil {
			ps[p.Name] = p
		}
	}
	for _, inherited := range context.Inherits {
		if err := ps.gather(doc, inherited, append(heirs, name), seen); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) parameter(s *scope, name string) (p proc.Parameter, ok bool) {
	if defined := s.params[name]; defined != nil {
		p, ok = proc.Parameter{Value: defined.Value, Sensitive: defined.Sensitive}, true
	}
	if value, overridden := c.opt.Parameters[name]; overridden {
		c.overrideUsed[name] = true
		p.Value, ok = &value, true
	}
	return p, ok
}

// checkOverrides catches a misspelt name, which would leave the flow running on its stored value.
func (c *compiler) checkOverrides() {
	defined := map[string]bool{}
	for _, context := range c.doc.ParameterContexts {
		for _, p := range context.Parameters {
			defined[p.Name] = true
		}
	}
	has := "It has none"
	if len(defined) > 0 {
		has = `It has "` + strings.Join(slices.Sorted(maps.Keys(defined)), `", "`) + `"`
	}
	for _, name := range slices.Sorted(maps.Keys(c.opt.Parameters)) {
		if !defined[name] && !c.overrideUsed[name] {
			c.problem("Parameters", fmt.Errorf("The flow has no parameter %q. %s", name, has))
		}
	}
}
