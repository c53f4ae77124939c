package databases

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	_ "millrace/components/recordops"
	"millrace/internal/testservers"
	"millrace/proc/proctest"
)

// loading returns a flow in which "put" writes JSON to the table t.
func loading(t *testing.T, db *testservers.Database, verb string, more map[string]string) *proctest.Flow {
	f := flowOn(t, db)
	f.Add("json", "JsonTreeReader", nil)
	properties := map[string]string{"Record Reader": "@json", "Database Connection Pooling Service": "@pool", "Statement Type": verb, "Table Name": "t"}
	maps.Copy(properties, more)
	f.Add("put", "PutDatabaseRecord", properties)
	return f
}

// refusalOf runs one FlowFile through "put", and returns why it failed, if it did.
func refusalOf(t *testing.T, f *proctest.Flow, content string) string {
	t.Helper()
	before, failedBefore := len(f.Output("put", "success")), len(f.Output("put", "failure"))
	f.Put("put", proctest.FlowFile{Content: []byte(content)})
	f.Run()
	if failed := f.Output("put", "failure"); len(failed) > failedBefore {
		return failed[len(failed)-1].Attributes["error.message"]
	}
	if len(f.Output("put", "success")) == before {
		t.Fatalf("it went nowhere: %q", f.Logs("put"))
	}
	return ""
}

func wantTable(t *testing.T, db *testservers.Database, query string, want ...string) {
	t.Helper()
	if got := db.Rows(t, query); !slices.Equal(got, want) {
		t.Errorf("%s gives\n%q, and not\n%q", query, got, want)
	}
}

func productOf(db *testservers.Database) string { return strings.Split(db.URL, ":")[1] }

