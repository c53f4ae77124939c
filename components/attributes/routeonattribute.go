package attributes

import "millrace/proc"

func init() { proc.Register("org.apache.nifi.processors.standard.RouteOnAttribute", routeOnAttribute) }

func routeOnAttribute(s *proc.Spec) proc.Run {
	// Flows store 'match', although NiFi's labels and the relationship say 'matched'.
	const byName, ifAll, ifAny = "Route to Property name", "Route to 'match' if all match", "Route to 'match' if any matches"
	s.Doc("Routes a FlowFile by testing its attributes.\n\n" +
		"If a rule cannot be evaluated, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("route", "filter", "if", "branch", "attributes", "expression")
	mode := s.Enum("Routing Strategy", byName, ifAll, ifAny).Default(byName).
		Doc(`How the rules pick a route: a copy for each rule that is true, or "matched" if all are, or if any is.`)
	rules := s.Dynamic("A rule's name, and one expression that is true or false.").Bools().PerFile()
	named := rules.Rels("The rule of this name is true.").When(mode.Is(byName))
	matched := s.Rel("matched", "The rules satisfy the strategy.").When(mode.Is(ifAll, ifAny))
	unmatched := s.Rel("unmatched", "No other route applies.")
	route := s.Writes("RouteOnAttribute.Route", "The relationship taken.")
	scratch := proc.PerTask[[]int](s)
	send := func(f *proc.File, r *proc.Rel) { f.To(r).Set(route, r.Name()) }

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		// Routing sets an attribute that a rule may read, so every rule is tested first.
		hits := scratch.For(c)
		*hits = (*hits)[:0]
		for i, rule := range rules.All() {
			ok, err := rule.For(f)
			if err != nil {
				return err
			}
			if ok {
				*hits = append(*hits, i)
			}
		}
		switch m, n := mode.Get(), len(*hits); {
		case m == byName && n > 0:
			for _, i := range *hits {
				send(f, named.At(i))
			}
		case m == ifAll && n == rules.Len(), m == ifAny && n > 0:
			send(f, matched)
		default:
			send(f, unmatched)
		}
		return nil
	})
}
