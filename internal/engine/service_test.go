package engine_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"millrace/internal/flow"
	"millrace/proc"
)

type greeter struct {
	word string
	closer
}

func (g greeter) String() string { return g.word }

// addService adds a service whose word is its id, after that of the service which its property "Uses" names.
func addService(g *flow.Group, id string, enable func(c *proc.Ctx, word string) (greeter, error)) *flow.Service {
	c := flow.Configurable{Common: named(id), Type: newClass(), State: flow.Enabled, Properties: map[string]*string{}}
	proc.RegisterService(c.Type, func(s *proc.Spec) proc.Enable[greeter] {
		word, uses := s.String("Word").Default(id), proc.Use[fmt.Stringer](s, "Uses").Optional()
		return func(c *proc.Ctx) (greeter, error) {
			if uses.IsSet() {
				return enable(c, uses.Get().String()+"/"+word.Get())
			}
			return enable(c, word.Get())
		}
	})
	g.Services = append(g.Services, &flow.Service{Configurable: c})
	return g.Services[len(g.Services)-1]
}

func noted(events *diary) func(*proc.Ctx, string) (greeter, error) {
	return func(_ *proc.Ctx, word string) (greeter, error) {
		events.note("+" + word)
		return greeter{word, func() error { events.note("-" + word); return nil }}, nil
	}
}

// greets sets the attribute "word" to that of its service.
func greets(events *diary) spec {
	return func(s *proc.Spec) proc.Run {
		service := proc.Use[fmt.Stringer](s, "Uses")
		proc.Open(s, func(*proc.Ctx) (io.Closer, error) {
			events.note("+p")
			return closer(func() error { events.note("-p"); return nil }), nil
		})
		return each(func(_ *proc.Ctx, f *proc.File) error { f.Set("word", service.Get().String()); return nil })(s)
	}
}

func TestServicesOpenBeforeTheirUsersAndCloseAfterThem(t *testing.T) {
	r, events := newRig(t), &diary{}
	child := &flow.Group{Common: named("child"), Funnels: []*flow.Other{{Common: named("start")}, {Common: named("end")}}}
	r.root.Groups = []*flow.Group{child}
	outer := addService(r.root, "outer", noted(events))
	addService(child, "inner", noted(events)).Properties["Uses"] = new("outer")
	p := newProcessor("p", greets(events))
	p.Properties["Uses"], child.Processors = new("inner"), []*flow.Processor{p}
	connectIn(child, "in", "start", "", "p")
	connectIn(child, "ok", "p", "ok failure", "end")

	r.put("in", "a")
	r.apply()
	outer.Properties["Word"] = new("new")
	r.apply()
	r.put("in", "b")
	r.advance(0)
	equal(t, "words", r.attributes("ok", "word"), "[outer/inner new/inner]")
	r.close()
	equal(t, "events", events, "+outer +outer/inner +p -p -outer/inner -outer +new +new/inner +p -p -new/inner -new")
}

func TestAServiceOfAGroupBelowIsOutOfReach(t *testing.T) {
	r, events := newRig(t), &diary{}
	child := &flow.Group{Common: named("child")}
	r.root.Groups = []*flow.Group{child}
	addService(child, "inner", noted(events))
	r.between(greets(events), "ok", "failure").Properties["Uses"] = new("inner")
	r.put("in", "a")
	r.check(r.e.Apply(r.patience(), r.plan()))
	r.advance(time.Minute)
	r.want("in", "a")
	equal(t, "why", r.queue("in").Why, "p is invalid")
	equal(t, "events", events, "+inner")
}

func TestDisablingAServiceStopsItsUsersFirst(t *testing.T) {
	r, events := newRig(t), &diary{}
	service := addService(r.root, "s", noted(events))
	r.between(greets(events), "ok", "failure").Properties["Uses"] = new("s")
	r.apply()
	service.State = flow.Disabled
	r.check(r.e.Apply(r.patience(), r.plan()))
	r.put("in", "a")
	r.advance(time.Minute)
	r.want("in", "a")
	service.State = flow.Enabled
	r.apply()
	r.want("ok", "a")
	equal(t, "events", events, "+s +p -p -s +s +p")
}

func TestAServiceThatPanicsHoldsUpOnlyItsUsers(t *testing.T) {
	r := newRig(t)
	addService(r.root, "s", func(_ *proc.Ctx, word string) (greeter, error) {
		if r.elapsed() < 10*time.Second {
			panic("cannot enable")
		}
		return greeter{word, func() error { panic("cannot close") }}, nil
	})
	r.between(greets(&diary{}), "ok", "failure").Properties["Uses"] = new("s")
	r.add("other", finite(1, nil))
	r.connect("made", "other", "ok", "end")
	r.put("in", "a")
	r.apply()
	r.want("made", "0")
	contains(t, r.queue("in").Why, `"s" cannot be enabled: a fault in the component: cannot enable`)
	r.advance(time.Minute)
	r.want("ok", "a")
	r.root = &flow.Group{}
	r.apply()
	r.wantBulletin("cannot close")
}
