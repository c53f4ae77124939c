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
	"millrace/internal/store/layout"
	"millrace/vfs"
)

const identityKind = "identity"

// An identity ties a data folder to its content folder. With the wrong one, every claim would be wrong,
// and reclaiming would delete another store's content.
type identity struct {
	ID         string `json:"id"`
	ContentDir string `json:"contentDir,omitempty"` // if it is not the usual one
}

// claimFolders creates and locks the folders, and settles where the content is.
func (s *Store) claimFolders() error {
	if err := s.lock(s.opt.Dir); err != nil {
		return err
	}
	own, err := s.readIdentity(s.opt.Dir)
	if err != nil {
		return err
	}
	usual, remembered := filepath.Join(s.opt.Dir, "content"), own.ContentDir
	if s.opt.ContentDir != "" {
		if own.ContentDir, err = filepath.Abs(s.opt.ContentDir); err != nil {
			return err
		}
	}
	s.opt.ContentDir = cmp.Or(own.ContentDir, usual)
	if own.ID == "" {
		return s.createFolders(own)
	}
	theirs, err := s.readIdentity(s.opt.ContentDir)
	if err != nil {
		return err
	}
	if theirs.ID != own.ID {
		return fmt.Errorf("%s is not the content folder of %s, which was last at %s. If it has moved, name its new place with --content",
			s.opt.ContentDir, s.opt.Dir, cmp.Or(remembered, usual))
	}
	if err := s.lock(s.opt.ContentDir); err != nil || own.ContentDir == remembered {
		return err
	}
	return s.writeIdentity(s.opt.Dir, own)
}

// createFolders writes the data folder's identity last, so that a crash before it leaves a folder that is still new.
func (s *Store) createFolders(own identity) error {
	if dir, _ := filepath.Abs(s.opt.Dir); dir == own.ContentDir {
		return errors.New("the content folder cannot be the data folder itself")
	}
	if err := s.lock(s.opt.ContentDir); err != nil {
		return err
	}
	if segments, err := layout.List(s.opt.FS, s.opt.ContentDir, content.Suffix); err != nil || len(segments) > 0 {
		return cmp.Or(err, fmt.Errorf("%s holds the content of another data folder. Give each its own", s.opt.ContentDir))
	}
	own.ID = flowfile.NewUUID().String()
	if err := vfs.MkdirAll(s.opt.FS, s.journalDir(), layout.DirMode); err != nil {
		return err
	}
	if err := s.writeIdentity(s.opt.ContentDir, identity{ID: own.ID}); err != nil {
		return err
	}
	return s.writeIdentity(s.opt.Dir, own)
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

// readIdentity returns the zero identity for a folder that has none.
func (s *Store) readIdentity(dir string) (id identity, err error) {
	var damage error
	body, err := layout.ReadTwice(s.opt.FS, filepath.Join(dir, identityKind), identityKind, func(d error) { damage = d })
	if errors.Is(err, fs.ErrNotExist) {
		return id, nil
	} else if err != nil {
		return id, err
	}
	if err := json.Unmarshal(body, &id); err != nil || damage == nil {
		return id, err
	}
	s.opt.Notice(damage)
	return id, s.writeIdentity(dir, id)
}

func (s *Store) writeIdentity(dir string, id identity) error {
	body, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return layout.WriteTwice(s.opt.FS, filepath.Join(dir, identityKind), identityKind, body)
}
