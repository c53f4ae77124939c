package dirscan

import (
	"fmt"
	"io/fs"
	"time"

	"millrace/components/files/localfile"
	"millrace/proc"
)

// Rest is how long a file must be unchanged before it counts as complete.
const Rest = 500 * time.Millisecond

// complaintEvery is how often the same trouble with the same file is reported.
const complaintEvery = 5 * time.Minute

// A Scanner is what a running source remembers of its folder between listings. It serves one task at a time.
type Scanner struct {
	filter     *Filter
	watched    recent[sighting] // files whose timestamps lie in the future
	complaints recent[time.Time]
	taken      map[string]bool
}

type sighting struct {
	stamp localfile.Stamp
	since time.Time
}

// NewScanner returns a scanner that has seen nothing yet.
func (f *Filter) NewScanner() *Scanner { return &Scanner{filter: f, taken: map[string]bool{}} }

// Ready reports whether a file should be taken now. For one that is still being written it also says when to look again.
func (sc *Scanner) Ready(now time.Time, e Entry, info fs.FileInfo) (ready bool, again time.Time) {
	f := sc.filter
	if !info.Mode().IsRegular() || f.maxSize.IsSet() && info.Size() > f.maxSize.Get() ||
		f.maxAge.IsSet() && now.Sub(info.ModTime()) > f.maxAge.Get() {
		return false, time.Time{}
	}
	changed, rest := sc.lastChange(now, e, info), Rest
	if f.use.Coarseness != nil {
		rest += f.use.Coarseness(info.ModTime())
	}
	switch age := now.Sub(changed); {
	case age < f.minAge.Get() && f.minAge.Get() > rest:
		return false, time.Time{}
	case age < rest:
		return false, changed.Add(rest)
	}
	return info.Size() >= f.minSize.Get(), time.Time{}
}

// lastChange is the file's timestamp, unless that is in the future, as another machine's clock can make it.
// Then it is when the file was first seen as it is now.
func (sc *Scanner) lastChange(now time.Time, e Entry, info fs.FileInfo) time.Time {
	if sc.watched.empty() && !info.ModTime().After(now) {
		return info.ModTime()
	}
	path, stamp := e.Path(), localfile.StampOf(info)
	if seen, ok := sc.watched.get(path); ok && seen.stamp == stamp {
		return seen.since
	}
	if !info.ModTime().After(now) {
		return info.ModTime()
	}
	sc.watched.set(path, sighting{stamp, now})
	return now
}

// Complain warns that a file or folder is being left, unless it has said so lately.
func (sc *Scanner) Complain(c *proc.Ctx, path string, cause error) {
	if last, ok := sc.complaints.get(path); !ok || c.Now().Sub(last) >= complaintEvery {
		sc.complaints.set(path, c.Now())
		c.Warn(fmt.Errorf("Skipping %s: %w. Nothing in it is lost, and it will be tried again. Check its permissions and its disk", path, localfile.Cause(cause)))
	}
}

// Took notes that a source which would take a file at each listing has taken it. See TookAlready.
func (sc *Scanner) Took(c *proc.Ctx, path string) {
	if c.Draining() {
		sc.taken[path] = true
		c.OnRollback(func() { delete(sc.taken, path) })
	}
}

// TookAlready reports whether taking the file again would keep a run until idle from ever ending.
func (sc *Scanner) TookAlready(c *proc.Ctx, path string) bool { return sc.taken[path] && c.Draining() }

// recent is a map by path that forgets what nobody asked for during a whole listing, so that it never outgrows the folder.
type recent[T any] struct{ now, before map[string]T }

func (r *recent[T]) age()        { r.now, r.before = nil, r.now }
func (r *recent[T]) empty() bool { return len(r.now)+len(r.before) == 0 }

func (r *recent[T]) get(path string) (T, bool) {
	value, ok := r.now[path]
	if !ok {
		if value, ok = r.before[path]; ok {
			r.set(path, value)
		}
	}
	return value, ok
}

func (r *recent[T]) set(path string, value T) {
	if r.now == nil {
		r.now = map[string]T{}
	}
	r.now[path] = value
}
