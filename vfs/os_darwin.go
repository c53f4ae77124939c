package vfs

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func renameExclusive(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }

func statDetails(st *syscall.Stat_t) Details {
	return Details{
		Device: uint64(st.Dev), Inode: st.Ino,
		Accessed: time.Unix(st.Atimespec.Unix()), Created: time.Unix(st.Birthtimespec.Unix()),
	}
}
