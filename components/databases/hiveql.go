package databases

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"millrace/components/databases/sqltext"
	"millrace/proc"
	"millrace/service/database"
)

const (
	hivePrefix    = "org.apache.nifi.processors.hive."
	hiveArguments = "hiveql.args"
)

// hiveSpec is what SelectHiveQL and PutHiveQL share.
type hiveSpec struct {
	readSpec
	charset       *proc.Prop[encoding.Encoding]
	read, written string // attributes
}

func declareHive(s *proc.Spec) hiveSpec {
	s.Stable().TestedAgainst(testedHive).Tags("hadoop", "sql", "hiveql", "retired")
	var h hiveSpec
	h.pool = proc.Use[database.Pool](s, "hive3-dbcp-service").Was("Hive Database Connection Pooling Service").Doc("The HiveConnectionPool.")
	h.timeout = proc.Parsed(s, "hive3-query-timeout", parseSeconds).Label("Query Timeout").Default("0").
		Doc("The seconds after which a statement is cancelled. With 0 there is no limit.").PerFile()
	h.charset = s.Charset("hive3-charset").Label("Character Set").Was("hive-charset").Default("UTF-8").Doc("That of statements in a FlowFile's content.")
	h.read = s.Writes("query.input.tables", "The tables that were read, with commas between.")
	h.written = s.Writes("query.output.tables", "Those that were made or changed.")
	return h
}

func parseSeconds(text string) (time.Duration, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, errors.New("which is not a whole number of seconds")
	}
	return time.Duration(n) * time.Second, nil
}

// tables returns the attributes that name the tables of some statements.
func (h hiveSpec) tables(statements ...sqltext.Text) map[string]string {
	names := map[string][]string{}
	for _, statement := range statements {
		read, written := statement.Tables()
		names[h.read], names[h.written] = append(names[h.read], read...), append(names[h.written], written...)
	}
	attributes := map[string]string{}
	for attribute, list := range names {
		if slices.Sort(list); len(list) > 0 {
			attributes[attribute] = strings.Join(slices.Compact(list), ",")
		}
	}
	return attributes
}

func setAll(f *proc.File, attributes map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		f.Set(name, attributes[name])
	}
}
