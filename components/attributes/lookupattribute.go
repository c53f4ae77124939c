package attributes

import (
	"errors"
	"fmt"
	"strings"

	"millrace/proc"
	"millrace/record"
	"millrace/service/lookup"
)

func init() { proc.Register("org.apache.nifi.processors.standard.LookupAttribute", lookupAttribute) }

func lookupAttribute(s *proc.Spec) proc.Run {
	s.Doc("Sets attributes to what a lookup service has for some keys.\n\n" +
		"Every key is evaluated against the FlowFile as it arrived.").Stable().Pure()
	s.Tags("enrich", "join", "translate", "map", "table")
	service := proc.Use[lookup.Strings](s, "Lookup Service").Was("lookup-service").Doc("The service, which must take one key.")
	keepEmpty := s.Bool("Include Empty Values").Was("include-empty-values").Default("true").
		Doc("Set the attribute to `null` if the key is not found, and to nothing if its value is blank. " +
			"Both count as a match, so `unmatched` is taken only if this is false.")
	keys := s.Dynamic("An attribute's name, and the key whose value it gets.").Strings().PerFile()
	matched := s.Rel("matched", "At least one attribute was set.")
	unmatched := s.Rel("unmatched", "None was.")
	s.Failure("failure", "A key could not be evaluated, or its lookup failed.")
	s.Validate(func() error {
		if keys.Len() == 0 {
			return errors.New("There is nothing to look up. Add a property with an attribute's name, and the key as its value")
		}
		return nil
	})
	keyNames := proc.Open(s, func(*proc.Ctx) ([]string, error) {
		names := service.Get().RequiredKeys()
		if len(names) != 1 {
			return nil, fmt.Errorf("%q takes %d keys, and this processor gives one. Choose another service", service.Name(), len(names))
		}
		return names, nil
	})
	type scratch struct {
		key   [1]record.Value
		found []result
	}
	scratches := proc.PerTask[scratch](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		w := scratches.For(c)
		w.found = w.found[:0]
		for _, p := range keys.All() {
			key, err := p.For(f)
			if err != nil {
				return err
			}
			w.key[0] = record.StringValue(key)
			value, found, err := service.Get().LookupString(c, lookup.Keys{Names: keyNames.Get(), Values: w.key[:], Attributes: f})
			switch {
			case err != nil:
				return fmt.Errorf("Cannot look up the key of %q: %w", p.Name(), err)
			case found && strings.TrimSpace(value) != "":
			case !keepEmpty.Get():
				continue
			case found:
				value = ""
			default:
				value = "null"
			}
			w.found = append(w.found, result{p.Name(), value})
		}
		for _, r := range w.found {
			f.Set(r.name, r.value)
		}
		if len(w.found) > 0 {
			f.To(matched)
		} else {
			f.To(unmatched)
		}
		return nil
	})
}
