package resource

import (
	"fmt"

	"millrace/proc"
)

// About names the property that an error, if there is one, is about.
func About(p *proc.Prop[string], err error) error {
	if err != nil {
		return fmt.Errorf("%q: %w", p.Name(), err)
	}
	return nil
}

// VerifyBy makes the component invalid unless a resource can be opened.
func VerifyBy[T any](s *proc.Spec, open func(*proc.Ctx) (T, error)) {
	s.Verify(func(c *proc.Ctx) error {
		_, err := open(c)
		return err
	})
}
