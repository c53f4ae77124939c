package packaging

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"millrace/components/internal/compression"
	"millrace/lang/units"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.CompressContent", compressContent) }

func compressContent(s *proc.Spec) proc.Run {
	const compress, decompress = "compress", "decompress"
	s.Doc("Compresses or decompresses a FlowFile's content.\n\n" +
		"Streams that follow each other, such as gzip files that were joined, are all decompressed.").Stable().Pure()
	s.Tags("gzip", "gunzip", "decompress", "bzip2", "xz", "zstd", "snappy", "lz4", "brotli", "deflate")
	names := []string{byMimeType}
	for _, f := range compression.Formats {
		names = append(names, f.Name)
	}
	mode := s.Enum("Mode", compress, decompress).Default(compress).Doc("Which way to go.")
	name := s.Enum("Compression Format", names...).Default(byMimeType).
		Doc("The format. By mime.type, a FlowFile of any other type goes to success unchanged, and one without the attribute fails. " +
			"snappy-hadoop can only be written.")
	level := s.Enum("Compression Level", compression.Levels...).Default("1").
		When(mode.Is(compress), name.Is(byMimeType, "gzip", "deflate", "xz-lzma2", "zstd", "brotli")).
		Doc("From 0, quickest, to 9, smallest. At 0, gzip and deflate only store.")
	rename := s.Bool("Update Filename").Default("false").Doc("Add the format's extension to the filename, or take it off.")
	bounds := declareGrowth(s, mode.Is(decompress))
	success := s.Rel("success", "The FlowFile, with its new content.")
	s.Failure("failure", "A FlowFile that is damaged, of another format or past a limit, unchanged.")
	s.Writes(mimeTypeAttribute, "The format's media type after compressing; as in NiFi, that of deflate is application/gzip. Decompressing removes it.")
	s.Validate(func() error {
		if f := compression.Named(name.Get()); f != nil && !f.Readable() && mode.Get() == decompress {
			return fmt.Errorf("%q is %q, which cannot be decompressed", name.Name(), f.Name)
		}
		return nil
	})

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		format, filename := compression.Named(name.Get()), f.Get("filename")
		if format == nil {
			mimeType, ok := f.Lookup(mimeTypeAttribute)
			if !ok {
				return errNoMimeType(name.Name())
			}
			format = compression.OfMediaType(mimeType)
		}
		switch {
		case format == nil:
		case mode.Get() == compress:
			if err := compressFile(c, f, format, level.Get()); err != nil {
				return err
			}
			f.Set(mimeTypeAttribute, format.MediaType)
			filename += format.Extension
		default:
			if err := decompressFile(c, f, format, bounds); err != nil {
				return fmt.Errorf("Cannot decompress %s as %s: %w", proc.Quote(filename), format.Name, err)
			}
			f.Remove(mimeTypeAttribute)
			if at := len(filename) - len(format.Extension); at >= 0 && strings.EqualFold(filename[at:], format.Extension) {
				filename = filename[:at]
			}
		}
		if f.To(success); rename.Get() {
			f.Set("filename", filename)
		}
		return nil
	})
}

func compressFile(c *proc.Ctx, f *proc.File, format *compression.Format, level string) error {
	n, _ := strconv.Atoi(level) // an enum of digits
	return f.Write(func(out io.Writer) error {
		w, err := format.NewWriter(out, n)
		if err != nil {
			return err
		}
		if _, err := f.Content().WriteTo(guardedWriter{w, c, nil}); err != nil {
			return err
		}
		return w.Close()
	})
}

// Nearly every stream fits the usual window. One that does not is started again, with the widest drawn from the memory budget.
const usualWindow, widestWindow = 32 << 20, 128 << 20

func decompressFile(c *proc.Ctx, f *proc.File, format *compression.Format, bounds growth) error {
	if f.Size() == 0 && format.Name != "zstd" { // NiFi takes no bytes for no frames
		return errors.New("it is empty")
	}
	try := func(window int) error {
		return f.Write(func(out io.Writer) error {
			size := &tally{limits: limits{growth: bounds}, packed: f.Size()}
			return format.Decompress(guardedWriter{out, c, size}, f.Open(), compression.Memory{Window: window, Reserve: c.Reserve})
		})
	}
	err := try(usualWindow)
	if errors.Is(err, compression.ErrWindow) {
		if err = c.Reserve(widestWindow); err == nil {
			err = try(widestWindow)
		}
	}
	if errors.Is(err, compression.ErrWindow) {
		return fmt.Errorf("it needs a window of more than %s. Compress it with a smaller one", units.FormatSize(widestWindow))
	}
	return err
}

// A guardedWriter ends a long copy when the processor is stopped, or when its tally, if any, passes a limit.
type guardedWriter struct {
	w    io.Writer
	c    *proc.Ctx
	size *tally
}

func (g guardedWriter) Write(p []byte) (int, error) {
	err := g.c.Context().Err()
	if err == nil && g.size != nil {
		err = g.size.grow(int64(len(p)))
	}
	if err != nil {
		return 0, err
	}
	return g.w.Write(p)
}