func TestValuesReachTheirColumns(t *testing.T) {
	type column struct{ kind, json, read, want string }
	const uuid = "0b7e5c1a-9f3d-4c2b-8a6e-1d2c3b4a5f60"
	all := []column{
		{"bigint", `-9223372036854775808`, "%s", "-9223372036854775808"},
		{"int", `" 1e3 "`, "%s", "1000"},
		{"int", `""`, "%s", "NULL"},
		{"text", `"a\\N\t\n\r'\"\\.😀"`, "%s", "a\\N\t\n\r'\"\\.😀"},
		{"text", `""`, "%s", ""},
		{"text", `1.10`, "%s", "1.10"},
		{"text", `{"a":[1,"b"]}`, "%s", `{"a":[1,"b"]}`},
		{"double precision", `0.1`, "%s", "0.1"},
		{"boolean", `"Yes"`, "CASE WHEN %s THEN 'y' END", "y"},
		{"date", `"2024-02-29"`, "CAST(%s AS char(10))", "2024-02-29"},
	}
	byProduct := map[string][]column{
		"sqlite": {
			{"decimal(9,2)", `12.25`, "%s", "12.25"},
			{"text", `12345678901234567890.123456789`, "%s", "12345678901234567890.123456789"},
			{"timestamp", `"2024-03-31T02:30:00.123456"`, "%s || ''", "2024-03-31 02:30:00.123456"},
			{"blob", `"00ff"`, "hex(%s)", "00FF"},
			{"blob", `""`, "typeof(%s)", "blob"},
			{"", `7`, "typeof(%s)", "integer"},
		},
		"postgresql": {
			{"numeric", `12345678901234567890.123456789`, "%s", "12345678901234567890.123456789"},
			{"numeric(20)", `18446744073709551615`, "%s", "18446744073709551615"},
			{"float8", `"NaN"`, "%s", "NaN"},
			{"timestamp", `"2024-03-31T02:30:00.123456"`, "%s::text", "2024-03-31 02:30:00.123456"},
			{"timestamptz", `"2024-02-29T10:00:00.000001+05:30"`, "(%s AT TIME ZONE 'UTC')::text", "2024-02-29 04:30:00.000001"},
			{"timestamptz", `1709200800123`, "extract(epoch FROM %s)", "1709200800.123000"},
			{"timestamptz", `"infinity"`, "%s::text", "infinity"},
			{"date", `"0000-01-01"`, "%s::text", "0001-01-01 BC"},
			{"time", `"23:59:59.5"`, "%s", "23:59:59.5"},
			{"interval", `"1 day"`, "%s::text", "1 day"},
			{"uuid", `"` + uuid + `"`, "%s", uuid},
			{"jsonb", `{"a":[1.10,null]}`, "%s", `{"a": [1.10, null]}`},
			{"json", `"{\"a\": 1}"`, "%s", `{"a": 1}`},
			{"text[]", `["a,\"b\\","NULL",null,""]`, "to_json(%s)", `["a,\"b\\","NULL",null,""]`},
			{"int[]", `[[1,2],[3,null]]`, "%s::text", "{{1,2},{3,NULL}}"},
			{"text[]", `"[\"a,b\", null]"`, "%s::text", `{"a,b",NULL}`},
			{"int[]", `"[0:1]={1,2}"`, "%s::text", "[0:1]={1,2}"},
			{"bytea[]", `["00ff"]`, "encode(%s[1], 'hex')", "00ff"},
			{"bytea", `[0,-1,92]`, "encode(%s, 'hex')", "00ff5c"},
			{"bit(1)", `true`, "%s", "1"},
		},
		"mysql": {
			{"decimal(40,9)", `12345678901234567890.123456789`, "%s", "12345678901234567890.123456789"},
			{"bigint unsigned", `18446744073709551615`, "%s", "18446744073709551615"},
			{"bit(64)", `18446744073709551615`, "hex(%s)", "FFFFFFFFFFFFFFFF"},
			{"bit(1)", `false`, "%s + 0", "0"},
			{"datetime(6)", `"2024-03-31T02:30:00.123456"`, "%s", "2024-03-31 02:30:00.123456"},
			{"year", `"2024-01-01"`, "%s", "2024"},
			{"time", `"100:00:00"`, "%s", "100:00:00"},
			{"uuid", `"` + uuid + `"`, "%s", uuid},
			{"json", `{"a":[1.10]}`, "%s", `{"a":[1.10]}`},
			{"varbinary(9)", `"00ff"`, "hex(%s)", "00FF"},
		},
	}
	for _, verb := range []string{"INSERT", "UPSERT"} {
		t.Run(verb, func(t *testing.T) {
			testservers.EachDatabase(t, func(t *testing.T, db *testservers.Database) {
				columns, definitions, fields := slices.Concat(all, byProduct[productOf(db)]), "", ""
				for i, c := range columns {
					definitions += fmt.Sprintf(", c%d %s", i, c.kind)
					fields += fmt.Sprintf(`,"c%d":%s`, i, c.json)
				}
				db.Run(t, "CREATE TABLE t (id int PRIMARY KEY"+definitions+")")
				f := loading(t, db, verb, map[string]string{"Binary String Format": "Hexadecimal"})
				if why := refusalOf(t, f, `{"id":1`+fields+`}{"id":2}`); why != "" {
					t.Fatal(why)
				}
				for i, c := range columns {
					wantTable(t, db, "SELECT "+fmt.Sprintf(c.read, fmt.Sprint("c", i))+" FROM t WHERE id = 1", c.want)
					wantTable(t, db, fmt.Sprintf("SELECT c%d FROM t WHERE id = 2", i), "NULL")
				}
			})
		})
	}
}

func TestSQLiteDoesNotRoundADecimal(t *testing.T) {
	db := testservers.SQLite(t)
	db.Run(t, "CREATE TABLE t (n decimal(30,9))")
	if why := refusalOf(t, loading(t, db, "INSERT", nil), `{"n":12345678901234567890.123456789}`); !strings.Contains(why, "more digits than SQLite keeps") {
		t.Error(why)
	}
}

