package spill_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/lang/spill"
	"millrace/lang/spill/spilltest"
)

type entry struct{ key, value string }

func randomEntries(n int) []entry {
	r := rand.New(rand.NewPCG(1, uint64(n)))
	entries := make([]entry, n)
	for i := range entries {
		key := strings.Repeat("\x00", r.IntN(3)*5) + fmt.Sprint(r.IntN(n/3 + 1))[r.IntN(2):]
		entries[i] = entry{key, fmt.Sprint(i, strings.Repeat("x", r.IntN(30)))}
		if r.IntN(500) == 0 {
			entries[i].value += strings.Repeat("long", 10_000)
		}
	}
	return entries
}

func byKey(e entry, key string) int { return strings.Compare(e.key, key) }

func TestAgainstAStableSort(t *testing.T) {
	for _, c := range []struct {
		entries, memory int
		keep            int64
		files           int
	}{{0, 0, 0, 0}, {1, 1, 0, 2}, {5000, 0, 0, 0}, {5000, 64 << 10, 0, 2}, {5000, 300, 0, 3}, {20_000, 1, 0, 4}, {5000, 0, 7, 0}, {5000, 300, 900, 3}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			var disk spilltest.Disk
			s, want := spill.Sorter{Store: disk.Create, Memory: c.memory, Keep: c.keep}, randomEntries(c.entries)
			for _, e := range want {
				if err := s.Add([]byte(e.key), []byte(e.value)); err != nil {
					t.Fatal(err)
				}
			}
			table, err := s.Sort(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			slices.SortStableFunc(want, func(a, b entry) int { return byKey(a, b.key) })
			var got []entry
			var marks []spill.Mark
			cursor := table.Cursor()
			for cursor.Next() {
				got, marks = append(got, entry{string(cursor.Key()), string(cursor.Value())}), append(marks, cursor.Mark())
			}
			if table.Len() != int64(len(got)) {
				t.Errorf("Len is %d, with %d entries", table.Len(), len(got))
			}
			if c.keep > 0 {
				got, want = got[:c.keep], want[:c.keep]
			}
			if !slices.Equal(got, want) {
				t.Fatal("the entries are not those of a stable sort")
			}
			for i := 0; i < len(want) && c.keep == 0; i += 97 {
				if !cursor.Return(marks[i]) || string(cursor.Value()) != want[i].value {
					t.Fatalf("the mark of entry %d leads elsewhere", i)
				}
				for _, key := range []string{want[i].key, want[i].key + "\x00", "z"} {
					first, _ := slices.BinarySearchFunc(want, key, byKey)
					if found := cursor.Find([]byte(key)); found != (first < len(want)) || found && string(cursor.Value()) != want[first].value {
						t.Fatalf("Find(%q) does not lead to entry %d", key, first)
					}
				}
			}
			if s.Discard(); disk.Made != c.files || disk.Open != 0 {
				t.Errorf("%d files made and %d left, want %d and none", disk.Made, disk.Open, c.files)
			}
		})
	}
}

func TestFailuresLeaveNoFile(t *testing.T) {
	full := errors.New("disk full")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, ctx := range map[error]context.Context{full: t.Context(), context.Canceled: cancelled} {
		var disk spilltest.Disk
		s := spill.Sorter{Store: disk.Create, Memory: 1}
		if err := s.Add([]byte("k"), nil); err != nil {
			t.Fatal(err)
		}
		if ctx.Err() == nil {
			disk.Fault = full
		}
		_, err := s.Sort(ctx)
		if s.Discard(); !errors.Is(err, want) || disk.Open != 0 {
			t.Errorf("got %v with %d files left, want %v and none", err, disk.Open, want)
		}
	}
}
