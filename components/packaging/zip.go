package packaging

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"millrace/components/packaging/zipfile"
	"millrace/proc"
)

var encryptionNames = map[zipfile.Encryption]string{zipfile.None: "NONE", zipfile.ZipCrypto: "ZIP_STANDARD", zipfile.AES: "AES"}

func unpackZip(u *unpacking) error {
	archive, err := zipfile.Open(u.reader(), u.reader(), u.archive.Size())
	if err != nil {
		return err
	}
	if err := u.eachZipFile(archive, u.admitZipFile); err != nil {
		return err
	}
	if u.tally.count == 0 {
		return nil
	}
	return u.eachZipFile(archive, func(name string, e *zipfile.Entry) error { return inEntry(name, u.emitZipFile(name, e)) })
}

func (u *unpacking) eachZipFile(archive *zipfile.Archive, visit func(name string, e *zipfile.Entry) error) error {
	for e, err := range archive.Entries() {
		if err != nil {
			return err
		}
		name, err := u.zipName(e)
		if err != nil {
			return inEntry(e.Name, err)
		}
		if strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") && namedLikeFork(name) {
			continue
		}
		if ok, err := u.wants(name); err != nil {
			return inEntry(name, err)
		} else if !ok {
			continue
		}
		if err := visit(name, e); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacking) zipName(e *zipfile.Entry) (name string, err error) {
	name = e.Name
	valid := utf8.ValidString(name)
	if charset := u.charset.Get(); !e.UTF8 && charset != unicode.UTF8 {
		name, err = charset.NewDecoder().String(name)
		valid = err == nil && !strings.ContainsRune(name, utf8.RuneError)
	}
	if !valid {
		return "", fmt.Errorf("its name is not in the %q. Set that to the one that the archive was made with, such as IBM437", u.charset.Name())
	}
	if !strings.Contains(name, "/") {
		name = strings.ReplaceAll(name, `\`, "/") // as some Windows tools write folders
	}
	return name, nil
}

func (u *unpacking) admitZipFile(name string, e *zipfile.Entry) error {
	if e.Verbatim() && e.HasDescriptor() && !u.descriptors.Get() && !u.password.IsSet() {
		return inEntry(name, fmt.Errorf("it is stored with a data descriptor. Set %q to accept that", u.descriptors.Name()))
	}
	return u.tally.add(e.Size)
}

func (u *unpacking) emitZipFile(name string, e *zipfile.Entry) error {
	if err := e.Locate(time.Local); err != nil {
		return err
	}
	content, err := e.Open(u.password.Get())
	if errors.Is(err, zipfile.ErrNoPassword) {
		return fmt.Errorf("%w, and %q is not set", err, u.password.Name())
	} else if err != nil {
		return err
	}
	f, err := u.newEntry(name, "", e.Size, e.Modified)
	if err != nil {
		return err
	}
	if err := u.fillFromZip(f, e, content); err != nil {
		return err
	}
	setTime(f, accessedAttribute, e.Accessed)
	if !u.password.IsSet() {
		f.Set(permissionsAttribute, "---------") // NiFi never sees the part of a zip that holds them
	}
	f.Set(encryptionAttribute, encryptionNames[e.Encryption]).To(u.success)
	return nil
}

func (u *unpacking) fillFromZip(f *proc.File, e *zipfile.Entry, content io.Reader) error {
	if !e.Verbatim() {
		return f.WriteFrom(content)
	}
	// The bytes are shared with the archive, and read only for their checksum.
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	f.SetContent(u.archive.Content().Slice(e.Offset, e.Size))
	return nil
}
