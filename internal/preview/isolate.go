package preview

import (
	"maps"
	"slices"

	"millrace/internal/flow"
)

// A stage is a flow that holds copies of what one preview needs, and nothing else.
type stage struct {
	doc   *flow.Document
	group *flow.Group // the innermost
}

// pathTo returns the groups from g down to the first that has passes for, or nil.
func pathTo(g *flow.Group, has func(*flow.Group) bool) []*flow.Group {
	if has(g) {
		return []*flow.Group{g}
	}
	for _, child := range g.Groups {
		if path := pathTo(child, has); path != nil {
			return append([]*flow.Group{g}, path...)
		}
	}
	return nil
}

// newStage copies a path of groups with their parameter contexts and their services, all enabled.
func newStage(doc *flow.Document, path []*flow.Group) *stage {
	s := &stage{doc: &flow.Document{ParameterContexts: doc.ParameterContexts}}
	for _, g := range path {
		bare := &flow.Group{Common: g.Common, ParameterContext: g.ParameterContext}
		for _, service := range g.Services {
			bare.Services = append(bare.Services, &flow.Service{Configurable: withoutSecrets(service.Configurable, flow.Enabled)})
		}
		if s.group == nil {
			s.doc.Root = bare
		} else {
			s.group.Groups = []*flow.Group{bare}
		}
		s.group = bare
	}
	return s
}

// withoutSecrets keeps the secrets that the type itself declares, such as a password, which it uses and never shows.
// Any other, such as an added property of UpdateAttribute, is meant to reach the output.
func withoutSecrets(c flow.Configurable, state flow.State) flow.Configurable {
	c.State, c.Properties = state, maps.Clone(c.Properties)
	for name, value := range c.Properties {
		if declared := c.Declared(name); value != nil && c.Descriptors[name].Sensitive && (declared == nil || !declared.Sensitive) {
			c.Properties[name] = new(flow.Mask)
		}
	}
	return c
}

// connect adds a connection without back pressure between the processor and a funnel of the connection's own.
func (s *stage) connect(processor, id, relationship string) {
	funnel := &flow.Other{Common: flow.Common{ID: id + "/funnel"}}
	c := &flow.Connection{Common: flow.Common{ID: id}, MaxCount: new(int64), MaxSize: "0 B"}
	c.Source.ID, c.Destination.ID = funnel.ID, processor
	if id != inputQueue {
		c.Source, c.Destination, c.Relationships = c.Destination, c.Source, []string{relationship}
	}
	s.group.Funnels, s.group.Connections = append(s.group.Funnels, funnel), append(s.group.Connections, c)
}

// compile returns fresh instances, and the component with an id. Of the services, the plan has just those that it needs.
func (s *stage) compile(options flow.Options, id string) (*flow.Plan, *flow.Component) {
	plan := flow.Compile(s.doc, options)
	all := slices.Concat(plan.Components, plan.Services)
	i := slices.IndexFunc(all, func(c *flow.Component) bool { return c.ID == id })
	if i < 0 {
		return plan, nil
	}
	needed := []*flow.Component{all[i]}
	for j := 0; j < len(needed); j++ {
		for _, service := range needed[j].Services {
			if !slices.Contains(needed, service) {
				needed = append(needed, service)
			}
		}
	}
	plan.Services = slices.DeleteFunc(needed, func(c *flow.Component) bool { return c.Kind != flow.ServiceKind })
	return plan, all[i]
}
