package dirscan

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"millrace/components/files/localfile"
	"millrace/proc"
	"millrace/vfs"
)

const separator = string(filepath.Separator)

// A Folder is the input directory, or one below it.
type Folder struct {
	prefix   string // absolute, as the user named it, and ending in a separator
	real     string
	relative string // to the input directory; empty for that itself
}

func newFolder(path, real, relative string) *Folder {
	return &Folder{strings.TrimSuffix(path, separator) + separator, real, relative}
}

// An Entry is a file whose name and place pass the filters.
type Entry struct {
	folder *Folder
	Name   string
}

// Path returns the file's absolute path.
func (e Entry) Path() string { return e.folder.prefix + e.Name }

// Relative returns the file's path from the input directory.
func (e Entry) Relative() string {
	if e.folder.relative == "" {
		return e.Name
	}
	return e.folder.relative + separator + e.Name
}

// A Listing is what one look at the input directory found.
type Listing struct {
	Entries []Entry // by name within a folder, and a folder's files before those below it
	unknown map[string]bool
}

// Unknown reports whether the listing cannot tell if a file, named as by [Entry.Relative], is there,
// because it or a folder above it could not be read.
func (l *Listing) Unknown(relative string) bool {
	for ; len(l.unknown) > 0 && relative != filepath.Dir(relative); relative = filepath.Dir(relative) {
		if l.unknown[relative] {
			return true
		}
	}
	return false
}

// List reads the names in the input directory and below. It examines no file, so it costs a few system calls
// for each folder and each link. Only trouble with the input directory itself is an error.
func (sc *Scanner) List(c *proc.Ctx, fsys vfs.FS) (*Listing, error) {
	sc.watched.age()
	sc.complaints.age()
	root, err := sc.filter.root(fsys, c.OwnPaths())
	if err != nil {
		return nil, err
	}
	w := walk{Scanner: sc, c: c, fs: fsys, own: c.OwnPaths(), root: root, visited: map[string]bool{}}
	w.found.unknown = map[string]bool{}
	if err := w.folder(root); err != nil {
		return nil, sc.filter.unusable(err)
	}
	// Links come last, so that a folder with two names goes by its real one.
	for ; len(w.linked) > 0; w.linked = w.linked[1:] {
		w.below(w.linked[0])
	}
	return &w.found, c.Context().Err()
}

type walk struct {
	*Scanner
	c       *proc.Ctx
	fs      vfs.FS
	own     localfile.Own
	root    *Folder
	visited map[string]bool // by real path
	linked  []*Folder
	found   Listing
}

func (w *walk) below(dir *Folder) {
	if w.visited[dir.real] || w.own.Contains(dir.real) || w.c.Context().Err() != nil {
		return
	}
	if err := w.folder(dir); err != nil && !localfile.IsGone(err) {
		w.found.unknown[dir.relative] = true
		w.Complain(w.c, dir.prefix, err)
	}
}

func (w *walk) folder(dir *Folder) error {
	w.visited[dir.real] = true
	wanted, err := w.filter.wantsFilesOf(dir)
	if err != nil {
		return err
	}
	children, err := w.fs.ReadDir(dir.prefix)
	if err != nil {
		return err
	}
	_, nearOwn := w.own.Inside(dir.real)
	first := len(w.found.Entries)
	var folders []*Folder
	for _, child := range children {
		e, kind := Entry{dir, child.Name()}, child.Type()
		switch {
		case kind.IsRegular():
			if wanted && (!nearOwn || !w.own.Contains(filepath.Join(dir.real, e.Name))) {
				w.file(e)
			}
		case kind.IsDir() && w.filter.recurse.Get():
			folders = append(folders, newFolder(e.Path(), filepath.Join(dir.real, e.Name), e.Relative()))
		case kind&fs.ModeSymlink != 0:
			if w.link(e) && wanted {
				w.file(e)
			}
		}
	}
	if len(w.found.Entries) > first && w.filter.use.deletes() {
		if err := w.fs.Writable(dir.prefix); err != nil {
			w.found.Entries = w.found.Entries[:first]
			w.Complain(w.c, dir.prefix, fmt.Errorf("its files could not be deleted afterwards: %w", localfile.Cause(err)))
		}
	}
	for _, folder := range folders {
		w.below(folder)
	}
	return nil
}

func (w *walk) file(e Entry) {
	if wanted, err := w.filter.wantsName(e.Name); err != nil {
		w.found.unknown[e.Relative()] = true
		w.Complain(w.c, e.Path(), err)
	} else if wanted {
		w.found.Entries = append(w.found.Entries, e)
	}
}

// link reports whether a link leads to a file that may be taken, and notes one that leads to a folder.
func (w *walk) link(e Entry) bool {
	real, err := w.fs.RealPath(e.Path())
	var info fs.FileInfo
	if err == nil {
		info, err = w.fs.Stat(real)
	}
	switch {
	case err != nil:
		w.found.unknown[e.Relative()] = true // it may lead to a disk that is away
	case w.own.Contains(real):
	case !info.IsDir():
		return info.Mode().IsRegular()
	case w.filter.recurse.Get() && !localfile.Within(w.root.real, real) && !localfile.Within(e.folder.real, real):
		// A link to a folder above is a loop, and would bring in all that lies beside the input directory.
		w.linked = append(w.linked, newFolder(e.Path(), real, e.Relative()))
	}
	return false
}
