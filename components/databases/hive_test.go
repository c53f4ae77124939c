package databases

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"millrace/components/internal/nettest"
	"millrace/internal/testservers"
	"millrace/proc/proctest"
	"millrace/service/database"
)

// onHive is [testservers.EachDatabase] for Hive. The tests share its one database.
func onHive(t *testing.T, test func(*testing.T, *testservers.Database)) { test(t, hiveDatabase(t)) }

func hiveDatabase(t *testing.T) *testservers.Database {
	server := testservers.Hive(t)
	return &testservers.Database{DB: openPool(t, server.URL(), poolLimits{wait: -1}).DB, Product: database.Hive, URL: server.URL()}
}

// A hiveFlow has a pool, and the processors "put" and "select".
type hiveFlow struct {
	*proctest.Flow
	t *testing.T
}

func newHiveFlow(t *testing.T, url string, selecting map[string]string) hiveFlow {
	f := hiveFlow{proctest.New(t), t}
	f.Add("hive", "org.apache.nifi.dbcp.hive.Hive3ConnectionPool",
		map[string]string{"hive-db-connect-url": url, "hive-db-user": testservers.User, "hive-db-password": testservers.Password})
	f.Add("put", hivePrefix+"PutHive_1_1QL", map[string]string{"Hive Database Connection Pooling Service": "@hive"})
	f.Add("select", hivePrefix+"SelectHive3QL", map[string]string{"hive3-dbcp-service": "@hive"})
	f.Set("select", selecting)
	return f
}

var asCSV = map[string]string{"hive-output-format": "CSV", "csv-header": "false"}

// send runs a FlowFile through a processor, and returns what that has added to the relationship.
func (f hiveFlow) send(to, content string, attributes map[string]string, relationship string) []proctest.FlowFile {
	f.t.Helper()
	f.Put(to, proctest.FlowFile{Content: []byte(content), Attributes: attributes})
	return f.await(to, relationship)
}

// await allows for a busy machine, on which Hive can seem to be away.
func (f hiveFlow) await(processor, relationship string) []proctest.FlowFile {
	f.t.Helper()
	before := len(f.Output(processor, relationship))
	for tries := 0; tries < 10 && len(f.Queued(processor)) > 0; tries++ {
		f.Advance(time.Minute)
		f.RunOnce(processor)
	}
	added := f.Output(processor, relationship)[before:]
	if len(added) == 0 {
		f.t.Fatalf("%s sent nothing to %s, and logged %q", processor, relationship, f.Logs(processor))
	}
	return added
}

