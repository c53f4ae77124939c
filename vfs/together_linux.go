package vfs

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// fewestTogether is from how many files on one flush of their file system is cheaper than one of each.
	fewestTogether = 32
	// mostUnwritten bounds what the whole machine may have left to write, since such a flush waits for other programs' files too.
	mostUnwritten = 32 << 20
)

// syncTogether makes many files durable by flushing their file system, and returns each one's error.
// It returns nil if they have yet to be flushed one by one.
func syncTogether(files []File) []error {
	if len(files) < fewestTogether || !syncfsReportsErrors() || !shareLocalDisk(files) {
		return nil
	}
	if memory, _ := os.ReadFile("/proc/meminfo"); unwrittenIn(memory) > mostUnwritten {
		return nil
	}
	return syncDiskOf(files)
}

func syncDiskOf(files []File) []error {
	first := files[0].(osFile)
	if first.control(unix.Syncfs) != nil {
		return nil // it may be about another program's file
	}
	errs := make([]error, len(files))
	// ext4 without a journal writes its inodes after syncfs has emptied the disk's cache. This empties it again.
	last := first.Sync()
	for i, f := range files {
		f := f.(osFile)
		// Nothing is left to wait for, but only this tells of a failed write that another caller of syncfs has been told of.
		err := f.control(func(fd int) error { return unix.SyncFileRange(fd, 0, 0, unix.SYNC_FILE_RANGE_WAIT_BEFORE) })
		errs[i] = cmp.Or(f.flushError(err), last)
	}
	return errs
}

// syncfsReportsErrors holds from Linux 5.17 on.
var syncfsReportsErrors = sync.OnceValue(func() bool {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) != nil {
		return false
	}
	_, err := fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 17)
})

// shareLocalDisk reports whether all files are on one ext4 or XFS. With others, such as FUSE, syncfs may promise less than fsync.
func shareLocalDisk(files []File) bool {
	var device uint64
	var st unix.Stat_t
	for i, f := range files {
		f, ok := f.(osFile)
		if !ok || f.control(func(fd int) error { return unix.Fstat(fd, &st) }) != nil || i > 0 && st.Dev != device {
			return false
		}
		device = st.Dev
	}
	var disk unix.Statfs_t
	err := files[0].(osFile).control(func(fd int) error { return unix.Fstatfs(fd, &disk) })
	return err == nil && (disk.Type == unix.EXT4_SUPER_MAGIC || disk.Type == unix.XFS_SUPER_MAGIC)
}

var unwrittenLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`Dirty: +(\d+) kB\nWriteback: +(\d+) kB`) })

// unwrittenIn returns how many bytes wait in the machine's file cache, or more than mostUnwritten if meminfo does not tell.
func unwrittenIn(meminfo []byte) (bytes int64) {
	found := unwrittenLines().FindSubmatch(meminfo)
	if found == nil {
		return mostUnwritten + 1
	}
	for _, digits := range found[1:] {
		kilobytes, _ := strconv.ParseInt(string(digits), 10, 64) // they are digits
		bytes += kilobytes << 10
	}
	return bytes
}
