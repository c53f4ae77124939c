// Package tail follows files as they grow, are rolled and are truncated, for TailFile.
//
// Each file has a mark in the processor's state, which commits with the FlowFiles. A look first finds each mark's
// file again (locate.go), then gives marks to the files that are new, and then takes what is complete in each (take.go).
package tail

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"millrace/components/files/localfile"
	"millrace/flowfile"
	"millrace/lang/javaregex"
	"millrace/proc"
	"millrace/vfs"
)

// Where the first look begins, as flows store it.
const (
	FromOldest = "Beginning of Time"
	FromStart  = "Beginning of File"
	FromEnd    = "Current Time"
)

// Options say what to tail.
type Options struct {
	Path string // of the one file, if there is no Pattern

	Base        string
	Pattern     *javaregex.Regexp // of paths from Base
	Recursive   bool
	LookupEvery time.Duration
	MaxAge      time.Duration // of a file that is to be picked up

	Rolling *Glob         // nil if rolled files have no known names
	Linger  time.Duration // how long a rolled file must rest before the next is read
	From    string
	Lines   Lines
	MaxSize int64 // of a FlowFile

	// Emit labels and routes a FlowFile.
	Emit func(f *proc.File, origin, filename string)
}

// A Tailer lasts from a processor's start to its stop. It is for one task at a time.
type Tailer struct {
	Options
	marks   map[string]*mark // a copy of the state, by key; nil if it is to be read again
	settled map[string]bool  // the marks whose files have nothing to give until they change
	handles map[string]vfs.File
	tailed  []string
	listed  time.Time
	globs   map[string]*regexp.Regexp
	said    map[string]bool // the complaints of the last look
	buffer  []byte
}

// New returns a Tailer, which touches no file yet.
func New(o Options) *Tailer {
	o.Path = filepath.Clean(o.Path)
	return &Tailer{Options: o, handles: map[string]vfs.File{}, globs: map[string]*regexp.Regexp{}, buffer: make([]byte, o.Lines.BufferSize)}
}

// Close closes the files that are held open.
func (t *Tailer) Close() error {
	for key := range t.handles {
		t.release(key)
	}
	return nil
}

func (t *Tailer) release(key string) {
	if file := t.handles[key]; file != nil {
		_ = file.Close() // it was only read
		delete(t.handles, key)
	}
}

// A look is one run.
type look struct {
	*Tailer
	c     *proc.Ctx
	out   *proc.Out
	own   localfile.Own
	first bool // with these settings

	files   map[string]*file // by path
	folders map[string][]string
	claimed map[identity]bool
	unsure  map[string]bool // the origins of which something could not be examined
	saying  map[string]bool
}

// Look makes a FlowFile of what is new in each file.
func (t *Tailer) Look(c *proc.Ctx, out *proc.Out) error {
	c.OnRollback(func() { t.marks, t.listed = nil, time.Time{} })
	l := &look{
		Tailer: t, c: c, out: out, own: c.OwnPaths(), files: map[string]*file{}, folders: map[string][]string{},
		claimed: map[identity]bool{}, unsure: map[string]bool{}, saying: map[string]bool{},
	}
	defer func() { t.said = l.saying }()
	if err := l.prepare(); err != nil {
		return err
	}
	all := l.locate()
	for _, origin := range l.origins() {
		if l.unsure[origin] {
			continue
		}
		if err := l.takeAll(l.addNew(origin, all[origin])); err != nil {
			return err
		}
	}
	// A single file that could not be examined has yet to get its initial position. One of several must not hold up the rest.
	if l.first && (len(l.unsure) == 0 || l.Pattern != nil) {
		c.State().Set(settingsKey, l.settings())
	}
	return nil
}

func (o *Options) settings() string {
	text := o.Path
	if o.Pattern != nil {
		text = o.Pattern.String() + " in " + o.Base
	}
	if o.Rolling != nil {
		text += ", rolled to " + o.Rolling.pattern
	}
	return text
}

// prepare reads the state and lists the files to tail, as far as either is due.
func (l *look) prepare() (err error) {
	state, now := l.c.State(), l.c.Now()
	if l.marks == nil {
		if l.marks, err = loadMarks(state); err != nil {
			return err
		}
		l.settled = map[string]bool{}
		for key := range l.handles {
			if l.marks[key] == nil {
				l.release(key)
			}
		}
	}
	if _, ok := state.Get(startedKey); !ok {
		state.Set(startedKey, now.UTC().Format(time.RFC3339Nano))
	}
	known, _ := state.Get(settingsKey)
	l.first = known != l.settings()
	if !l.listed.IsZero() && !l.c.Draining() && now.Sub(l.listed) < l.LookupEvery {
		return nil
	}
	clear(l.globs)
	if l.listed, l.tailed = now, []string{l.Path}; l.Pattern != nil {
		after := now.Add(-l.MaxAge)
		if l.first && l.From == FromEnd {
			after = time.Time{} // so that an old file which wakes up is not read from its start
		}
		if l.tailed, err = l.lookUp(after); err != nil {
			return err
		}
	}
	for key, m := range l.marks {
		if l.first && !l.tails(m.Origin) {
			l.forget(key)
		}
	}
	return nil
}

