package flatten

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"millrace/lang/jsontree"
)

// A step is one part of a path.
type step struct {
	in    jsontree.Kind
	name  string
	index int
}

// gap fills the places in an array for which no path has come.
var gap = jsontree.NewNull()

// Unflatten reads the names of an object as paths, and does the same in the arrays that it holds.
func (s Style) Unflatten(v *value) (_ *value, err error) {
	if v.Kind != jsontree.Object || len(v.Items) == 0 {
		for i := 0; i < len(v.Items) && err == nil; i++ {
			v.Items[i], err = s.Unflatten(v.Items[i])
		}
		return v, err
	}
	root := gap
	for i, path := range v.Keys {
		steps, item := s.split(path), v.Items[i]
		// NiFi leaves an array as it is under a path like a[0].
		named := slices.ContainsFunc(steps[min(1, len(steps)-1):], func(s step) bool { return s.in == jsontree.Object })
		if item.Kind == jsontree.Array && named {
			item, err = s.Unflatten(item)
		}
		if err == nil {
			err = s.place(&root, steps, item)
		}
		if err != nil {
			return nil, fmt.Errorf("the name %.200q: %w", path, err)
		}
	}
	return root, nil
}

var errTaken = errors.New("an earlier name has put another value there")

func (s Style) place(at **value, steps []step, v *value) error {
	if len(steps) > jsontree.MaxDepth {
		return fmt.Errorf("it has more than %d parts", jsontree.MaxDepth)
	}
	for _, step := range steps {
		if *at == gap {
			*at = &value{Kind: step.in}
		}
		container, i := *at, step.index
		if container.Kind != step.in {
			return errTaken
		}
		if err := s.Budget.Charge(jsontree.ValueCost + 16*max(i-len(container.Items), 0)); err != nil {
			return err
		}
		if step.in == jsontree.Object {
			if i = container.Index(step.name); i < 0 {
				i = len(container.Items)
				container.Put(step.name, gap)
			}
		}
		for len(container.Items) <= i {
			container.Items = append(container.Items, gap)
		}
		at = &container.Items[i]
	}
	if *at != gap {
		return errTaken
	}
	*at = v
	return nil
}

var (
	bracketed = regexp.MustCompile(`^\[\s*(?:(\d+)|"((?s).*?)")\s*\]`)
	digits    = regexp.MustCompile(`^\d+$`)
)

func stepFor(name string, isIndex bool) step {
	if !isIndex {
		return step{in: jsontree.Object, name: name}
	}
	index, _ := strconv.ParseInt(name, 10, 64) // one that is too large is refused by the budget
	return step{in: jsontree.Array, index: int(min(index, math.MaxInt32))}
}

// split returns at least one step.
func (s Style) split(path string) (steps []step) {
	if s.Mode == DotNotation {
		for _, name := range strings.SplitN(path, s.Separator, jsontree.MaxDepth+1) {
			steps = append(steps, stepFor(name, digits.MatchString(name)))
		}
		return steps
	}
	const brackets = "[]"
	for rest, stray := path, 0; rest != "" && len(steps) <= jsontree.MaxDepth; {
		n := strings.IndexAny(rest, brackets+s.Separator)
		if n < 0 {
			n = len(rest)
		}
		if n > 0 {
			steps, rest = append(steps, stepFor(rest[:n], false)), rest[n:]
		} else if after, ok := strings.CutPrefix(rest, s.Separator); ok {
			rest = after
		} else if m := bracketed.FindStringSubmatch(rest); m != nil {
			steps, rest = append(steps, stepFor(m[1]+m[2], m[1] != "")), rest[len(m[0]):]
		} else if rest, stray = rest[1:], stray+1; stray > maxStray {
			steps = nil
			break
		}
	}
	if steps == nil {
		return []step{stepFor(path, false)}
	}
	return steps
}

// A name with more brackets that open nothing is no path. Each may cost a search to its end.
const maxStray = 16
