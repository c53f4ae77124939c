package attributes

import (
	"errors"
	"slices"

	"millrace/lang/el"
	"millrace/lang/javaregex"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.attributes.UpdateAttribute", updateAttribute) }

const (
	deleteProperty       = "Delete Attributes Expression"
	matchedRuleAttribute = "UpdateAttribute.matchedRule"
)

func updateAttribute(s *proc.Spec) proc.Run {
	const stateless, stateful = "Do not store state", "Store state locally"
	s.Doc("Sets and deletes attributes.\n\n" +
		"Every expression sees the FlowFile and the state as they were on arrival, never another property's result. " +
		"If one cannot be evaluated, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("attributes", "set", "rename", "delete", "expression")
	deletes := proc.Parsed(s, deleteProperty, rememberLast(javaregex.Compile)).Optional().AllowEmpty().
		Doc("A regular expression. An attribute that the FlowFile arrives with is deleted if its whole name matches, " +
			"even if a property sets it. The uuid is never deleted.").PerFile()
	store := s.Enum("Store State", stateless, stateful).Default(stateless).
		Doc("Whether to remember the last value given to each attribute, which getStateValue('name') then reads.")
	initial := s.String("Stateful Variables Initial Value").Optional().AllowEmpty().
		Doc("What getStateValue gives for an attribute that has not been set yet. Required, even if empty, when state is stored.")
	s.Int("Cache Value Lookup Cache Size").Was("canonical-value-lookup-cache-size").Default("100").Check(proc.AtLeast(0)).
		Doc("Tunes NiFi's heap use, and changes no result. Millrace shares values between FlowFiles without a cache.")
	added := s.Dynamic("An attribute's name, and the value to give it.").Strings().PerFile()
	u := &updater{success: s.Rel("success", "Every FlowFile, and each copy that a rule makes.")}
	s.Rel("set state fail", "Never taken, since state commits together with the FlowFile. Flows from NiFi connect it.").
		Failing().When(store.Is(stateful))
	s.Writes(matchedRuleAttribute, "The name of the last rule that applied, if any did.")
	s.State("The last value given to each attribute.", store.Is(stateful))
	s.Annotation("Rules, which the side panel edits, in the XML of NiFi's advanced editor. A rule whose conditions are all true sets further attributes, "+
		"and overrides properties of the same name. Under USE_ORIGINAL all such rules apply to the FlowFile, in order; "+
		"under USE_CLONE each gets its own copy.",
		func(text string, compile proc.Compiler) (err error) {
			u.rules, u.clones, err = parseRules(text, compile)
			return err
		})
	s.Validate(func() error {
		if u.stateful, u.initial = store.Get() == stateful, initial.Get(); u.stateful && !initial.IsSet() {
			return errors.New(`"Stateful Variables Initial Value" is required when state is stored. It may be empty`)
		}
		if deletes.IsSet() {
			u.basic.deletes = deletes.For
		}
		for _, p := range added.All() {
			u.basic.sets = append(u.basic.sets, assignment{p.Name(), p.For})
		}
		return nil
	})
	scratch := proc.PerTask[update](s)
	return proc.Each(func(c *proc.Ctx, f *proc.File) error { return u.run(c, scratch.For(c), f) })
}

// actions are what the properties, or one rule, do to a FlowFile.
type actions struct {
	sets    []assignment
	deletes func(el.Scope) (*javaregex.Regexp, error) // nil if nothing is deleted
}

type assignment struct {
	name  string
	value func(el.Scope) (string, error)
}

// override makes later's actions take the place of those that have the same name.
func (a *actions) override(later actions) {
	for _, set := range later.sets {
		if i := slices.IndexFunc(a.sets, func(old assignment) bool { return old.name == set.name }); i >= 0 {
			a.sets[i] = set
		} else {
			a.sets = append(a.sets, set)
		}
	}
	if later.deletes != nil {
		a.deletes = later.deletes
	}
}

type updater struct {
	basic    actions
	rules    []rule
	clones   bool
	stateful bool
	initial  string
	success  *proc.Rel
}

// An update is one task's scratch space, and what an expression sees: the FlowFile and the state.
type update struct {
	*proc.File
	state       proc.State
	stateful    bool
	missedState bool // an expression asked for state, and none is stored

	matched []*rule
	merged  actions
	results []result // of the FlowFile and its copies, kept until all of them have seen the old state
}

type result struct{ name, value string }

// StateValue implements el.State.
func (w *update) StateValue(key string) (string, bool) {
	if w.missedState = !w.stateful; w.missedState {
		return "", false
	}
	return w.state.Get(key)
}

func (w *update) scope(f *proc.File) el.Scope {
	w.File = f
	return w
}

func (u *updater) run(c *proc.Ctx, w *update, f *proc.File) error {
	w.results, w.stateful, w.missedState = w.results[:0], u.stateful, false
	if !u.stateful {
		err := u.applyRules(w, f)
		if w.missedState {
			return errors.New(`An expression calls getStateValue, but no state is stored. Set "Store State" to "Store state locally"`)
		}
		return err
	}
	w.state = c.State()
	u.initialize(w.state, u.basic)
	for _, r := range u.rules {
		u.initialize(w.state, r.actions)
	}
	if err := u.applyRules(w, f); err != nil {
		return err
	}
	for _, r := range w.results {
		if old, _ := w.state.Get(r.name); old != r.value && r.name != matchedRuleAttribute {
			w.state.Set(r.name, r.value)
		}
	}
	return nil
}

func (u *updater) initialize(state proc.State, a actions) {
	for _, set := range a.sets {
		if _, ok := state.Get(set.name); !ok && set.name != matchedRuleAttribute {
			state.Set(set.name, u.initial)
		}
	}
}

func (u *updater) applyRules(w *update, f *proc.File) error {
	w.matched = w.matched[:0]
	for i := range u.rules {
		ok, err := u.rules[i].holds(w.scope(f))
		if err != nil {
			return err
		}
		if ok {
			w.matched = append(w.matched, &u.rules[i])
		}
	}
	if len(w.matched) == 0 {
		return u.apply(w, f, u.basic)
	}
	if !u.clones {
		return u.apply(w, f, u.merge(w, w.matched))
	}
	copies := []*proc.File{f}
	for range w.matched[1:] {
		copies = append(copies, f.Clone())
	}
	for i, each := range copies {
		if err := u.apply(w, each, u.merge(w, w.matched[i:i+1])); err != nil {
			return err
		}
	}
	return nil
}

func (u *updater) merge(w *update, rules []*rule) actions {
	w.merged = actions{append(w.merged.sets[:0], u.basic.sets...), u.basic.deletes}
	for _, r := range rules {
		w.merged.override(r.actions)
	}
	return w.merged
}

func (u *updater) apply(w *update, f *proc.File, a actions) error {
	doomed, err := namesToDelete(f, a)
	if err != nil {
		return err
	}
	scope, from := w.scope(f), len(w.results)
	for _, set := range a.sets {
		if !u.stateful && slices.Contains(doomed, set.name) {
			continue
		}
		value, err := set.value(scope)
		if err != nil {
			return err
		}
		w.results = append(w.results, result{set.name, value})
	}
	for _, r := range w.results[from:] {
		if !slices.Contains(doomed, r.name) {
			f.Set(r.name, r.value)
		}
	}
	for _, name := range doomed {
		f.Remove(name)
	}
	f.To(u.success)
	return nil
}

func namesToDelete(f *proc.File, a actions) ([]string, error) {
	if a.deletes == nil {
		return nil, nil
	}
	pattern, err := a.deletes(f)
	if err != nil {
		return nil, err
	}
	return matchingNames(f.AttrNames(), pattern, deleteProperty)
}
