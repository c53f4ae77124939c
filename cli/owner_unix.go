//go:build unix

package cli

import (
	"errors"
	"os"
	"syscall"
)

// becomeOwner makes root act as the owner of a folder, and returns the folder's path from then on.
// Otherwise "sudo millrace passwd" would leave files that the server cannot read, and would follow that user's links as root.
func becomeOwner(dir string) (string, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return dir, err
	}
	owner := info.Sys().(*syscall.Stat_t)
	if os.Geteuid() != 0 || owner.Uid == 0 {
		return dir, nil
	}
	if err := os.Chdir(dir); err != nil { // the owner may have no right to the folders above, as with a container's volume
		return dir, err
	}
	return ".", errors.Join(syscall.Setgroups(nil), syscall.Setgid(int(owner.Gid)), syscall.Setuid(int(owner.Uid)))
}
