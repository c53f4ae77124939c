package packaging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"millrace/lang/units"
	"millrace/proc"
)

const octetStream = "application/octet-stream"

// An unpacking is the work on one archive. Every format goes through it twice: first it admits each
// entry by its header alone, so that a refusal is quick, and then it makes the FlowFiles.
type unpacking struct {
	*unpacker
	c         *proc.Ctx
	archive   *proc.File
	fragments *proc.Fragments
	tally     tally

	filtered     int64 // files that the filter left out
	renamed      int64 // names that pointed outside
	firstRenamed string
}

func (u *unpacker) run(c *proc.Ctx, f *proc.File, format archiveFormat) error {
	job := &unpacking{unpacker: u, c: c, archive: f, fragments: u.numbering.Of(f), tally: tally{limits: u.limits, packed: f.Size()}}
	name := job.fragments.Filename
	if ext := path.Ext(name); ext == ".tar" || ext == ".zip" || ext == ".pkg" {
		job.fragments.Filename = name[:len(name)-len(ext)]
	}
	if err := format.unpack(job); err != nil {
		return err
	}
	switch {
	case job.tally.count == 0 && job.filtered > 0:
		return fmt.Errorf(`it holds %s, and "File Filter" matches none`, units.Plural(job.filtered, "file"))
	case job.tally.count == 0:
		return errors.New("it holds no file")
	case job.fragments.Count() > 0:
		job.fragments.Finish()
	}
	if job.renamed > 0 {
		c.Warn(fmt.Errorf("The archive has %s that would point outside a folder, such as %s. The parts that do so were removed",
			units.Plural(job.renamed, "name"), proc.Quote(job.firstRenamed)))
	}
	return nil
}

// reader returns a new buffered view of the archive.
func (u *unpacking) reader() *window {
	return &window{source: stoppable{u.c.Context(), u.archive.Content()}, size: u.archive.Size()}
}

// stoppable fails once the processor is told to stop, which ends an unpacking wherever it is.
type stoppable struct {
	ctx    context.Context
	source io.ReaderAt
}

func (s stoppable) ReadAt(p []byte, off int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.source.ReadAt(p, off)
}

// wants reports whether the filter picks a file.
func (u *unpacking) wants(name string) (bool, error) {
	ok, err := u.filter.Get().Find(name)
	if err != nil {
		return false, fmt.Errorf(`"File Filter": %w`, err)
	}
	if !ok {
		u.filtered++
	}
	return ok, nil
}

// newEntry returns the FlowFile for an entry of a zip or tar, without routing it. afterFolder closes its path.
func (u *unpacking) newEntry(name, afterFolder string, size int64, modified time.Time) (*proc.File, error) {
	folder, base, changed := splitName(name)
	if base == "" || base == "." {
		return nil, errors.New("it has no file name")
	}
	if changed {
		u.noteRenamed(name)
	}
	if folder == "" {
		afterFolder = "/"
	}
	f := u.fragments.Add(u.archive.Child(proc.Content{}))
	f.Set("filename", base).Set("path", folder+afterFolder).Set(mimeTypeAttribute, octetStream).SetInt(sizeAttribute, size)
	setTime(f, modifiedAttribute, modified)
	setTime(f, createdAttribute, modified)
	return f, nil
}

func (u *unpacking) noteRenamed(name string) {
	if u.renamed++; u.renamed == 1 {
		u.firstRenamed = name
	}
}

func setTime(f *proc.File, attribute string, t time.Time) {
	if !t.IsZero() {
		f.Set(attribute, t.Local().Format("2006-01-02T15:04:05-0700"))
	}
}

func inEntry(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("entry %s: %w", proc.Quote(name), err)
}
