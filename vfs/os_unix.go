//go:build linux || darwin

package vfs

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// Opening a named pipe must not wait for its other end. The flag means nothing to a regular file,
// and saves the four system calls with which package os would try it out.
const openFlags = unix.O_NONBLOCK

// IsNoSpace reports whether err means that a disk or a quota is full.
func IsNoSpace(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// IsCrossDevice reports whether a rename failed because its two names are on different file systems.
func IsCrossDevice(err error) bool { return errors.Is(err, unix.EXDEV) }

func (osFS) Rename(from, to string) error { return os.Rename(from, to) }

func (osFS) RenameNew(from, to string) error {
	err := renameExclusive(from, to)
	if !unsupported(err) {
		return renameError(from, to, err)
	}
	// Network file systems lack the flag, but a hard link refuses to replace too.
	if err = unix.Link(from, to); err == nil {
		return os.Remove(from)
	}
	if !unsupported(err) && !errors.Is(err, unix.EPERM) {
		return renameError(from, to, err)
	}
	// With neither, looking first is the best that can be done.
	if _, err := os.Lstat(to); err == nil {
		return renameError(from, to, unix.EEXIST)
	}
	return os.Rename(from, to)
}

func unsupported(err error) bool {
	return errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported)
}

func (osFS) SyncDir(name string) error {
	dir, err := os.Open(name)
	if err != nil {
		return err
	}
	if err = dir.Sync(); unsupported(err) {
		err = nil // such a file system makes names durable by itself, or never
	}
	return errors.Join(err, dir.Close())
}

func (osFS) Writable(dir string) error {
	if err := unix.Access(dir, unix.W_OK|unix.X_OK); err != nil {
		return &fs.PathError{Op: "write to", Path: dir, Err: err}
	}
	return nil
}

func (osFS) Space(dir string) (Space, error) {
	var st unix.Statfs_t
	if err := unix.Statfs(dir, &st); err != nil {
		return Space{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	block := uint64(st.Bsize)
	return Space{Total: int64(st.Blocks * block), Free: int64(st.Bavail * block)}, nil
}

func (osFS) Chown(name, owner, group string) error {
	uid, err := idOf(owner, func() (string, error) {
		u, err := user.Lookup(owner)
		if err != nil {
			return "", err
		}
		return u.Uid, nil
	})
	if err != nil {
		return err
	}
	gid, err := idOf(group, func() (string, error) {
		g, err := user.LookupGroup(group)
		if err != nil {
			return "", err
		}
		return g.Gid, nil
	})
	if err != nil {
		return err
	}
	return os.Chown(name, uid, gid)
}

func idOf(name string, lookup func() (string, error)) (int, error) {
	if name == "" {
		return -1, nil
	}
	if id, err := strconv.Atoi(name); err == nil {
		return id, nil
	}
	id, err := lookup()
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(id)
}

func lock(f *os.File) error {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

func osDetails(info fs.FileInfo) Details {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Details{}
	}
	d := statDetails(st)
	d.Owner = cachedName(&userNames, st.Uid, func(id string) string {
		if u, err := user.LookupId(id); err == nil {
			return u.Username
		}
		return id
	})
	d.Group = cachedName(&groupNames, st.Gid, func(id string) string {
		if g, err := user.LookupGroupId(id); err == nil {
			return g.Name
		}
		return id
	})
	return d
}

// Each lookup reads /etc/passwd or /etc/group from its start.
var userNames, groupNames sync.Map

func cachedName(cache *sync.Map, id uint32, lookup func(id string) string) string {
	name, ok := cache.Load(id)
	if !ok {
		name, _ = cache.LoadOrStore(id, lookup(strconv.FormatUint(uint64(id), 10)))
	}
	return name.(string)
}
