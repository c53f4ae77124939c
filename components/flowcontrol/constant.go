package flowcontrol

import (
	"fmt"

	"millrace/proc"
)

// leastConstant bounds a number that is written out. As in NiFi, what an expression gives may be lower.
func leastConstant(s *proc.Spec, p *proc.PerFile[int], least int) {
	s.Validate(func() error {
		if n, constant := p.Constant(); constant && n < least {
			return fmt.Errorf(`%q is "%d", which is less than %d`, p.Name(), n, least)
		}
		return nil
	})
}
