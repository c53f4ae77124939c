package files

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"millrace/lang/units"
	"millrace/proc"
	"millrace/vfs"
)

// timing is ListFile's properties for finding out why a listing is slow.
type timing struct {
	track                *proc.Prop[bool]
	samples              *proc.Prop[int]
	operation, directory *proc.Prop[time.Duration]
}

func declareTiming(s *proc.Spec) *timing {
	return &timing{
		track: s.Bool("Track Performance").Was("track-performance").Default("false").
			Doc("After each listing, log at debug level how long each kind of disk operation took, and on which file it took longest."),
		samples: s.Int("Maximum Number of Files to Track").Was("max-performance-metrics").Default("100000").Check(proc.AtLeast(1)).Env().
			Doc("The most operations of each kind in one listing that count towards those figures."),
		operation: s.Duration("Max Disk Operation Time").Was("max-operation-time").Default("10 secs").Optional().Env().
			Doc("Warn of a single disk operation that took longer than this."),
		directory: s.Duration("Max Directory Listing Time").Was("max-listing-time").Default("3 mins").Optional().Env().
			Doc("Warn of a folder that took longer than this to list, not counting the folders below it."),
	}
}

// A timedFS times the operations of one listing.
type timedFS struct {
	vfs.FS
	*timing
	c       *proc.Ctx
	folders map[string]time.Duration
	kinds   map[string]operationTimes
}

type operationTimes struct {
	count          int
	total, longest time.Duration
	slowest        string
}

func (t *timing) watch(c *proc.Ctx) *timedFS {
	return &timedFS{c.FS(), t, c, map[string]time.Duration{}, map[string]operationTimes{}}
}

func (t *timedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	defer t.note("Reading the folder", name, filepath.Clean(name), t.c.Now())
	return t.FS.ReadDir(name)
}

func (t *timedFS) Stat(name string) (fs.FileInfo, error) {
	defer t.note("Examining", name, filepath.Dir(name), t.c.Now())
	return t.FS.Stat(name)
}

func (t *timedFS) OpenFile(name string, flag int, perm fs.FileMode) (vfs.File, error) {
	defer t.note("Opening", name, filepath.Dir(name), t.c.Now())
	return t.FS.OpenFile(name, flag, perm)
}

func (t *timedFS) note(kind, path, folder string, began time.Time) {
	took := t.c.Now().Sub(began)
	t.folders[folder] += took
	if took > t.operation.Get() {
		t.c.Warn(fmt.Errorf("%s %s took %v, which is more than %q. Check the disk or the network", kind, path, took, t.operation.Name()))
	}
	if k := t.kinds[kind]; t.track.Get() && k.count < t.samples.Get() {
		k.count++
		if k.total += took; k.count == 1 || took > k.longest {
			k.longest, k.slowest = took, path
		}
		t.kinds[kind] = k
	}
}

func (t *timedFS) report() {
	for folder, took := range t.folders {
		if took > t.directory.Get() {
			t.c.Warn(fmt.Errorf("Listing %s took %v, which is more than %q. Check the disk, or keep fewer files there", folder, took, t.directory.Name()))
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(t.kinds)) {
		k := t.kinds[kind]
		t.c.Log(proc.Debug, fmt.Sprintf("%s: %s, %v on average, and at most %v, for %s",
			kind, units.Plural(int64(k.count), "time"), k.total/time.Duration(k.count), k.longest, k.slowest))
	}
}
