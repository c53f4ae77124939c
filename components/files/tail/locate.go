package tail

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"millrace/components/files/localfile"
	"millrace/vfs"
)

// keepMissing is how long a mark waits for a file that has vanished, as one on a disk that is away does.
const keepMissing = 7 * 24 * time.Hour

// A file is a regular one, as this look first saw it.
type file struct {
	path   string // empty if it is known only by its handle
	info   fs.FileInfo
	handle vfs.File // nil unless it is held open
}

// An identity is the same for two names of one file.
type identity struct {
	device, inode uint64
	path          string // where there are no inodes
}

func (f *file) identity() identity {
	if d := vfs.DetailsOf(f.info); d.Inode != 0 {
		return identity{device: d.Device, inode: d.Inode}
	}
	return identity{path: f.path}
}

// stat returns nil unless there is a regular file at path.
func (l *look) stat(origin, path string) *file {
	if f, ok := l.files[path]; ok || path == "" {
		return f
	}
	info, err := l.c.FS().Stat(path)
	switch {
	case err == nil && info.Mode().IsRegular():
		l.files[path] = &file{path: path, info: info}
	case localfile.IsGone(err), err == nil && path != origin:
		l.files[path] = nil
	case err == nil:
		l.doubt(origin, path, errors.New("it is a folder, pipe or device, and not a file"))
	case l.related(origin, path):
		l.doubt(origin, path, err)
	}
	return l.files[path]
}

func (l *look) list(origin, dir string) []string {
	paths, ok := l.folders[dir]
	if !ok {
		entries, err := l.c.FS().ReadDir(dir)
		// A file may be readable in a folder that is not. Without a pattern, that is no reason to stop tailing it.
		if !localfile.IsGone(err) && (l.Rolling != nil || !errors.Is(err, fs.ErrPermission)) && l.doubt(origin, dir, err) {
			return nil
		}
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
		l.folders[dir] = paths
	}
	return paths
}

// open fails with fs.ErrNotExist if the name has gone to another file meanwhile.
func (l *look) open(f *file) (vfs.File, error) {
	real, err := l.c.FS().RealPath(f.path)
	if err != nil {
		return nil, err
	}
	if l.own.Contains(real) {
		return nil, localfile.ErrOwn
	}
	content, err := vfs.Open(l.c.FS(), real)
	if err != nil {
		return nil, err
	}
	info, err := content.Stat()
	if err == nil && (&file{path: f.path, info: info}).identity() != f.identity() {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, errors.Join(err, content.Close())
	}
	return content, nil
}

