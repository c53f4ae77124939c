package packaging

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"millrace/proc"
)

// A tarFile is an entry of a tar that is not a folder.
type tarFile struct {
	*tar.Header
	offset int64     // of its content in the archive
	sparse io.Reader // the content, if it has holes that the archive leaves out
}

// A span is where a file's content lies in a tar.
type span struct{ offset, size int64 }

func unpackTar(u *unpacking) error {
	targets, err := u.linkTargets()
	if err != nil {
		return err
	}
	if err := u.eachWantedTarFile(targets, func(t tarFile) error { return u.tally.add(t.Size) }); err != nil || u.tally.count == 0 {
		return err
	}
	return u.eachWantedTarFile(targets, func(t tarFile) error { return inEntry(t.Name, u.emitTarFile(t)) })
}

// linkTargets returns the names that hard links refer to. Only these need to be remembered on the way.
func (u *unpacking) linkTargets() (map[string]bool, error) {
	const reserveEvery, perName = 1 << 20, 128
	targets, unreserved := map[string]bool{}, 0
	return targets, u.eachTarFile(func(t tarFile) error {
		if t.Typeflag != tar.TypeLink || targets[t.Linkname] {
			return nil
		}
		targets[t.Linkname] = true
		if unreserved += perName + 2*len(t.Linkname); unreserved < reserveEvery {
			return nil
		}
		defer func() { unreserved = 0 }()
		return u.c.Reserve(int64(unreserved))
	})
}

// eachWantedTarFile gives a hard link the content of its target, which the filter need not pick.
func (u *unpacking) eachWantedTarFile(targets map[string]bool, visit func(tarFile) error) error {
	spans := map[string]span{}
	return u.eachTarFile(func(t tarFile) error {
		found := true
		if t.Typeflag == tar.TypeLink {
			var target span
			target, found = spans[t.Linkname]
			t.offset, t.Size = target.offset, target.size
		}
		if targets[t.Name] && found && t.sparse == nil {
			spans[t.Name] = span{t.offset, t.Size}
		}
		if ok, err := u.wants(t.Name); !ok {
			return inEntry(t.Name, err)
		}
		if !found {
			return inEntry(t.Name, fmt.Errorf("it is a hard link to %s, which is no plain file before it", proc.Quote(t.Linkname)))
		}
		return visit(t)
	})
}

func (u *unpacking) eachTarFile(visit func(tarFile) error) error {
	in := io.NewSectionReader(u.reader(), 0, u.archive.Size())
	archive := tar.NewReader(in)
	for previous := ""; ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return tarError(previous, err)
		}
		previous = h.Name
		if h.Typeflag == tar.TypeDir || h.Typeflag == tar.TypeXGlobalHeader || strings.HasSuffix(h.Name, "/") {
			continue
		}
		t := tarFile{Header: h}
		t.offset, _ = in.Seek(0, io.SeekCurrent) // cannot fail
		switch {
		case h.Typeflag >= tar.TypeLink && h.Typeflag <= tar.TypeFifo:
			h.Size = 0 // links and devices have no content, whatever their header says
		case h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.size"] != "" || h.PAXRecords["GNU.sparse.major"] != "" || h.PAXRecords["GNU.sparse.map"] != "":
			t.sparse = archive
		case h.Size > in.Size()-t.offset:
			return inEntry(h.Name, errors.New("the archive ends in the middle of it"))
		case namedLikeFork(h.Name) && isAppleDouble(io.NewSectionReader(in, t.offset, h.Size)):
			continue
		}
		if err := visit(t); err != nil {
			return err
		}
	}
}

func tarError(previous string, err error) error {
	switch {
	case !errors.Is(err, tar.ErrHeader) && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	case previous == "":
		return errors.New("it is not a tar archive. If it is compressed, decompress it first")
	}
	return fmt.Errorf("it is damaged or cut short after the entry %s: %w", proc.Quote(previous), err)
}

func isAppleDouble(content io.Reader) bool {
	var magic [4]byte
	_, err := io.ReadFull(content, magic[:])
	return err == nil && magic == [4]byte{0, 5, 0x16, 7}
}

func (u *unpacking) emitTarFile(t tarFile) error {
	if !utf8.ValidString(t.Name) {
		return errors.New("its name is not UTF-8")
	}
	f, err := u.newEntry(t.Name, "/", t.Size, t.ModTime)
	if err != nil {
		return err
	}
	if t.sparse == nil {
		f.SetContent(u.archive.Content().Slice(t.offset, t.Size))
	} else if err := f.WriteFrom(t.sparse); err != nil {
		return err
	}
	if seconds, err := strconv.ParseFloat(t.PAXRecords["LIBARCHIVE.creationtime"], 64); err == nil {
		setTime(f, createdAttribute, time.Unix(int64(seconds), 0))
	}
	setTime(f, accessedAttribute, t.AccessTime)
	setTime(f, changedAttribute, t.ChangeTime)
	f.Set(permissionsAttribute, fs.FileMode(t.Mode).Perm().String()[1:])
	f.Set(ownerAttribute, strings.ToValidUTF8(t.Uname, "?")).Set(groupAttribute, strings.ToValidUTF8(t.Gname, "?")).To(u.success)
	return nil
}
