package store

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"strings"
	"testing"

	"millrace/internal/store/content"
	"millrace/internal/store/journal"
	"millrace/internal/store/layout"
	"millrace/vfs"
	"millrace/vfs/memfs"
)

func read(disk *memfs.FS, name string) string {
	data, _ := vfs.ReadFile(disk, name)
	return string(data)
}

func filesUnder(disk *memfs.FS, dir string) (files []string) {
	entries, _ := disk.ReadDir(dir)
	for _, e := range entries {
		if name := path.Join(dir, e.Name()); e.IsDir() {
			files = append(files, filesUnder(disk, name)...)
		} else if read(disk, name) != "" {
			files = append(files, name)
		}
	}
	return files
}

// lived returns a model whose store has crashed with a checkpoint, pages, and several segments after it.
func lived(t *testing.T) *model {
	m := newModel(t, 2)
	m.open()
	m.do(life + " swapOut create hop hop split hop hop hop hop rewrite hop hop hop hop hop hop flush")
	m.must(m.store.flushMark())
	m.fs = m.fs.PowerCut(memfs.Nothing)
	return m
}

// A flipped bit anywhere is harmless, or is reported. Unless it is in a FlowFile's own content, repair loses nothing.
func TestFlippedBit(t *testing.T) {
	m, rng, outcomes := lived(t), rand.New(rand.NewPCG(1, 1)), map[string]int{}
	want := m.pictures[m.promised:]
	for _, name := range filesUnder(m.fs, "/var/data") {
		for range 40 {
			disk, bit := m.fs.Kill(), rng.Int64N(8*int64(len(strings.TrimRight(read(m.fs, name), "\x00"))))
			m.must(disk.FlipBit(name, bit))
			_, _, err := recovers(disk.Kill(), want)
			if err != nil && !layout.IsDamage(err) {
				t.Fatalf("bit %d of %s: %v", bit, name, err)
			}
			report, repairErr := Repair(tinyOptions(disk))
			m.must(repairErr)
			s, _, afterErr := recovers(disk, want)
			switch {
			case report.Lossless() && afterErr != nil:
				t.Fatalf("bit %d of %s: a repair that lost nothing leaves: %v", bit, name, afterErr)
			case err != nil && len(report.Damage)+len(report.Salvaged) == 0:
				t.Fatalf("bit %d of %s: repair does not report %v", bit, name, err)
			case !report.Lossless():
				got, err := pictureOf(s)
				if m.must(err); path.Ext(name) != content.Suffix || len(got)+len(report.Salvaged) != len(want[0]) {
					t.Fatalf("bit %d of %s: %+v", bit, name, report)
				}
				outcomes["salvaged"]++
			case err != nil:
				outcomes["refused, then mended"]++
			case len(report.Damage) > 0:
				outcomes["survived"]++
			}
		}
	}
	if len(outcomes) < 3 {
		t.Errorf("not every outcome was reached: %v", outcomes)
	}
}

