package sql

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"millrace/lang/spill"
	"millrace/record"
)

func randomTable(rows int) *table {
	var text strings.Builder
	r := rand.New(rand.NewPCG(7, 7))
	orNull := func(n int) string {
		if r.IntN(10) == 0 {
			return "null"
		}
		return fmt.Sprint(r.IntN(n) - n/3)
	}
	for id := range rows {
		fmt.Fprintf(&text, `{"id":%d,"g":%d,"k":%s,"n":%s,"s":"%x"}`+"\n", id, r.IntN(2), orNull(rows/3), orNull(1000), r.IntN(rows))
	}
	return &table{text: text.String()}
}

// Each pair says the same in two ways, which take different paths through the engine. The first runs with little memory too.
func TestTwoWaysAgree(t *testing.T) {
	pairs := [][2]string{
		{"SELECT id FROM FLOWFILE ORDER BY n DESC, s LIMIT 20 OFFSET 5",
			"SELECT id FROM (SELECT id, ROW_NUMBER() OVER (ORDER BY n DESC, s) r FROM FLOWFILE) WHERE r BETWEEN 6 AND 25 ORDER BY r"},
		{"SELECT k, SUM(n) a, MAX(s) b FROM FLOWFILE GROUP BY k ORDER BY k",
			"SELECT DISTINCT k, SUM(n) OVER (PARTITION BY k) a, MAX(s) OVER (PARTITION BY k) b FROM FLOWFILE ORDER BY k"},
		{"SELECT g, COUNT(DISTINCT k) a FROM FLOWFILE GROUP BY g ORDER BY g",
			"SELECT g, COUNT(k) a FROM (SELECT DISTINCT g, k FROM FLOWFILE) GROUP BY g ORDER BY g"},
		{"SELECT a.id, b.id b FROM FLOWFILE a FULL JOIN FLOWFILE b ON a.k = b.n AND a.g = b.g ORDER BY 1, 2",
			"SELECT a.id, b.id b FROM FLOWFILE a FULL JOIN FLOWFILE b ON NOT (a.k <> b.n OR a.g <> b.g) ORDER BY 1, 2"},
		{"SELECT id, k IN (SELECT n FROM FLOWFILE) a, n > ALL (SELECT id FROM FLOWFILE) b FROM FLOWFILE ORDER BY id",
			"SELECT id, k IN (SELECT n FROM FLOWFILE WHERE x.g < 9) a, n > ALL (SELECT id FROM FLOWFILE WHERE x.g < 9) b FROM FLOWFILE x ORDER BY id"},
		{"SELECT k FROM FLOWFILE EXCEPT SELECT n FROM FLOWFILE ORDER BY k",
			"SELECT DISTINCT k FROM FLOWFILE a WHERE k IS NOT NULL AND NOT EXISTS (SELECT 1 FROM FLOWFILE b WHERE b.n = a.k) ORDER BY k"},
	}
	for frame, condition := range map[string]string{
		"ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING":                     "b.id >= a.id",
		"ORDER BY id ROWS UNBOUNDED PRECEDING":                                             "b.id <= a.id",
		"ORDER BY id RANGE BETWEEN 170 PRECEDING AND 9 FOLLOWING":                          "b.id BETWEEN a.id - 170 AND a.id + 9",
		"ORDER BY id RANGE BETWEEN 3 FOLLOWING AND 9 FOLLOWING":                            "b.id BETWEEN a.id + 3 AND a.id + 9",
		"ORDER BY k DESC RANGE 60 PRECEDING":                                               "(b.k BETWEEN a.k AND a.k + 60 OR a.k IS NULL AND b.k IS NULL)",
		"ORDER BY k RANGE BETWEEN 50 PRECEDING AND 50 FOLLOWING EXCLUDE TIES":              "(ABS(b.k - a.k) BETWEEN 1 AND 50 OR b.id = a.id)",
		"ORDER BY k RANGE BETWEEN 50 PRECEDING AND 50 FOLLOWING EXCLUDE GROUP":             "ABS(b.k - a.k) BETWEEN 1 AND 50",
		"ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 0 FOLLOWING EXCLUDE CURRENT ROW": "b.id < a.id",
	} {
		const calls = "SUM(n) § s, MIN(s) § m, COUNT(*) FILTER (WHERE n > 0) § c, AVG(n * 0.5) § v"
		pairs = append(pairs, [2]string{
			"SELECT id, " + strings.ReplaceAll(calls, "§", "OVER w") + " FROM FLOWFILE WINDOW w AS (PARTITION BY g " + frame + ") ORDER BY id",
			"SELECT a.id, t.* FROM FLOWFILE a, LATERAL (SELECT " + strings.ReplaceAll(calls, "§", "") + " FROM FLOWFILE b WHERE b.g = a.g AND " + condition + ") t ORDER BY id",
		})
	}
	tb := randomTable(400)
	for _, pair := range pairs {
		tb.memory, tb.disk.Made = 0, 0
		want, err := tb.query(t, pair[1])
		if err != nil || len(want) < 25 || tb.disk.Made > 0 {
			t.Fatalf("%s gives %s and %d files; %v", pair[1], want, tb.disk.Made, err)
		}
		for _, tb.memory = range []int{0, 2000} {
			if got, err := tb.query(t, pair[0]); got != want || (tb.disk.Made > 0) != (tb.memory > 0) {
				t.Errorf("%s with memory %d and %d files; %v\ngot  %.300s\nwant %.300s", pair[0], tb.memory, tb.disk.Made, err, got, want)
			}
		}
	}
}

func TestNumberKeysSortAsNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var values []value
	for range 300 {
		text := fmt.Sprint([]string{"", "-"}[r.IntN(2)], []int64{0, 1, 10, 1 << 53, r.Int64N(200)}[r.IntN(5)]+r.Int64N(2),
			[]string{"", ".0", ".5", ".050", ".0000000000000000001", "e2", "e-2"}[r.IntN(7)])
		v, err := record.ParseNumber([]byte(strings.ReplaceAll(text, " ", "")))
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, v, record.DoubleValue(v.Float64()), record.FloatValue(float32(v.Float64())))
	}
	exactly := make([]*big.Rat, len(values))
	for i, v := range values {
		exactly[i], _ = new(big.Rat).SetString(v.String())
	}
	for range 30_000 {
		i, j := r.IntN(len(values)), r.IntN(len(values))
		a, b, down := values[i], values[j], direction{descending: true}
		if want := exactly[i].Cmp(exactly[j]); order(a, b) != want || slices.Compare(appendSortKey(nil, b, down), appendSortKey(nil, a, down)) != want {
			t.Fatalf("%v and %v do not compare as %d", a, b, want)
		}
	}
}

// A replay gives one batch over and over, with the row's number in its first field.
type replay struct {
	batch       *record.Batch
	left, rows  int
	onEachBatch func()
}

func (r *replay) Schema() *record.Schema { return r.batch.Schema() }
func (r *replay) Close() error           { return nil }

func (r *replay) Read(b *record.Batch) error {
	if b.Reset(r.Schema()); r.left == 0 {
		return io.EOF
	}
	if r.left--; r.onEachBatch != nil {
		r.onEachBatch()
	}
	for i := range r.batch.Rows() {
		r.rows++
		r.batch.Rows()[i].Set(0, record.IntValue(int32(r.rows)))
		b.Append(&r.batch.Rows()[i])
	}
	return nil
}

const oneOrder = `{"id":1,"city":"Lyon","level":"error","quantity":12,"price":19.99,"money":90071992547409.93,"day":"2025-03-04","n":"41.5","home":{"zip":7}}`

func replayed(t testing.TB, text string, batches int, onEachBatch func()) (Env, Job) {
	tb := &table{text: strings.Repeat(oneOrder, record.BatchRows)}
	reader, err := tb.open(0)
	batch := new(record.Batch)
	if err != nil || reader.Read(batch) != nil {
		t.Fatal(err)
	}
	job, on := tb.jobs(t, text)[0], tb.env()
	on.Open = func(int) (record.Reader, error) {
		return &replay{batch: batch.Clone(), left: batches, onEachBatch: onEachBatch}, nil
	}
	return on, job
}

