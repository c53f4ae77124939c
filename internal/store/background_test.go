package store

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"millrace/vfs/memfs"
)

func TestBackgroundFlushesAndKeepsHouse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newModel(t, 1)
		opt := tinyOptions(m.fs)
		opt.Manual, opt.Sizes.CheckpointEvery = false, 1000
		var err error
		m.store, err = Open(opt)
		m.must(err)
		defer m.store.Close()

		m.do("create create hop split create rewrite hop hop hop hop hop hop hop drop")
		time.Sleep(time.Second)
		_, _, err = recovers(m.fs.PowerCut(memfs.Nothing), m.pictures[len(m.pictures)-1:])
		m.must(err)
		if read(m.fs, m.store.checkpointPath()) == "" {
			t.Error("no checkpoint was written")
		}
		m.must(m.store.Checkpoint()) // so that the next commit cannot bring on another, which would start a new segment
		m.create()
		time.Sleep(time.Second)
		m.must(noticesDamageToLastFrame(m))

		m.fs.SetHook(func(op memfs.Op) error {
			t.Errorf("an idle store does %v", op)
			return nil
		})
		time.Sleep(time.Hour)
		m.fs.SetHook(nil)
	})
}

func TestCommitsRaceWithHousekeeping(t *testing.T) {
	d := newDiary(t, Retention{Bytes: 1})
	var work sync.WaitGroup
	for range 4 {
		work.Go(func() {
			for i := range 50 {
				r := d.receive("file", 3000)
				if i%10 == 0 {
					d.must(d.Checkpoint())
				} else {
					d.must(d.FlushThrough(r.Seq))
				}
				if d.must(verify(d.NewReader(), r)); i%2 == 0 {
					d.end(r)
				}
			}
		})
	}
	work.Wait()
	d.must(d.Flush())
	s, err := Open(tinyOptions(d.disk.PowerCut(memfs.Nothing)))
	d.must(err)
	if got, err := pictureOf(s); err != nil || len(got) != 100 {
		t.Errorf("%d FlowFiles are whole: %v", len(got), err)
	}
}
