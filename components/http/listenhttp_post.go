package http

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"millrace/components/packaging/flowpack"
	"millrace/proc"
	"millrace/record"
)

// A post is what ListenHTTP keeps of a request once its body is in.
type post struct {
	*listenSettings
	url, mediaType, filename string
	isForm                   bool
	attributes               []attribute
	parts                    []part
}

func (p *post) create(out *proc.Out) error {
	for _, part := range p.parts {
		f := out.New()
		if err := f.SetStaged(part.content); err != nil {
			return err
		}
		if version, ok := packageVersion(p.mediaType); ok {
			defer f.Drop()
			return p.unpack(out, version, f.Content())
		}
		p.label(f)
		setAll(f, part.attributes)
		if p.reader.IsSet() && !p.isForm {
			if err := proc.Guard(func() error { return p.convert(f) }); err != nil {
				f.Drop()
				return unreadable("records", err)
			}
		}
		f.To(p.success)
	}
	return nil
}

// unreadable blames the client, unless it was the store that failed.
func unreadable(as string, err error) error {
	if proc.IsRetry(err) {
		return err
	}
	return refuse(http.StatusBadRequest, "The body cannot be read as %s: %s", as, strings.TrimSuffix(err.Error(), "."))
}

func (p *post) label(f *proc.File) {
	if p.filename != "" && !p.isForm {
		f.Set("filename", p.filename)
	}
	setAll(f.Received(p.url), p.attributes)
}

func packageVersion(mediaType string) (flowpack.Version, bool) {
	rest, ok := strings.CutPrefix(mediaType, "application/flowfile")
	switch {
	case strings.HasPrefix(rest, "-v3"):
		return flowpack.V3, ok
	case strings.HasPrefix(rest, "-v2"):
		return flowpack.V2, ok
	}
	return flowpack.V1, ok
}

// unpack reads the package through before it makes a FlowFile, since a refusal must leave none.
func (p *post) unpack(out *proc.Out, version flowpack.Version, content proc.Content) error {
	const mostEntries = 1_000_000
	entries, count := version.Read(content, content.Size()), 0
	for _, err := range entries {
		if count++; err != nil {
			return unreadable("a FlowFile package", err)
		} else if count > mostEntries {
			return refuse(http.StatusRequestEntityTooLarge, "The package has more than %d FlowFiles", mostEntries)
		}
	}
	if count == 0 {
		return unreadable("a FlowFile package", errors.New("it is empty"))
	}
	for e, err := range entries {
		if err != nil {
			return err
		}
		f := out.New().SetContent(content.Slice(e.Offset, e.Size))
		for name, value := range e.Attributes {
			f.Set(name, value)
		}
		if p.label(f); e.Attributes["filename"] != "" {
			f.Set("filename", e.Attributes["filename"])
		}
		f.To(p.success)
	}
	return nil
}

func (p *post) convert(f *proc.File) error {
	return f.Write(func(w io.Writer) error {
		_, err := record.Rewrite(w, f, p.reader.Get(), p.writer.Get(), nil)
		return err
	})
}
