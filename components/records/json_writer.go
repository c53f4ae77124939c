package records

import (
	"errors"
	"io"
	"strconv"

	"millrace/components/internal/compression"
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
	"millrace/record/json"
)

func init() { proc.RegisterService("org.apache.nifi.json.JsonRecordSetWriter", jsonWriter) }

var nullModes = map[string]json.Nulls{
	"never-suppress": json.KeepNulls, "always-suppress": json.OmitNulls, "suppress-missing": json.OmitMissing,
}

func jsonWriter(s *proc.Spec) proc.Enable[record.Writing] {
	const asArray, asLines, enabled = "output-array", "output-oneline", "ENABLED"
	s.Doc("Writes records as a JSON array, or as one JSON object a line.").Stable().Pure()
	s.Tags("json", "jsonl", "record", "writer")
	w := declareWriting(s)
	dates := declareDateFormats(s)
	pretty := s.Bool("Pretty Print JSON").Default("false").Doc("Break lines and indent.")
	nulls := s.Enum("Suppress Null Values", "never-suppress", "always-suppress", "suppress-missing").Was("suppress-nulls").
		Default("never-suppress").Doc("Which null fields to leave out: none, all, or those that the input did not have.")
	scientific := s.Bool("Allow Scientific Notation").Default("false").Doc("Let numbers have exponents, as in 1.5E10.")
	grouping := s.Enum("Output Grouping", asArray, asLines).Was("output-grouping").Default(asArray).
		Doc("One array of all the records, or one object a line.")
	format := s.Enum("Compression Format", "none", "gzip", "bzip2", "xz-lzma2", "snappy", "snappy framed", "zstd").
		Was("compression-format").Default("none").Doc("How the output is compressed.")
	level := s.Enum("Compression Level", compression.Levels...).Was("compression-level").
		Default("1").When(format.Is("gzip")).Doc("From 0, not compressed, to 9, smallest and slowest.")
	verbatim := s.Enum("Serialized JSON Input Handling", enabled, "DISABLED").Default(enabled).
		Doc("Whether an unchanged record from JSON that has no nulls keeps the order, types and date formats of its input.")
	s.Validate(func() error {
		if pretty.Get() && grouping.Get() == asLines {
			return errors.New(`"Pretty Print JSON" must be false when "Output Grouping" is one line for each object`)
		}
		return nil
	})

	w.encode = func(dst io.Writer, schema *record.Schema, _ el.Scope) (encoder, string, error) {
		opts := json.WriteOptions{
			Formats: dates.get(), Nulls: nullModes[nulls.Get()], Lines: grouping.Get() == asLines,
			Pretty: pretty.Get(), Scientific: scientific.Get(),
		}
		c := compression.Named(format.Get())
		if c == nil {
			opts.Verbatim = verbatim.Get() == enabled // NiFi copies only into plain JSON
			return json.NewWriter(dst, schema, opts), "application/json", nil
		}
		gzipLevel, _ := strconv.Atoi(level.Get()) // an enum of digits
		packer, err := c.NewWriter(dst, gzipLevel)
		if err != nil {
			return nil, "", err
		}
		return compressing{json.NewWriter(packer, schema, opts), packer}, c.MediaType, nil
	}
	return enable[record.Writing](w)
}
