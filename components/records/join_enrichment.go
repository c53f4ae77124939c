package records

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"millrace/lang/el"
	"millrace/lang/recordpath"
	"millrace/lang/sql"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("org.apache.nifi.processors.standard.JoinEnrichment", joinEnrichment) }

const joinByWrapper, joinBySQL, joinByInsertion = "Wrapper", "SQL", "Insert Enrichment Fields"

type enrichmentJoiner struct {
	readers  [2]*proc.Service[record.Reading] // of the original and the enrichment
	writer   *proc.Service[record.Writing]
	strategy *proc.Prop[string]
	query    queryProperty
	settings *querySettings
	path     *proc.PerFile[*recordpath.Path]
	mostHeld *proc.Prop[int]
	patience *proc.Prop[time.Duration]

	joined, original, timeout *proc.Rel
}

func joinEnrichment(s *proc.Spec) proc.Run {
	s.Doc("Joins the records of the two FlowFiles that ForkEnrichment has labelled.\n\n" +
		"As in NiFi, the result is written with its own schema, whichever the writer names. " +
		"It has the attributes on which the two agree. Expressions see those of both, and the enrichment's first.").Stable().Pure().WritesRecords()
	s.Tags("fork", "join", "enrich", "record", "sql", "combine")
	j := &enrichmentJoiner{}
	j.readers[0] = proc.Use[record.Reading](s, "Original Record Reader").Doc("Parses the original.")
	j.readers[1] = proc.Use[record.Reading](s, "Enrichment Record Reader").Doc("Parses the enrichment.")
	j.writer = proc.Use[record.Writing](s, "Record Writer").Doc("Writes the result.")
	j.strategy = s.Enum("Join Strategy", joinByWrapper, joinBySQL, joinByInsertion).Default(joinByWrapper).
		Doc(`"Wrapper" pairs the records in order, as the fields original and enrichment of a new one. "Insert Enrichment Fields" ` +
			`pairs them in order too, and gives each original record the fields of the other. "SQL" runs a query.`)
	query := s.String("SQL").When(j.strategy.Is(joinBySQL)).
		Default("SELECT original.*, enrichment.* \nFROM original \nLEFT OUTER JOIN enrichment \nON original.id = enrichment.id").
		Doc("A [query](../sql.md) on the tables original and enrichment.").PerFile()
	j.settings = declareQuerySettings(s, []string{"original", "enrichment"}, j.strategy.Is(joinBySQL))
	j.path = proc.Parsed(s, "Insertion Record Path", recordpath.Compile).Default("/").When(j.strategy.Is(joinByInsertion)).
		Doc("Selects the records, within each original one, that get the fields. A field of the same name is replaced.").PerFile()
	j.mostHeld = s.Int("Maximum Number of Bins").Was("Maximum number of Bins").Default("10000").Check(proc.AtLeast(1)).
		Doc("The most FlowFiles that wait for their partners at once. Any more stay in the queue.")
	j.patience = s.Duration("Timeout").Default("10 min").Doc("How long a FlowFile waits for its partner.")
	j.joined = s.Rel("joined", "The result.")
	j.original = s.Rel("original", "Both FlowFiles, once they are joined.").Terminated()
	j.timeout = s.Rel("timeout", "A FlowFile whose partner did not come.")
	s.Failure("failure", "Both FlowFiles, unchanged, if they cannot be joined.")
	s.Validate(func() (err error) {
		j.query, err = j.settings.check(query)
		return err
	})
	waiting := proc.Open(s, func(*proc.Ctx) (*unpaired, error) { return &unpaired{byGroup: map[string]*list.Element{}}, nil })
	return proc.Manual(func(c *proc.Ctx, q *proc.Queue) error {
		j.pair(c, q, waiting.Get())
		j.expire(c, q, waiting.Get())
		return nil
	})
}

// unpaired is the FlowFiles that wait for their partners.
type unpaired struct {
	byGroup map[string]*list.Element
	byAge   list.List // of waiter, the oldest first
}

type waiter struct {
	held  *proc.Held
	group string
	since time.Time
}

func (u *unpaired) release(q *proc.Queue, e *list.Element) *proc.File {
	w := u.byAge.Remove(e).(waiter)
	delete(u.byGroup, w.group)
	return q.Resume(w.held)
}

const pairedAtOnce = 500

