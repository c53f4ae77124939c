package store

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"millrace/flowfile"
	"millrace/internal/store/content"
	"millrace/internal/store/journal"
	"millrace/internal/store/layout"
	"millrace/vfs"
)

const identityKind = "identity"

// An identity ties a data folder to its content folder. With the wrong one, every claim would be wrong,
// and reclaiming would delete another store's content.
type identity struct {
	ID         string `json:"id"`
	ContentDir string `json:"contentDir,omitempty"` // in a data folder, if it is not the usual one
	DataDir    string `json:"dataDir,omitempty"`    // in such a content folder
}

func identityPath(dir string) string { return filepath.Join(dir, identityKind) }

func (s *Store) exists(path string) bool {
	_, err := s.opt.FS.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// claimFolders creates and locks the folders, and settles where the content is.
func (r recovery) claimFolders() error {
	if err := r.lock(r.opt.Dir); err != nil {
		return err
	}
	if err := vfs.MkdirAll(r.opt.FS, r.journalDir(), layout.DirMode); err != nil {
		return err
	}
	own, err := r.readIdentity(r.opt.Dir)
	if err != nil {
		return err
	}
	usual, was, named := filepath.Join(r.opt.Dir, "content"), own, r.opt.ContentDir != ""
	if named {
		if own.ContentDir, err = filepath.Abs(r.opt.ContentDir); err != nil {
			return err
		}
	}
	var owner string
	if own.ContentDir != "" {
		if owner, err = filepath.Abs(r.opt.Dir); err != nil {
			return err
		}
		if owner == own.ContentDir {
			return errors.New("the content folder cannot be the data folder itself")
		}
	}
	r.opt.ContentDir = cmp.Or(own.ContentDir, usual)
	if own.ID == "" && r.isNew() {
		return r.createFolders(own, owner)
	}
	theirs, err := r.readIdentity(r.opt.ContentDir)
	if err != nil {
		return err
	}
	// A folder with neither identity nor content may be a disk that is not mounted, so only a repair that names it takes it.
	blobs, _ := layout.List(r.opt.FS, r.opt.ContentDir, content.Suffix)
	vacant := theirs.ID == "" && len(blobs) == 0 && !r.exists(identityPath(r.opt.ContentDir))
	if vacant && (r.salvage == nil || !named) {
		return r.wrongContent("is missing or empty", cmp.Or(was.ContentDir, usual))
	}
	if own.ID != "" && theirs.ID != "" && theirs.ID != own.ID {
		return r.wrongContent("belongs to another data folder", cmp.Or(was.ContentDir, usual))
	}
	if err := r.lock(r.opt.ContentDir); err != nil {
		return err
	}
	own.ID = cmp.Or(own.ID, theirs.ID, flowfile.NewUUID().String())
	if err := r.updateIdentity(r.opt.ContentDir, theirs, identity{ID: own.ID, DataDir: owner}); err != nil {
		return err
	}
	return r.updateIdentity(r.opt.Dir, was, own)
}

func (r recovery) wrongContent(why, last string) error {
	if last != r.opt.ContentDir {
		why += ", and the content was last at " + last
	}
	return fmt.Errorf("%s cannot be the content folder of %s: it %s. If the content has moved, name its new place with --content. "+
		`If it is lost, name an empty folder to "millrace repair --content"`, r.opt.ContentDir, r.opt.Dir, why)
}

func (r recovery) updateIdentity(dir string, was, now identity) error {
	if was == now {
		return nil
	}
	if was.ID == "" && !r.exists(identityPath(dir)) {
		if err := r.damaged(&layout.Damage{Path: identityPath(dir), Offset: -1, What: "it is missing"}, 0); err != nil {
			return err
		}
	}
	return r.writeIdentity(dir, now)
}

// isNew reports whether a data folder holds no more than an unfinished createFolders leaves.
func (s *Store) isNew() bool {
	segments, err := layout.List(s.opt.FS, s.journalDir(), journal.Suffix)
	return err == nil && !s.exists(identityPath(s.opt.Dir)) && !s.exists(s.checkpointPath()) &&
		(len(segments) == 0 || len(segments) == 1 && segments[0].Number == 1 && segments[0].Size() <= journal.EmptySize)
}

// createFolders writes the data folder's identity last, so that a crash before it leaves a folder that is still new.
// So a folder with an identity has a journal, and if it has none, that is damage.
// The owner is the data folder's absolute path, if the content is not in the usual place.
func (r recovery) createFolders(own identity, owner string) error {
	if err := r.lock(r.opt.ContentDir); err != nil {
		return err
	}
	if segments, err := layout.List(r.opt.FS, r.opt.ContentDir, content.Suffix); err != nil || len(segments) > 0 {
		return cmp.Or(err, fmt.Errorf("%s holds the content of another data folder. Give each its own", r.opt.ContentDir))
	}
	// An empty content folder may still be another store's. One that names this owner is left by such a crash.
	if theirs, err := r.readIdentity(r.opt.ContentDir); err != nil {
		return err
	} else if owner != "" && theirs.ID != "" && theirs.DataDir != owner {
		return fmt.Errorf("%s belongs to %s. Give each data folder its own content folder", r.opt.ContentDir, cmp.Or(theirs.DataDir, "another data folder"))
	}
	// A process that was killed may have made the folders and not flushed their names.
	if err := cmp.Or(vfs.SyncAbove(r.opt.FS, r.opt.Dir), vfs.SyncAbove(r.opt.FS, r.opt.ContentDir)); err != nil {
		return err
	}
	first, err := journal.Create(r.opt.FS, r.journalDir(), journal.Position{Segment: 1})
	if err := cmp.Or(err, first.Close()); err != nil {
		return err
	}
	own.ID = flowfile.NewUUID().String()
	if err := r.writeIdentity(r.opt.ContentDir, identity{ID: own.ID, DataDir: owner}); err != nil {
		return err
	}
	return r.writeIdentity(r.opt.Dir, own)
}

func (s *Store) lock(dir string) error {
	if err := vfs.MkdirAll(s.opt.FS, dir, layout.DirMode); err != nil {
		return err
	}
	lock, err := s.opt.FS.Lock(filepath.Join(dir, "lock"))
	if errors.Is(err, vfs.ErrLocked) {
		return fmt.Errorf("%s is %w. Stop the Millrace that is using it, or choose another folder", dir, vfs.ErrLocked)
	} else if err != nil {
		return err
	}
	s.locks = append(s.locks, lock)
	return nil
}

// readIdentity returns the zero identity for a folder that has none, or in a repair, none that can be read.
func (r recovery) readIdentity(dir string) (id identity, err error) {
	var damage error
	body, err := layout.ReadTwice(r.opt.FS, identityPath(dir), identityKind, func(d error) { damage = d })
	if ruined, ok := errors.AsType[*layout.Damage](err); ok {
		return id, r.damaged(ruined, 0)
	} else if errors.Is(err, fs.ErrNotExist) {
		return id, nil
	} else if err != nil {
		return id, err
	}
	if err := json.Unmarshal(body, &id); err != nil || damage == nil {
		return id, err
	}
	r.opt.Notice(damage)
	return id, r.writeIdentity(dir, id)
}

func (s *Store) writeIdentity(dir string, id identity) error {
	body, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return layout.WriteTwice(s.opt.FS, identityPath(dir), identityKind, body)
}
