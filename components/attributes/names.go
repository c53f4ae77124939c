package attributes

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"millrace/lang/javaregex"
	"millrace/proc"
)

// splitNames reads names with commas between them.
func splitNames(text string) (names []string, _ error) {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

func sortedNames(f *proc.File) []string { return slices.Sorted(slices.Values(f.AttrNames())) }

// matchingNames returns those that match as a whole, in the memory of names. property is the pattern's.
func matchingNames(names []string, pattern *javaregex.Regexp, property string) ([]string, error) {
	matching := names[:0]
	for _, name := range names {
		ok, err := pattern.Matches(name)
		if err != nil {
			return nil, fmt.Errorf("%q, on the attribute %s: %w", property, proc.Quote(name), err)
		}
		if ok {
			matching = append(matching, name)
		}
	}
	return matching, nil
}

// rememberLast spares a pattern that comes from an expression, and seldom changes, from being compiled for each FlowFile.
func rememberLast(compile func(string) (*javaregex.Regexp, error)) func(string) (*javaregex.Regexp, error) {
	var last atomic.Pointer[javaregex.Regexp]
	return func(pattern string) (*javaregex.Regexp, error) {
		if re := last.Load(); re != nil && re.String() == pattern {
			return re, nil
		}
		re, err := compile(pattern)
		last.Store(re)
		return re, err
	}
}
