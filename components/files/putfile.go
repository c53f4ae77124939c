package files

import (
	"errors"
	"path/filepath"

	"millrace/components/files/localfile"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.PutFile", putFile) }

const replaceTarget, ignoreTarget, failOnTarget = "replace", "ignore", "fail"

func putFile(s *proc.Spec) proc.Run {
	s.Doc("Writes each FlowFile's content to a file that is named after its filename attribute.\n\n" +
		"A file appears whole or not at all, and is on disk before its FlowFile moves on. A crash leaves no temporary file " +
		"and no false conflict. While the disk is full or failing, FlowFiles stay queued. " +
		"A filename that is a path is refused, and nothing is written into Millrace's own folders.").
		Stable().Restricted(proc.WriteFiles)
	s.Tags("file", "write", "save", "folder", "directory", "local")
	p := &putter{}
	p.directory = s.String("Directory").
		Doc(`The folder to write to. An expression in it cannot climb to a folder above with "..".`).PerFile()
	p.conflict = s.Enum("Conflict Resolution Strategy", replaceTarget, ignoreTarget, failOnTarget).Default(failOnTarget).
		Doc("What to do if the name is taken: replace that file, keep it and route to success, or keep it and route to failure.")
	p.makeFolders = s.Bool("Create Missing Directories").Default("true").
		Doc("Make the folder if it does not exist. Otherwise the FlowFile goes to failure.")
	localfile.ShowDestination(s, p.directory, p.makeFolders.Get)
	p.maxFiles = s.Int("Maximum File Count").Optional().
		Doc("Route to failure if the folder already holds this many files and folders of other names.")
	p.metadata = declareMetadata(s)
	p.success = s.Rel("success", "The FlowFile was written, or its name was taken and conflicts are ignored.")
	s.Failure("failure", "The FlowFile was not written.").Penalizes()
	s.Serial(p.maxFiles.Is()) // tasks would each count the folder without the others' files
	s.OnInterrupted(removeStrays)
	return proc.Batch(proc.Auto, func(c *proc.Ctx, files []*proc.File) error {
		b := putBatch{putter: p, c: c, fs: c.FS(), named: map[string]*outFolder{}, real: map[string]*outFolder{}, pending: map[string]bool{}}
		for _, f := range files {
			if c.Context().Err() != nil {
				f.Stay()
			} else if err := b.add(f); err != nil {
				f.Fail(err)
			}
		}
		b.deliver()
		return nil
	})
}

type putter struct {
	directory   *proc.PerFile[string]
	conflict    *proc.Prop[string]
	makeFolders *proc.Prop[bool]
	maxFiles    *proc.Prop[int]
	metadata    *metadataProps
	success     *proc.Rel
}

// removeStrays cleans up after a crash. Each note is the path of a temporary file.
func removeStrays(c *proc.Ctx, notes []string) error {
	var folders localfile.Flushes
	var failed, unflushed error
	seen := map[string]bool{}
	for _, temp := range notes {
		if err := localfile.RemoveTemp(c.FS(), temp); err != nil && failed == nil {
			failed = cannotRemove(temp, err)
		}
		if dir := filepath.Dir(temp); !seen[dir] {
			seen[dir] = true
			folders.Add(dir, &unflushed)
			folders.AddAbove(c.FS(), dir, &unflushed)
		}
	}
	folders.Do(c.FS())
	return errors.Join(failed, unflushed)
}
