package recordops

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"millrace/components/internal/spool"
	"millrace/lang/javanum"
	"millrace/lang/spill"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"SampleRecord", sampleRecord) }

const byInterval, byRange, byChance, byReservoir = "interval", "range", "probabilistic", "reservoir"

type sampler struct {
	strategy                *proc.Prop[string]
	interval, percent, size *proc.PerFile[int]
	ranges                  *proc.PerFile[[]span]
	seed                    *proc.PerFile[int64]
}

func sampleRecord(s *proc.Spec) proc.Run {
	s.Doc("Takes some of a FlowFile's records: by their numbers, or at random.").Stable().Pure()
	s.Tags("random", "head", "range", "subset", "reservoir")
	with, p := declareServices(s), &sampler{}
	p.strategy = s.Enum("Sampling Strategy", byInterval, byRange, byChance, byReservoir).Was("sample-record-sampling-strategy").Default(byReservoir).
		Doc("How the records are picked. All but `reservoir` keep their order.")
	p.interval = s.Int("Sampling Interval").Was("sample-record-interval").Check(proc.AtLeast(0)).When(p.strategy.Is(byInterval)).
		Doc("3 takes the third record, the sixth and so on. 0 takes none.").PerFile()
	p.ranges = proc.Parsed(s, "Sampling Range", parseSpans).Was("sample-record-range").AllowEmpty().When(p.strategy.Is(byRange)).
		Doc("The numbers of the records, from 1, such as `-3,7,10-12,90-`. Empty text takes all.").PerFile()
	p.percent = s.Int("Sampling Probability").Was("sample-record-probability").Check(proc.AtLeast(0)).Check(proc.AtMost(100)).When(p.strategy.Is(byChance)).
		Doc("Each record's chance, in percent.").PerFile()
	p.size = s.Int("Reservoir Size").Was("sample-record-reservoir").Check(proc.AtLeast(1)).When(p.strategy.Is(byReservoir)).
		Doc("How many records to take. Each has the same chance.").PerFile()
	p.seed = proc.Parsed(s, "Random Seed", parseSeed).Was("sample-record-random-seed").Optional().When(p.strategy.Is(byChance, byReservoir)).
		Doc("Makes the choice the same each time, and the same as NiFi's.").PerFile()
	success := s.Rel("success", "The sample, which may have no records.")
	original := s.Rel("original", "The input, once it is sampled.")
	s.Failure("failure", "The input, unchanged.")

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		in, err := open(with.reader, f)
		if err != nil {
			return err
		}
		defer in.Close()
		set, err := newChildSet(f, success, with.writer, in.Schema())
		if err != nil {
			return err
		}
		if err := p.sample(c, f, in, set); err != nil {
			return err
		}
		if err := set.Close(); err != nil {
			return err
		}
		f.To(original)
		return nil
	})
}

func (p *sampler) sample(c *proc.Ctx, f *proc.File, in *input, to *proc.RecordSet) error {
	seed, err := p.seed.For(f)
	if err != nil {
		return err
	} else if !p.seed.IsSet() {
		seed = rand.Int64()
	}
	random := javanum.NewRandom(seed)
	if p.strategy.Get() == byReservoir {
		size, err := p.size.For(f)
		if err != nil {
			return err
		}
		return fillReservoir(c, f, in, int64(size), random, to)
	}
	takes, err := p.test(f, random)
	if err != nil {
		return err
	}
	return in.eachRow(c, func(row []record.Record) error {
		if takes(in.count) {
			return to.Write(row)
		}
		return nil
	})
}

// test returns what says, of rising numbers, whether that record is taken.
func (p *sampler) test(f *proc.File, random *javanum.Random) (func(n int64) bool, error) {
	switch p.strategy.Get() {
	case byInterval:
		every, err := p.interval.For(f)
		return func(n int64) bool { return every > 0 && n%int64(every) == 0 }, err
	case byChance:
		percent, err := p.percent.For(f)
		return func(int64) bool { return random.Below(100) < int64(percent) }, err
	}
	spans, err := p.ranges.For(f)
	return func(n int64) bool {
		for len(spans) > 0 && spans[0].last < n {
			spans = spans[1:]
		}
		return len(spans) > 0 && spans[0].first <= n
	}, err
}

// fillReservoir sets aside each record that gets a place, so that of those with one place, the last sorts first.
func fillReservoir(c *proc.Ctx, f *proc.File, in *input, size int64, random *javanum.Random, to *proc.RecordSet) error {
	placed := spill.Sorter{Store: spool.Scratch(f), Memory: keyMemory}
	defer placed.Discard()
	var packer record.Packer
	var key, packed []byte
	err := in.eachRow(c, func(row []record.Record) error {
		place := in.count - 1
		if place >= size {
			if place = random.Below(in.count); place >= size {
				return nil
			}
		}
		key = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(key[:0], uint64(place)), ^uint64(in.count))
		packed = packer.Append(packed[:0], &row[0])
		return placed.Add(key, packed)
	})
	if err != nil {
		return err
	}
	table, err := placed.Sort(c.Context())
	if err != nil {
		return err
	}
	var arena record.Arena
	rows := table.Cursor()
	for rows.Next() {
		if binary.BigEndian.Uint64(rows.Key()) != uint64(to.Count()) {
			continue
		}
		arena.Reset()
		if err := to.Write([]record.Record{*packer.Unpack(&arena, rows.Value())}); err != nil {
			return err
		}
	}
	return rows.Err()
}

func parseSeed(text string) (int64, error) {
	seed, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, errors.New("which is not a whole number of up to 64 bits")
	}
	return seed, nil
}

// A span is the records from one number to another, with both.
type span struct{ first, last int64 }

// parseSpans returns them in the order of their starts.
func parseSpans(text string) (spans []span, _ error) {
	if strings.TrimSpace(text) == "" {
		text = "-"
	}
	number := func(text string, otherwise int64) (int64, error) {
		if text = strings.TrimSpace(text); text == "" {
			return otherwise, nil
		}
		n, err := strconv.ParseUint(text, 10, 63)
		return int64(n), err
	}
	for part := range strings.SplitSeq(text, ",") {
		if strings.TrimSpace(part) == "" {
			continue
		}
		from, to, both := strings.Cut(part, "-")
		if !both {
			to = from
		}
		first, badFirst := number(from, 0)
		last, badLast := number(to, math.MaxInt64)
		if badFirst != nil || badLast != nil {
			return nil, fmt.Errorf("%s is neither a number nor a range such as 4-9", proc.Quote(part))
		}
		spans = append(spans, span{min(first, last), max(first, last)})
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return spans, nil
}
