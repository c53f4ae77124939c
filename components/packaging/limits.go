package packaging

import (
	"fmt"

	"millrace/lang/units"
	"millrace/proc"
)

// ratioFrom is the unpacked size up to which no ratio can do harm.
const ratioFrom = 100 << 20

// limits bound what one archive may unpack to.
type limits struct {
	entries, ratio *proc.Prop[int]
	size           *proc.Prop[int64]
}

func declareLimits(s *proc.Spec) (l limits) {
	l.entries = s.Int("Maximum Entries").Default("1000000").Check(proc.AtLeast(1)).
		Doc("An archive that would yield more files goes to failure. NiFi has no such property.")
	l.size = s.Size("Maximum Unpacked Size").Default("50 GB").
		Doc("An archive whose files add up to more goes to failure. NiFi has no such property.")
	l.ratio = s.Int("Maximum Compression Ratio").Default("1100").Check(proc.AtLeast(1)).
		Doc("An archive whose files add up to more than 100 MB, and to more than this many times its own size, goes to failure. " +
			"Deflate reaches 1,032 at best, so the default admits every ordinary zip. NiFi has no such property.")
	return l
}

// A tally adds up the sizes that an archive states, before any of it is unpacked.
type tally struct {
	limits
	packed, count, total int64
}

func (t *tally) add(size int64) error {
	const advice = "which is the %q. If you trust the archive, raise that"
	if t.count++; t.count > int64(t.entries.Get()) {
		return fmt.Errorf("it holds more than %s, "+advice, units.Plural(int64(t.entries.Get()), "file"), t.entries.Name())
	}
	if size > t.size.Get()-t.total {
		return fmt.Errorf("it unpacks to more than %s, "+advice, units.FormatSize(t.size.Get()), t.size.Name())
	}
	if t.total += size; t.total > ratioFrom && (t.total-1)/t.packed >= int64(t.ratio.Get()) {
		return fmt.Errorf("it unpacks to more than %d times its size, "+advice, t.ratio.Get(), t.ratio.Name())
	}
	return nil
}
