package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"millrace/components/files/localfile"
	"millrace/proc"
	"millrace/vfs"
)

// groupSize bounds the files that one task has open.
const groupSize = 256

// A putBatch decides what becomes of each FlowFile, and gathers those to be written into groups that share their flushes.
//
// Invariant: the outcome is that of writing the FlowFiles one after the other. So before a decision that
// depends on how a file of the group fares, the group is delivered.
type putBatch struct {
	*putter
	c           *proc.Ctx
	fs          vfs.FS
	named, real map[string]*outFolder
	group       []*put
	pending     map[string]bool // the group's targets
}

type outFolder struct {
	localfile.Folder
	files int // with Maximum File Count, its entries and those that the group will add
}

// A put is one FlowFile on its way to a file.
type put struct {
	f            *proc.File
	folder       *outFolder
	target, temp string
	metadata     metadata
	adds         bool // the name was free
	written      bool // an earlier try got as far as the rename
	ignored      bool
	file         vfs.File
	err          error
}

func (b *putBatch) add(f *proc.File) error {
	name := f.Get("filename")
	if err := localfile.CheckName(name); err != nil {
		return fmt.Errorf(`The filename is %s, %w. Nothing was written. Set a plain filename first, and put any folders in "Directory"`, proc.Quote(name), err)
	}
	folder, err := b.folderFor(f)
	if err != nil {
		return err
	}
	p := &put{f: f, folder: folder, target: filepath.Join(folder.Path, name), temp: filepath.Join(folder.Path, localfile.TempName(f.UUID()))}
	if localfile.Own(b.c.OwnPaths()).Contains(p.target) {
		return p.failed(localfile.ErrOwn)
	}
	if p.metadata, err = b.metadata.For(f); err != nil {
		return err
	}
	if len(b.group) == groupSize || b.pending[p.target] || b.maxFiles.IsSet() && folder.files >= b.maxFiles.Get() {
		b.deliver()
	}
	if err := b.check(p); err != nil {
		return err
	}
	if p.ignored {
		f.To(b.success)
		return nil
	}
	if p.adds {
		folder.files++
	}
	b.group, b.pending[p.target] = append(b.group, p), true
	return nil
}

func (b *putBatch) check(p *put) error {
	_, err := b.fs.Lstat(p.target)
	if p.adds = errors.Is(err, fs.ErrNotExist); err != nil && !p.adds {
		return p.failed(err)
	}
	// Replacing is harmless to repeat, and a file that was there all along may lack the wanted owner or time.
	if _, again := p.f.Interrupted(); again && !p.adds && b.conflict.Get() != replaceTarget {
		if p.written, err = localfile.Holds(b.fs, p.target, p.f.Open()); p.written {
			return nil
		} else if err != nil && !errors.Is(err, fs.ErrPermission) {
			return p.failed(err)
		}
	}
	others := p.folder.files
	if !p.adds {
		others--
	}
	if b.maxFiles.IsSet() && others >= b.maxFiles.Get() {
		return fmt.Errorf("%s was not written, because its folder holds %d other files and %q is %d. Move some away, or raise the limit",
			p.target, others, b.maxFiles.Name(), b.maxFiles.Get())
	}
	if p.adds || b.conflict.Get() == replaceTarget {
		return nil
	}
	return b.nameTaken(p)
}

func (b *putBatch) nameTaken(p *put) error {
	if p.ignored = b.conflict.Get() == ignoreTarget; p.ignored {
		return nil
	}
	return fmt.Errorf("%s exists already, and was left as it is. Give the FlowFile another filename, or change %q", p.target, b.conflict.Name())
}

func (b *putBatch) folderFor(f *proc.File) (*outFolder, error) {
	dir, err := localfile.Directory(b.directory, f)
	if err != nil {
		return nil, err
	}
	if b.named[dir] == nil {
		if b.named[dir], err = b.findFolder(dir); err != nil {
			return nil, retryIfDisk(fmt.Errorf("Cannot write to %s: %w. Check %q", proc.Quote(dir), localfile.Cause(err), b.directory.Name()))
		}
	}
	return b.named[dir], nil
}

func (b *putBatch) findFolder(dir string) (*outFolder, error) {
	found, err := localfile.Resolve(b.fs, dir)
	switch {
	case err != nil:
		return nil, err
	case b.real[found.Path] != nil:
		return b.real[found.Path], nil
	case len(found.Missing) > 0 && !b.makeFolders.Get():
		return nil, fmt.Errorf("it does not exist, and %q is false", b.makeFolders.Name())
	case slices.ContainsFunc(found.Missing, func(path string) bool { return b.pending[path] }):
		b.deliver()
		return b.findFolder(dir)
	}
	folder := &outFolder{Folder: found}
	if b.maxFiles.IsSet() && len(found.Missing) == 0 {
		entries, err := b.fs.ReadDir(found.Path)
		if err != nil {
			return nil, err
		}
		folder.files = len(slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return localfile.IsTemp(e.Name()) }))
	}
	b.real[found.Path] = folder
	return folder, nil
}