func (j *enrichmentJoiner) pair(c *proc.Ctx, q *proc.Queue, u *unpaired) {
	files, alone := q.Take(pairedAtOnce), map[string]*proc.File{}
	for _, f := range files {
		group := f.Get(enrichmentGroup)
		if partner := alone[group]; partner != nil {
			delete(alone, group)
			j.finish(c, q, partner, f)
		} else if e := u.byGroup[group]; e != nil {
			j.finish(c, q, u.release(q, e), f)
		} else {
			alone[group] = f
		}
	}
	for _, f := range files {
		switch group := f.Get(enrichmentGroup); {
		case alone[group] != f:
		case len(u.byGroup) < j.mostHeld.Get():
			u.byGroup[group] = u.byAge.PushBack(waiter{q.Hold(f), group, c.Now()})
		default: // it lets pass those behind it, among which are the partners that will make room
			f.StayUntil(c.Now().Add(time.Second))
		}
	}
}

func (j *enrichmentJoiner) expire(c *proc.Ctx, q *proc.Queue, u *unpaired) {
	for n := 0; u.byAge.Len() > 0; n++ {
		oldest := u.byAge.Front()
		due := oldest.Value.(waiter).since.Add(j.patience.Get())
		if q.Flushing() {
			due = c.Now()
		}
		if n == pairedAtOnce || due.After(c.Now()) {
			q.WakeAt(due)
			return
		}
		f := u.release(q, oldest).To(j.timeout)
		c.Warn(fmt.Errorf("%s went to timeout: no other FlowFile came whose %s is %s",
			proc.Quote(f.Get("filename")), enrichmentGroup, proc.Quote(f.Get(enrichmentGroup))))
	}
}

func (j *enrichmentJoiner) finish(c *proc.Ctx, q *proc.Queue, files ...*proc.File) {
	if files[0].Get(enrichmentRole) == roleEnrichment {
		slices.Reverse(files)
	}
	result := q.Join(files)
	err := j.join(c, result, files)
	if err != nil {
		result.Drop()
	}
	for _, f := range files {
		switch {
		case err == nil:
			f.To(j.original)
		case errors.Is(err, context.Canceled) && c.Context().Err() != nil:
			f.Stay()
		default:
			f.Fail(err)
		}
	}
}

func (j *enrichmentJoiner) join(c *proc.Ctx, result *proc.File, files []*proc.File) (err error) {
	if first, second := files[0].Get(enrichmentRole), files[1].Get(enrichmentRole); first != roleOriginal || second != roleEnrichment {
		return fmt.Errorf("the two FlowFiles of its group have the %s %s and %s, where %s and %s are needed",
			enrichmentRole, proc.Quote(first), proc.Quote(second), roleOriginal, roleEnrichment)
	}
	inputs := make([]*recordInput, len(files))
	for i, f := range files {
		if inputs[i], err = openRecordInput(f, j.readers[i]); err != nil {
			return inRole(f, err)
		}
		defer inputs[i].close()
	}
	var set *proc.RecordSet
	attrs := bothAttributes{files[1], files[0]}
	start := func(schema *record.Schema) (_ func([]record.Record) error, err error) {
		set, err = proc.NewRecordSet(result, j.joined, j.writer, schema, attrs)
		return set.Write, err
	}
	switch j.strategy.Get() {
	case joinBySQL:
		err = j.byQuery(c, attrs, inputs, start)
	case joinByWrapper:
		err = wrapRecords(c, inputs, start)
	default:
		var path *recordpath.Path
		if path, err = j.path.For(attrs); err == nil {
			err = insertFields(c, path, inputs, start)
		}
	}
	if err == nil {
		err = set.Close()
	}
	if err == nil {
		c.Count("Records Written", set.Count())
	}
	return err
}

func inRole(f *proc.File, err error) error {
	return fmt.Errorf("in the %s FlowFile, %w", f.Get(enrichmentRole), err)
}

func (j *enrichmentJoiner) byQuery(c *proc.Ctx, attrs el.Scope, inputs []*recordInput, start startRecords) error {
	plan, err := j.settings.plan(j.query, attrs, inputs...)
	if err != nil {
		return err
	}
	_, err = sql.Run(c.Context(), queryEnv(c, inputs...), sql.Job{Plan: plan, Start: start})
	return j.query.blame(err)
}

// bothAttributes is the attributes of a FlowFile, and behind them another's.
type bothAttributes struct {
	*proc.File
	other *proc.File
}

func (b bothAttributes) Attr(name string) (string, bool) {
	if _, own := b.Lookup(name); !own {
		if value, ok := b.other.Lookup(name); ok {
			return value, true
		}
	}
	return b.File.Attr(name)
}

func (b bothAttributes) AttrNames() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(b.File.AttrNames(), b.other.AttrNames()...))))
}
