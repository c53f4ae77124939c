package api

import (
	"cmp"
	"slices"
	"sync"

	"millrace/flowfile"
	"millrace/internal/policy"
	"millrace/internal/store/frame"
	"millrace/internal/store/provenance"
)

// mayStep asks for a right on the component of an event, both where that is now and where it was then.
func (c *call) mayStep(r policy.Right, step *frame.Step) bool {
	if c.access.IsAdmin() {
		return true
	}
	groups := each(c, step.Groups, func(_ *call, g frame.Group) string { return g.ID })
	if len(groups) == 0 { // something that a person did to a queue
		return c.mayEver(r, step.ID)
	}
	if part := c.view.Get(step.ID); part != nil && part.Base().GroupID != groups[len(groups)-1] && !c.access.MayFormer(r, c.view, "", groups...) {
		return false
	}
	return c.access.MayFormer(r, c.view, step.ID, groups...)
}

func (c *call) needStep(r policy.Right, step *frame.Step) error {
	if c.mayStep(r, step) {
		return nil
	}
	return forbidden("The user %q may not %s the component %s. An admin can allow it", c.user, r, step.ID)
}

// screen returns the function that gives an event as the caller may know it: not at all without the right to its component's provenance,
// without names unless they may view that, and without attributes and whatever may quote them unless they may view its data.
func (c *call) screen() func(provenance.Event) (provenance.Event, bool) {
	if c.access.IsAdmin() {
		return func(e provenance.Event) (provenance.Event, bool) { return e, true }
	}
	type sight struct {
		step        *frame.Step
		shown, data bool
	}
	var sights sync.Map // by step, which the events of one component share
	return func(e provenance.Event) (provenance.Event, bool) {
		known, ok := sights.Load(e.Step)
		if !ok {
			known = sight{c.stepAsSeen(e.Step), c.mayStep(policy.ViewProvenance, e.Step), c.mayStep(policy.ViewData, e.Step)}
			sights.Store(e.Step, known)
		}
		s := known.(sight)
		if s.step != e.Step {
			e.Step, e.Relationship = s.step, ""
		}
		if !s.data {
			e.Record, e.Previous, e.URI, e.Details, e.Error = bare(e.Record), bare(e.Previous), "", "", ""
		}
		return e, s.shown
	}
}

func (c *call) stepAsSeen(step *frame.Step) *frame.Step {
	if c.mayStep(policy.View, step) {
		return step
	}
	return &frame.Step{ID: step.ID, Name: step.ID, Type: "Component", Node: step.Node, Groups: step.Groups}
}

func bare(r *flowfile.Record) *flowfile.Record {
	if r == nil {
		return nil
	}
	stripped := *r
	stripped.Attrs = flowfile.NewAttrs(nil)
	return &stripped
}

// screened returns events as the caller may know them.
func (c *call) screened(events []provenance.Event) (known []provenance.Event) {
	screen := c.screen()
	for _, e := range events {
		if e, shown := screen(e); shown {
			known = append(known, e)
		}
	}
	return known
}

// needLineage is for what gives a FlowFile's whole story away, and cannot leave a part of it out.
func (c *call) needLineage(id flowfile.UUID, limit int) error {
	if c.access.IsAdmin() {
		return nil
	}
	events, complete, err := c.eventLog(true).Lineage(c.ctx(), id, limit)
	if err != nil {
		return err
	}
	return c.needStory(events, complete)
}

func (c *call) needStory(events []provenance.Event, complete bool) error {
	if !complete || c.access.IsAdmin() {
		return c.access.NeedAdmin()
	}
	for _, e := range slices.CompactFunc(slices.Clone(events), func(a, b provenance.Event) bool { return a.Step == b.Step }) {
		if err := cmp.Or(c.needStep(policy.ViewProvenance, e.Step), c.needStep(policy.ViewData, e.Step), c.needStep(policy.View, e.Step)); err != nil {
			return err
		}
	}
	return nil
}
