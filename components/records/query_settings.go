package records

import (
	"fmt"

	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/components/internal/spool"
	"millrace/lang/el"
	"millrace/lang/memory"
	"millrace/lang/sql"
	"millrace/proc"
	"millrace/record"
)

// querySettings is what the processors that run SQL share.
type querySettings struct {
	tables           []string
	precision, scale *proc.PerFile[int]
	parsed           *lru.Cache[string, *sql.Query]
}

// A query that comes from attributes is parsed once, as long as it stays among so many and is no longer than this.
const cachedQueries, longestCachedQuery = 256, 16 << 10

func declareQuerySettings(s *proc.Spec, tables []string, when ...proc.Cond) *querySettings {
	const undetermined = " of a decimal for which the query gives none: a quotient, or a cast to a bare DECIMAL. "
	q := &querySettings{tables: tables}
	q.precision = s.Int("Default Decimal Precision").Was("dbf-default-precision").FaultyDefault("10").When(when...).
		Check(proc.AtLeast(1)).Check(proc.AtMost(record.MaxNumberLength)).
		Doc("The digits in all" + undetermined + "Without a value, 38.").PerFile()
	q.scale = s.Int("Default Decimal Scale").Was("dbf-default-scale").FaultyDefault("0").When(when...).
		Check(proc.AtLeast(0)).Check(proc.AtMost(record.MaxNumberLength)).
		Doc("The digits after the point" + undetermined + "Without a value, the schema says 18, and the cast keeps every digit.").PerFile()
	q.parsed, _ = lru.New[string, *sql.Query](cachedQueries) // fails only for a size below 1
	return q
}

// A queryProperty is a property that holds SQL.
type queryProperty struct {
	*proc.PerFile[string]
	constant *sql.Query
}

// check parses a query that has no expression.
func (q *querySettings) check(property *proc.PerFile[string]) (checked queryProperty, err error) {
	checked.PerFile = property
	if text, ok := property.Constant(); ok {
		checked.constant, err = sql.Parse(text, q.tables...)
	}
	return checked, checked.blame(err)
}

func (p queryProperty) blame(err error) error {
	if err == nil {
		return nil
	} else if p.IsSensitive() {
		return fmt.Errorf("%q cannot be run. It is sensitive, so the cause is not shown", p.Name())
	}
	return fmt.Errorf("%q: %w", p.Name(), err)
}

func (q *querySettings) query(property queryProperty, attrs el.Scope) (*sql.Query, error) {
	if property.constant != nil {
		return property.constant, nil
	}
	var values []string
	template, err := property.ForEscaped(attrs, func(value string) string {
		values = append(values, value)
		return sql.Gap
	})
	if err != nil {
		return nil, err
	}
	text := sql.Splice(template, values)
	query, known := q.parsed.Get(text)
	if !known {
		if query, err = sql.Parse(text, q.tables...); err == nil && len(text) <= longestCachedQuery {
			q.parsed.Add(text, query)
		}
	}
	return query, property.blame(err)
}

func optionalInt(property *proc.PerFile[int], attrs el.Scope) (*int, error) {
	if !property.IsSet() {
		return nil, nil
	}
	n, err := property.For(attrs)
	return &n, err
}

func (q *querySettings) plan(property queryProperty, attrs el.Scope, tables ...*recordInput) (*sql.Plan, error) {
	query, err := q.query(property, attrs)
	if err != nil {
		return nil, err
	}
	var opts sql.Options
	if opts.Precision, err = optionalInt(q.precision, attrs); err != nil {
		return nil, err
	}
	if opts.Scale, err = optionalInt(q.scale, attrs); err != nil {
		return nil, err
	}
	schemas := make([]*record.Schema, len(tables))
	for i, table := range tables {
		schemas[i] = table.schema
	}
	plan, err := query.Bind(opts, schemas...)
	return plan, property.blame(err)
}

func queryEnv(c *proc.Ctx, tables ...*recordInput) sql.Env {
	return sql.Env{
		Open:   func(table int) (record.Reader, error) { return tables[table].open() },
		Store:  spool.Scratch(tables[0].file),
		Budget: &memory.Budget{Reserve: c.Reserve},
		Now:    c.Now(),
	}
}

// A recordInput is a FlowFile whose records may be read several times.
type recordInput struct {
	file    *proc.File
	service *proc.Service[record.Reading]
	schema  *record.Schema
	unused  record.Reader // the one that settled the schema, until it is asked for
	count   int64         // the most records that one reading has seen
}

func openRecordInput(f *proc.File, service *proc.Service[record.Reading]) (in *recordInput, err error) {
	in = &recordInput{file: f, service: service}
	if in.unused, err = in.open(); err != nil {
		return nil, err
	}
	in.schema = in.unused.Schema()
	return in, nil
}

func (in *recordInput) open() (record.Reader, error) {
	if reader := in.unused; reader != nil {
		in.unused = nil
		return reader, nil
	}
	reader, err := in.service.Get().NewReader(in.file)
	if err != nil {
		return nil, in.service.Blame(err)
	}
	if in.schema != nil && !in.schema.Equal(reader.Schema()) {
		reader.Close()
		return nil, proc.Retry(fmt.Errorf("the schema from %q changed while the FlowFile was being read", in.service.Name()))
	}
	return &inputReader{Reader: reader, of: in}, nil
}

func (in *recordInput) close() {
	if in.unused != nil {
		in.unused.Close()
	}
}

type inputReader struct {
	record.Reader
	of    *recordInput
	count int64
}

func (r *inputReader) Read(b *record.Batch) error {
	if err := r.Reader.Read(b); err != nil {
		return r.of.service.Blame(err)
	}
	r.count += int64(b.Len())
	r.of.count = max(r.of.count, r.count)
	return nil
}