func (l *look) with(f *file, use func(vfs.File) error) error {
	if f.handle != nil {
		return use(f.handle)
	}
	content, err := l.open(f)
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

// continues reports whether f is free, and starts with what the mark has taken.
func (l *look) continues(m *mark, f *file) (ok bool) {
	if f == nil || l.claimed[f.identity()] || f.info.Size() < m.Position {
		return false
	}
	if f.path == m.Path && localfile.StampOf(f.info) == m.stamp() {
		return true
	}
	err := l.with(f, func(content vfs.File) (err error) {
		ok, err = m.continuedBy(content)
		return err
	})
	return !l.doubt(m.Origin, f.path, err) && ok
}

// isCopyOf reports whether original starts with all of f.
func (l *look) isCopyOf(origin string, f, original *file) (ok bool) {
	m := mark{Position: f.info.Size()}
	err := l.with(f, func(content vfs.File) (err error) {
		m.Checksum, err = checksum(content, m.Position)
		return err
	})
	if err == nil && original != nil {
		err = l.with(original, func(content vfs.File) (err error) {
			ok, err = m.continuedBy(content)
			return err
		})
	}
	return l.doubt(origin, f.path, err) || ok
}

// locate finds each mark's file, and returns the marks by origin.
func (l *look) locate() map[string][]*followed {
	var all []*followed
	for _, key := range l.sortedKeys() {
		all = append(all, &followed{key: key, mark: l.marks[key], was: *l.marks[key]})
	}
	l.search(all, l.inPlace, l.renamed)
	// A file that was renamed during that search can have been missed. It is not renamed during the next one too.
	if len(l.folders) > 0 {
		clear(l.files)
		clear(l.folders)
	}
	l.search(all, l.renamed, l.copied, l.grownUnnamed, l.replaced, l.unnamed)
	byOrigin := map[string][]*followed{}
	for _, x := range all {
		switch {
		case l.unsure[x.Origin]:
			continue
		case x.file == nil:
			l.lose(x)
		case x.file.path != x.Path || localfile.StampOf(x.file.info) != x.stamp() || !x.Missing.IsZero():
			if x.Path = x.file.path; !x.sameInode(x.file.info) {
				l.release(x.key)
			}
			x.saw(x.file.info)
			delete(l.settled, x.key)
			l.save(x)
		}
		byOrigin[x.Origin] = append(byOrigin[x.Origin], x)
	}
	return byOrigin
}

// search lets all the marks try one way before any tries the next, which is less sure.
func (l *look) search(all []*followed, ways ...func(*followed) *file) {
	for _, find := range ways {
		for _, x := range all {
			if x.file != nil || l.unsure[x.Origin] {
				continue
			}
			if x.file = find(x); x.file != nil {
				l.claimed[x.file.identity()] = true
			}
		}
	}
}

func (l *look) inPlace(x *followed) *file {
	if f := l.stat(x.Origin, x.Path); f != nil && x.sameInode(f.info) && l.continues(x.mark, f) {
		return f
	}
	return nil
}

// renamed needs no rolling pattern. Inodes are used again, so a file with no content to know it by must have a related name.
func (l *look) renamed(x *followed) *file {
	return l.beside(x, func(path string) bool { return x.Inode != 0 && (x.Position > 0 || l.related(x.Origin, path)) },
		func(f *file) bool { return x.sameInode(f.info) })
}

// copied finds the copy that was made before a file was truncated or deleted.
func (l *look) copied(x *followed) *file {
	return l.beside(x, func(path string) bool { return x.Position > 0 && path != x.Origin && l.related(x.Origin, path) },
		func(f *file) bool { return f.info.ModTime().UnixNano() >= x.Modified })
}

// beside searches the file's folder, and that of the file to which the tailed name is a link.
func (l *look) beside(x *followed, named func(path string) bool, likely func(*file) bool) *file {
	if x.Path == "" || !x.Missing.IsZero() {
		return nil
	}
	paths := l.list(x.Origin, filepath.Dir(x.Path))
	if real, err := l.c.FS().RealPath(x.Origin); err == nil {
		paths = slices.Concat(paths, l.list(x.Origin, filepath.Dir(real)))
	}
	for _, path := range paths {
		if !named(path) {
			continue
		}
		if f := l.stat(x.Origin, path); f != nil && likely(f) && l.continues(x.mark, f) {
			return f
		}
	}
	return nil
}

// replaced finds a longer version under the same name, as rsync leaves, or the file itself on a disk that was mounted anew.
func (l *look) replaced(x *followed) *file {
	if f := l.stat(x.Origin, x.Path); x.Position > 0 && l.continues(x.mark, f) {
		return f
	}
	return nil
}

// unnamed finds, by its handle, a file that was deleted, compressed or moved far away.
func (l *look) unnamed(x *followed) *file {
	handle := l.handles[x.key]
	if handle == nil {
		return nil
	}
	if info, err := handle.Stat(); err == nil {
		if f := (&file{info: info, handle: handle}); l.continues(x.mark, f) {
			return f
		}
	}
	return nil
}

// grownUnnamed is unnamed for a file that has more to give, and so was not merely replaced.
func (l *look) grownUnnamed(x *followed) *file {
	if f := l.unnamed(x); f != nil && f.info.Size() > x.Size {
		return f
	}
	return nil
}

// lose deals with a mark whose file is nowhere.
func (l *look) lose(x *followed) {
	switch replaced := l.stat(x.Origin, x.Path) != nil; {
	case replaced && !x.rolled():
		l.c.Warn(fmt.Errorf("%s was truncated or replaced, and what it held is nowhere beside it. "+
			"Anything written to it after byte %d is missed, and it is tailed from its new start", x.Path, x.Position))
		l.forget(x.key)
	case replaced, x.Path == "", !x.Missing.IsZero() && l.c.Now().Sub(x.Missing) > keepMissing:
		l.forget(x.key)
	case x.Missing.IsZero():
		x.Missing = l.c.Now()
		l.release(x.key)
		l.save(x)
	}
}
