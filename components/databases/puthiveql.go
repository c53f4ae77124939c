package databases

import (
	"errors"
	"fmt"
	"strings"

	"millrace/components/databases/dialect"
	"millrace/components/databases/dml"
	"millrace/components/databases/hive"
	"millrace/components/databases/sqltext"
	"millrace/proc"
)

func init() {
	proc.Register(hivePrefix+"PutHiveQL", putHiveQL, hivePrefix+"PutHive3QL", hivePrefix+"PutHive_1_1QL")
}

type hivePutter struct {
	hiveSpec
	*writeOutcome
	delimiter *proc.Prop[string]
}

func putHiveQL(s *proc.Spec) proc.Run {
	s.Doc("Runs the HiveQL statements in a FlowFile. Each `?` takes its value from the attributes `hiveql.args.N.type`, `.value` and `.format`. " +
		"It also stands for PutHive3QL and PutHive_1_1QL." + hiveGuide)
	p := &hivePutter{hiveSpec: declareHive(s)}
	batchSize := s.Int("hive-batch-size").Label("Batch Size").Default("100").Check(proc.AtLeast(1)).
		Doc("The most FlowFiles that one run takes. Each goes on as soon as its statements have finished.")
	p.delimiter = s.String("statement-delimiter").Label("Statement Delimiter").Default(";").Check(func(delimiter string) error {
		if strings.ContainsAny(delimiter, "'\"`") || strings.Contains(delimiter, "--") || strings.Contains(delimiter, "/*") {
			return errors.New("which would start a string, a name or a comment")
		}
		return nil
	}).Doc("What ends a statement, outside strings, names and comments.")
	p.writeOutcome = declareWriteOutcome(s, true, "A FlowFile whose statement ran out of time, or failed while Hive carried it out.")
	return proc.Custom(proc.InputRequired, func(c *proc.Ctx, session *proc.Session) error {
		for range batchSize.Get() {
			files := session.Get(1)
			if len(files) == 0 {
				break
			}
			left := p.settle(c, files[0])
			// Hive has committed, so a FlowFile that waited for the rest of its batch would only repeat its rows after a crash.
			if err := session.Commit(); err != nil || !left || c.Context().Err() != nil {
				return err
			}
		}
		return nil
	})
}

// settle runs a FlowFile's statements, and reports whether it leaves its queue, so that the next may follow.
func (p *hivePutter) settle(c *proc.Ctx, f *proc.File) bool {
	err := p.put(c, f)
	if said, ok := errors.AsType[*hive.Error](err); ok && !said.Final() && dml.IsRefusal(err) && !p.rollback.Get() {
		c.Warn(err)
		f.FailTo(p.retry, err)
	} else if err != nil {
		p.fail(c, f, err)
	}
	return err == nil || !p.rollback.Get() && !proc.IsRetry(err)
}

func (p *hivePutter) put(c *proc.Ctx, f *proc.File) error {
	db, err := p.pool.Get().Database(f)
	if err != nil {
		return err
	}
	limit, err := p.timeout.For(f)
	if err != nil {
		return err
	}
	script, err := contentAsSQL(db.Product, f, p.charset.Get())
	if err != nil {
		return err
	}
	texts := script.DelimitedBy(p.delimiter.Get()).In(db.Zone).ArgumentsFrom(hiveArguments).Steps()
	about := func(i int, err error) error {
		if len(texts) == 1 || !dml.IsRefusal(err) {
			return err
		}
		return fmt.Errorf("statement %d of %d: %w", i+1, len(texts), err)
	}
	statements := make([]sqltext.Statement, len(texts))
	for i, text := range texts { // before any runs, since none can be undone
		if statements[i], err = text.Bind(f); err != nil {
			return about(i, err)
		}
	}
	err = dml.Target{DB: db, Dialect: dialect.Of(db.Product), Limit: limit}.Use(c, func(s *dml.Session) error {
		for i, statement := range statements {
			if _, err := s.Exec(statement); err != nil {
				return about(i, err)
			}
		}
		return nil
	})
	if err == nil {
		setAll(f, p.tables(texts...))
		f.Sent(db.URL).To(p.success)
	}
	return err
}
