package binning

import (
	"cmp"
	"fmt"
	"slices"

	"millrace/proc"
)

// orderFragments sorts a bin by fragment.index, or says why it is not one whole set.
func orderFragments(b Bin, asArrived bool) error {
	set, expected := "the fragments "+proc.Quote(b.Files[0].Get(proc.FragmentID)), int64(-1)
	if _, ok := b.Files[0].Lookup(proc.FragmentID); !ok && b.Reason == Misfit && asArrived {
		return notNumber(b.Files[0], proc.FragmentID)
	}
	indexes := make(map[*proc.File]int64, len(b.Files))
	for _, f := range b.Files {
		var ok bool
		if indexes[f], ok = wholeNumber(f.Get(proc.FragmentIndex)); asArrived {
			indexes[f] = 0
		} else if !ok {
			return notNumber(f, proc.FragmentIndex)
		}
		text, has := f.Lookup(proc.FragmentCount)
		switch count, ok := wholeNumber(text); {
		case !has:
		case !ok:
			return notNumber(f, proc.FragmentCount)
		case expected >= 0 && count != expected:
			return fmt.Errorf("Some of %s have a %s of %d, and others of %d", set, proc.FragmentCount, expected, count)
		default:
			expected = count
		}
	}
	if expected < 0 {
		return fmt.Errorf("None of %s has a %s%s", set, proc.FragmentCount, whyNow[b.Reason])
	}
	if expected != int64(len(b.Files)) {
		return fmt.Errorf("There should be %d of %s, and %d came%s", expected, set, len(b.Files), whyNow[b.Reason])
	}
	slices.SortStableFunc(b.Files, func(x, y *proc.File) int { return cmp.Compare(indexes[x], indexes[y]) })
	return nil
}

var whyNow = map[Reason]string{
	Timeout: ` within the "Max Bin Age"`,
	Crowded: ` before their bin was needed for another set. Raise "Maximum Number of Bins"`,
}

func notNumber(f *proc.File, attribute string) error {
	value, ok := f.Lookup(attribute)
	if !ok {
		return fmt.Errorf("%s has no %s, so it is no fragment", proc.Quote(f.Get("filename")), attribute)
	}
	return fmt.Errorf("%s has a %s of %s, which is not a whole number from 0 up", proc.Quote(f.Get("filename")), attribute, proc.Quote(value))
}
