package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"millrace/components/files/localfile"
	"millrace/proc"
	"millrace/vfs"
)

// deliver writes the group and routes it. Each step is durable before the next begins:
//
//  1. The intents, so that a restart knows each temporary file, and that a target may be our own.
//  2. The bytes, under temporary names, so that no target is ever partial.
//  3. The names, or the removal of a temporary file that failed, so that nothing routed can be undone.
func (b *putBatch) deliver() {
	if len(b.group) == 0 {
		return
	}
	for _, p := range b.group {
		if !p.written {
			p.err = b.intend(p)
		}
	}
	if err := b.c.LogIntents(); err != nil {
		for _, p := range b.group {
			p.err = err
		}
	} else {
		b.writeGroup()
	}
	for _, p := range b.group {
		b.route(p)
	}
	b.group = b.group[:0]
	clear(b.pending)
}

// intend first removes the temporary file of an earlier try, since the intent that it replaces is all that knows of that.
func (b *putBatch) intend(p *put) error {
	if stray, _ := p.f.Interrupted(); stray != "" {
		err := localfile.RemoveTemp(b.fs, stray)
		if err == nil && stray != p.temp {
			var folder localfile.Flushes
			folder.Add(filepath.Dir(stray), &err)
			folder.Do(b.fs)
		}
		if err != nil {
			return proc.Retry(cannotRemove(stray, err))
		}
	}
	p.f.Intend(p.temp)
	return nil
}

func cannotRemove(temp string, cause error) error {
	return fmt.Errorf("Cannot remove the temporary file %s: %w. Let Millrace remove it, or remove it yourself", temp, localfile.Cause(cause))
}

func (b *putBatch) writeGroup() {
	var folders localfile.Flushes
	var open []*put
	var files []vfs.File
	for _, p := range b.group {
		if !p.written && p.err == nil {
			p.err = b.writeTemp(p)
		}
		if p.written || p.file != nil {
			folders.Add(p.folder.Path, &p.err)
		}
		if p.file != nil && p.err == nil {
			open, files = append(open, p), append(files, p.file)
		}
	}
	for i, err := range vfs.SyncAll(files) {
		if err != nil {
			open[i].err = proc.Retry(open[i].failed(err))
		}
	}
	for _, p := range b.group {
		if p.file != nil {
			b.rename(p)
		}
	}
	folders.Do(b.fs)
}

func (b *putBatch) writeTemp(p *put) (err error) {
	if err := b.c.Context().Err(); err != nil {
		return err
	}
	if missing := p.folder.Missing; len(missing) > 0 {
		if err := p.metadata.makeFolders(b.c, missing); err != nil {
			return p.failed(err)
		}
		p.folder.Missing = nil
	}
	if p.file, err = b.fs.OpenFile(p.temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, p.metadata.fileMode()); err != nil {
		return p.failed(err)
	}
	if _, err := p.f.Content().WriteTo(p.file); err != nil {
		err = p.failed(err)
		_ = p.file.Truncate(0) // on a full disk, the rest of the group can use the room
		return err
	}
	p.metadata.apply(b.c, p.temp, p.target)
	return nil
}

// rename closes the temporary file and gives it its name, or else removes it.
func (b *putBatch) rename(p *put) {
	if err := p.file.Close(); err != nil && p.err == nil {
		p.err = p.failed(err)
	}
	if p.err == nil {
		rename, replaces := b.fs.RenameNew, b.conflict.Get() == replaceTarget
		if replaces {
			rename = b.fs.Rename
		}
		switch err := rename(p.temp, p.target); {
		case err == nil:
			p.written = true
			return
		case errors.Is(err, fs.ErrExist) && !replaces:
			p.err = b.nameTaken(p)
		default:
			p.err = p.failed(err)
		}
	}
	if err := localfile.RemoveTemp(b.fs, p.temp); err != nil {
		// The FlowFile stays, because its intent is all that knows of the file.
		p.err = proc.Retry(errors.Join(p.err, cannotRemove(p.temp, err)))
	}
}

func (b *putBatch) route(p *put) {
	if p.adds && !p.written && !p.ignored {
		p.folder.files--
	}
	switch {
	case p.err == nil && p.ignored:
		p.f.To(b.success)
	case p.err == nil:
		p.f.Sent(localfile.URI(p.target)).To(b.success)
	case errors.Is(p.err, b.c.Context().Err()):
		p.f.Stay()
	default:
		p.f.Fail(p.err)
	}
}

func (p *put) failed(cause error) error {
	advice := "Check the folder, its permissions and its disk"
	switch {
	case vfs.IsNoSpace(cause):
		advice = "Make room on its disk"
	case errors.Is(cause, localfile.ErrOwn):
		advice = `Choose another "Directory"`
	case errors.Is(cause, syscall.ENAMETOOLONG):
		advice = "Give the FlowFile a shorter filename"
	}
	return retryIfDisk(fmt.Errorf("Cannot write %s: %w. %s", p.target, localfile.Cause(cause), advice))
}

// retryIfDisk keeps a FlowFile queued when the trouble is the machine's and will pass. Many flows drop what takes failure.
func retryIfDisk(err error) error {
	if vfs.IsNoSpace(err) || errors.Is(err, syscall.EIO) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return proc.Retry(err)
	}
	return err
}
