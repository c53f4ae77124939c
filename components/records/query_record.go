package records

import (
	"errors"

	"millrace/components/internal/lazyset"
	"millrace/lang/sql"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register("org.apache.nifi.processors.standard.QueryRecord", queryRecord) }

func queryRecord(s *proc.Spec) proc.Run {
	s.Doc("Runs SQL queries on a FlowFile's records, and makes a FlowFile of each result.\n\n" +
		"The table is named FLOWFILE. [SQL](../sql.md) describes the dialect.").Stable().Pure().WritesRecords()
	s.Tags("sql", "query", "record", "filter", "route", "select", "aggregate", "sort", "calcite")
	reader := proc.Use[record.Reading](s, "Record Reader").Was("record-reader").Doc("Parses the input.")
	writer := proc.Use[record.Writing](s, "Record Writer").Was("record-writer").Doc("Writes the results.")
	keepEmpty := s.Bool("Include Zero Record FlowFiles").Was("include-zero-record-flowfiles").Default("true").
		Doc("Send a result on even when it has no record.")
	settings := declareQuerySettings(s, []string{"FLOWFILE"})
	properties := s.Dynamic("A relationship's name, and a query such as SELECT * FROM FLOWFILE WHERE total > 100.").Strings().PerFile()
	routes := properties.Rels("The result of this query.")
	route := s.Writes("QueryRecord.Route", "The relationship taken.")
	original := s.Rel("original", "The input, once all queries have run.")
	s.Failure("failure", "The input, unchanged, if any query cannot be run on it. No result of it is sent.").NamedIn(route)
	s.Migrate(func(properties map[string]string) { delete(properties, "cache-schema") })
	var queries []queryProperty
	s.Validate(func() error {
		var problems []error
		for _, property := range properties.All() {
			query, err := settings.check(property)
			queries, problems = append(queries, query), append(problems, err)
		}
		return errors.Join(problems...)
	})

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		in, err := openRecordInput(f, reader)
		if err != nil {
			return err
		}
		defer in.close()
		jobs, results := make([]sql.Job, len(queries)), make([]lazyset.Set, len(queries))
		for i, query := range queries {
			results[i] = lazyset.Set{Parent: f, To: routes.At(i), Writer: writer}
			jobs[i].Start = func(result *record.Schema) (_ func([]record.Record) error, err error) {
				results[i].Schema, err = writer.Get().Schema(f, result)
				return results[i].Write, writer.Blame(err)
			}
			if jobs[i].Plan, err = settings.plan(query, f, in); err != nil {
				return err
			}
		}
		if failed, err := sql.Run(c.Context(), queryEnv(c, in), jobs...); failed >= 0 {
			return queries[failed].blame(err)
		} else if err != nil {
			return err
		}
		for i := range results {
			result := &results[i]
			if result.File() == nil && !keepEmpty.Get() {
				continue
			}
			if err := result.Write(nil); err != nil {
				return err
			}
			result.File().Set(route, result.To.Name())
			if err := result.Close(); err != nil {
				return err
			}
			c.Count("Records Written", result.Count())
		}
		c.Count("Records Read", in.count)
		f.To(original).Set(route, original.Name())
		return nil
	})
}
