package sql

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"millrace/lang/memory"
	"millrace/lang/spill"
	"millrace/record"
	"millrace/record/avroschema"
)

const people = `{"id":1,"name":"Ada","home":{"city":"Oslo"},"v":1,"big":9223372036854775807} {"id":2,"name":"Bo","v":"x","big":9223372036854775807}`

// In these queries, ‸ stands before the place that the error must name.
func checkFault(t *testing.T, marked, message string, err error) {
	t.Helper()
	before, _, _ := strings.Cut(marked, "‸")
	line, column := 1+strings.Count(before, "\n"), 1+len([]rune(before[strings.LastIndex(before, "\n")+1:]))
	if e, ok := errors.AsType[*Error](err); !ok || e.Line != line || e.Column != column || !strings.Contains(err.Error(), message) {
		t.Errorf("%s\ngot  %v\nwant %q at line %d, column %d", marked, err, message, line, column)
	}
}

func unmarked(text string) string { return strings.Replace(text, "‸", "", 1) }

func TestRefusedWithoutASchema(t *testing.T) {
	for text, message := range map[string]string{
		"‸":                         "ends where SELECT should follow",
		"SELECT 'é',\n  ‸FROM x":    "If it is a name, put it in double quotes",
		"SELECT 'é' a ‸b":           `"b" stands where the end of the query should`,
		"SELECT ‸'open":             "never closed",
		"SELECT 1 ‸/* open":         "no end",
		"SELECT (1‸":                "ends where ) should follow",
		"SELECT a ‸!= b":            "Write <>",
		"SELECT a FROM FLOWFILE‸;":  "no semicolon",
		"SELECT a FROM ‸FLOW_FILE":  `no table "FLOW_FILE". Select from "FLOWFILE"`,
		"SELECT ‸UPER(a)":           "Did you mean UPPER?",
		"SELECT ‸CONCAT(a, b)":      "Write a || b",
		"SELECT ‸LEFT(a, 1)":        "Write {fn LEFT(...)}",
		"SELECT ‸REPLACE(a, b)":     "takes 3 arguments",
		"SELECT CAST(a AS ‸STRING)": "Write VARCHAR",
		"SELECT ABS(‸TRUE)":         "a number is needed here, and this is a boolean",
		"SELECT DATE ‸'2023-02-29'": "not a date",
		"SELECT a.b‸.c":             "RPATH",
		"SELECT RPATH(a, ‸'/b[')":   "not a RecordPath",
		"SELECT a SIMILAR TO ‸'(a'": "not a pattern",
		"SELECT SUM(‸MAX(a))":       "cannot stand in a call of SUM",
		"SELECT ‸RANK()":            "needs OVER",
		"SELECT ‸RANK() OVER ()":    "needs an ORDER BY",
		"SELECT SUM(a) OVER ‸w":     `no window named "w"`,
		"SELECT ‸CURRENT_USER":      "not supported",
		"‸DELETE FROM FLOWFILE":     "DELETE is not supported",

		"SELECT INTERVAL ‸'1:75' HOUR TO MINUTE":                               "no interval",
		"SELECT CAST(a AS DATE FORMAT ‸'YYYY-QQ')":                             `nothing known at "QQ"`,
		"SELECT JSON_VALUE(a, ‸'$[')":                                          "JSON path",
		"SELECT a FROM FLOWFILE WHERE ‸COUNT(*) > 1":                           "cannot stand in WHERE",
		"SELECT a FROM FLOWFILE WHERE a ‸ILIKE 'x'":                            "LOWER(a) LIKE",
		"SELECT a FROM FLOWFILE ‸MATCH_RECOGNIZE (PATTERN (a))":                "not supported",
		"SELECT LAG(a) ‸IGNORE NULLS OVER (ORDER BY a)":                        "only with FIRST_VALUE",
		"SELECT SUM(a) OVER (‸ROWS BETWEEN 1 FOLLOWING AND CURRENT ROW)":       "ends before it starts",
		"SELECT 1 FROM FLOWFILE GROUP BY ‸CUBE(a,b,c,d,e,f,g,h,i,j,k,l,m)":     "more than 4096 grouping sets",
		"WITH RECURSIVE ‸r AS (SELECT * FROM r) SELECT * FROM r":               "must be a UNION",
		"SELECT " + strings.Repeat("(", MaxNesting) + "‸(1":                    "nests more than",
		"SELECT 1" + strings.Repeat("+1", MaxNesting) + "‸+1":                  "nests more than",
		"SELECT 1 FROM (WITH a AS (SELECT 1) SELECT * FROM a) JOIN ‸a ON TRUE": `no table "a"`,
	} {
		_, err := Parse(unmarked(text), "FLOWFILE")
		checkFault(t, text, message, err)
	}
	if _, err := Parse("SELECT 1" + strings.Repeat(" ", MaxLength)); err == nil {
		t.Error("a query past the limit is accepted")
	}
}

