//go:build unix

package auth

import (
	"os"
	"path/filepath"
	"syscall"
)

// handOver gives what root has made to the owner of the data folder.
// Otherwise "sudo millrace passwd" would leave a file that the server cannot read.
func (a *Authority) handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	dataDir := filepath.Dir(a.dir)
	root, err := os.OpenRoot(dataDir) // so that no link in the folder leads the change out of it
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if owner.Uid == 0 {
		return nil
	}
	name, err := filepath.Rel(dataDir, path)
	if err != nil {
		return err
	}
	return root.Lchown(name, int(owner.Uid), int(owner.Gid))
}