func TestHiveKeepsEachValue(t *testing.T) {
	const awkward = " O'Brien \"x\" \\' \\u0041 \\% ?; -- ${system:user.name} /* `\t\r\n  é😀\x00\x01\\"
	columns := []struct {
		declared string
		jdbc     int
		value    string
	}{
		{"TINYINT", -6, "-128"},
		{"SMALLINT", 5, "32767"},
		{"INT", 4, "-2147483648"},
		{"BIGINT", -5, "-9223372036854775808"},
		{"BOOLEAN", 16, "true"},
		{"FLOAT", 7, "0.1"},
		{"DOUBLE", 8, "0.30000000000000004"},
		{"DECIMAL(38,10)", 3, "-1234567890123456789012345678.0123456789"},
		{"STRING", 12, awkward},
		{"STRING", 12, ""},
		{"VARCHAR(9)", 12, "NULL"},
		{"CHAR(2)", 1, "ab"},
		{"BINARY", -2, "\x00\xff'\xc3"},
		{"DATE", 91, "1600-02-29"},
		{"TIMESTAMP", 93, "2024-02-29 10:00:00.123456"},
	}
	var declared, marks []string
	arguments := map[string]string{}
	for i, c := range columns {
		declared, marks = append(declared, fmt.Sprint("c", i, " ", c.declared)), append(marks, "?")
		full, null := fmt.Sprint("hiveql.args.", i+1), fmt.Sprint("hiveql.args.", i+1+len(columns))
		arguments[full+".type"], arguments[null+".type"], arguments[full+".value"] = strconv.Itoa(c.jdbc), strconv.Itoa(c.jdbc), c.value
		if c.declared == "BINARY" {
			arguments[full+".value"], arguments[full+".format"] = hex.EncodeToString([]byte(c.value)), "hex"
		}
	}
	f := newHiveFlow(t, testservers.Hive(t).URL(), nil)
	f.send("put", fmt.Sprintf("DROP TABLE IF EXISTS kinds; CREATE TABLE kinds (%s) STORED AS ORC; INSERT INTO kinds VALUES (%s), (%[2]s)",
		strings.Join(declared, ","), strings.Join(marks, ",")), arguments, "success")
	for _, logical := range []string{"false", "true"} {
		f.Set("select", map[string]string{"use-logical-types": logical})
		rows := avroRows(t, f.send("select", "SELECT * FROM kinds", nil, "success")[0].Content)
		if len(rows) != 2 {
			t.Fatalf("there are %d rows", len(rows))
		}
		for i, c := range columns {
			got := rows[0].Get(i).String()
			switch {
			case c.declared == "BINARY":
				got = string(rows[0].Get(i).Bytes())
			case c.declared == "DATE" && logical == "true":
				got = rows[0].Get(i).Time(time.UTC).Format(time.DateOnly)
			case c.declared == "TIMESTAMP" && logical == "true":
				got = rows[0].Get(i).Time(time.Local).Format("2006-01-02 15:04:05.999999999")
			}
			if got != c.value || rows[0].Get(i).IsNull() || !rows[1].Get(i).IsNull() {
				t.Errorf("logical types %s: %s gives %q and %v, want %q and null", logical, c.declared, got, rows[1].Get(i), c.value)
			}
		}
	}

	const nanoseconds = "SELECT TIMESTAMP '2024-02-29 10:00:00.123456789'"
	if said := f.send("select", nanoseconds, nil, "failure")[0].Attributes["error.message"]; !strings.Contains(said, "six digits") {
		t.Errorf("nanoseconds fail with %s", said)
	}
	f.Set("select", asCSV)
	text := strings.ReplaceAll(awkward, "\x00", "")
	f.Set("select", map[string]string{"hive-query": nanoseconds + ", c7, '${text}', c9, c12, CAST(NULL AS STRING), array(1, 2), map('a', 1) FROM kinds WHERE c4"})
	want := `2024-02-29 10:00:00.123456789,` + columns[7].value + `,"` + strings.ReplaceAll(text, `"`, `""`) + `","",AP8nww==,,"[1,2]","{""a"":1}"` + "\n"
	if got := string(f.send("select", "", map[string]string{"text": text}, "success")[0].Content); got != want {
		t.Errorf("the CSV is %q, want %q", got, want)
	}
}

func TestHiveTransports(t *testing.T) {
	server := testservers.Hive(t)
	secure, web := server.URLOf(t, "tls")+";ssl=true", server.URLOf(t, "http")+";transportMode=http"
	for _, url := range []string{
		server.URLOf(t, "nosasl") + ";auth=noSasl", secure + ";sslTrustStore=/hive.pem", web,
		"jdbc:hive2://127.0.0.1:" + nettest.FreePort(t) + "," + server.Addr(),
	} {
		f := newHiveFlow(t, url, asCSV)
		f.WriteFile("/hive.pem", server.Certificate(t), time.Hour)
		if got := string(f.send("select", "SELECT 7", nil, "success")[0].Content); got != "7\n" {
			t.Errorf("%s gives %q", url, got)
		}
	}
	for url, want := range map[string]string{server.URL(): "refuses the user", web: "401", secure: "sslTrustStore"} {
		_, err := openPool(t, url+";user=stranger", poolLimits{wait: -1}).Connect(t.Context())
		wantError(t, err, want, true)
	}
}