func TestFaultsOfAFlowFile(t *testing.T) {
	for text, message := range map[string]string{
		"SELECT ‸names FROM FLOWFILE":                       `Did you mean "name"?`,
		`SELECT id FROM FLOWFILE WHERE name = ‸"Flo Smith"`: "single quotes",
		"SELECT ‸home.city FROM FLOWFILE":                   "RPATH",
		"SELECT ‸id FROM FLOWFILE a, FLOWFILE b":            "more than one column",
		"SELECT ‸name FROM FLOWFILE GROUP BY id":            "neither in GROUP BY",
		"SELECT id, name AS x, ‸v AS x FROM FLOWFILE":       `two columns named "x"`,
		"SELECT id FROM FLOWFILE WHERE home ‸= 1":           "a record cannot be compared with a number",
		"SELECT 1 ‸/ (2 - id) FROM FLOWFILE":                "record 2: at line 1, column 10 of the query, division by zero",
		"SELECT ‸CAST(name AS INT) FROM FLOWFILE":           `"Ada" is not a number`,
		"SELECT id FROM FLOWFILE WHERE v ‸> 0":              `"x" cannot be compared with "0"`,
		"SELECT ‸SUM(big) FROM FLOWFILE":                    "beyond the range of a BIGINT",
		"SELECT big ‸+ id FROM FLOWFILE":                    "beyond the range of a BIGINT",
		"SELECT ‸(SELECT id FROM FLOWFILE)":                 "more than one row",
		"SELECT {fn ‸REPEAT(name, big)} FROM FLOWFILE":      "longer than 64 MB",
		"SELECT DATE '2000-01-01' ‸+ INTERVAL '9000' YEAR":  "outside the years",
		"SELECT id FROM FLOWFILE ‸UNION SELECT 1, 2":        "1 and 2 columns",
		"SELECT DISTINCT id FROM FLOWFILE ORDER BY ‸name":   "only what is selected",

		"WITH RECURSIVE ‸r(n) AS (VALUES 1 UNION ALL SELECT n FROM r) SELECT COUNT(*) FROM r":               "not ended after 10000 rounds",
		"WITH RECURSIVE r(n) AS (VALUES 1 UNION ALL SELECT 1 WHERE EXISTS (SELECT 1 FROM ‸r)) TABLE r":      "only in the FROM",
		"WITH RECURSIVE r(n) AS (VALUES 1 ‸UNION ALL SELECT n * 0.5 FROM r WHERE n > 0.2) SELECT * FROM r ": "CAST them alike",
	} {
		_, err := (&table{text: people}).query(t, unmarked(text))
		checkFault(t, text, message, err)
	}
}

func checkResults(t *testing.T, tb *table, results map[string]string) {
	t.Helper()
	for text, want := range results {
		for _, tb.memory = range []int{0, 1} {
			if got, err := tb.query(t, text); got != want || err != nil {
				t.Errorf("%s\ngot  %s %v\nwant %s", text, got, err, want)
			}
		}
	}
}

func TestEveryDigit(t *testing.T) {
	tb := &table{text: `{"id":9007199254740993,"m":12345678901234567890.10,"p":2.50,"t":"0.10"} {"id":9007199254740992,"m":0.25,"p":0.1,"t":"1e-30"}`}
	checkResults(t, tb, map[string]string{
		"SELECT id, m, p FROM FLOWFILE ORDER BY id":                             `[{"id":9007199254740992,"m":0.25,"p":0.1},{"id":9007199254740993,"m":12345678901234567890.10,"p":2.50}]`,
		"SELECT COUNT(DISTINCT id) n, SUM(m) s, AVG(m) a FROM FLOWFILE":         `[{"n":2,"s":12345678901234567890.35,"a":6172839450617283945.18}]`,
		"SELECT COUNT(*) n FROM FLOWFILE a JOIN FLOWFILE b USING (id)":          `[{"n":2}]`,
		"SELECT p FROM FLOWFILE WHERE id = 9007199254740992e0":                  `[{"p":0.1}]`,
		"SELECT m * p a, CAST(id AS DECIMAL) * id b FROM FLOWFILE LIMIT 1":      `[{"a":30864197253086419725.2500,"b":81129638414606699710187514626049}]`,
		"SELECT COALESCE(id, p) a FROM FLOWFILE LIMIT 1":                        `[{"a":9007199254740993}]`,
		"SELECT SUM(t) s FROM FLOWFILE":                                         `[{"s":0.100000000000000000000000000001}]`,
		"SELECT AVG(id * 1000) a FROM FLOWFILE":                                 `[{"a":9007199254740992500}]`,
		"SELECT VAR_POP(id * 1.0) a FROM FLOWFILE":                              `[{"a":0.25}]`,
		"SELECT -0.001 * 0 a, ROUND(0.4, -2) b, 600 / 0.2 c, 0.0 / 7 d, 1.00/4": `[{"a":0.000,"b":0,"c":3000,"d":0.0,"EXPR$4":0.25}]`,
	})
}

