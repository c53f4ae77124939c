package localfile

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"millrace/flowfile"
	"millrace/vfs"
)

const tempPrefix, tempSuffix = ".millrace-", ".part"

// TempName returns the name under which a FlowFile's file is written before it gets its own.
// Its length is fixed, so any name that the file system allows can be written.
func TempName(id flowfile.UUID) string { return tempPrefix + hex.EncodeToString(id[:]) + tempSuffix }

// IsTemp reports whether name is one that TempName gives.
func IsTemp(name string) bool {
	return len(name) == len(tempPrefix)+2*len(flowfile.UUID{})+len(tempSuffix) &&
		strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// URI spells an absolute path as NiFi's provenance does.
func URI(path string) string {
	if path = filepath.ToSlash(path); !strings.HasPrefix(path, "/") {
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", OmitHost: true, Path: path}).String()
}

// Within reports whether path is folder or lies inside it. Both are clean and absolute.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
}

// Own is the real paths of Millrace's data folders and binary, as [proc.Ctx.OwnPaths] gives them.
type Own []string

// Contains reports whether a real path is one of Millrace's own, or lies inside one.
func (o Own) Contains(path string) bool {
	return slices.ContainsFunc(o, func(own string) bool { return Within(path, own) })
}

// Inside returns one of Millrace's own paths that lies inside a real folder, if there is one.
func (o Own) Inside(folder string) (string, bool) {
	i := slices.IndexFunc(o, func(own string) bool { return Within(own, folder) })
	if i < 0 {
		return "", false
	}
	return o[i], true
}

// ErrOwn is the cause when a path leads to Millrace's own files.
var ErrOwn = errors.New("it belongs to Millrace's own data or program")

// ErrNotFolder is the cause when something else stands where a folder should be.
var ErrNotFolder = errors.New("it is not a folder")

// A Folder is a place to write to, which may not exist yet.
type Folder struct {
	Path    string   // real and absolute
	Missing []string // the folders to be made, outermost first
}

// Resolve follows the links in dir as far as it exists, so that the result can be compared with other real paths.
func Resolve(fsys vfs.FS, dir string) (Folder, error) {
	dir = filepath.Clean(dir)
	info, err := fsys.Stat(dir)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		above, err := Resolve(fsys, parent)
		path := filepath.Join(above.Path, filepath.Base(dir))
		return Folder{path, append(above.Missing, path)}, err
	}
	if err != nil {
		return Folder{}, err
	}
	if !info.IsDir() {
		return Folder{}, ErrNotFolder
	}
	path, err := fsys.RealPath(dir)
	return Folder{Path: path}, err
}

// IsGone reports whether err means that there is nothing at a path.
func IsGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// Cause strips the operation and path from a file system's error, for a message that names them in its own words.
func Cause(err error) error {
	switch e := err.(type) { //nolint:errorlint // an error wrapped further already has words of its own
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}
