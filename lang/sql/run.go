package sql

import (
	"context"
	"slices"
	"time"

	"github.com/cockroachdb/apd/v3"

	"millrace/lang/memory"
	"millrace/lang/recordpath"
	"millrace/lang/spill"
	"millrace/record"
)

// Env is what plans run on.
type Env struct {
	// Open starts a reading of a table, by its place among the query's. It may be asked several times.
	Open func(table int) (record.Reader, error)
	// Store and Memory are those of each sort, grouping or join; see [spill.Sorter].
	Store  spill.Store
	Memory int
	// Budget is charged for what cannot spill, such as the text of a LISTAGG. It may be nil.
	Budget *memory.Budget
	Now    time.Time
}

// A Job is a plan, and where its result goes.
type Job struct {
	Plan *Plan
	// Start is called once, with the schema of the result. The function that it returns keeps none of the rows.
	Start func(*record.Schema) (write func([]record.Record) error, err error)
}

// Run runs plans that were bound to the same schemas. Those that start with one table share a pass over it.
// After an error, it also returns the place of the job that failed, or -1 if none is to blame.
func Run(ctx context.Context, on Env, jobs ...Job) (failed int, err error) {
	d := &driver{ctx: ctx, env: on, sorters: map[*spill.Sorter]bool{}}
	defer func() {
		for s := range d.sorters {
			s.Discard()
		}
	}()
	f := attempt(func() { d.runAll(jobs) })
	switch {
	case f == nil:
		return -1, nil
	case d.job < 0 || f.at == nowhere:
		return d.job, f.err
	}
	err = jobs[d.job].Plan.query.errorOf(f)
	if d.number > 0 {
		err = record.At(d.line, d.number, err)
	}
	return d.job, err
}

// A driver is one call of Run.
type driver struct {
	ctx     context.Context
	env     Env
	packer  record.Packer
	sorters map[*spill.Sorter]bool
	steps   int
	largest int // see growth

	job          int // at work
	line, number int // of the record in hand
}

func (d *driver) runAll(jobs []Job) {
	pipelines, byTable := make([]*pipeline, len(jobs)), map[int][]int{}
	for i, job := range jobs {
		d.job = i
		x := &run{driver: d, zone: job.Plan.settings.zone, slots: make([]value, job.Plan.slots), working: map[*recursion]*store{}}
		root := job.Plan.root
		if pipelines[i] = root.start(x, job.output(x)); root.produce != nil {
			root.produce(x, pipelines[i].push)
		} else {
			byTable[root.table] = append(byTable[root.table], i)
		}
	}
	for table := 0; len(byTable) > 0; table++ {
		if hungry := byTable[table]; hungry != nil {
			d.feed(table, pipelines, hungry)
			delete(byTable, table)
		}
	}
	for i, p := range pipelines {
		d.job = i
		p.finish()
	}
}

func (d *driver) feed(table int, pipelines []*pipeline, hungry []int) {
	d.job = -1
	d.scan(table, &d.line, func(row []value) bool {
		d.number++
		for i := 0; i < len(hungry); i++ {
			if d.job = hungry[i]; !pipelines[d.job].push(row) {
				hungry = slices.Delete(hungry, i, i+1)
				i--
			}
		}
		d.job = -1
		return len(hungry) > 0
	})
	d.line, d.number = 0, 0
}

func (d *driver) scan(table int, line *int, push pusher) {
	reader, err := d.env.Open(table)
	nowhere.check(err)
	defer reader.Close()
	var filled []value // a row with its defaults, if the schema has any
	if slices.ContainsFunc(reader.Schema().Fields(), func(f record.Field) bool { return !f.Default.IsNull() }) {
		filled = make([]value, reader.Schema().Len())
	}
	for batch, err := range record.Batches(reader) {
		nowhere.check(err)
		nowhere.check(d.ctx.Err())
		for i := range batch.Rows() {
			r := &batch.Rows()[i]
			row := r.Values()
			for k := range filled {
				filled[k], row = r.Get(k), filled
			}
			if *line = r.Line; !push(row) {
				return
			}
		}
	}
}

// step is called in each loop that can run long without reading a table.
func (d *driver) step() {
	if d.steps++; d.steps%1024 == 0 {
		nowhere.check(d.ctx.Err())
	}
}

func (job Job) output(x *run) sink {
	start := func(schema *record.Schema) pusher {
		write, err := job.Start(schema)
		nowhere.check(err)
		rows := []record.Record{*record.NewRecord(schema, make([]value, schema.Len())...)}
		return func(row []value) bool {
			rows[0].Line = x.line
			for i, v := range row {
				if v.IsNull() {
					v = record.Null()
				}
				rows[0].Set(i, v)
			}
			nowhere.check(write(rows))
			return true
		}
	}
	if !job.Plan.open {
		return sink{push: start(job.Plan.schema)}
	}
	fields, waiting := slices.Clone(job.Plan.schema.Fields()), x.newStore()
	seen := record.NewInferences(record.Formats{}, len(fields))
	return sink{func(row []value) bool {
		for i := range fields {
			if isOpen(fields[i].Type) {
				nowhere.check(seen[i].Value(row[i]))
			}
		}
		waiting.add(nil, row)
		return true
	}, func() {
		for i := range fields {
			if isOpen(fields[i].Type) {
				fields[i].Type = seen[i].Type()
			}
		}
		waiting.drain(len(fields), start(record.NewSchema(fields...)))
	}}
}

// A run is one plan at work.
type run struct {
	*driver
	zone    *time.Location
	slots   []value
	memos   map[any]any
	working map[*recursion]*store
}

// remembered returns what build has made in this run for a part of the plan, and calls it the first time.
func remembered[T any](x *run, part any, build func() T) T {
	if known, ok := x.memos[part]; ok {
		return known.(T)
	}
	made := build()
	if x.memos == nil {
		x.memos = map[any]any{}
	}
	x.memos[part] = made
	return made
}

// An env is where one stage evaluates its expressions. What they compute lasts until the next row.
type env struct {
	*run
	row   []value
	arena record.Arena

	// Scratch space, for use once all arguments are evaluated.
	buffer   []byte
	decimals [3]apd.Decimal
	paths    *recordpath.Evaluator
	found    []value
}

func (x *run) newEnv() *env { return &env{run: x} }

func (e *env) on(row []value) *env {
	if e.row = row; e.arena.Size() > 0 {
		e.arena.Reset()
	}
	return e
}

func (e *env) evalAll(dst []value, exprs []expr) []value {
	for i := range exprs {
		dst = append(dst, exprs[i].eval(e))
	}
	return dst
}

// text returns a copy of computed text.
func (e *env) text(at pos, b []byte) value {
	checkText(at, len(b))
	if e.arena.Size() > record.MaxRecordBytes {
		at.check(record.ErrTooLarge)
	}
	return record.TextValue(e.arena.Copy(b))
}

func checkText(at pos, length int) {
	if length > MaxText {
		at.failf("the text grows longer than %d MB", MaxText>>20)
	}
}

// charge accounts for memory that cannot spill.
func (d *driver) charge(at pos, bytes int) { at.check(d.env.Budget.Charge(bytes)) }