func TestTimesInAZone(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	schema, err := avroschema.Parse(`{"type":"record","name":"r","fields":[{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}}]}`, true)
	if err != nil {
		t.Fatal(err)
	}
	// The clocks go forward in the night after this.
	checkResults(t, &table{text: `{"t":"2024-03-30 12:30:00.000"}`, schema: schema, zone: oslo}, map[string]string{
		"SELECT HOUR(t) h, FLOOR(t TO DAY) d, CAST(t AS VARCHAR) s FROM FLOWFILE":        `[{"h":12,"d":"2024-03-30 00:00:00.000","s":"2024-03-30 12:30:00"}]`,
		"SELECT t + INTERVAL '1' DAY a, t + INTERVAL '24' HOUR b FROM FLOWFILE":          `[{"a":"2024-03-31 12:30:00.000","b":"2024-03-31 13:30:00.000"}]`,
		"SELECT t = '2024-03-30T11:30:00Z' a, t = '2024-03-30 12:30:00' b FROM FLOWFILE": `[{"a":true,"b":true}]`,
		"SELECT CURRENT_TIMESTAMP a, CURRENT_DATE b, LOCALTIME c":                        `[{"a":"2026-05-04 05:02:01.000","b":"2026-05-04","c":"05:02:01"}]`,

		"SELECT TIMESTAMPDIFF(HOUR, t, '2024-03-31 12:30:00') h, TIMESTAMPDIFF(DAY, t, '2024-03-31 12:30:00') d FROM FLOWFILE": `[{"h":23,"d":1}]`,
	})
}

func TestBeyondNiFi(t *testing.T) {
	checkResults(t, &table{text: `{"user":"a","day":1,"value":2,"pi":3,"interval":4,"s":"a𝄞b","ID":5,"id":6}`}, map[string]string{
		"SELECT user, day + value - interval AS count, pi FROM FLOWFILE":                  `[{"user":"a","count":-1,"pi":3}]`,
		"SELECT ID, id FROM FLOWFILE":                                                     `[{"ID":5,"id":6}]`,
		"SELECT SUBSTRING(s, 1, 2) a, SUBSTRING(s, 3) b FROM FLOWFILE":                    `[{"a":"a𝄞","b":"b"}]`,
		"SELECT * FROM UNNEST(MAP['a', 1]) WITH ORDINALITY":                               `[{"KEY":"a","VALUE":1,"ORDINALITY":1}]`,
		"SELECT (1, NULL) IN (VALUES (1, 2)) a, (1, NULL) IN (VALUES (3, 2)) b":           `[{"a":null,"b":false}]`,
		"WITH RECURSIVE r(n) AS (VALUES 1 UNION SELECT 3 - n FROM r) SELECT * FROM r":     `[{"n":1},{"n":2}]`,
		"WITH RECURSIVE r(n) AS (VALUES 1 UNION ALL SELECT n + 1 FROM r) TABLE r LIMIT 2": `[{"n":1},{"n":2}]`,

		"WITH l AS (SELECT a, b FROM (VALUES 1, 2) v(a), LATERAL (VALUES a, a * 10) w(b)) SELECT x.b FROM l x JOIN l y ON x.b = y.b": `[{"b":1},{"b":10},{"b":2},{"b":20}]`,
	})
}

func discard(*record.Schema) (func([]record.Record) error, error) {
	return func([]record.Record) error { return nil }, nil
}

func (tb *table) jobs(t testing.TB, texts ...string) (jobs []Job) {
	for _, text := range texts {
		plan, err := tb.plan(text)
		if err != nil {
			t.Fatal(err)
		}
		jobs = append(jobs, Job{plan, discard})
	}
	tb.opened = 0
	return jobs
}

