package memfs

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
)

// Kind is a kind of operation that changes the disk.
type Kind string

// The kinds of Op.
const (
	Create  Kind = "create"
	Write   Kind = "write"
	Rename  Kind = "rename"
	Remove  Kind = "remove"
	Sync    Kind = "sync"
	SyncDir Kind = "syncdir"
)

// An Op is an operation that is about to change the disk.
type Op struct {
	Kind Kind
	Path string
}

// IsFlush reports whether the operation flushes a file or a folder.
func (op Op) IsFlush() bool { return op.Kind == Sync || op.Kind == SyncDir }

// ErrSkip is what a hook returns to make a flush report success and do nothing.
var ErrSkip = errors.New("skip this flush")

// SetHook has hook called before each operation that changes the disk, on the goroutine that asks for it.
// The hook may use the file system, to crash it for one. If it returns an error, the operation fails with that.
func (m *FS) SetHook(hook func(Op) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hook = hook
}

func (m *FS) change(op Op, do func() error) error {
	m.mu.Lock()
	hook := m.hook
	m.mu.Unlock()
	if hook != nil {
		if err := hook(op); errors.Is(err, ErrSkip) {
			return nil
		} else if err != nil {
			return &fs.PathError{Op: string(op.Kind), Path: op.Path, Err: err}
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return do()
}

// SetCapacity sets the size of the disk. Only the bytes of files count.
func (m *FS) SetCapacity(bytes int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.capacity = bytes
}

// FlipBit damages a file where it lies, without touching its timestamp.
func (m *FS) FlipBit(name string, bit int64) error {
	return m.with("flip", name, func(n *inode) error {
		if bit/8 >= int64(len(n.data)) {
			return fs.ErrInvalid
		}
		n.data[bit/8] ^= 1 << (bit % 8)
		n.flushed = slices.Clone(n.data)
		return nil
	})
}

// FlushSite names the code that asked for the operation, as "pkg.Func:line". It is for a hook to call,
// so that a test can leave out one flush at a time and show that each is needed.
// A function whose name starts with one of helpers is passed over for its caller.
func FlushSite(helpers ...string) string {
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	for entered, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		name := path.Base(frame.Function)
		inside := strings.HasPrefix(name, "memfs.") || slices.ContainsFunc(helpers, func(h string) bool { return strings.HasPrefix(name, h) })
		if entered && !inside {
			return fmt.Sprintf("%s:%d", name, frame.Line)
		}
		entered = entered || inside
	}
	return ""
}