func overwrite(t *testing.T, disk *memfs.FS, name string, at int, data string) {
	f, err := disk.OpenFile(name, os.O_WRONLY, 0)
	if err == nil {
		_, err = f.WriteAt([]byte(data), int64(at))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestDamageNamesRepair(t *testing.T) {
	segments := func(m *model) (names []string) {
		files, _ := layout.List(m.fs, m.store.journalDir(), journal.Suffix)
		for _, f := range files {
			names = append(names, path.Join(m.store.journalDir(), f.Name()))
		}
		return names
	}
	for name, damage := range map[string]func(m *model){
		"a frame is overwritten": func(m *model) { overwrite(t, m.fs, segments(m)[0], 90, "rubbish") },
		"a segment is missing":   func(m *model) { m.must(m.fs.Remove(segments(m)[1])) },
		"a segment is cut short": func(m *model) {
			m.must(vfs.WriteFile(m.fs, segments(m)[0], []byte(read(m.fs, segments(m)[0])[:200]), 0o600))
		},
		"a segment is empty":     func(m *model) { m.must(vfs.WriteFile(m.fs, segments(m)[0], nil, 0o600)) },
		"the checkpoint is gone": func(m *model) { m.must(m.fs.Remove(m.store.checkpointPath())) },
		"the checkpoint is ruined": func(m *model) {
			m.must(vfs.WriteFile(m.fs, m.store.checkpointPath(), make([]byte, 500), 0o600))
		},
		"the last segment is ruined": func(m *model) {
			m.must(vfs.WriteFile(m.fs, segments(m)[len(segments(m))-1], make([]byte, 500), 0o600))
		},
		"the journal is gone": func(m *model) {
			for _, name := range segments(m) {
				m.must(m.fs.Remove(name))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := lived(t)
			damage(m)
			if _, err := Open(tinyOptions(m.fs)); !layout.IsDamage(err) || !strings.Contains(err.Error(), "millrace repair --data /var/data") {
				t.Fatalf("Open gives %v", err)
			}
			report, err := Repair(tinyOptions(m.fs))
			if m.must(err); report.Lossless() || len(report.Damage) == 0 {
				t.Errorf("the report is %+v", report)
			}
			m.open()
			got, err := pictureOf(m.store)
			m.must(err)
			for id, file := range got {
				known := strings.HasPrefix(id, "counters/")
				for _, p := range m.pictures {
					known = known || p[id] == file
				}
				if !known {
					t.Errorf("%s is queued as it never was", id)
				}
			}
			if len(got) < 2 {
				t.Error("nothing was salvaged")
			}
		})
	}
}

func TestJournalOfAYoungStoreIsMissed(t *testing.T) {
	m := newModel(t, 1)
	m.open()
	m.do("create flush")
	disk := m.fs.Kill()
	m.must(errors.Join(disk.Remove(layout.Path(m.store.journalDir(), 1, journal.Suffix)), disk.Remove(m.store.journalDir())))
	if _, err := Open(tinyOptions(disk)); !layout.IsDamage(err) {
		t.Errorf("Open gives %v", err)
	}
	if report, err := Repair(tinyOptions(disk)); err != nil || report.Lossless() {
		t.Errorf("Repair gives %+v, %v", report, err)
	}
}

func TestLostIdentityIsRepaired(t *testing.T) {
	m := lived(t)
	for _, name := range []string{"/var/data/identity", "/var/data/content/identity"} {
		for _, ruined := range []bool{false, true} {
			disk := m.fs.Kill()
			if m.must(disk.Remove(name)); ruined {
				m.must(vfs.WriteFile(disk, name, []byte("rubbish"), 0o600))
			}
			if _, err := Open(tinyOptions(disk)); !layout.IsDamage(err) {
				t.Errorf("without %s, Open gives %v", name, err)
			}
			if report, err := Repair(tinyOptions(disk)); err != nil || !report.Lossless() || len(report.Damage) != 1 {
				t.Errorf("without %s, Repair gives %+v, %v", name, report, err)
			}
			_, _, err := recovers(disk, m.pictures[m.promised:])
			m.must(err)
		}
	}
}

func TestLostContentFolderIsGivenUpOnlyWhenAsked(t *testing.T) {
	m := lived(t)
	m.must(m.fs.Rename("/var/data/content", "/unmounted"))
	opt := tinyOptions(m.fs)
	if _, err := Repair(opt); err == nil || !strings.Contains(err.Error(), "millrace repair --content") {
		t.Fatalf("Repair gives %v", err)
	}
	opt.ContentDir = "/empty"
	if report, err := Repair(opt); err != nil || len(report.Salvaged) == 0 {
		t.Fatalf("Repair gives %+v, %v", report, err)
	}
	m.open()
	_, err := pictureOf(m.store)
	m.must(err)
}

func TestMissingContentIsNeverTakenForAnother(t *testing.T) {
	d := newDiary(t, Retention{})
	first := d.receive("first", 100)
	d.must(d.Flush())
	d.disk = d.disk.Kill()
	d.must(d.disk.Remove(layout.Path("/var/data/content", first.Content.Segment, content.Suffix)))
	var err error
	d.Store, err = Open(tinyOptions(d.disk))
	d.must(err)
	d.receive("second", 100)
	if err := verify(d.NewReader(), first); !errors.Is(err, content.ErrGone) {
		t.Errorf("reading it gives %v", err)
	}
}

func TestThinnedSegmentSurvivesDamageToItsTable(t *testing.T) {
	d := newDiary(t, Retention{Bytes: 1})
	d.churn(1, 20_000)
	parked := d.receive("parked", 100)
	d.must(d.Close())
	name := layout.Path("/var/data/content", parked.Content.Segment, content.Suffix)
	if !strings.Contains(read(d.disk, name), "content-thin") {
		t.Fatal("the segment was not thinned")
	}
	for at := range int64(layout.HeaderSize + 24) {
		disk := d.disk.Kill()
		d.must(disk.FlipBit(name, 8*at))
		s, err := Open(tinyOptions(disk))
		d.must(err)
		d.must(verify(s.NewReader(), parked))
	}
}

func TestPageSurvivesOneDamagedCopy(t *testing.T) {
	m := newModel(t, 1)
	m.open()
	m.do("create create swapOut")
	_, pages := m.store.Queued()
	m.must(m.store.Close())
	for i, claim := range pages[0].Copies {
		m.must(m.fs.FlipBit(layout.Path("/var/data/content", claim.Segment, content.Suffix), 8*claim.Blob))
		report, err := Repair(tinyOptions(m.fs))
		if m.must(err); len(report.Damage) == 0 || report.LostFlowFiles != int64(i) || report.Queued != int64(2-i) {
			t.Errorf("with %d copies damaged, the report is %+v", i+1, report)
		}
	}
}

func TestSalvageKeepsWhatCanBeRead(t *testing.T) {
	m := newModel(t, 1)
	m.open()
	for len(m.files) == 0 || m.pick().Content.Len < 3*content.BlockSize {
		m.drain()
		m.create()
	}
	r := m.pick()
	m.must(m.store.Close())
	m.must(m.fs.FlipBit(layout.Path("/var/data/content", r.Content.Segment, content.Suffix), 8*(r.Content.Blob+content.BlockSize+100)))

	report, err := Repair(tinyOptions(m.fs))
	if m.must(err); len(report.Salvaged) != 1 || report.Queued != 0 {
		t.Fatalf("the report is %+v", report)
	}
	saved, want := report.Salvaged[0], []byte(m.files[r.UUID].content)
	if want[content.BlockSize+100-layout.SumSize] ^= 1; read(m.fs, saved.Path) != string(want) {
		t.Error("the salvaged content is not what was on disk")
	}
	if len(saved.BadBlocks) != 1 || saved.BadBlocks[0] != content.BlockSize || !strings.Contains(read(m.fs, saved.Path+".json"), r.Filename()) {
		t.Errorf("it is described as %+v", saved)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	m := lived(t)
	header := layout.AppendSum([]byte("millrace identity 2        \n"), 0)
	overwrite(t, m.fs, "/var/data/identity", 0, string(header))
	if _, err := Open(tinyOptions(m.fs)); !errors.Is(err, layout.ErrNewer) {
		t.Fatalf("Open gives %v", err)
	}
}

func TestFolders(t *testing.T) {
	disk := memfs.New(now)
	open := func(dir, contentDir string) (*Store, error) {
		return Open(Options{FS: disk, Dir: dir, ContentDir: contentDir, Manual: true, Sizes: Sizes{Inline: 1}})
	}
	m := newModel(t, 3)
	var err error
	m.store, err = open("/a", "/big/a")
	m.must(err)
	m.do("create create create")
	if _, err := open("/a", ""); !errors.Is(err, vfs.ErrLocked) {
		t.Errorf("a second Open gives %v", err)
	}
	m.must(m.store.Close())
	if _, err := open("/b", "/big/a"); err == nil {
		t.Error("another store took the content folder")
	}
	if _, err := open("/a", "/elsewhere"); err == nil {
		t.Error("an empty folder passed for the content")
	}
	if _, err := disk.Stat("/elsewhere"); !errors.Is(err, fs.ErrNotExist) {
		t.Error("the wrong folder was created")
	}
	m.must(disk.Rename("/big/a", "/big/moved"))
	for _, contentDir := range []string{"/big/moved", ""} { // the second time it is remembered
		s, err := open("/a", contentDir)
		m.must(err)
		_, err = which(s, m.pictures[len(m.pictures)-1:])
		m.must(errors.Join(err, s.Close()))
	}
}
