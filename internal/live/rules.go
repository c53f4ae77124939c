package live

import (
	"slices"

	"millrace/internal/flow"
	"millrace/internal/refusal"
)

// CheckRevision refuses a write that is based on an old version of a part, unless its client made the newer one.
func (e *Editing) CheckRevision(part flow.Part, version int64, clientID string) error {
	now := e.Before.Revision(part.Base().ID)
	if version == now.Version || clientID != "" && clientID == now.ClientID {
		return nil
	}
	return refusal.Invalid("Version %d is not the most up-to-date revision. %s has been modified since, and is at version %d",
		version, flow.SubjectOf(e, part), now.Version)
}

// CheckSettings refuses a part whose settings are wrong in a way that they were not before.
func (e *Editing) CheckSettings(part flow.Part) error {
	if e.Lenient {
		return nil
	}
	known := flow.SettingProblems(e.Before.Get(part.Base().ID))
	for _, problem := range flow.SettingProblems(part) {
		if !slices.ContainsFunc(known, func(other error) bool { return other.Error() == problem.Error() }) {
			return refusal.Invalid("%s cannot be set so. %w", flow.SubjectOf(e, part), problem)
		}
	}
	return nil
}

// Delete removes parts with their connections. Under NiFi's rules, only a part's own outgoing ones go without being named.
func (e *Editing) Delete(ids ...string) error {
	before, named := e.Parts(), map[string]bool{}
	for _, id := range ids {
		named[id] = true
	}
	if e.Remove(ids...); e.Live {
		return nil
	}
	for _, c := range flow.OfKind[*flow.Connection](before.Within(before.RootID()), flow.ConnectionKind) {
		switch {
		case e.Get(c.ID) != nil, e.Get(c.GroupID) == nil, named[c.ID], named[c.Source.ID], c.Source.Remote() && named[c.Source.GroupID]:
		case e.Before.runs(c.Source.ID), e.Before.runs(c.Destination.ID): // the weightier reason, which checkStopped gives
		case c.Source.Remote() || e.Get(c.Source.ID) != nil:
			return refusal.Conflict("%s is an incoming connection of what is to be deleted. Delete it first", flow.SubjectOf(before, c))
		default:
			return refusal.Conflict("%s is an outgoing connection of what is to be deleted. Delete it first", flow.SubjectOf(before, c))
		}
	}
	return nil
}

// CheckTerminated refuses, under NiFi's rules, to auto-terminate a relationship that is connected.
func (e *Editing) CheckTerminated(p *flow.Processor) error {
	was := e.Before.Component(p.ID)
	if e.Live || was == nil {
		return nil
	}
	for _, l := range was.Outputs {
		for _, name := range l.Relationships {
			if slices.Contains(p.AutoTerminated, name) && !slices.Contains(was.AutoTerminated, name) {
				return refusal.Invalid("The relationship %q cannot be auto-terminated while it is connected", name)
			}
		}
	}
	return nil
}

func (f *Flow) checkRules(e *Editing, result *Result) error {
	if result.Edit == nil || e.exact {
		return nil
	}
	for i := 0; !e.Live && i < len(result.Edit.Changes); i++ {
		if err := checkStopped(e.Before, result, result.Edit.Changes[i]); err != nil {
			return err
		}
	}
	if broken, why := f.invalidated(e.Before, result.View); len(broken) > 0 {
		c := broken[0]
		return refusal.Conflict("%s is %s, and would become invalid: %w", flow.Subject(c.Kind, c.Name), activity(c.Kind), why[0])
	}
	return nil
}

func activity(kind flow.Kind) string {
	if kind == flow.ServiceKind {
		return "enabled"
	}
	return "running"
}

func (v *View) runs(id string) bool {
	c := v.Component(id)
	return c != nil && c.Active() && c.Kind != flow.FunnelKind
}

// checkStopped applies NiFi's rules, under which nothing that runs is changed or deleted.
func checkStopped(before *View, result *Result, change flow.Change) error {
	subject := flow.Subject(change.Kind, change.Title)
	switch part := before.Get(change.ID).(type) {
	case *flow.Connection:
		for _, end := range []string{part.Source.ID, part.Destination.ID} {
			if change.Op == flow.Removed && before.runs(end) {
				return refusal.Conflict("%s cannot be deleted while %q is running. Stop that first", subject, before.Component(end).Name)
			}
		}
	case *flow.ParameterContext:
		if len(result.Paused) > 0 {
			c := result.Paused[0]
			return refusal.Conflict("%s uses these parameters, and is %s. Use an update request, which pauses it", flow.Subject(c.Kind, c.Name), activity(c.Kind))
		}
	}
	switch {
	case !before.runs(change.ID) || !reconfigures(change):
		return nil
	case change.Op == flow.Changed && !slices.ContainsFunc(change.Fields, func(f flow.Field) bool { return !f.Cosmetic() && f.Name != flow.GroupField }):
		return nil
	case change.Op == flow.Changed:
		refuse := refusal.Conflict
		if slices.ContainsFunc(change.Fields, func(f flow.Field) bool { return f.Name == flow.PropertiesField }) {
			refuse = refusal.Invalid
		}
		return refuse("%s cannot be changed while it is %s. Use /nifi-api/millrace/edits for that", flow.SubjectOf(before, before.Get(change.ID)), activity(change.Kind))
	}
	return refusal.Conflict("%s cannot be deleted while it is %s", subject, activity(change.Kind))
}