func TestANumberThatIsNoMillisecondsIsNoTime(t *testing.T) {
	inZone(t, time.UTC)
	db := testservers.SQLite(t)
	db.Run(t, "CREATE TABLE t (day date, at timestamp)")
	f := loading(t, db, "INSERT", nil)
	for content, want := range map[string]string{
		`{"day":20200102}`: "yyyyMMdd,", `{"day":"18263"}`: "days", `{"at":1700000000}`: "like seconds", `{"at":1700000000.5}`: "like seconds",
		`{"at":"20200102030405"}`: "yyyyMMddHHmmss", `{"at":1700000000123456}`: "microseconds",
	} {
		if why := refusalOf(t, f, content); !strings.Contains(why, want) {
			t.Errorf("%s: %q", content, why)
		}
	}
	if why := refusalOf(t, f, `{"day":86400000,"at":1000} {"day":1700000000123,"at":-0.5} {"day":0,"at":253402300799000}`); why != "" {
		t.Fatal(why)
	}
	wantTable(t, db, "SELECT day || ' ' || at FROM t", "1970-01-02 1970-01-01 00:00:01", "2023-11-14 1969-12-31 23:59:59.9995", "1970-01-01 9999-12-31 23:59:59")
}

func TestALaxServerCutsNothingShort(t *testing.T) {
	db := testservers.MariaDB(t)
	db.Run(t, "CREATE TABLE t (code varchar(3)); SET GLOBAL sql_mode = ''")
	defer db.Run(t, "SET GLOBAL sql_mode = DEFAULT")
	if why := refusalOf(t, loading(t, db, "INSERT", nil), `{"code":"abcd"}`); !strings.Contains(why, "too long") {
		t.Error(why)
	}
}

func TestARefusalNamesItsRecordAndColumn(t *testing.T) {
	for _, verb := range []string{"INSERT", "UPSERT"} {
		t.Run(verb, func(t *testing.T) {
			testservers.EachDatabase(t, func(t *testing.T, db *testservers.Database) {
				db.Run(t, "CREATE TABLE t (id int PRIMARY KEY, code varchar(3), qty smallint NOT NULL)")
				f := loading(t, db, verb, map[string]string{"Maximum Batch Size": "400"})
				with := func(odd string) string {
					var text strings.Builder
					for i := 1; i <= 900; i++ {
						if i == 777 {
							fmt.Fprintf(&text, `{"id":777,%s}`, odd)
						} else {
							fmt.Fprintf(&text, `{"id":%d,"code":"abc","qty":1}`, i)
						}
					}
					return text.String()
				}
				bad := map[string]string{`"qty":null`: "qty"}
				if db.Server != nil {
					bad[`"qty":99999`], bad[`"qty":1,"code":"abcd"`] = "qty", "code"
				}
				for odd, column := range bad {
					if why := refusalOf(t, f, with(odd)); !strings.HasPrefix(why, "record 777") || !strings.Contains(why, column) {
						t.Errorf("%s: %s", odd, why)
					}
				}
				wantTable(t, db, "SELECT count(*) FROM t", "0")
				if why := refusalOf(t, f, with(`"qty":2`)); why != "" {
					t.Fatal(why)
				}
				wantTable(t, db, "SELECT count(*), sum(id), sum(qty) FROM t", "900|405450|901")
			})
		})
	}
}

func TestWhatCopyWouldBypassStillApplies(t *testing.T) {
	for name, setup := range map[string]string{
		"a rule":    "CREATE TABLE t (n int); CREATE RULE r AS ON INSERT TO t DO INSTEAD INSERT INTO seen VALUES (new.n)",
		"a view":    "CREATE VIEW t AS SELECT * FROM seen",
		"a trigger": "CREATE TABLE t (n int); CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen SELECT count(*) FROM t; RETURN NULL; END'; CREATE TRIGGER g AFTER INSERT ON t EXECUTE FUNCTION f()",
		"row security": `CREATE ROLE loader; ALTER TABLE seen RENAME TO t; CREATE VIEW seen AS SELECT * FROM t; GRANT ALL ON t TO loader;
			ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (n < 9)`,
	} {
		t.Run(name, func(t *testing.T) {
			db := testservers.Postgres(t)
			db.Run(t, "CREATE TABLE seen (n int); "+setup)
			f := loading(t, db, "INSERT", nil)
			if name == "row security" {
				f.Set("put", map[string]string{"Pre-Processing SQL": "SET LOCAL ROLE loader"})
			}
			if why := refusalOf(t, f, `{"n":1}{"n":2}`); why != "" {
				t.Fatal(why)
			}
			wantTable(t, db, "SELECT n FROM seen ORDER BY 1", "1", "2")
		})
	}
}

