package proc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"millrace/lang/el"
)

// Config is one component's settings, as a flow holds them.
type Config struct {
	Properties map[string]string // those with a value, under today's names or old ones
	Annotation string
	Sensitive  []string // the added properties that are secrets

	// Parameter resolves #{name}. Nil means that there are no parameters.
	Parameter func(name string) (Parameter, bool)
	// Service says of what type the controller service with an id is, or why the component cannot use it.
	Service func(id string) (*Type, error)
	// Now is the time that expressions see which are evaluated only once. Nil means the wall clock.
	Now func() time.Time
}

// A Parameter is a named value that properties refer to as #{name}.
type Parameter struct {
	Value     *string
	Sensitive bool
}

// A Compiler compiles text with expressions, filling in the flow's parameters.
type Compiler func(text string) (*el.Template, error)

// Describe returns what the type's spec declares.
func (t *Type) Describe() Description { return t.instantiate().spec.d }

// Canonical returns properties under today's names and values, as [Type.Configure] reads them.
func (t *Type) Canonical(properties map[string]string) map[string]string {
	return t.instantiate().spec.canonical(properties)
}

func (t *Type) instantiate() *Instance {
	in := &Instance{Type: t, spec: &Spec{d: Description{DefaultPeriod: "0 sec"}}}
	if t.IsService() {
		in.enable = t.service(in.spec)
	} else {
		in.shape = t.processor(in.spec).shape()
		in.spec.d.Input = in.shape.input
	}
	return in
}

// Configure runs the type's spec function and gives its handles their values.
// The instance can be started only if there are no problems.
func (t *Type) Configure(cfg Config) (in *Instance, problems []error) {
	in = t.instantiate()
	b := binder{cfg: cfg, in: in, values: in.spec.canonical(cfg.Properties)}
	b.report(Guard(func() error {
		b.bindDeclared()
		b.bindAdded()
		b.bindAnnotation()
		b.bindRelationships()
		for i := 0; i < len(in.spec.validators) && len(b.problems) == 0; i++ {
			b.report(in.spec.validators[i]())
		}
		return nil
	}))
	return in, b.problems
}

func (s *Spec) canonical(properties map[string]string) map[string]string {
	values := map[string]string{}
	maps.Copy(values, properties)
	for _, p := range s.d.Properties {
		for _, old := range p.OldNames {
			if value, ok := values[old]; ok {
				values[p.Name] = value // an old key beside a new one was set on purpose; the new one is a default
				delete(values, old)
			}
		}
		if today, ok := p.oldValues[values[p.Name]]; ok {
			values[p.Name] = today
		}
	}
	for _, rewrite := range s.migrations {
		rewrite(values)
	}
	return values
}

type binder struct {
	cfg      Config
	in       *Instance
	values   map[string]string // those not yet bound
	problems []error
}

func (b *binder) report(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok { //nolint:errorlint // only a list at the top is several problems
		b.problems = append(b.problems, joined.Unwrap()...)
	} else if err != nil {
		b.problems = append(b.problems, err)
	}
}

// bindDeclared reads every value before it parses any, since a property may depend on a later one.
func (b *binder) bindDeclared() {
	properties := b.in.spec.d.Properties
	unread := make([]error, len(properties))
	for i, p := range properties {
		text, given := b.values[p.Name]
		delete(b.values, p.Name)
		unread[i] = b.fill(p, text, given)
	}
	active := make([]bool, len(properties))
	for i, p := range properties {
		active[i] = holds(p.When)
	}
	for i, p := range properties {
		switch {
		case !active[i]:
			_ = b.fill(p, "", false) // a default refers to no parameter, and is valid
			_ = b.parse(p)
		case unread[i] != nil:
			b.report(unread[i])
		case !p.hasValue && !p.Optional:
			b.report(fmt.Errorf("%q is required, and has no value", p.Name))
		default:
			b.report(b.parse(p))
		}
	}
}

func (b *binder) bindAdded() {
	d := b.in.spec.dynamic
	for _, name := range slices.Sorted(maps.Keys(b.values)) {
		if d == nil {
			b.report(fmt.Errorf("%q is not a property of %s. Remove it, or check its spelling", name, b.in.Type.Name()))
			continue
		}
		p := d.add(name)
		d.names = append(d.names, name)
		p.Sensitive = slices.Contains(b.cfg.Sensitive, name)
		b.report(b.bindOneAdded(d, p))
	}
}

func (b *binder) bindOneAdded(d *Dynamic, p *Property) error {
	if strings.TrimSpace(p.Name) == "" {
		return errors.New("An added property has no name")
	}
	if d.checkName != nil {
		if err := d.checkName(p.Name); err != nil {
			return fmt.Errorf("%q cannot be the name of a property: %w", p.Name, err)
		}
	}
	if err := b.fill(p, b.values[p.Name], true); err != nil {
		return err
	}
	if err := b.parse(p); err != nil || d.validate == nil {
		return err
	}
	if err := d.validate(p); err != nil {
		return p.rejected(p.text, err)
	}
	return nil
}