func TestHiveResultsInPieces(t *testing.T) {
	f := newHiveFlow(t, testservers.Hive(t).URL(), map[string]string{
		"hive-output-format": "CSV", "csv-alt-header": "n,tag", "csv-delimiter": "|", "csv-quote": "false",
		"hive-max-rows": "2", "hive-max-frags": "2", "hive-fetch-size": "3",
		"hive-pre-query": "SET hivevar:tag=a; SET hivevar:most=9", "hive-post-query": "DROP TABLE IF EXISTS after_query; CREATE TABLE after_query (a INT)",
	})
	var got []string
	for _, piece := range f.send("select", "SELECT pos, concat(val, '${hivevar:tag}') FROM (SELECT posexplode(split(space(${hivevar:most}), ' '))) s", nil, "success") {
		a := piece.Attributes
		got = append(got, a["filename"], a["fragment.index"], a["fragment.count"], string(piece.Content))
	}
	if want := "input.0.csv 0 2 n|tag\n0|a\n1|a\n input.1.csv 1 2 n|tag\n2|a\n3|a\n"; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
	f.send("select", "SELECT 1, 2, 3", nil, "failure") // more columns than the header has names
	f = newHiveFlow(t, testservers.Hive(t).URL(), nil)
	if empty := f.send("select", "SELECT * FROM after_query", nil, "success")[0]; len(avroRows(t, empty.Content)) > 0 || empty.Attributes["selecthiveql.row.count"] != "0" {
		t.Errorf("an empty table gives %v", empty.Attributes)
	}
}

func TestWhatHiveRefuses(t *testing.T) {
	db := hiveDatabase(t)
	db.Run(t, "CREATE TABLE IF NOT EXISTS refusals (a STRING)")
	f := newHiveFlow(t, db.URL, nil)
	for _, c := range []struct{ processor, statement, relationship, said string }{
		{"select", "SELECT * FROM nowhere", "failure", "nowhere"},
		{"put", "SELECT 1; SELEC 'java.net.ConnectException'", "failure", "statement 2 of 2"},
		{"put", "DROP TABLE refusals; SELECT ?", "failure", "hiveql.args.1.type"},
		{"put", "INSERT INTO refusals SELECT assert_true(rand() < 0)", "retry", "return code"},
	} {
		if said := f.send(c.processor, c.statement, nil, c.relationship)[0].Attributes["error.message"]; !strings.Contains(said, c.said) {
			t.Errorf("%s failed with %s", c.statement, said)
		}
	}
	f.Set("select", map[string]string{"hive3-query-timeout": "1"})
	if said := f.send("select", "SELECT reflect('java.lang.Thread', 'sleep', 600000L)", nil, "failure")[0].Attributes["error.message"]; !strings.Contains(said, "did not answer") {
		t.Errorf("an endless query failed with %s", said)
	}
}

func TestOtherDatabaseProcessorsOnHive(t *testing.T) {
	f := hiveFlow{flowOn(t, hiveDatabase(t)), t}
	f.Add("query", "ExecuteSQL", map[string]string{"Database Connection Pooling Service": "@pool"})
	rows := avroRows(t, f.send("query", "SELECT ? AS name", map[string]string{"sql.args.1.type": "12", "sql.args.1.value": "O'Brien"}, "success")[0].Content)
	if len(rows) != 1 || rows[0].Get(0).String() != "O'Brien" {
		t.Errorf("got %v", rows)
	}
	f.Add("json", "JsonTreeReader", nil)
	f.Add("sql", "PutSQL", map[string]string{"JDBC Connection Pool": "@pool", "SQL Statement": "SELECT 1"})
	f.Add("records", "PutDatabaseRecord", map[string]string{
		"Database Connection Pooling Service": "@pool", "Record Reader": "@json", "Statement Type": "INSERT", "Table Name": "orders",
	})
	for _, processor := range []string{"sql", "records"} {
		if said := f.send(processor, `{"id": 1}`, nil, "failure")[0].Attributes["error.message"]; !strings.Contains(said, "PutHiveQL") {
			t.Errorf("%s failed with %s", processor, said)
		}
	}
}

