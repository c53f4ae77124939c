package dirscan

import (
	"io/fs"
	"path/filepath"
	"time"

	"millrace/proc"
	"millrace/vfs"
)

// Attributes sets the attributes that describe a file.
type Attributes struct{ top string }

// DeclareAttributes documents the attributes. top is the path attribute of a file directly in the input directory.
func DeclareAttributes(s *proc.Spec, top string) Attributes {
	s.Writes("filename", "The file's name.")
	s.Writes("path", "The file's folder from the input directory, such as 2024/march/, or "+top+" for the input directory itself.")
	s.Writes("absolute.path", "The absolute path of the file's folder, ending in a separator.")
	s.Writes("file.lastModifiedTime", "When the file was last changed, such as 2024-03-01T14:30:00+0100.")
	s.Writes("file.creationTime", "When the file was created, or else last changed where the system does not tell.")
	s.Writes("file.lastAccessTime", "When the file was last read.")
	s.Writes("file.owner", "The user who owns the file, except on Windows.")
	s.Writes("file.group", "The file's group, except on Windows.")
	s.Writes("file.permissions", "The file's permissions, such as rw-r--r--, except on Windows.")
	return Attributes{top}
}

// Set sets the file's name, place and time of change.
func (a Attributes) Set(f *proc.File, e Entry, info fs.FileInfo) {
	path := a.top
	if e.folder.relative != "" {
		path = filepath.ToSlash(e.folder.relative) + "/"
	}
	f.Set("filename", e.Name).Set("path", path).Set("absolute.path", e.folder.prefix)
	f.Set("file.lastModifiedTime", formatTime(info.ModTime()))
}

// SetDetails sets the rest.
func (Attributes) SetDetails(f *proc.File, info fs.FileInfo) {
	d := vfs.DetailsOf(info)
	if d.Created.IsZero() {
		d.Created = info.ModTime()
	}
	f.Set("file.creationTime", formatTime(d.Created)).Set("file.lastAccessTime", formatTime(d.Accessed))
	if d.Owner != "" {
		f.Set("file.owner", d.Owner).Set("file.group", d.Group).Set("file.permissions", info.Mode().Perm().String()[1:])
	}
}

// TimeLayout is the form of the attributes that hold a time.
const TimeLayout = "2006-01-02T15:04:05-0700"

func formatTime(t time.Time) string { return t.Local().Format(TimeLayout) }
