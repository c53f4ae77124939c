package live

import (
	"slices"

	"millrace/internal/flow"
	"millrace/lang/units"
)

// Verb says in a word what a change did.
func Verb(c flow.Change) string {
	only := func(test func(flow.Field) bool) bool {
		return len(c.Fields) > 0 && !slices.ContainsFunc(c.Fields, func(f flow.Field) bool { return !test(f) })
	}
	switch {
	case c.Op == flow.Added:
		return "Add"
	case c.Op == flow.Removed:
		return "Delete"
	case only(func(f flow.Field) bool { return f.Name == flow.StateField }):
		return StateVerb(c.Fields[0])
	case only(func(f flow.Field) bool { return f.Name == "position" || f.Name == "bends" || f.Name == flow.GroupField }):
		return "Move"
	}
	return "Change"
}

// StateVerb says in a word what a change of state did.
func StateVerb(f flow.Field) string {
	is := func(value []byte, state flow.State) bool { return string(value) == `"`+string(state)+`"` }
	switch {
	case is(f.New, flow.Running):
		return "Start"
	case is(f.New, flow.Disabled):
		return "Disable"
	case is(f.Old, flow.Running):
		return "Stop"
	}
	return "Enable"
}

// describe names an edit after the weightiest kind of change in it, leaving out what merely went along.
func describe(changes []flow.Change) string {
	wholesale := map[string]bool{} // groups that were added or removed
	for _, c := range changes {
		wholesale[c.ID] = c.Op != flow.Changed
	}
	for _, verb := range []string{"Add", "Delete", "Change", "Move", "Start", "Stop", "Enable", "Disable"} {
		main := slices.DeleteFunc(slices.Clone(changes), func(c flow.Change) bool {
			return len(c.Fields) == 0 || Verb(c) != verb || c.Op != flow.Changed && wholesale[c.GroupID]
		})
		if rest := slices.DeleteFunc(slices.Clone(main), func(c flow.Change) bool {
			return c.Kind == flow.ConnectionKind || c.Kind == flow.ContextKind
		}); len(rest) > 0 {
			main = rest
		}
		if len(main) == 1 {
			return verb + " " + main[0].Title
		} else if len(main) > 1 {
			return verb + " " + units.Plural(int64(len(main)), "component")
		}
	}
	return "No change"
}