func TestAChangedTableIsReadAgain(t *testing.T) {
	testservers.EachDatabase(t, func(t *testing.T, db *testservers.Database) {
		f := loading(t, db, "INSERT", map[string]string{"Unmatched Field Behavior": "Ignore Unmatched Fields"})
		f.Start()
		for i, step := range [][3]string{
			{"CREATE TABLE t (a int)", `{"a":1,"b":2}`, "1"},
			{"DELETE FROM t; ALTER TABLE t ADD b int", `{"a":1,"b":2}`, "1|2"},
			{"DROP TABLE t; CREATE TABLE t (a text, b int)", `{"a":"x","b":2}`, "x|2"},
		} {
			db.Run(t, step[0])
			f.Put("put", proctest.FlowFile{Content: []byte(step[1])})
			f.Advance(time.Second)
			wantTable(t, db, fmt.Sprint("SELECT * FROM t AS uncached", i), step[2])
		}
	})
}

func TestLoadingThroughATemporaryTable(t *testing.T) {
	for name, open := range map[string]func(testing.TB) *testservers.Database{"SQLite": testservers.SQLite, "PostgreSQL": testservers.Postgres} {
		t.Run(name, func(t *testing.T) {
			db := open(t)
			db.Run(t, "CREATE TABLE kept (n int)")
			f := loading(t, db, "INSERT", map[string]string{
				"Pre-Processing SQL": "CREATE TEMPORARY TABLE t (n int)", "Post-Processing SQL": "INSERT INTO kept SELECT sum(n) FROM t; DROP TABLE t"})
			f.Set("pool", map[string]string{"Maximum Idle Connections": "0"})
			f.Put("put", proctest.FlowFile{Content: []byte(`{"n":1}{"n":2}`)})
			f.Put("put", proctest.FlowFile{Content: []byte(`{"n":4}`)})
			f.Run()
			wantTable(t, db, "SELECT n FROM kept ORDER BY 1", "3", "4")
		})
	}
}

func TestACreatedTableHoldsItsRecords(t *testing.T) {
	const schema = `{"type":"record","name":"r","fields":[{"name":"key","type":"string"},{"name":"big","type":"long"},{"name":"flag","type":"boolean"},
		{"name":"money","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":4}},{"name":"tags","type":{"type":"array","items":"string"}},
		{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"day","type":{"type":"int","logicalType":"date"}},
		{"name":"id","type":{"type":"string","logicalType":"uuid"}},{"name":"more","type":{"type":"map","values":"int"}},{"name":"raw","type":["null","bytes"]}]}`
	const rest = `"big":9007199254740993,"flag":true,"money":12345678901234567890.1234,"tags":["a"],"at":1709200800123,"day":1709200800123,
		"id":"0b7e5c1a-9f3d-4c2b-8a6e-1d2c3b4a5f60","more":{"a":1},"raw":[0,1]}`
	testservers.EachDatabase(t, func(t *testing.T, db *testservers.Database) {
		f := loading(t, db, "UPSERT", nil)
		f.Set("json", map[string]string{"Schema Access Strategy": "schema-text-property", "Schema Text": schema})
		f.Add("fit", "UpdateDatabaseTable", map[string]string{"Record Reader": "@json", "Database Connection Pooling Service": "@pool",
			"Table Name": "t", "Create Table Strategy": "Create If Not Exists", "Primary Key Fields": "key"})
		f.Connect("fit", "success", "put")
		f.Put("fit", proctest.FlowFile{Content: []byte(`{"key":"a",` + rest + `{"key":"A",` + rest)})
		f.Run()
		row := "9007199254740993|12345678901234567890.1234|0b7e5c1a-9f3d-4c2b-8a6e-1d2c3b4a5f60"
		if wantTable(t, db, "SELECT big, money, id FROM t WHERE flag", row, row); t.Failed() {
			t.Log(f.Logs("fit"), f.Logs("put"))
		}
	})
}