var streamingQueries = []string{
	"SELECT id, city, quantity * price AS total FROM FLOWFILE WHERE level = 'error'",
	"SELECT * FROM FLOWFILE WHERE city LIKE '%yo%' AND level IN ('error', 'warn') AND price BETWEEN 1 AND 19.99 AND n > 4 OR id IS NULL",
	"SELECT UPPER(city) || '-' || id, SUBSTRING(TRIM(level), 2), CASE level WHEN 'x' THEN 0 ELSE ROUND(price, 1) END, COALESCE(n, 'x') FROM FLOWFILE",
	"SELECT money * 1.25 + quantity, CAST(price AS DECIMAL(9, 1)), quantity / 7.0, CAST(n AS DOUBLE), CAST(price AS INT) FROM FLOWFILE WHERE money > 5",
	"SELECT YEAR(day), CAST(day AS DATE) + INTERVAL '1' MONTH, RPATH_INT(home, '/zip') FROM FLOWFILE",
	"SELECT city, COUNT(*), SUM(price), AVG(money), MIN(price) FROM FLOWFILE GROUP BY city",
}

func TestRowsAllocateNothing(t *testing.T) {
	for _, text := range streamingQueries {
		allocations := func(batches int) float64 {
			on, job := replayed(t, text, batches, nil)
			return testing.AllocsPerRun(2, func() {
				if _, err := Run(t.Context(), on, job); err != nil {
					t.Fatal(err)
				}
			})
		}
		if perRow := (allocations(9) - allocations(1)) / (8 * record.BatchRows); perRow > 0.05 {
			t.Errorf("%s: %.2f allocations a row", text, perRow)
		}
	}
}

var spillingQueries = []string{
	"SELECT * FROM FLOWFILE ORDER BY id DESC",
	"SELECT id, MAX(city) FROM FLOWFILE GROUP BY id",
	"SELECT COUNT(DISTINCT id) FROM FLOWFILE",
	"SELECT * FROM FLOWFILE a JOIN FLOWFILE b ON a.id = b.id + 1",
	"SELECT id FROM FLOWFILE a WHERE EXISTS (SELECT 1 FROM FLOWFILE b WHERE b.id = a.id + 1)",
	"SELECT *, SUM(price) OVER (ORDER BY id ROWS 9 PRECEDING) FROM FLOWFILE",
}

type diskFile struct{ *os.File }

func (f diskFile) Finish() (io.ReaderAt, error) { return f, nil }
func (f diskFile) Discard()                     { _ = errors.Join(f.Close(), os.Remove(f.Name())) }

func onDisk(t testing.TB) spill.Store {
	folder := t.TempDir()
	return func() spill.File {
		f, err := os.CreateTemp(folder, "")
		if err != nil {
			t.Fatal(err)
		}
		return diskFile{f}
	}
}

func TestMemoryDoesNotGrowWithRows(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, text := range spillingQueries {
		const batches = 100
		var peak, reads, writes int64
		on, job := replayed(t, text, batches, func() {
			if reads++; reads%batches == 0 {
				peak = max(peak, heap())
			}
		})
		on.Store, on.Memory = onDisk(t), 128<<10
		job.Start = func(*record.Schema) (func([]record.Record) error, error) {
			return func([]record.Record) error {
				if writes++; writes%25_000 == 1 {
					peak = max(peak, heap())
				}
				return nil
			}, nil
		}
		before := heap()
		if _, err := Run(t.Context(), on, job); err != nil || writes == 0 || peak-before > 1500<<10 {
			t.Errorf("%s: %d rows took %d KB; %v", text, writes, (peak-before)>>10, err)
		}
	}
}

// BenchmarkQueries times the engine alone, on half a million rows.
func BenchmarkQueries(b *testing.B) {
	for _, text := range slices.Concat(streamingQueries, spillingQueries) {
		b.Run(text[:min(len(text), 60)], func(b *testing.B) {
			const batches = 1000
			on, job := replayed(b, text, batches, nil)
			on.Store = onDisk(b)
			for b.Loop() {
				if _, err := Run(b.Context(), on, job); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batches*record.BatchRows), "ns/row")
		})
	}
}
