package databases

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"millrace/components/databases/hive"
	"millrace/components/databases/sqltext"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/service/database"
)

func init() {
	proc.Register(hivePrefix+"SelectHiveQL", selectHiveQL, hivePrefix+"SelectHive3QL", hivePrefix+"SelectHive_1_1QL")
}

type hiveSelector struct {
	hiveSpec
	before, query, after     *proc.PerFile[string]
	fetchSize, mostFragments *proc.PerFile[int]
	pieces                   piecesSpec
	format                   *hiveFormat
	success                  *proc.Rel
}

func selectHiveQL(s *proc.Spec) proc.Run {
	s.Doc("Runs a HiveQL query, and writes its result as Avro or CSV. It also stands for SelectHive3QL and SelectHive_1_1QL." + hiveGuide)
	h := &hiveSelector{hiveSpec: declareHive(s)}
	h.before = s.String("hive-pre-query").Label("HiveQL Pre-Query").Optional().
		Doc("Statements to run first in the same session, such as SET, separated by semicolons.").PerFile()
	h.query = s.String("hive-query").Label("HiveQL Select Query").Optional().
		Doc("The query. Without it, the input's content is. Each ? takes the value of hiveql.args.N.value, as the JDBC type in hiveql.args.N.type. " +
			"What an expression gives inside a string stays text.").PerFile()
	h.after = s.String("hive-post-query").Label("HiveQL Post-Query").Optional().Doc("Statements to run after the result has been read.").PerFile()
	count := func(name, label, doc string) *proc.PerFile[int] {
		return s.Int(name).Label(label).Default("0").Check(proc.AtLeast(0)).Doc(doc).PerFile()
	}
	h.fetchSize = count("hive-fetch-size", "Fetch Size", "The most rows to ask for at a time. With 0 it is as many as make about 2 MB.")
	h.pieces.rows = count("hive-max-rows", "Max Rows Per Flow File", "Cut a result into FlowFiles of so many rows. With 0 it is one.")
	h.mostFragments = count("hive-max-frags", "Maximum Number of Fragments", "Leave out the rows after so many FlowFiles. With 0 there is no limit.")
	h.format = declareHiveFormat(s)
	h.success = s.Rel("success", "The result. An input ends here.")
	s.Failure("failure", "The input, if Hive refuses a statement. While the server is away it stays queued instead.").Penalizes()
	s.Writes("filename", "The input's, or else the first FlowFile's own, with the piece's number and .avro or .csv after it.")
	s.Writes("selecthiveql.row.count", "The number of rows in the FlowFile.")
	declareTimes(s, "selecthiveql")
	declareFragments(s, "Max Rows Per Flow File")
	return eitherWay(h.run)
}

func (h *hiveSelector) run(c *proc.Ctx, to outlet) error {
	attributes := to.scope(c)
	r, err := h.connect(c, attributes)
	if err != nil {
		return err
	}
	defer r.close()
	query, err := h.queryText(r.db, to.input, attributes)
	if err != nil {
		return err
	}
	before, err := sqltext.FromProperty(r.db.Product, h.before, attributes)
	if err != nil {
		return err
	}
	after, err := sqltext.FromProperty(r.db.Product, h.after, attributes)
	if err != nil {
		return err
	}
	fetchSize, err := h.fetchSize.For(attributes)
	if err != nil {
		return err
	}
	r.ctx = hive.WithFetchSize(r.ctx, fetchSize)
	w, err := h.pieces.start(c, to, r, &h.format.resultFormat)
	if err != nil {
		return err
	}
	r.spoiled = !before.IsEmpty() // until the statements that undo them have run
	if err = runScript(r, h.before.Name(), before); err != nil {
		return err
	}
	if err = h.writeResult(w, query); err != nil {
		return err
	}
	if err = w.runLast(h.after.Name(), after); err != nil {
		return err
	}
	if r.spoiled = false; to.input != nil {
		to.input.Drop()
	}
	return nil
}

func (h *hiveSelector) queryText(db *database.DB, input *proc.File, attributes el.Scope) (text sqltext.Text, err error) {
	switch {
	case h.query.IsSet():
		text, err = sqltext.FromProperty(db.Product, h.query, attributes)
	case input == nil:
		err = fmt.Errorf("there is no query to run. Set %q, or connect an input that holds one", h.query.Name())
	default:
		text, err = contentAsSQL(db.Product, input, h.charset.Get())
	}
	if err != nil {
		return text, err
	}
	statements := text.In(db.Zone).ArgumentsFrom(hiveArguments).Split()
	if len(statements) != 1 {
		return text, fmt.Errorf("the query has %d statements, and must have one. Any others belong in %q", len(statements), h.before.Name())
	}
	return statements[0], nil
}

func (h *hiveSelector) writeResult(w *pieces, query sqltext.Text) error {
	statement, err := query.Bind(w.scope(w.c))
	if err != nil {
		return err
	}
	most, err := h.mostFragments.For(w.scope(w.c))
	if err != nil {
		return err
	}
	began := w.c.Now()
	result, err := w.reading.query(statement)
	if err != nil {
		return err
	}
	executed := w.c.Now().Sub(began)
	if len(result.Columns) == 0 {
		return errors.New("Hive has run the statement, and it gives no result. Use PutHiveQL for such a one")
	}
	if err = w.begin(result, result.Columns, ""); err != nil {
		return err
	}
	tables, name := h.tables(query), ""
	for w.made == 0 || w.more() && w.made != most {
		began = w.c.Now()
		f, count, err := w.next()
		if err != nil {
			return err
		}
		name = cmp.Or(name, f.Get("filename"))
		f.Set("filename", fmt.Sprintf("%s.%d.%s", name, w.made-1, strings.ToLower(h.format.kind.Get()))).SetInt("selecthiveql.row.count", int64(count))
		setTimes(f, "selecthiveql", executed, w.c.Now().Sub(began))
		setAll(f, tables)
		f.To(h.success)
	}
	w.finish()
	return w.reading.finish()
}
