package files

import (
	"errors"
	"fmt"
	"path/filepath"

	"millrace/components/files/localfile"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.DeleteFile", deleteFiles) }

func deleteFiles(s *proc.Spec) proc.Run {
	s.Doc("Deletes a file, or an empty folder, for each FlowFile.\n\n" +
		"A link is deleted in place of what it leads to. Millrace's own data and program cannot be deleted. " +
		"After a crash, a FlowFile whose file was deleted already still succeeds, and a new file of that name is left alone.").
		Stable().Restricted(proc.WriteFiles)
	s.Tags("file", "remove", "local", "clean")
	d := &deleter{}
	d.directory = s.String("Directory Path").Default("${absolute.path}").
		Doc(`The folder that holds the file. An expression in it cannot climb to a folder above with "..".`).PerFile()
	d.name = s.String("Filename").Default("${filename}").Doc("The file, which must lie directly in that folder.").PerFile()
	d.success = s.Rel("success", "The file was deleted.")
	d.notFound = s.Rel("not found", "There is no such file or folder.")
	s.Failure("failure", "The file may not or cannot be deleted.").Penalizes()
	s.Verify(func(c *proc.Ctx) error {
		if dir, constant := d.directory.Constant(); constant {
			return verifyFolder(c, d.directory.Name(), dir)
		}
		return nil
	})
	return proc.Batch(proc.Auto, d.step)
}

type deleter struct {
	directory, name   *proc.PerFile[string]
	success, notFound *proc.Rel
}

// A deletion is one FlowFile's file.
type deletion struct {
	f    *proc.File
	path string
	done bool // by a try that was interrupted
	err  error
}

func (d *deleter) step(c *proc.Ctx, files []*proc.File) error {
	all := make([]deletion, len(files))
	for i, f := range files {
		all[i].f = f
		all[i].err = d.prepare(c, &all[i])
	}
	if err := c.LogIntents(); err != nil {
		return err
	}
	var folders localfile.Flushes
	for i := range all {
		x := &all[i]
		if x.err == nil && !x.done {
			x.err = undeletable(x.path, c.FS().Remove(x.path))
		}
		if x.err == nil {
			folders.Add(filepath.Dir(x.path), &x.err)
		}
	}
	folders.Do(c.FS())
	for _, x := range all {
		switch {
		case x.err == nil:
			x.f.To(d.success)
		case localfile.IsGone(x.err):
			x.f.To(d.notFound)
		default:
			x.f.Fail(x.err)
		}
	}
	return nil
}

// prepare finds the file, and notes which version of it is to go.
func (d *deleter) prepare(c *proc.Ctx, x *deletion) (err error) {
	if x.path, err = d.locate(c, x.f); err != nil {
		return err
	}
	info, err := c.FS().Lstat(x.path)
	intended, again := x.f.Interrupted()
	switch {
	case again && localfile.IsGone(err):
		x.done = true
	case err != nil:
		return undeletable(x.path, err)
	case again && !info.IsDir() && intended != localfile.StampOf(info).String():
		c.Warn(fmt.Errorf("%s is not the file that was to be deleted before an interruption, so it stays", x.path))
		x.done = true
	default:
		x.f.Intend(localfile.StampOf(info).String())
	}
	return nil
}

var errOutside = errors.New(`it does not lie directly in "Directory Path"`)

func (d *deleter) locate(c *proc.Ctx, f *proc.File) (string, error) {
	dir, err := localfile.Directory(d.directory, f)
	if err != nil {
		return "", err
	}
	name, err := d.name.For(f)
	if err != nil {
		return "", err
	}
	if within, base := filepath.Split(name); within != "" {
		if within = filepath.Clean(within); within != "." && within != filepath.Clean(dir) {
			return "", undeletable(name, errOutside)
		}
		name = base
	}
	if err := localfile.CheckName(name); err != nil {
		return "", fmt.Errorf("%q is %s, %w. Nothing was deleted", d.name.Name(), proc.Quote(name), err)
	}
	real, err := c.FS().RealPath(dir)
	if err != nil {
		return "", undeletable(filepath.Join(dir, name), err)
	}
	path, own := filepath.Join(real, name), localfile.Own(c.OwnPaths())
	// A link that leads there may be the very way by which Millrace finds its data.
	if target, err := c.FS().RealPath(path); own.Contains(path) || err == nil && own.Contains(target) {
		return "", undeletable(path, localfile.ErrOwn)
	}
	return path, nil
}

func undeletable(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("Cannot delete %s: %w", proc.Quote(path), localfile.Cause(cause))
}