// fill gives a property its text: the given one with parameters filled in, or else its default.
func (b *binder) fill(p *Property, text string, given bool) (err error) {
	if given {
		if given, err = b.checkParameters(p, text); err == nil && given {
			text, err = el.Expand(text, p.Scope != NoExpressions, b.parameterValue)
		}
		if err != nil {
			return fmt.Errorf("%q %w", p.Name, err)
		}
	}
	if !given {
		if text = ""; p.Default != nil {
			text, given = *p.Default, true
		}
	}
	p.text, p.hasValue = text, given
	return nil
}

// checkParameters reports whether text has a value, which it has not if it is one reference to a parameter without one.
func (b *binder) checkParameters(p *Property, text string) (bool, error) {
	for _, name := range el.ParamRefs(text) {
		param, ok := b.parameter(name)
		alone := text == "#{"+name+"}" || text == "#{'"+name+"'}"
		switch {
		case !ok && p.Sensitive && !alone:
			return false, errors.New("is sensitive, and holds #{...} among other text. Write ##{ for a literal #{")
		case !ok:
			return false, fmt.Errorf("refers to the parameter %q, which is not defined", name)
		case param.Sensitive && !p.Sensitive:
			return false, fmt.Errorf("is not sensitive, so it cannot refer to the sensitive parameter %q", name)
		case p.Sensitive && (!param.Sensitive || !alone):
			return false, fmt.Errorf("is sensitive, so it can refer only to a sensitive parameter, with nothing around it, and not so to %q", name)
		case param.Value == nil && alone && (p.Default != nil || p.Optional) && !param.Sensitive:
			return false, nil
		case param.Value == nil:
			return false, fmt.Errorf("refers to the parameter %q, which has no value", name)
		}
	}
	return true, nil
}

func (b *binder) parameter(name string) (Parameter, bool) {
	if b.cfg.Parameter == nil {
		return Parameter{}, false
	}
	return b.cfg.Parameter(name)
}

func (b *binder) parameterValue(name string) (string, bool) {
	if param, ok := b.parameter(name); ok && param.Value != nil {
		return *param.Value, true
	}
	return "", false
}

// publicParameter serves the references inside expressions, whose results end up in attributes and messages.
func (b *binder) publicParameter(name string) (string, bool) {
	if param, _ := b.parameter(name); param.Sensitive {
		return "", false
	}
	return b.parameterValue(name)
}

func (b *binder) parse(p *Property) error {
	text := p.text
	if !p.hasValue {
		return nil
	}
	if text == "" && !p.allowEmpty {
		return fmt.Errorf("%q is empty. Give it a value, or unset it", p.Name)
	}
	if p.Scope != NoExpressions {
		template, err := el.Compile(text, b.publicParameter)
		if err != nil {
			return p.rejected(text, err)
		}
		var constant bool
		if text, constant = template.Constant(); !constant && (p.Scope == Attributes || p.perRun) {
			p.template = template
			return nil
		}
		if text, err = template.Eval(environment{b.cfg.Now}); err != nil {
			return p.failed(err)
		}
		if text == "" && !p.allowEmpty {
			return p.rejected(p.text, errors.New("which comes out empty"))
		}
	}
	if p.Service != nil {
		if err := b.bindService(p, text); err != nil {
			return err
		}
	}
	return p.accept(text)
}

func (b *binder) bindService(p *Property, id string) error {
	if b.cfg.Service == nil {
		return fmt.Errorf("%q names a controller service, and there is none", p.Name)
	}
	t, err := b.cfg.Service(id)
	if err != nil {
		return fmt.Errorf("%q %w", p.Name, err)
	}
	if !t.Provides(p.Service) {
		return fmt.Errorf("%q names a %s, which is not the kind of service that it needs", p.Name, t.Name())
	}
	b.in.services = append(b.in.services, id)
	return nil
}

func (b *binder) bindAnnotation() {
	switch a := b.in.spec.annotation; {
	case strings.TrimSpace(b.cfg.Annotation) == "":
	case a == nil:
		b.report(fmt.Errorf("It has annotation data, which %s does not use", b.in.Type.Name()))
	default:
		b.report(a.parse(b.cfg.Annotation, func(text string) (*el.Template, error) {
			text, err := el.Expand(text, true, b.publicParameter)
			if err != nil {
				return nil, err
			}
			return el.Compile(text, b.publicParameter)
		}))
	}
}

func (b *binder) bindRelationships() {
	in, named := b.in, map[string]*Rel{}
	use := func(r *Rel) *Rel {
		if named[r.name] == nil {
			named[r.name], r.index = r, len(in.rels)
			in.rels = append(in.rels, r)
		}
		return named[r.name]
	}
	for _, r := range in.spec.d.Relationships {
		if holds(r.when) {
			use(r)
		}
	}
	for _, rules := range in.spec.ruleRels {
		for _, name := range in.spec.dynamic.names {
			r := &Rel{name: name, doc: rules.doc, index: -1}
			if holds(rules.when) {
				r = use(r)
			}
			rules.rels = append(rules.rels, r)
		}
	}
}