func TestASlowStatementGoesToRetry(t *testing.T) {
	db := testservers.Postgres(t)
	f := loading(t, db, "INSERT", map[string]string{"Pre-Processing SQL": "SELECT pg_sleep(600)", "Max Wait Time": "100 ms"})
	f.Put("put", proctest.FlowFile{Content: []byte(`{"n":1}`)})
	f.Run()
	if out := f.Output("put", "retry"); len(out) != 1 || !strings.Contains(out[0].Attributes["putdatabaserecord.error"], "time limit of 100ms") {
		t.Errorf("%v %q", out, f.Logs("put"))
	}
}

func TestGeneratedKeysAndErrorCodes(t *testing.T) {
	testservers.EachDatabase(t, func(t *testing.T, db *testservers.Database) {
		db.Run(t, "CREATE TABLE t (id "+map[string]string{"sqlite": "integer", "postgresql": "serial", "mysql": "int auto_increment"}[productOf(db)]+" PRIMARY KEY, n int NOT NULL)")
		f := flowOn(t, db)
		f.Add("put", "PutSQL", map[string]string{"JDBC Connection Pool": "@pool", "Obtain Generated Keys": "true"})
		for _, sql := range []string{"INSERT INTO t (n) VALUES (1); -- one", "INSERT INTO t (n) VALUES (NULL)", "INSERT INTO t (n) VALUES (2)", "UPDATE t SET n = n"} {
			f.Put("put", proctest.FlowFile{Content: []byte(sql)})
		}
		f.Run()
		var keys []string
		for _, out := range f.Output("put", "success") {
			keys = append(keys, out.Attributes["sql.generated.key"])
		}
		if want := append(db.Rows(t, "SELECT id FROM t ORDER BY n"), ""); len(want) != 3 || !slices.Equal(keys, want) {
			t.Errorf("the keys are %q, and not %q", keys, want)
		}
		failed := f.Output("put", "failure")[0].Attributes
		if got := failed["error.code"] + "/" + failed["error.sql.state"]; got != map[string]string{"sqlite": "19/", "postgresql": "/23502", "mysql": "1048/23000"}[productOf(db)] {
			t.Error(got)
		}
	})
}

