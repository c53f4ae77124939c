package packaging

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"

	"millrace/components/packaging/flowpack"
	"millrace/lang/javaregex"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.UnpackContent", unpackContent) }

const mimeTypeAttribute, byMimeType = "mime.type", "use mime.type attribute"

func errNoMimeType(property string) error {
	return fmt.Errorf("The FlowFile has no mime.type attribute. Set %q, or put IdentifyMimeType before this step", property)
}

// An archiveFormat is something that UnpackContent can open.
type archiveFormat struct {
	name, mediaType string
	unpack          func(*unpacking) error
}

var archiveFormats = []archiveFormat{
	{"tar", "application/x-tar", unpackTar},
	{"zip", "application/zip", unpackZip},
	{"flowfile-stream-v3", flowpack.V3.MediaType(), unpackFlowFiles(flowpack.V3)},
	{"flowfile-stream-v2", flowpack.V2.MediaType(), unpackFlowFiles(flowpack.V2)},
	{"flowfile-tar-v1", flowpack.V1.MediaType(), unpackFlowFiles(flowpack.V1)},
}

// An unpacker holds UnpackContent's settings.
type unpacker struct {
	charset     *proc.Prop[encoding.Encoding]
	filter      *proc.Prop[*javaregex.Regexp]
	password    *proc.Prop[string]
	descriptors *proc.Prop[bool]
	limits      limits
	numbering   proc.Numbering
	success     *proc.Rel
}

func unpackContent(s *proc.Spec) proc.Run {
	s.Doc("Makes a FlowFile of each file in a zip, a tar or a FlowFile package.\n\n" +
		"An archive is unpacked whole or not at all. One that is damaged, passes a limit or yields no file goes to failure. " +
		"Folders, and the metadata files that macOS adds to archives, are left out. " +
		`An entry's name loses any leading slash or drive, and any ".." in it, so that it cannot point outside a folder.`).Stable().Pure()
	s.Tags("unzip", "untar", "zip", "tar", "archive", "extract")
	names := []string{byMimeType}
	for _, f := range archiveFormats {
		names = append(names, f.name)
	}
	format := s.Enum("Packaging Format", names...).Default(byMimeType).
		Doc("The kind of archive. By mime.type, a FlowFile that is no archive goes to success unchanged, and one without the attribute fails.")
	maybeZip := format.Is(byMimeType, "zip")
	var u unpacker
	u.charset = s.Charset("Filename Character Set").Default("UTF-8").When(maybeZip).
		Doc("The character set of the names in a zip that does not mark them as UTF-8. Older Windows tools use IBM437 or IBM850.")
	u.filter = proc.Parsed(s, "File Filter", javaregex.Compile).Default(".*").AllowEmpty().
		Doc("A regular expression. Of a zip or tar, only the entries with a match somewhere in their path are unpacked.")
	u.password = s.String("Password").Optional().Sensitive().When(maybeZip).Check(notBlank).
		Doc("The password of a zip that is encrypted with ZipCrypto or AES.")
	u.descriptors = s.Bool("Allow Stored Entries With Data Descriptor").Was("allow-stored-entries-wdd").Default("false").When(maybeZip).
		Doc("Accept zip entries that are not compressed and state their size only after their data. A password implies it.")
	u.limits = declareLimits(s)
	u.success = s.Rel("success", "Each file that was unpacked.")
	original := s.Rel("original", "The archive, once it is unpacked.")
	s.Failure("failure", "An archive that cannot be unpacked, unchanged.")
	u.numbering = s.Fragments(1)
	describeEntryAttributes(s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		name := format.Get()
		if name == byMimeType {
			mimeType, ok := f.Lookup(mimeTypeAttribute)
			if !ok {
				return errNoMimeType(format.Name())
			}
			name = formatOf(strings.ToLower(mimeType))
		}
		for _, candidate := range archiveFormats {
			if candidate.name == name {
				if err := u.run(c, f, candidate); err != nil {
					return fmt.Errorf("Cannot unpack %s as %s: %w", proc.Quote(f.Get("filename")), name, err)
				}
				f.To(original)
				return nil
			}
		}
		f.To(u.success)
		return nil
	})
}

// formatOf returns the name of a media type's format, or "" if it has none.
func formatOf(mediaType string) string {
	for _, f := range archiveFormats {
		if f.mediaType == mediaType {
			return f.name
		}
	}
	if strings.HasSuffix(mediaType, "tar") {
		return "tar"
	}
	return ""
}

func notBlank(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("which is blank")
	}
	return nil
}

// The attributes that describe an entry.
const (
	sizeAttribute        = "file.size"
	modifiedAttribute    = "file.lastModifiedTime"
	createdAttribute     = "file.creationTime"
	accessedAttribute    = "file.lastAccessTime"
	changedAttribute     = "file.lastMetadataChange"
	permissionsAttribute = "file.permissions"
	ownerAttribute       = "file.owner"
	groupAttribute       = "file.group"
	encryptionAttribute  = "file.encryptionMethod"
)

func describeEntryAttributes(s *proc.Spec) {
	s.Writes("filename", "The entry's name without its folders. A FlowFile package restores every attribute but the uuid.")
	s.Writes("path", `The entry's folder, with a closing slash if it is from a tar, or "/" if it has none.`)
	s.Writes(mimeTypeAttribute, "application/octet-stream, unless a FlowFile package says otherwise.")
	s.Writes(sizeAttribute, "The size in bytes of an entry of a zip or tar.")
	s.Writes(modifiedAttribute, "When it was last modified, like 2024-03-03T10:11:12+0000.")
	s.Writes(createdAttribute, "When it was created, if a tar says so, and otherwise when it was last modified.")
	s.Writes(accessedAttribute, "When it was last read, if the archive says so.")
	s.Writes(changedAttribute, "When its metadata last changed, if a tar says so.")
	s.Writes(permissionsAttribute, `Its permissions in a tar, like rw-r--r--. For a zip it is "---------", and it is not set if there is a password.`)
	s.Writes(ownerAttribute, "Its owner's name in a tar.")
	s.Writes(groupAttribute, "Its group's name in a tar.")
	s.Writes(encryptionAttribute, "How it was encrypted in a zip: NONE, ZIP_STANDARD or AES.")
}
