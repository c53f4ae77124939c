package recordops

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"millrace/components/internal/spool"
	"millrace/lang/recordpath"
	"millrace/lang/spill"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"CalculateRecordStats", calculateRecordStats) }

const statsPrefix = "recordStats."

func calculateRecordStats(s *proc.Spec) proc.Run {
	s.Doc("Counts a FlowFile's records, and how often each value of some fields comes.").Stable().Pure()
	s.Tags("count", "histogram", "frequency", "metrics", "recordpath")
	reader := declareReader(s, "record-stats-reader")
	limit := s.Int("Record Stats Limit").Was("record-stats-limit").Default("10").Check(proc.AtLeast(0)).
		Doc("How many of the most frequent values get an attribute, of all the paths together. Ties go by name.").PerFile()
	added := declarePaths(s, "A name for the attributes, and a RecordPath to the values to count.")
	success := s.Rel("success", "The FlowFile, with its counts.")
	s.Failure("failure", "The input, unchanged.")
	s.Writes(proc.RecordCount, "How many records the FlowFile has.")
	s.Writes(statsPrefix+"NAME", "How many values the path selects that are not null, if there are any.")
	s.Writes(statsPrefix+"NAME.VALUE", "How often it selects that value, which may be `<null>`. A timestamp is in UTC.")
	evaluators := proc.PerTask[recordpath.Evaluator](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		most, err := limit.For(f)
		if err != nil {
			return err
		}
		paths, err := pathsFor(added, f)
		if err != nil {
			return err
		}
		in, err := open(reader, f)
		if err != nil {
			return err
		}
		defer in.Close()
		t := &tally{counts: map[string]*uint64{}, spilled: spill.Sorter{Store: spool.Scratch(f), Memory: keyMemory}}
		totals := make([]int64, len(paths))
		err = in.eachRow(c, func(row []record.Record) (err error) {
			for i := 0; i < len(paths) && err == nil; i++ {
				err = t.addSelected(evaluators.For(c), paths[i], &row[0], &totals[i])
			}
			return in.place(&row[0], err)
		})
		if err != nil {
			return err
		}
		top, err := t.top(c.Context(), most)
		for _, entry := range top {
			f.SetInt(statsPrefix+entry.name, int64(entry.count))
		}
		for i, total := range totals {
			if total > 0 {
				f.SetInt(statsPrefix+paths[i].property, total)
			}
		}
		f.SetInt(proc.RecordCount, in.count).To(success)
		return err
	})
}

// keyMemory is how much a set of keys may take before it spills. Tests lower it.
var keyMemory = 8 << 20

// keyCost is about what a map takes for a key, besides its bytes.
const keyCost = 64

// A tally counts any number of names in bounded memory.
type tally struct {
	counts  map[string]*uint64
	size    int
	spilled spill.Sorter
	name    []byte
}

type counted struct {
	name  string
	count uint64
}

func (t *tally) addSelected(e *recordpath.Evaluator, path namedPath, row *record.Record, notNull *int64) error {
	results, err := path.eval(e, row)
	for i := 0; i < len(results) && err == nil; i++ {
		t.name = append(append(t.name[:0], path.property...), '.')
		if v := results[i].Value; v.IsNull() {
			t.name = append(t.name, "<null>"...)
		} else {
			t.name = appendValueText(t.name, e, v)
			*notNull++
		}
		err = t.add(t.name)
	}
	return err
}

func (t *tally) add(name []byte) error {
	if count := t.counts[string(name)]; count != nil {
		*count++
		return nil
	}
	t.counts[string(name)] = new(uint64(1))
	if t.size += len(name) + keyCost; t.size > keyMemory {
		return t.flush()
	}
	return nil
}

func (t *tally) flush() error {
	for name, count := range t.counts {
		if err := t.spilled.Add([]byte(name), binary.BigEndian.AppendUint64(nil, *count)); err != nil {
			return err
		}
	}
	clear(t.counts)
	t.size = 0
	return nil
}

// top ends the counting, and returns the most frequent names.
func (t *tally) top(ctx context.Context, most int) ([]counted, error) {
	defer t.spilled.Discard()
	if err := t.flush(); err != nil {
		return nil, err
	}
	table, err := t.spilled.Sort(ctx)
	if err != nil {
		return nil, err
	}
	var best []counted
	trim := func() {
		slices.SortFunc(best, func(a, b counted) int { return cmp.Or(cmp.Compare(b.count, a.count), strings.Compare(a.name, b.name)) })
		best = best[:min(most, len(best))]
	}
	entries := table.Cursor()
	for entries.Next() {
		if len(best) == 0 || best[len(best)-1].name != string(entries.Key()) {
			if len(best)/2 > most {
				trim()
			}
			best = append(best, counted{name: string(entries.Key())})
		}
		best[len(best)-1].count += binary.BigEndian.Uint64(entries.Value())
	}
	trim()
	return best, entries.Err()
}
