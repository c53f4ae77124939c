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
	entries *proc.Prop[int]
	growth
}

func declareLimits(s *proc.Spec) (l limits) {
	l.entries = s.Int("Maximum Entries").Default("1000000").Check(proc.AtLeast(1)).
		Doc("An archive that would yield more files goes to failure. NiFi has no such property.")
	l.growth = declareGrowth(s)
	return l
}

// growth bounds how large compressed content may turn out.
type growth struct {
	size  *proc.Prop[int64]
	ratio *proc.Prop[int]
}

func declareGrowth(s *proc.Spec, when ...proc.Cond) (l growth) {
	l.size = s.Size("Maximum Unpacked Size").Default("50 GB").When(when...).
		Doc("A FlowFile that unpacks to more goes to failure. NiFi has no such property.")
	l.ratio = s.Int("Maximum Compression Ratio").Default("1100").Check(proc.AtLeast(1)).When(when...).
		Doc("A FlowFile that unpacks to more than 100 MB, and to more than this many times its own size, goes to failure. " +
			"Deflate reaches 1,032 at best, so the default admits every ordinary zip or gzip. NiFi has no such property.")
	return l
}

// A tally adds up the sizes that an archive states, before any of it is unpacked.
type tally struct {
	limits
	packed, count, total int64
}

const limitAdvice = "which is the %q. If you trust the archive, raise that"

func (t *tally) add(size int64) error {
	if t.count++; t.count > int64(t.entries.Get()) {
		return fmt.Errorf("it holds more than %s, "+limitAdvice, units.Plural(int64(t.entries.Get()), "file"), t.entries.Name())
	}
	return t.grow(size)
}

func (t *tally) grow(size int64) error {
	if size > t.size.Get()-t.total {
		return fmt.Errorf("it unpacks to more than %s, "+limitAdvice, units.FormatSize(t.size.Get()), t.size.Name())
	}
	if t.total += size; t.total > ratioFrom && (t.total-1)/t.packed >= int64(t.ratio.Get()) {
		return fmt.Errorf("it unpacks to more than %d times its size, "+limitAdvice, t.ratio.Get(), t.ratio.Name())
	}
	return nil
}
