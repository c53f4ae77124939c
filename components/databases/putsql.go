package databases

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"millrace/components/databases/dialect"
	"millrace/components/databases/dml"
	"millrace/components/databases/sqltext"
	"millrace/lang/charset"
	"millrace/proc"
	"millrace/service/database"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutSQL", putSQL) }

type sqlPutter struct {
	*writeOutcome
	pool                          *proc.Service[database.Pool]
	statement                     *proc.PerFile[string]
	fragments, autoCommit, getKey *proc.Prop[bool]
	timeout                       *proc.Prop[time.Duration]
	batchSize                     *proc.Prop[int]
	keyAttribute                  string
	codeAttribute, stateAttribute string
}

func putSQL(s *proc.Spec) proc.Run {
	s.Doc("Runs a statement for each FlowFile, many to a transaction.\n\n"+
		"Each `?` takes its value from the attributes `sql.args.N.type`, `.value` and `.format`, as [Databases](../databases.md#values-in-sql) describes.").
		Stable().Tags("jdbc", "database", "insert", "update", "delete")
	p := &sqlPutter{}
	p.pool = usePool(s, "JDBC Connection Pool").Doc("The database.")
	p.statement = s.String("SQL Statement").Was("putsql-sql-statement").Optional().
		Doc("The SQL. Unset, it is the FlowFile's content. What an expression gives inside a string stays text.").PerFile()
	p.fragments = s.Bool("Support Fragmented Transactions").Default("true").
		Doc("Wait for all the FlowFiles with one fragment.identifier, and run them as one transaction in the order of fragment.index. It takes one task.")
	p.autoCommit = s.Bool("Database Session AutoCommit").Was("database-session-autocommit").Default("false").Doc("Run each statement outside a transaction, as VACUUM needs.")
	p.timeout = s.Duration("Transaction Timeout").Optional().Doc("Fail the fragments of a transaction if no more have come for so long. Unset, they wait for ever.")
	p.batchSize = s.Int("Batch Size").Default("100").Check(proc.AtLeast(1)).Doc("The most FlowFiles in one transaction, fragments aside. One that fails does not fail the others.")
	p.getKey = s.Bool("Obtain Generated Keys").Default("false").Doc("Put the key of an inserted row in an attribute.")
	p.writeOutcome = declareWriteOutcome(s, false, "Nothing: it is there for NiFi's flows.")
	p.keyAttribute = s.Writes("sql.generated.key", "The key that the database made. On PostgreSQL it is the row's first column, and on Oracle its ROWID.")
	p.codeAttribute = s.Writes("error.code", "On failure, the database's number for the error, if it has one.")
	p.stateAttribute = s.Writes("error.sql.state", "On failure, its SQLSTATE, if it has one.")
	s.Serial(p.fragments.Is("true"))
	s.Validate(func() error {
		for _, needsTransaction := range []*proc.Prop[bool]{p.fragments, p.rollback} {
			if p.autoCommit.Get() && needsTransaction.Get() {
				return fmt.Errorf("%q needs a transaction, which %q turns off. Set one of them to false", needsTransaction.Name(), p.autoCommit.Name())
			}
		}
		return nil
	})
	waiting := proc.Open(s, func(*proc.Ctx) (*transactions, error) { return &transactions{byID: map[string]*transaction{}}, nil })
	return proc.Custom(proc.InputRequired, func(c *proc.Ctx, session *proc.Session) error {
		q := session.Queue()
		var units []unit
		for _, f := range q.Take(p.batchSize.Get()) {
			if _, ok := f.Lookup(proc.FragmentID); !ok || !p.fragments.Get() || f.Get(proc.FragmentCount) == "1" {
				units = append(units, unit{files: []*proc.File{f}})
			} else if whole, ok := waiting.Get().add(q, f, c.Now()); ok {
				units = append(units, whole)
			}
		}
		if p.fragments.Get() && p.timeout.IsSet() {
			units = append(units, waiting.Get().expire(q, c.Now(), p.timeout.Get())...)
		}
		p.runAll(c, p.prepareSome(units))
		return nil
	})
}

// A unit is FlowFiles that succeed or fail together.
type unit struct {
	files []*proc.File
	db    *database.DB
	steps [][]sqlStep // of each FlowFile
	err   error
	// shares says that it can share a transaction: it is one statement that only changes rows, and so commits nothing by itself.
	shares bool
}

type sqlStep struct {
	sqltext.Statement
	key dml.KeySource
}

// about says which fragment an error came from.
func (u *unit) about(f *proc.File, err error) error {
	if len(u.files) == 1 || !dml.IsRefusal(err) {
		return err
	}
	return fmt.Errorf("fragment %s of its transaction: %w", f.Get(proc.FragmentIndex), err)
}

func (p *sqlPutter) textOf(db *database.DB, f *proc.File) (text sqltext.Text, err error) {
	if p.statement.IsSet() {
		text, err = sqltext.FromProperty(db.Product, p.statement, f)
	} else if text, err = contentAsSQL(db.Product, f, unicode.UTF8); err != nil {
		return text, err
	}
	if err == nil && text.IsEmpty() {
		err = errors.New(`there is no SQL to run, in "SQL Statement" or in the FlowFile`)
	}
	return text.In(db.Zone), err
}

const tokenCost = 12 // about what lexing takes for each byte