func TestADeferredConstraintFailsOnlyItsFlowFile(t *testing.T) {
	db := testservers.Postgres(t)
	db.Run(t, "CREATE TABLE t (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	f := flowOn(t, db)
	f.Add("put", "PutSQL", map[string]string{"JDBC Connection Pool": "@pool"})
	for _, n := range []string{"1", "2", "3", "2", "4"} {
		f.Put("put", proctest.FlowFile{Content: []byte("INSERT INTO t VALUES (" + n + ")")})
	}
	f.Run()
	wantTable(t, db, "SELECT n FROM t ORDER BY 1", "1", "2", "3", "4")
	if n := len(f.Output("put", "failure")); n != 1 {
		t.Errorf("%d failed", n)
	}
}

func TestAScriptMayBeginWithAByteOrderMark(t *testing.T) {
	db := testservers.Postgres(t)
	db.Run(t, "CREATE TABLE t (n int)")
	f := flowOn(t, db)
	f.Add("put", "PutSQL", map[string]string{"JDBC Connection Pool": "@pool"})
	f.Put("put", proctest.FlowFile{Content: []byte("\uFEFFINSERT INTO t VALUES (1)")})
	f.Run()
	wantTable(t, db, "SELECT n FROM t", "1")
}

// Each writer keeps its FlowFiles queued, and then writes them in their order.
func TestWritersWaitForTheDatabase(t *testing.T) {
	test := func(t *testing.T, db *testservers.Database, pool map[string]string, away, back func()) {
		db.Run(t, "CREATE TABLE t (n int, turn "+map[string]string{"sqlite": "integer", "postgresql": "serial", "mysql": "int auto_increment"}[productOf(db)]+" PRIMARY KEY, who varchar(9))")
		f := loading(t, db, "INSERT", nil)
		f.Set("pool", pool)
		f.Add("sql", "PutSQL", map[string]string{"JDBC Connection Pool": "@pool", "SQL Statement": "INSERT INTO t (n, who) VALUES (${n}, 'sql')", "Batch Size": "2"})
		f.Add("sink", "DatabaseRecordSink", map[string]string{"Database Connection Pooling Service": "@pool", "Table Name": "t"})
		f.Add("send", "PutRecord", map[string]string{"Record Reader": "@json", "Record Destination Service": "@sink"})
		writers := []string{"put", "sql", "send"}
		feed := func(numbers ...int) {
			for _, n := range numbers {
				for _, who := range writers {
					f.Put(who, proctest.FlowFile{Attributes: map[string]string{"n": fmt.Sprint(n)}, Content: fmt.Appendf(nil, `{"n":%d,"who":%q}`, n, who)})
				}
			}
		}
		f.Start()
		feed(1)
		f.Advance(10 * time.Second)
		away()
		feed(2, 3, 4)
		f.Advance(3 * time.Second)
		for _, who := range writers {
			if queued := len(f.Queued(who)); queued != 3 {
				t.Errorf("%s has %d queued: %q", who, queued, f.Logs(who))
			}
		}
		back()
		feed(5)
		f.Advance(10 * time.Second)
		for _, who := range writers {
			wantTable(t, db, "SELECT n FROM t WHERE who = '"+who+"' ORDER BY turn", "1", "2", "3", "4", "5")
		}
	}
	t.Run("SQLite", func(t *testing.T) {
		db := testservers.SQLite(t)
		db.SetMaxOpenConns(1)
		test(t, db, map[string]string{"Database Connection URL": db.URL + "?busy_timeout=0"}, func() { db.Run(t, "BEGIN EXCLUSIVE") }, func() { db.Run(t, "COMMIT") })
	})
	for name, own := range map[string]func(testing.TB) *testservers.Database{"PostgreSQL": testservers.OwnPostgres, "MariaDB": testservers.OwnMariaDB} {
		t.Run(name, func(t *testing.T) {
			db := own(t)
			db.SetMaxIdleConns(0)
			test(t, db, nil, db.Server.Kill, func() { db.Server.Start(t) })
		})
	}
}

func BenchmarkCSVToPostgres(b *testing.B) {
	const rows = 50_000
	db := testservers.Postgres(b)
	db.Run(b, "CREATE TABLE t (id int, customer text, city text, qty int, price numeric(9,2), paid boolean, day date)")
	content := []byte("id,customer,city,qty,price,paid,day\n")
	for i := range rows {
		content = fmt.Appendf(content, "%d,customer-%d,\"Portland, Oregon\",%d,%d.25,true,2025-03-%02d\n", i, i*7, i%500, i%999, i%28+1)
	}
	f := proctest.New(b)
	f.Add("pool", "DBCPConnectionPool", db.Pool())
	f.Add("csv", "CSVReader", nil)
	f.Add("put", "PutDatabaseRecord", map[string]string{"Record Reader": "@csv", "Database Connection Pooling Service": "@pool", "Statement Type": "INSERT", "Table Name": "t"})
	for b.Loop() {
		f.Put("put", proctest.FlowFile{Content: content})
		f.Run()
	}
	if got := db.Rows(b, "SELECT count(*) FROM t")[0]; got != fmt.Sprint(b.N*rows) {
		b.Fatalf("the table has %s rows", got)
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}
