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

func (f *Flow) checkRules(e *Editing, result *Result) error {
	if result.Edit == nil || e.exact {
		return nil
	}
	for i := 0; !e.Live && i < len(result.Edit.Changes); i++ {
		if err := checkStopped(e.Before, result, result.Edit.Changes[i]); err != nil {
			return err
		}
	}
	if broken := invalidated(e.Before, result.View); len(broken) > 0 {
		c := broken[0]
		return refusal.Conflict("%s is %s, and would become invalid: %w", flow.Subject(c.Kind, c.Name), activity(c.Kind), c.Problems[0])
	}
	return nil
}

func activity(kind flow.Kind) string {
	if kind == flow.ServiceKind {
		return "enabled"
	}
	return "running"
}

// checkStopped applies NiFi's rules, under which nothing that runs is changed or deleted.
func checkStopped(before *View, result *Result, change flow.Change) error {
	subject := flow.Subject(change.Kind, change.Title)
	runs := func(id string) bool {
		c := before.Component(id)
		return c != nil && c.Active() && c.Kind != flow.FunnelKind
	}
	switch part := before.Get(change.ID).(type) {
	case *flow.Connection:
		for _, end := range []string{part.Source.ID, part.Destination.ID} {
			if change.Op == flow.Removed && runs(end) {
				return refusal.Conflict("%s cannot be deleted while %q is running. Stop that first", subject, before.Component(end).Name)
			}
		}
		if to := part.Destination.ID; change.Op == flow.Removed && result.Get(to) == nil && result.Get(part.Source.ID) != nil {
			return refusal.Conflict("%s has an incoming connection. Delete that first", flow.SubjectOf(before, before.Get(to)))
		}
	case *flow.ParameterContext:
		if len(result.Paused) > 0 {
			c := result.Paused[0]
			return refusal.Conflict("%s uses these parameters, and is %s. Use an update request, which pauses it", flow.Subject(c.Kind, c.Name), activity(c.Kind))
		}
	}
	switch {
	case !runs(change.ID) || !reconfigures(change):
		return nil
	case change.Op == flow.Changed && !slices.ContainsFunc(change.Fields, func(f flow.Field) bool { return !f.Cosmetic() && f.Name != flow.GroupField }):
		return nil
	case change.Op == flow.Changed && change.Kind == flow.ProcessorKind:
		return refusal.Invalid("%s cannot be configured while it is running. Stop it first, or use /nifi-api/millrace/edits", subject)
	case change.Op == flow.Changed:
		return refusal.Conflict("%s cannot be changed while it is %s. Use /nifi-api/millrace/edits for that", subject, activity(change.Kind))
	}
	return refusal.Conflict("%s cannot be deleted while it is %s", subject, activity(change.Kind))
}