func (o *Options) tails(path string) bool {
	if o.Pattern == nil {
		return path == o.Path
	}
	relative, err := filepath.Rel(o.Base, path)
	if err != nil || !filepath.IsLocal(relative) {
		return false
	}
	matches, _ := o.Pattern.Matches(filepath.ToSlash(relative)) // the listing reports a pattern that gives up
	return matches
}

func (l *look) origins() []string {
	origins := slices.Clone(l.tailed)
	for _, m := range l.marks {
		origins = append(origins, m.Origin)
	}
	slices.Sort(origins)
	return slices.Compact(origins)
}

// A followed is a mark, and its file in this look.
type followed struct {
	key string
	*mark
	file *file // nil if it is lost
	was  mark  // before this look
}

// addNew gives marks to origin's new files, and returns all that can be read: the rolled ones from the oldest, then the tailed one.
func (l *look) addNew(origin string, all []*followed) []*followed {
	live := l.stat(origin, origin)
	if l.Rolling != nil {
		all = append(all, l.addRolled(origin, all, live)...)
	}
	if live != nil && !l.claimed[live.identity()] && !l.unsure[origin] {
		all = append(all, l.add(origin, live, l.first && l.From == FromEnd)...)
	}
	if live == nil && l.Pattern == nil && !l.unsure[origin] && len(all) == 0 {
		l.complain(origin, errors.New("there is no such file yet"))
	}
	all = slices.DeleteFunc(all, func(x *followed) bool { return x.file == nil })
	order := func(x *followed) int64 {
		if !x.rolled() {
			return math.MaxInt64
		}
		return x.file.info.ModTime().UnixNano()
	}
	slices.SortStableFunc(all, func(a, b *followed) int { return cmp.Compare(order(a), order(b)) })
	return all
}

// addRolled marks the files that came and went under origin's name between two looks.
func (l *look) addRolled(origin string, all []*followed, live *file) (added []*followed) {
	text, _ := l.c.State().Get(startedKey)
	since, _ := time.Parse(time.RFC3339Nano, text) // without it, no file is too old
	if l.From == FromOldest {
		since = time.Time{}
	}
	inPlace := false
	for _, x := range all {
		if !x.was.rolled() && !l.first {
			since, inPlace = time.Unix(0, x.was.Modified), x.file != nil && !x.rolled()
			if inPlace && x.Position > 0 {
				return nil // nothing was rolled. A new file may be a copy that is yet to be finished
			}
		}
	}
	for _, path := range l.list(origin, filepath.Dir(origin)) {
		if !l.matchesRolling(origin, path) {
			continue
		}
		f := l.stat(origin, path)
		if f == nil || l.claimed[f.identity()] || live != nil && f.identity() == live.identity() || inPlace && l.isCopyOf(origin, f, live) {
			continue
		}
		old := l.first && l.From != FromOldest || f.info.ModTime().Before(since)
		if isCompressed(path) && !old {
			l.c.Warn(fmt.Errorf("%s is compressed, so it is passed over. Any lines that it has and that were not tailed before are missed", path))
		}
		added = append(added, l.add(origin, f, old || isCompressed(path))...)
	}
	return added
}

// add returns the file's new mark, or none if it cannot be read.
func (l *look) add(origin string, f *file, atEnd bool) []*followed {
	x := &followed{key: markPrefix + flowfile.NewUUID().String(), mark: &mark{Origin: origin, Path: f.path}, file: f}
	if atEnd {
		x.Position = f.info.Size()
		err := l.with(f, func(content vfs.File) (err error) {
			x.Checksum, err = checksum(content, x.Position)
			return err
		})
		if l.doubt(origin, f.path, err) {
			return nil
		}
	}
	x.saw(f.info)
	l.marks[x.key], l.claimed[f.identity()] = x.mark, true
	l.save(x)
	return []*followed{x}
}

// save has the commit flushed: after a power cut, a file may be rolled before Millrace is back, and only its mark leads to it.
func (l *look) save(x *followed) {
	if *x.mark != x.was {
		l.c.State().Set(x.key, x.String())
		l.c.AfterCommit(func() {})
	}
}

// forget keeps the handle until the commit, since it may be the only way to read the file again.
func (l *look) forget(key string) {
	delete(l.marks, key)
	delete(l.settled, key)
	if l.c.State().Delete(key); l.handles[key] != nil {
		l.c.AfterCommit(func() { l.release(key) })
	}
}

// doubt reports whether there is an error. If so, nothing is concluded about origin's files in this look.
func (l *look) doubt(origin, path string, err error) bool {
	if err == nil {
		return false
	}
	if l.unsure[origin] = true; errors.Is(err, fs.ErrNotExist) {
		l.c.WakeAt(l.c.Now()) // it is being rolled just now
	} else {
		l.complain(path, err)
	}
	return true
}

// complain warns once for as long as a trouble lasts.
func (l *look) complain(path string, cause error) {
	err := fmt.Errorf("Cannot tail %s: %w", proc.Quote(path), localfile.Cause(cause))
	if text := err.Error(); !l.saying[text] {
		if l.saying[text] = true; !l.said[text] {
			l.c.Warn(err)
		}
	}
}

func (l *look) sortedKeys() []string {
	return slices.SortedFunc(maps.Keys(l.marks), func(a, b string) int {
		x, y := l.marks[a], l.marks[b]
		return cmp.Or(cmp.Compare(x.Modified, y.Modified), cmp.Compare(x.Path, y.Path), cmp.Compare(a, b))
	})
}