func contentAsSQL(product database.Product, f *proc.File, enc encoding.Encoding) (sqltext.Text, error) {
	if err := f.Reserve(f.Size() * tokenCost); err != nil {
		return sqltext.Text{}, err
	}
	decoded, err := charset.Decode(f.Open(), enc)
	if err != nil {
		return sqltext.Text{}, err
	}
	content, err := io.ReadAll(decoded)
	if err != nil {
		return sqltext.Text{}, err
	}
	return sqltext.Plain(product, string(content))
}

// prepare finds a unit's database and statements.
func (p *sqlPutter) prepare(u *unit) error {
	for _, f := range u.files {
		db, err := p.pool.Get().Database(f)
		if err != nil {
			return u.about(f, err)
		}
		if u.db != nil && db != u.db {
			return errors.New("the fragments of one transaction are for different databases")
		}
		text, err := p.textOf(db, f)
		if err != nil {
			return u.about(f, err)
		}
		var steps []sqlStep
		for _, one := range text.Steps() {
			statement, key, err := dml.BindForKey(db.Product, one, f, p.getKey.Get())
			if err != nil {
				return u.about(f, err)
			}
			steps = append(steps, sqlStep{statement, key})
		}
		u.db, u.steps = db, append(u.steps, steps)
		u.shares = len(u.files) == 1 && !p.autoCommit.Get() && !text.IsScript() && slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}, text.Verb())
	}
	return nil
}

// prepareSome returns the units to run now, and leaves any others queued.
func (p *sqlPutter) prepareSome(units []unit) []unit {
	const mostBytes = 1 << 20 // of content that is in memory before a further unit is read
	size := int64(0)
	for i := range units {
		if size > mostBytes {
			for _, u := range units[i:] {
				for _, f := range u.files {
					f.Stay()
				}
			}
			return units[:i]
		}
		if units[i].err == nil {
			units[i].err = p.prepare(&units[i])
		}
		if !p.statement.IsSet() {
			size += units[i].files[0].Size()
		}
	}
	return units
}

// runAll runs the units in their order. Once one stays queued, so do all after it.
func (p *sqlPutter) runAll(c *proc.Ctx, units []unit) {
	for blocked := false; len(units) > 0; {
		n, first := 1, &units[0]
		for first.err == nil && first.shares && n < len(units) && units[n].err == nil && units[n].shares && units[n].db == first.db {
			n++
		}
		if !blocked && first.err == nil {
			p.runGroup(c, units[:n])
		}
		for _, u := range units[:n] {
			for _, f := range u.files {
				switch {
				case blocked:
					f.Stay()
				case u.err == nil:
					f.Sent(u.db.URL).To(p.success)
				default:
					p.failWithCodes(c, f, u.err)
					blocked = p.rollback.Get() || !dml.IsRefusal(u.err)
				}
			}
		}
		units = units[n:]
	}
}

func (p *sqlPutter) failWithCodes(c *proc.Ctx, f *proc.File, err error) {
	if p.fail(c, f, err); p.rollback.Get() || !dml.IsRefusal(err) {
		return
	}
	code, state := dml.Codes(err)
	if code != 0 {
		f.Set(p.codeAttribute, strconv.Itoa(code))
	}
	if state != "" {
		f.Set(p.stateAttribute, state)
	}
}

// runGroup runs units of one database, and leaves an error in each that is not committed.
func (p *sqlPutter) runGroup(c *proc.Ctx, group []unit) {
	db, settled := group[0].db, 0
	err := dml.Target{DB: db, Dialect: dialect.Of(db.Product)}.Use(c, func(s *dml.Session) error {
		for size := len(group); settled < len(group); {
			part := group[settled:min(settled+size, len(group))]
			refused, err := p.commit(s, part)
			switch {
			case err == nil:
				settled, size = settled+len(part), len(group)
			case p.rollback.Get() && refused > 0 && dml.IsRefusal(err):
				return fmt.Errorf("%s, in the same batch: %w", proc.Quote(part[refused].files[0].Get("filename")), err)
			case p.rollback.Get() || !dml.IsRefusal(err):
				return err
			case refused == 0 || len(part) == 1:
				part[0].err, settled = err, settled+1
			case refused > 0:
				size = refused // those before it are run again and committed, and then it comes first
			default:
				size = len(part) / 2 // the commit itself failed, on a deferred constraint
			}
		}
		return nil
	})
	for i := settled; i < len(group); i++ {
		group[i].err = err
	}
}

// commit runs units in one transaction. With an error it returns which of them was refused, or -1.
func (p *sqlPutter) commit(s *dml.Session, units []unit) (refused int, err error) {
	refused = -1
	// These undo a failed statement and go on. Running the others again would double their rows in a table that has no transactions.
	goesOn := len(units) > 1 && !p.rollback.Get() && (s.DB.Product == database.MySQL || s.DB.Product == database.Oracle)
	work := func() error {
		for i := range units {
			err := p.run(s, &units[i])
			if units[i].err = nil; goesOn && dml.IsRefusal(err) {
				units[i].err = err
			} else if err != nil {
				refused = i
				return err
			}
		}
		return nil
	}
	if p.autoCommit.Get() {
		err = work()
	} else {
		err = s.Transaction(work)
	}
	return refused, err
}

func (p *sqlPutter) run(s *dml.Session, u *unit) error {
	for i, f := range u.files {
		for _, step := range u.steps[i] {
			key, err := s.ExecForKey(step.Statement, step.key)
			if err != nil {
				return u.about(f, err)
			}
			if key.Valid {
				f.Set(p.keyAttribute, key.String)
			}
		}
	}
	return nil
}
