package sql

import (
	"bytes"
	"slices"

	"millrace/lang/spill"
	"millrace/record"
)

// A pusher takes a row, which is borrowed until it returns. Once it returns false, it wants no more and ignores any.
type pusher func(row []value) (more bool)

// A sink is a stage at work. Its finish, if any, is called after its last row and before the next stage's finish.
type sink struct {
	push   pusher
	finish func()
}

type stage func(x *run, next pusher) sink

// A relation is a source of rows, and the stages that they pass.
type relation struct {
	columns []column
	table   int
	produce func(x *run, push pusher) // nil if the source is the table
	stages  []stage
}

// then returns the relation with one more stage, or with nil, just other columns.
func (r *relation) then(columns []column, s stage) *relation {
	longer := *r
	if longer.columns = columns; s != nil {
		longer.stages = append(slices.Clip(r.stages), s)
	}
	return &longer
}

type pipeline struct {
	push     pusher
	finishes []func() // the last stage's first
}

func (r *relation) start(x *run, out sink) *pipeline {
	p := &pipeline{out.push, []func(){out.finish}}
	for _, s := range slices.Backward(r.stages) {
		started := s(x, p.push)
		p.push, p.finishes = started.push, append(p.finishes, started.finish)
	}
	return p
}

func (p *pipeline) finish() {
	for _, finish := range slices.Backward(p.finishes) {
		if finish != nil {
			finish()
		}
	}
}

// each pushes all the relation's rows.
func (r *relation) each(x *run, push pusher) {
	x.step()
	wanted := true
	p := r.start(x, sink{push: func(row []value) bool {
		wanted = wanted && push(row)
		return wanted
	}})
	if r.produce != nil {
		r.produce(x, p.push)
	} else {
		x.scan(r.table, new(int), p.push)
	}
	p.finish()
}

func (r *relation) filter(condition evaluator) *relation {
	return r.then(r.columns, func(x *run, next pusher) sink {
		e := x.newEnv()
		return sink{push: func(row []value) bool { return !condition(e.on(row)).Bool() || next(row) }}
	})
}

func (r *relation) project(columns []column, exprs []expr) *relation {
	return r.then(columns, func(x *run, next pusher) sink {
		e, out := x.newEnv(), make([]value, len(exprs))
		return sink{push: func(row []value) bool { return next(e.on(row).evalAll(out[:0], exprs)) }}
	})
}

// A sortKey is a place in the row, and its direction.
type sortKey struct {
	index int
	direction
}

// sort orders the rows, and cuts them to the columns. If keep is not 0, only so many are wanted.
func (r *relation) sort(columns []column, keys []sortKey, keep int64) *relation {
	return r.then(columns, func(x *run, next pusher) sink {
		rows := x.newStore()
		rows.sorter.Keep = keep
		var key []byte
		return sink{func(row []value) bool {
			key = key[:0]
			for _, k := range keys {
				key = appendSortKey(key, row[k.index], k.direction)
			}
			rows.add(key, row[:len(columns)])
			return true
		}, func() { rows.drain(len(columns), next) }}
	})
}

// slice passes over some rows, and then lets so many through, or with -1 all.
func (r *relation) slice(offset, limit int64) *relation {
	return r.then(r.columns, func(_ *run, next pusher) sink {
		skip, left := offset, limit
		return sink{push: func(row []value) bool {
			if left == 0 {
				return false
			} else if skip > 0 {
				skip--
				return true
			}
			left--
			return next(row) && left != 0
		}}
	})
}

// appendUsed appends a row, with nulls for the columns that nothing reads, so that they take no room in a store.
func appendUsed(dst, row []value, columns []column) []value {
	for i, v := range row {
		if i < len(columns) && !*columns[i].used {
			v = value{}
		}
		dst = append(dst, v)
	}
	return dst
}

// A store holds rows by key, and in the order of their adding, on disk if need be.
type store struct {
	x      *run
	sorter spill.Sorter
	table  *spill.Table // once the adding has ended
	packed []byte
}

func (x *run) newStore() *store {
	s := &store{x: x, sorter: spill.Sorter{Store: x.env.Store, Memory: x.env.Memory}}
	x.sorters[&s.sorter] = true
	return s
}

func (s *store) add(key []byte, row []value) {
	s.packed = s.x.packer.AppendValues(s.packed[:0], row)
	nowhere.check(s.sorter.Add(key, s.packed))
}

func (s *store) discard() {
	s.sorter.Discard()
	delete(s.x.sorters, &s.sorter)
}

// drain pushes all the rows, and discards them.
func (s *store) drain(width int, push pusher) {
	for r := s.reader(width); r.next() && push(r.row()); {
	}
	s.discard()
}

// A rowReader reads the first values of a store's rows.
type rowReader struct {
	*spill.Cursor
	x      *run
	arena  record.Arena
	values []value
}

// reader ends the adding.
func (s *store) reader(width int) *rowReader {
	if s.table == nil {
		var err error
		s.table, err = s.sorter.Sort(s.x.ctx)
		nowhere.check(err)
	}
	return &rowReader{Cursor: s.table.Cursor(), x: s.x, values: make([]value, width)}
}

func (r *rowReader) moved(ok bool) bool {
	if r.x.step(); !ok {
		nowhere.check(r.Err())
	}
	return ok
}

func (r *rowReader) next() bool { return r.moved(r.Next()) }

// first and another move to the rows that have a key.
func (r *rowReader) first(key []byte) bool   { return r.moved(r.Find(key)) && bytes.Equal(r.Key(), key) }
func (r *rowReader) another(key []byte) bool { return r.next() && bytes.Equal(r.Key(), key) }

// row returns the row in hand, which is valid until the reader moves.
func (r *rowReader) row() []value {
	r.arena.Reset()
	r.x.packer.UnpackValues(&r.arena, r.Value(), r.values)
	return r.values
}