// killAfter returns an address that leads to the server once, and kills that when it has sent so many bytes.
func killAfter(t *testing.T, server *testservers.Server, size int64) (address string, killed <-chan struct{}) {
	listener, done := nettest.Listen(t), make(chan struct{})
	go func() {
		defer close(done)
		defer server.Kill()
		client, err := listener.Accept()
		if listener.Close(); err != nil {
			return
		}
		defer client.Close()
		if hive, err := net.Dial("tcp", server.Addr()); err == nil {
			defer hive.Close()
			go func() { _, _ = io.Copy(hive, client) }()
			_, _ = io.CopyN(client, hive, size)
		}
	}()
	return listener.Addr().String(), done
}

func TestHiveDiesInTheMiddleOfAResult(t *testing.T) {
	const rows = 20_000
	server := testservers.Hive(t)
	address, killed := killAfter(t, server.Server, rows*50)
	selecting := maps.Clone(asCSV)
	selecting["hive-max-rows"], selecting["hive-fetch-size"] = "1000", "500"
	f := newHiveFlow(t, "jdbc:hive2://"+address+","+server.Addr(), selecting)
	f.Put("select", proctest.FlowFile{Content: fmt.Appendf(nil, "SELECT pos, repeat('x', 100 + pos %% 2) FROM (SELECT posexplode(split(space(%d), ' '))) s", rows-1)})
	f.Put("put", proctest.FlowFile{Content: []byte("SELECT 1")})
	f.RunOnce("select")
	<-killed
	f.RunOnce("put")
	for processor, want := range map[string]string{"select": "is not available", "put": "cannot connect"} {
		if logs := fmt.Sprint(f.Logs(processor)); len(f.Queued(processor)) != 1 || len(f.Outputs(processor)) > 0 || !strings.Contains(logs, want) {
			t.Fatalf("%s has sent %d kinds of output, and logged %s", processor, len(f.Outputs(processor)), logs)
		}
	}
	server.Start(t)
	f.await("put", "success")
	next := 0
	for _, piece := range f.await("select", "success") {
		for line := range strings.Lines(string(piece.Content)) {
			if next++; !strings.HasPrefix(line, fmt.Sprint(next-1, ",")) {
				t.Fatalf("row %d is %s", next, line)
			}
		}
	}
	if next != rows {
		t.Errorf("there are %d rows", next)
	}
}

func TestInvalidHivePools(t *testing.T) {
	for _, c := range []struct{ property, value, want string }{
		{"Kerberos Principal", "nifi@MILL", "Kerberos"},
		{"kerberos-principal", "nifi@MILL", "Kerberos"},
		{"kerberos-credentials-service", "keytabs", "Kerberos"},
		{"hive-config-resources", "/hive-site.xml", "Kerberos"},
		{"hive-db-connect-url", "jdbc:hive2://localhost/;principal=hive/_HOST@MILL", "Kerberos"},
		{"hive-db-connect-url", "jdbc:postgresql://localhost/shop", "must start with jdbc:hive2://"},
	} {
		f := proctest.New(t)
		f.WriteFile("/hive-site.xml", []byte("<configuration><property><name>hive.server2.authentication</name><value>KERBEROS</value></property></configuration>"), time.Hour)
		properties := map[string]string{"hive-db-connect-url": "jdbc:hive2://localhost"}
		properties[c.property] = c.value
		f.Add("hive", "HiveConnectionPool", properties)
		if got := fmt.Sprint(f.Problems("hive")); !strings.Contains(got, c.want) {
			t.Errorf("%s=%s gives %s", c.property, c.value, got)
		}
	}
}

