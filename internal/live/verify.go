package live

import (
	"context"
	"slices"

	"millrace/internal/flow"
)

// Verify checks the properties of a component in some draft of the flow and, if they are valid, starts and stops a copy
// of it. How it is connected does not count.
func (f *Flow) Verify(ctx context.Context, draft *View, id string) (invalid []error, err error) {
	fresh := &View{Parts: draft.Parts}
	fresh.compile(nil, f.options())
	c := fresh.Component(id)
	if invalid = slices.DeleteFunc(slices.Clone(c.Problems), flow.IsWiring); len(invalid) == 0 {
		invalid = f.cfg.Engine.Check(c)
	}
	if len(invalid) > 0 {
		return invalid, nil
	}
	return nil, f.cfg.Engine.Try(ctx, c)
}
