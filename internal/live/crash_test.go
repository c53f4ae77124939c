package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"millrace/vfs"
	"millrace/vfs/memfs"
)

// script makes edits, large enough for snapshots, with a secret, an undo and a purge among them.
// It tells told of each flow that has been acknowledged.
func script(s *server, told func()) {
	big := strings.Repeat("x", 50_000)
	for i := range 8 {
		switch i {
		case 3:
			_ = s.undo("user", false)
		case 6:
			_ = s.Purge(context.Background(), time.Now())
		case 1:
			_ = s.try("user", setProperty("p", "key", "private", "key"))
		default:
			_ = s.try("user", setProperty("p", "n", fmt.Sprint(i, big)))
		}
		told()
	}
}

// recovered checks that a crashed disk opens, with a history that can be read and a flow that can be edited.
func recovered(t *testing.T, fsys *memfs.FS) (number uint64, doc string) {
	t.Helper()
	s := start(t, fsys)
	number, doc = s.View().Number, document(t, s.View().Parts)
	s.edit("user", setProperty("p", "after", "1"))
	_, err := s.VersionAt(t.Context(), s.log.First()-1)
	must(t, errors.Join(err, s.stop()))
	return number, doc
}

func TestACrashKeepsEveryAcknowledgedEdit(t *testing.T) {
	t.Parallel()
	s := withProcessor(t)
	type crash struct {
		fs           *memfs.FS
		acknowledged uint64
	}
	var crashes []crash
	versions := map[uint64]string{1: document(t, s.View().Parts)}
	s.fs.SetHook(func(memfs.Op) error {
		for _, after := range []*memfs.FS{s.fs.PowerCut(memfs.Nothing), s.fs.PowerCut(memfs.Random(uint64(len(crashes)))), s.fs.Kill()} {
			crashes = append(crashes, crash{after, s.View().Number})
		}
		return nil
	})
	script(s, func() { versions[s.View().Number] = document(t, s.View().Parts) })
	s.fs.SetHook(nil)
	for i, c := range crashes {
		if number, doc := recovered(t, c.fs); number < c.acknowledged || doc != versions[number] {
			t.Fatalf("crash %d, after edit %d, came back with edit %d: %.300s", i, c.acknowledged, number, doc)
		}
	}
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	t.Parallel()
	for failing, reached := 0, true; reached; failing++ {
		s, ops := withProcessor(t), 0
		s.fs.SetHook(func(op memfs.Op) error {
			if strings.HasPrefix(op.Path, "/data/flow") || strings.HasPrefix(op.Path, "/data/keys") {
				if ops++; ops == failing+1 {
					return errors.New("the disk failed")
				}
			}
			return nil
		})
		script(s, func() {})
		s.fs.SetHook(nil)
		reached = ops > failing
		if _, doc := recovered(t, s.fs.PowerCut(memfs.Nothing)); doc != document(t, s.View().Parts) {
			t.Fatalf("with operation %d failing, the flow on disk is not the one in force", failing)
		}
	}
}

func TestDamageIsReported(t *testing.T) {
	s := withProcessor(t)
	s.edit("user", setProperty("p", "a", "1"))
	s.edit("user", setProperty("p", "a", "2"))
	entries, err := s.fs.ReadDir("/data/flow")
	must(t, err)
	log := "/data/flow/" + entries[0].Name()
	data, err := vfs.ReadFile(s.fs, log)
	must(t, err)

	damaged := s.fs.Kill()
	must(t, damaged.FlipBit(log, 8*int64(strings.Index(string(data), `"new":"1"`)+7)))
	_, err = open(t, damaged)
	wantError(t, err, "line 3 of "+log+" is damaged")

	damaged = s.fs.Kill()
	must(t, damaged.FlipBit("/data/flow/snapshot", 8*100))
	if _, doc := recovered(t, damaged); doc != document(t, s.View().Parts) {
		t.Error("the snapshot's second copy was not used")
	}
}