func TestHiveBatchSize(t *testing.T) {
	for _, c := range []struct {
		size, rollback         string
		passed, failed, queued int
	}{{"1", "false", 1, 0, 4}, {"4", "false", 3, 1, 1}, {"100", "false", 4, 1, 0}, {"100", "true", 2, 0, 3}} {
		f := newHiveFlow(t, testservers.Hive(t).URL(), nil)
		f.Set("put", map[string]string{"hive-batch-size": c.size, "rollback-on-failure": c.rollback})
		for _, statement := range []string{"SET a=1", "SET a=2", "SELEC 3", "SET a=4", "SET a=5"} {
			f.Put("put", proctest.FlowFile{Content: []byte(statement)})
		}
		f.RunOnce("put")
		passed, failed, queued := len(f.Output("put", "success")), len(f.Output("put", "failure")), len(f.Queued("put"))
		if passed != c.passed || failed != c.failed || queued != c.queued {
			t.Errorf("%+v: %d passed, %d failed and %d are queued", c, passed, failed, queued)
		}
	}
}

func TestHiveCSVHeaderHasAFieldForEachColumn(t *testing.T) {
	f := newHiveFlow(t, testservers.Hive(t).URL(), map[string]string{"hive-output-format": "CSV"})
	got := string(f.send("select", "SELECT 1 AS `net, EUR`, 2 AS `5\"`, 3 AS plain", nil, "success")[0].Content)
	if want := `"net, eur","5""",plain` + "\n1,2,3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestJSONToHive(t *testing.T) {
	db := hiveDatabase(t)
	db.Run(t, "DROP TABLE IF EXISTS from_json")
	db.Run(t, "CREATE TABLE from_json (id TINYINT, full_name STRING, code VARCHAR(2), price DECIMAL(4,2), ratio FLOAT, paid BOOLEAN, placed TIMESTAMP, tags ARRAY<INT>)"+
		" PARTITIONED BY (day DATE) STORED AS ORC")
	f := newHiveFlow(t, db.URL, asCSV)
	f.Add("convert", "ConvertJSONToSQL", map[string]string{
		"JDBC Connection Pool": "@hive", "Statement Type": "INSERT", "Table Name": "${table}", "jts-sql-param-attr-prefix": "hiveql",
	})
	table := map[string]string{"table": "default.From_JSON"}
	made := f.send("convert", `{"day": "2024-02-29", "ID": -128, "fullName": "O'Brien; ?", "code": "éé", "price": 99.99, "ratio": null, "paid": true,
		"placed": "2024-02-29T10:00:00.5"}`, table, "sql")[0]
	f.Put("put", proctest.FlowFile{Content: made.Content, Attributes: made.Attributes})
	f.await("put", "success")
	got := string(f.send("select", "SELECT * FROM from_json", nil, "success")[0].Content)
	if want := `-128,"O'Brien; ?","éé",99.99,,true,2024-02-29 10:00:00.5,,2024-02-29` + "\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for object, want := range map[string]string{
		`{"id": 128}`: "tinyint", `{"code": "abc"}`: "varchar(2)", `{"price": 100}`: "decimal(4,2)", `{"price": 99.995}`: "decimal(4,2)",
		`{"ratio": 1e39}`: "float", `{"tags": [1]}`: "array<int>", `{"id": 1, "other": 1}`: "other",
	} {
		if said := f.send("convert", object, table, "failure")[0].Attributes["error.message"]; !strings.Contains(said, want) {
			t.Errorf("%s failed with %s", object, said)
		}
	}
	f.send("convert", `[{"price": 0}, {"price": 0.001}, {"price": -1.005}, {"price": "12"}, {"code": 12}]`, table, "sql")
	for _, name := range []string{"nowhere", "${hivevar:x}"} {
		if said := f.send("convert", `{"id": 1}`, map[string]string{"table": name}, "failure")[0].Attributes["error.message"]; !strings.Contains(said, name) {
			t.Errorf("%s failed with %s", name, said)
		}
	}
}
