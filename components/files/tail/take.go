package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"time"

	"millrace/components/files/dirscan"
	"millrace/components/files/localfile"
	"millrace/proc"
	"millrace/vfs"
)

// maxHandles bounds the files that are held open between looks.
const maxHandles = 1000

// takeAll takes from one origin's files in order, and stops at one that may have more to come before the next.
func (l *look) takeAll(all []*followed) error {
	succeeded := len(all) > 0 && !all[len(all)-1].rolled() && all[len(all)-1].Size > 0
	for _, x := range all {
		if l.unsure[x.Origin] || l.c.Context().Err() != nil {
			break
		}
		if l.settled[x.key] {
			continue
		}
		// Its writer is done with a rolled file once that has rested, or once it writes to the next.
		rest, modified := max(l.Linger, dirscan.Rest), time.Unix(0, x.Modified)
		finished := x.rolled() && (l.c.Now().Sub(modified).Abs() >= rest || l.Linger == 0 && succeeded)
		switch err := l.take(x, finished); {
		case proc.IsRetry(err): // the store's trouble, and not the file's
			return err
		case errors.Is(err, errAgain):
			l.c.WakeAt(l.c.Now())
			return nil
		case err != nil:
			if errors.Is(err, errNUL) {
				l.c.Yield()
			}
			if l.c.Context().Err() == nil {
				l.complain(x.name(), err)
			}
			return nil
		case x.rolled() && !finished:
			if l.c.WakeAt(modified.Add(rest)); l.Linger > 0 {
				return nil
			}
		case x.Path == "":
			l.forget(x.key)
		default:
			if l.settled[x.key] = true; finished && l.handles[x.key] != nil {
				l.c.AfterCommit(func() { l.release(x.key) })
			}
		}
	}
	return nil //nolint:nilerr // a stop keeps what was taken so far
}

func (x *followed) name() string {
	if x.Path == "" {
		return x.Origin
	}
	return x.Path
}

func (l *look) take(x *followed, finished bool) error {
	if x.rolled() && (x.Position == x.Size || isCompressed(x.Path)) {
		return nil
	}
	// An open file can be read to its end after it is deleted. On Windows it could not be renamed.
	if l.handles[x.key] == nil && !x.rolled() && len(l.handles) < maxHandles && runtime.GOOS != "windows" {
		handle, err := l.open(x.file)
		if err != nil {
			return unlessGone(err)
		}
		l.handles[x.key] = handle
	}
	x.file.handle = l.handles[x.key]
	return unlessGone(l.with(x.file, func(content vfs.File) error {
		rest := x.Size - x.Position
		n, err := l.Lines.complete(l.section(content, x.Position, min(rest, l.MaxSize)), l.buffer, finished && rest <= l.MaxSize)
		if rest > l.MaxSize && err == nil {
			n, err = cmp.Or(n, l.MaxSize), errAgain
		}
		if n > 0 && (err == nil || errors.Is(err, errNUL) || errors.Is(err, errAgain)) {
			if err := l.emit(x, content, x.Position+n); err != nil {
				return err
			}
		}
		return err
	}))
}

// errAgain says that a file has more than one FlowFile holds, or was rolled or truncated while it was read.
var errAgain = errors.New("it needs another look")

func unlessGone(err error) error {
	if !proc.IsRetry(err) && (localfile.IsGone(err) || errors.Is(err, io.EOF)) {
		return errAgain
	}
	return err
}

// emit makes a FlowFile of the bytes from the mark up to end, and moves the mark there.
func (l *look) emit(x *followed, content vfs.File, end int64) (err error) {
	next := *x.mark
	next.Position = end
	if next.Checksum, err = checksum(content, end); err != nil {
		return err
	}
	// A power cut must not leave the file shorter than its mark, which would pass for a truncation. Not every system lets a reader flush.
	_ = content.Sync()
	path, _ := filepath.Abs(x.name()) // it serves provenance alone
	f, err := l.out.Receive(localfile.URI(path), l.section(content, x.Position, end-x.Position))
	if err != nil {
		return err
	}
	for _, m := range []*mark{x.mark, &next} {
		if same, _ := m.continuedBy(content); !same || f.Size() != end-x.Position {
			f.Drop()
			return errAgain
		}
	}
	filename := filepath.Base(x.name())
	if !l.matchesRolling(x.Origin, x.name()) {
		filename = fmt.Sprintf("%s.%d-%d%s", stemOf(filename), x.Position, end, filepath.Ext(filename))
	}
	l.Emit(f, x.Origin, filename)
	*x.mark = next
	l.save(x)
	return nil
}

func (l *look) section(content io.ReaderAt, from, n int64) io.Reader {
	return stoppable{l.c.Context(), io.NewSectionReader(content, from, n)}
}

// A stoppable ends with an error when the processor stops.
type stoppable struct {
	ctx context.Context
	io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.Reader.Read(p)
}
