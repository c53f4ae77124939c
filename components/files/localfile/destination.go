package localfile

import (
	"fmt"

	"millrace/lang/el"
	"millrace/proc"
)

// ShowDestination tells the canvas where a property that names a folder to write to leads. makes reports whether a missing one is made.
func ShowDestination(s *proc.Spec, p *proc.PerFile[string], makes func() bool) {
	s.Folder(p.Name(), func(c *proc.Ctx, sample el.Scope) (proc.Folder, error) {
		dir, err := Directory(p, sample)
		if err != nil {
			return proc.Folder{}, err
		}
		found, err := Resolve(c.FS(), dir)
		switch {
		case err != nil:
			err = fmt.Errorf("%s cannot be used: %w", dir, Cause(err))
		case Own(c.OwnPaths()).Contains(found.Path):
			err = fmt.Errorf("Nothing will be written to %s, because %w. Choose another folder", found.Path, ErrOwn)
		case len(found.Missing) > 0 && !makes():
			err = fmt.Errorf("%s does not exist and will not be made, so FlowFiles will fail", found.Path)
		}
		return proc.Folder{Path: found.Path, Created: len(found.Missing) > 0}, err
	})
}