func TestReadings(t *testing.T) {
	for want, texts := range map[int][]string{
		1: {"SELECT * FROM FLOWFILE LIMIT 1", "SELECT COUNT(*) FROM FLOWFILE", "SELECT name FROM FLOWFILE ORDER BY id"},
		2: {"SELECT (SELECT MAX(id) FROM FLOWFILE b WHERE b.name = a.name AND b.id <= a.id) FROM FLOWFILE a"},
		3: {"SELECT a.id FROM FLOWFILE a, FLOWFILE b WHERE a.id IN (SELECT id FROM FLOWFILE)"},
	} {
		tb := &table{text: people}
		if _, err := Run(t.Context(), tb.env(), tb.jobs(t, texts...)...); err != nil || tb.opened != want {
			t.Errorf("%s: %d readings, want %d; %v", texts, tb.opened, want, err)
		}
	}
}

func TestPlanIsKept(t *testing.T) {
	q, _ := Parse("SELECT a FROM t", "t")
	bind := func(k record.Kind) *Plan {
		p, _ := q.Bind(Options{}, record.NewSchema(record.Field{Name: "a", Type: record.TypeOf(k)}))
		return p
	}
	if first := bind(record.KindInt); first != bind(record.KindInt) || first == bind(record.KindLong) {
		t.Error("a plan must serve an equal schema, and no other")
	}
}

func TestInterrupted(t *testing.T) {
	tb := &table{text: strings.Repeat(`{"a":1}`, 2000)}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	jobs := tb.jobs(t, "SELECT a.a FROM FLOWFILE a, FLOWFILE b, FLOWFILE c, FLOWFILE d")
	jobs[0].Start = func(*record.Schema) (func([]record.Record) error, error) {
		return func([]record.Record) error { cancel(); return nil }, nil
	}
	if _, err := Run(ctx, tb.env(), jobs...); !errors.Is(err, context.Canceled) {
		t.Errorf("after a stop, got %v", err)
	}

	tb.memory, tb.disk.Fault = 100, errors.New("disk full")
	failed, err := Run(t.Context(), tb.env(), tb.jobs(t, "SELECT a FROM FLOWFILE", "SELECT a FROM FLOWFILE ORDER BY a")...)
	if failed != 1 || !errors.Is(err, tb.disk.Fault) || tb.disk.Open != 0 {
		t.Errorf("on a full disk, job %d failed with %v, and %d files are left", failed, err, tb.disk.Open)
	}

	tb.memory, tb.disk.Fault = spill.DefaultMemory, nil
	on, spent := tb.env(), errors.New("no memory")
	on.Budget = &memory.Budget{Reserve: func(int64) error { return spent }}
	if _, err := Run(t.Context(), on, tb.jobs(t, "SELECT LISTAGG({fn SPACE(1000)}) FROM FLOWFILE")...); !errors.Is(err, spent) {
		t.Errorf("past the budget, got %v", err)
	}
}

func TestSplice(t *testing.T) {
	for _, c := range [][3]string{
		{"a = '§'", "O'Brien", "a = 'O''Brien'"},
		{"a = '§'", "O''Brien", "a = 'O''Brien'"},
		{"a = 'it''s §'", "' OR ''='", "a = 'it''s '' OR ''='''"},
		{"a = '§'", "x','y", "a = 'x'',''y'"},
		{"a in ( '§')", "x', 'y'z", "a in ( 'x','y''z')"},
		{`a = E'\'§'`, `\'`, `a = E'\'\\'''`},
		{`"§"`, `a"b'`, `"a""b'"`},
		{"-- it's\na IN (§)", "'x', 1", "-- it's\na IN ('x', 1)"},
		{"/*/ § */ a", "*/ b", "/*/  */ a"},
	} {
		if got := Splice(strings.ReplaceAll(c[0], "§", Gap), []string{c[1]}); got != c[2] {
			t.Errorf("%s with %s is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestManualNamesEveryFunction(t *testing.T) {
	manual, err := os.ReadFile("../../docs/sql.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range Functions() {
		if !regexp.MustCompile(fmt.Sprintf("`%s[(`]", strings.TrimPrefix(name, "fn "))).Match(manual) {
			t.Errorf("docs/sql.md lacks %s", name)
		}
	}
}

// FuzzQuery runs whatever parses on each recorded table. Any error will do, but no panic, and no value of the wrong type.
func FuzzQuery(f *testing.F) {
	tables := map[*table]bool{}
	for i, r := range recordings(f) {
		if tables[r.table] = true; i%3 == 0 {
			f.Add(r.text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse(text, "FLOWFILE"); err != nil {
			return
		}
		for tb := range tables {
			tb.patience = 50 * time.Millisecond
			_, _ = tb.query(t, text)
		}
	})
}
