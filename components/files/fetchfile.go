package files

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"millrace/components/files/localfile"
	"millrace/components/internal/loglevel"
	"millrace/flowfile"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.FetchFile", fetchFile) }

const leaveFile, moveFile, deleteFile = "None", "Move File", "Delete File"

func fetchFile(s *proc.Spec) proc.Run {
	s.Doc("Replaces a FlowFile's content with that of a file, which it can then move or delete.\n\n"+
		"The file is moved or deleted only once the FlowFile is safe on disk, and only if it has not changed since it was read. "+
		"Millrace's own data and program cannot be fetched.").
		Stable().Reads().Restricted(proc.ReadFiles, proc.WriteFiles)
	s.Tags("file", "read", "local")
	x := &fetcher{}
	x.path = s.String("File to Fetch").Default("${absolute.path}/${filename}").Doc("The path of the file.").PerFile()
	x.completion = s.Enum("Completion Strategy", leaveFile, moveFile, deleteFile).Default(leaveFile).
		Doc("What to do with the file afterwards.")
	x.destination = s.String("Move Destination Directory").When(x.completion.Is(moveFile)).
		Doc(`The folder to move the file to, which is made if need be. An expression in it cannot climb to a folder above with "..".`).PerFile()
	localfile.ShowDestination(s, x.destination, func() bool { return true })
	x.conflict = s.Enum("Move Conflict Strategy", localfile.Rename, localfile.Replace, localfile.KeepExisting, localfile.Fail).
		Default(localfile.Rename).
		Doc("What to do if the name is taken there: add a uuid to the moved file's name, replace the other file, " +
			"keep the other file and delete this one, or fetch nothing and route to failure.")
	x.notFoundLevel = declareLevel(s, "File not Found Log Level").Was("Log level when file not found").
		Doc("The level at which a missing file is logged.")
	x.deniedLevel = declareLevel(s, "Permission Denied Log Level").Was("Log level when permission denied").
		Doc("The level at which a file that may not be read is logged.")
	x.success = s.Rel("success", "The FlowFile, with the file's content.")
	x.notFound = s.Rel("not.found", "There is no such file, or it is about to be moved or deleted for another FlowFile.").Failing().Penalizes()
	x.denied = s.Rel("permission.denied", "The file may not be read.").Failing().Penalizes()
	s.Failure("failure", "The file could not be fetched for another reason, or could not be moved.").Penalizes()
	x.remove = declareRemove(s)
	x.move = s.Debt("move", func(c *proc.Ctx, owed []proc.Owed) error {
		localfile.MoveAll(c, owed)
		return nil
	})
	// Tasks do not see each other's debts before they commit, and so could both fetch a file that only one should get.
	s.Serial(x.completion.Is(moveFile, deleteFile))
	return proc.Each(x.step)
}

func declareLevel(s *proc.Spec, name string) *proc.Prop[string] {
	return loglevel.Declare(s, name).Default("ERROR")
}

type fetcher struct {
	path, destination          *proc.PerFile[string]
	completion, conflict       *proc.Prop[string]
	notFoundLevel, deniedLevel *proc.Prop[string]
	success, notFound, denied  *proc.Rel
	remove, move               *proc.Debt
}

func (x *fetcher) step(c *proc.Ctx, f *proc.File) error {
	name, err := x.path.For(f)
	if err != nil {
		return err
	}
	if name == "" {
		return fmt.Errorf("%q comes out empty. Check the attributes that it uses", x.path.Name())
	}
	path, stamp, err := x.locate(c, name)
	if err != nil {
		return x.refuse(c, f, name, err)
	}
	switch x.completion.Get() {
	case deleteFile:
		c.Owe(x.remove, path, stamp.String())
	case moveFile:
		if err := x.oweMove(c, f, path, stamp); err != nil {
			return err
		}
	}
	after, err := localfile.Read(c.FS(), path, stamp, f.WriteFrom)
	if err != nil {
		return x.refuse(c, f, name, err)
	}
	// What was read of a file that only grew, such as a log, is the file as it once was.
	if after != stamp && (x.completion.Get() != leaveFile || !after.Extends(stamp)) {
		return proc.Retry(fmt.Errorf("%s changed while it was read, and will be fetched again", path))
	}
	f.Fetched(localfile.URI(path)).To(x.success)
	return nil
}

