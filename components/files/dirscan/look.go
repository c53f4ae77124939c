package dirscan

import (
	"millrace/lang/el"
	"millrace/proc"
)

// mostLookedAt is how many files a look at a draft's folder examines.
const mostLookedAt = 10_000

// look finds the files that a source would take now, or as soon as they have rested.
func (f *Filter) look(c *proc.Ctx, _ el.Scope) (proc.Folder, error) {
	root, err := f.root(c.FS(), c.OwnPaths())
	if err != nil {
		return proc.Folder{}, err
	}
	sc := f.NewScanner()
	listing, err := sc.List(c, c.FS())
	if listing == nil {
		return proc.Folder{}, err
	}
	folder := proc.Folder{Path: root.real, Lists: true, Deletes: f.use.deletes(), More: err != nil || len(listing.Entries) > mostLookedAt}
	for _, e := range listing.Entries[:min(len(listing.Entries), mostLookedAt)] {
		if info, err := c.FS().Stat(e.Path()); err == nil {
			if ready, again := sc.Ready(c.Now(), e, info); ready || !again.IsZero() && info.Size() >= f.minSize.Get() {
				folder.Files = append(folder.Files, proc.FolderFile{Name: e.Relative(), Size: info.Size(), Modified: info.ModTime()})
			}
		}
	}
	return folder, nil
}
