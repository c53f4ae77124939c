package attributes

import (
	"errors"
	"slices"

	"millrace/lang/javaregex"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.FilterAttribute", filterAttribute) }

func filterAttribute(s *proc.Spec) proc.Run {
	const retain, byList, byPattern = "Retain", "Enumerate attributes", "Use regular expression"
	s.Doc("Keeps some of a FlowFile's attributes, or removes them.\n\n" +
		"The uuid always stays. `filename` and `path` go like any other attribute.").Stable().Pure()
	s.Tags("keep", "retain", "remove", "delete", "clean")
	mode := s.Enum("Filter Mode", retain, "Remove").Default(retain).Doc("Whether the chosen attributes are those that stay, or those that go.")
	strategy := s.Enum("Attribute Matching Strategy", byList, byPattern).Default(byList).Doc("How attributes are chosen.")
	list := proc.Parsed(s, "Filtered Attributes", splitNames).When(strategy.Is(byList)).Doc("Names, separated by commas.").PerFile()
	pattern := proc.Parsed(s, "Filtered Attributes Pattern", rememberLast(javaregex.Compile)).When(strategy.Is(byPattern)).
		Doc("A regular expression that a whole name must match.").PerFile()
	success := s.Rel("success", "Every FlowFile.")
	s.Validate(func() error {
		if names, constant := list.Constant(); constant && len(names) == 0 {
			return errors.New(`"Filtered Attributes" names no attribute`)
		}
		return nil
	})

	choose := func(f *proc.File) ([]string, error) {
		if strategy.Get() == byList {
			return list.For(f)
		}
		re, err := pattern.For(f)
		if err != nil {
			return nil, err
		}
		return matchingNames(f.AttrNames(), re, pattern.Name())
	}
	return proc.Each(func(_ *proc.Ctx, f *proc.File) error {
		names, err := choose(f)
		if err != nil {
			return err
		}
		if mode.Get() == retain {
			kept := slices.Sorted(slices.Values(names))
			names = slices.DeleteFunc(f.AttrNames(), func(name string) bool {
				_, found := slices.BinarySearch(kept, name)
				return found
			})
		}
		for _, name := range names {
			f.Remove(name)
		}
		f.To(success)
		return nil
	})
}
