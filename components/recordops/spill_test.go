package recordops

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	_ "millrace/components/caching"
	"millrace/lang/javanum"
	"millrace/proc/proctest"
)

// spilling runs a processor, with little memory, on a column of numbers that it also returns.
func spilling(t *testing.T, typ string, properties map[string]string) (*proctest.Flow, []string) {
	usual := keyMemory
	keyMemory = 4 << 10
	t.Cleanup(func() { keyMemory = usual })
	random, values := rand.New(rand.NewPCG(1, 2)), make([]string, 3000)
	for i := range values {
		values[i] = strconv.Itoa(random.IntN(1000))
	}
	f := proctest.New(t)
	f.Add("reader", "CSVReader", nil)
	f.Add("writer", "CSVRecordSetWriter", nil)
	properties["Record Reader"] = "@reader"
	f.Add("p", typ, properties)
	f.Put("p", proctest.FlowFile{Content: []byte(columnOf(values))})
	f.Run()
	return f, values
}

func columnOf(values []string) string { return "n\n" + strings.Join(values, "\n") + "\n" }

func wantColumn(t *testing.T, f *proctest.Flow, relationship string, values []string) {
	t.Helper()
	if out := f.Output("p", relationship); len(out) != 1 || string(out[0].Content) != columnOf(values) {
		t.Errorf("%s has other records. The log has %q", relationship, f.Logs("p"))
	}
}

func TestDeduplicatingOnDiskKeepsTheOrder(t *testing.T) {
	for _, algorithm := range []string{"none", "SHA-256", "SHA-512"} {
		f, values := spilling(t, "DeduplicateRecord", map[string]string{"Record Writer": "@writer", "Record Hashing Algorithm": algorithm})
		seen, sorted := map[string]bool{}, map[bool][]string{}
		for _, v := range values {
			sorted[seen[v]] = append(sorted[seen[v]], v)
			seen[v] = true
		}
		wantColumn(t, f, "non-duplicate", sorted[false])
		wantColumn(t, f, "duplicate", sorted[true])
	}
}

func TestAReservoirOnDiskIsOneInMemory(t *testing.T) {
	f, values := spilling(t, "SampleRecord", map[string]string{"Record Writer": "@writer", "Reservoir Size": "500", "Random Seed": "7"})
	random := javanum.NewRandom(7)
	for i := 500; i < len(values); i++ {
		if place := random.Below(int64(i + 1)); place < 500 {
			values[place] = values[i]
		}
	}
	wantColumn(t, f, "success", values[:500])
}

func TestCountsOnDiskAreExact(t *testing.T) {
	f, values := spilling(t, "CalculateRecordStats", map[string]string{"n": "/n"})
	counts := map[string]int{}
	for _, v := range values {
		counts[v]++
	}
	attributes, kept, leastKept, mostLeft := f.Output("p", "success")[0].Attributes, 0, len(values), 0
	for v, count := range counts {
		got, ok := attributes["recordStats.n."+v]
		if !ok {
			mostLeft = max(mostLeft, count)
		} else if kept, leastKept = kept+1, min(leastKept, count); got != strconv.Itoa(count) {
			t.Errorf("%s comes %d times, not %s", v, count, got)
		}
	}
	if kept != 10 || leastKept < mostLeft {
		t.Errorf("these are not the ten most frequent: %v", attributes)
	}
}

func TestJoltKeepsAFieldThatComesLate(t *testing.T) {
	f, values := spilling(t, "JoltTransformRecord", map[string]string{
		"Record Writer": "@writer", "Jolt Transform": "jolt-transform-shift", "Jolt Specification": `{"n":{"*":{"@1":"n&"}}}`,
	})
	header, _, _ := strings.Cut(string(f.Output("p", "success")[0].Content), "\n")
	for _, v := range values {
		if !strings.Contains(header+",", fmt.Sprintf("n%s,", v)) {
			t.Fatalf("the header lacks n%s", v)
		}
	}
}