var errNotRegular = errors.New("it is a folder, pipe or device, and not a file")

// locate returns the path that debts know a file by: its own name in its real folder.
func (x *fetcher) locate(c *proc.Ctx, name string) (path string, stamp localfile.Stamp, err error) {
	fsys, own := c.FS(), localfile.Own(c.OwnPaths())
	name = filepath.Clean(name)
	dir, err := fsys.RealPath(filepath.Dir(name))
	if err != nil {
		return "", stamp, err
	}
	path = filepath.Join(dir, filepath.Base(name))
	if c.Owes(x.remove, path) || c.Owes(x.move, path) {
		return "", stamp, fs.ErrNotExist
	}
	real := path
	info, err := fsys.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		if real, err = fsys.RealPath(path); err == nil {
			info, err = fsys.Stat(real)
		}
	}
	switch {
	case own.Contains(path) || own.Contains(real):
		return "", stamp, localfile.ErrOwn
	case err != nil:
		return "", stamp, err
	case !info.Mode().IsRegular():
		return "", stamp, errNotRegular
	}
	return path, localfile.StampOf(info), nil
}

// refuse routes a FlowFile whose file cannot be read, or returns the error for failure.
func (x *fetcher) refuse(c *proc.Ctx, f *proc.File, name string, cause error) error {
	rel, levelName, advice := x.denied, x.deniedLevel.Get(), "Check the path and its permissions"
	if localfile.IsGone(cause) {
		rel, levelName, advice = x.notFound, x.notFoundLevel.Get(), fmt.Sprintf("Check %q, and whether something else takes the files", x.path.Name())
	}
	err := fmt.Errorf("Cannot fetch %s: %w. %s", proc.Quote(name), localfile.Cause(cause), advice)
	if proc.IsRetry(cause) || rel == x.denied && !errors.Is(cause, fs.ErrPermission) && !errors.Is(cause, localfile.ErrOwn) {
		return err
	}
	loglevel.Log(c, levelName, err.Error())
	f.FailTo(rel, err)
	return nil
}

// oweMove checks now what would keep the move from being made, while the FlowFile can still fail.
func (x *fetcher) oweMove(c *proc.Ctx, f *proc.File, path string, stamp localfile.Stamp) error {
	dir, err := localfile.Directory(x.destination, f)
	if err != nil {
		return err
	}
	folder, err := localfile.Resolve(c.FS(), dir)
	target := filepath.Join(folder.Path, filepath.Base(path))
	if err == nil {
		err = x.checkTarget(c, folder, target)
	}
	if err != nil {
		return fmt.Errorf("%s was not fetched, because it cannot be moved to %s: %w. Check %q",
			path, proc.Quote(dir), localfile.Cause(err), x.destination.Name())
	}
	conflict := x.conflict.Get()
	if target == path && conflict != localfile.Rename {
		return nil
	}
	move := localfile.Move{Stamp: stamp.String(), Target: target, Conflict: conflict, ID: flowfile.NewUUID(), Missing: len(folder.Missing)}
	if c.Owe(x.move, path, move.String()); conflict == localfile.Fail {
		c.Owe(x.move, reservation(target), "")
	}
	return nil
}

// reservation is the key of a debt without data, which holds a name for a file that is yet to be moved there.
func reservation(target string) string { return "to:" + target }

func (x *fetcher) checkTarget(c *proc.Ctx, folder localfile.Folder, target string) error {
	if localfile.Own(c.OwnPaths()).Contains(target) {
		return localfile.ErrOwn
	}
	existing := folder.Path
	if len(folder.Missing) > 0 {
		existing = filepath.Dir(folder.Missing[0])
	}
	if err := c.FS().Writable(existing); err != nil || x.conflict.Get() != localfile.Fail {
		return err
	}
	reserved := c.Owes(x.move, reservation(target))
	if _, err := c.FS().Lstat(target); err == nil || reserved {
		return fmt.Errorf("the name is taken there, and %q is %q", x.conflict.Name(), localfile.Fail)
	}
	return nil
}
