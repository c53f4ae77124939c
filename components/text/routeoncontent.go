package text

import (
	"errors"
	"fmt"

	"millrace/lang/javaregex"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.RouteOnContent", routeOnContent) }

func routeOnContent(s *proc.Spec) proc.Run {
	const exactly, contains = "content must match exactly", "content must contain match"
	s.Doc("Routes a FlowFile by the regular expressions that its content matches, with a copy for each.\n\n" +
		"If a search takes too long, the FlowFile stays queued and is penalized.").Stable().Pure()
	s.Tags("route", "filter", "regex", "grep", "search")
	requirement := s.Enum("Match Requirement", exactly, contains).Default(exactly).Doc("Whether a pattern must match all of the content, or any part.")
	head := declareHead(s, "Content Buffer Size")
	unmatched := s.Rel("unmatched", "No pattern matches.")
	rules := proc.DynamicOf(s.Dynamic("A relationship's name, and a regular expression. What an expression gives is matched as plain text.").
		CheckName(func(name string) error {
			if name == unmatched.Name() {
				return errors.New("it is the relationship for content that matches nothing")
			}
			return nil
		}), cached(javaregex.Compile)).PerFile()
	named := rules.Rels("The pattern of this name matches.")
	route := s.Writes("RouteOnContent.Route", "The relationship taken.")
	scratch := proc.PerTask[workspace](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		content, err := head.read(c, scratch.For(c), f)
		if err != nil {
			return err
		}
		// Routing sets an attribute that a pattern may read, so every pattern is tried first.
		routes := make([]*proc.Rel, 0, 8)
		for i, rule := range rules.All() {
			re, err := rule.ForEscaped(f, javaregex.Quote)
			if err != nil {
				return err
			}
			if ok, err := matches(re, content, requirement.Get() == exactly); err != nil {
				return fmt.Errorf("%q: %w", rule.Name(), err)
			} else if ok {
				routes = append(routes, named.At(i))
			}
		}
		if len(routes) == 0 {
			head.warnIfCut(c, f)
			routes = append(routes, unmatched)
		}
		for _, r := range routes {
			f.To(r).Set(route, r.Name())
		}
		return nil
	})
}

func matches(re *javaregex.Regexp, text string, whole bool) (bool, error) {
	if _, text = cutMark(text, re); whole {
		return re.Matches(text)
	}
	return re.Find(text)
}
