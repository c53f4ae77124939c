package lookups

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"millrace/components/internal/csvprops"
	"millrace/lang/words"
	"millrace/proc"
	"millrace/record"
	"millrace/record/csv"
)

// A picker looks at a file's header, and returns what makes a table's value of a row.
type picker[V any] func(header *record.Schema, keyAt int) (func(row *record.Record) (V, error), error)

// A csvFile is the properties that the services over a CSV file share.
type csvFile struct {
	path, key *proc.Prop[string]
	repeats   *proc.Prop[bool]
}

func declareCSVFile(s *proc.Spec) *csvFile {
	return &csvFile{
		path: s.String("CSV File").Was("csv-file").Env().Doc("The path of the file, whose first row names the columns."),
		key:  s.String("Lookup Key Column").Was("lookup-key-column").Env().Doc("The column of keys, none of which may be blank."),
	}
}

// csvTable declares how the file is read, and makes a service of it.
func csvTable[T ~func(*proc.Ctx) map[string]V, V any](s *proc.Spec, x *csvFile, pick picker[V], oldFormatNames ...string) proc.Enable[T] {
	x.repeats = s.Bool("Ignore Duplicates").Was("ignore-duplicates").Default("true").
		Doc("Let the last row with a key count, with a warning. Otherwise a key that comes twice makes the file unusable.")
	charset := s.Charset("Character Set").Default("UTF-8").Env().Doc("The encoding of the file, unless it has a byte order mark.")
	format := s.Enum("CSV Format", slices.Concat([]string{"default"}, csvprops.Formats, []string{"RFC4180"})...).Was(oldFormatNames...).Default("default")
	syntax := csvprops.Declare(s, format, "Without one, the file's first rows decide between comma, semicolon, tab and |.")
	s.Enum("Quote Mode", "ALL", "MINIMAL", "NON_NUMERIC", "NONE").Default("MINIMAL").When(format.Is(csvprops.Custom)).
		Doc("Which values the file's writer has quoted. All are read alike.")
	s.Validate(func() error {
		_, err := syntax.Constant()
		return err
	})
	return fileTable[T](s, x.path, func(c *proc.Ctx, data []byte) (map[string]V, error) {
		dialect, err := syntax.For(c.Environment())
		if err != nil {
			return nil, err
		}
		dialect.Charset = charset.Get()
		if err := dialect.Check(); err != nil {
			return nil, err
		}
		return parseCSV(c, x, data, dialect, pick)
	})
}

func parseCSV[V any](c *proc.Ctx, x *csvFile, data []byte, dialect csv.Dialect, pick picker[V]) (map[string]V, error) {
	open := func() *io.SectionReader { return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))) }
	reader, err := csv.NewReader(open, csv.ReadOptions{Dialect: dialect, Header: csv.NamesHeader})
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	keyAt, err := column(reader.Schema(), x.key)
	if err != nil {
		return nil, err
	}
	valueOf, err := pick(reader.Schema(), keyAt)
	if err != nil {
		return nil, err
	}
	pairs, warned := map[string]V{}, false
	for batch, err := range record.Batches(reader) {
		if err != nil {
			return nil, err
		}
		for i := range batch.Rows() {
			row := &batch.Rows()[i]
			key := string(row.Get(keyAt).Bytes())
			value, err := valueOf(row)
			_, repeated := pairs[key]
			switch {
			case strings.TrimSpace(key) == "":
				return nil, fmt.Errorf("line %d has no key in the column %s", row.Line, proc.Quote(x.key.Get()))
			case err != nil:
				return nil, err
			case repeated && !x.repeats.Get():
				return nil, fmt.Errorf("line %d repeats the key %s. Remove one row, or set %q", row.Line, proc.Quote(key), x.repeats.Name())
			case repeated && !warned:
				warned = true
				c.Warn(fmt.Errorf("Line %d of the lookup file is the first to repeat a key, %s. The last row with a key counts", row.Line, proc.Quote(key)))
			}
			pairs[key] = value
		}
	}
	return pairs, nil
}

func column(header *record.Schema, name *proc.Prop[string]) (int, error) {
	if i := header.Index(name.Get()); i >= 0 {
		return i, nil
	}
	if header.Len() == 0 {
		return 0, errors.New("the file is empty. Its first row must name the columns")
	}
	var names []string
	for _, field := range header.Fields()[:min(header.Len(), 20)] {
		names = append(names, field.Name)
	}
	return 0, fmt.Errorf(`the file has no column %s. Its header starts with %s. Check %q and "CSV Format"`,
		proc.Quote(name.Get()), words.List(names), name.Name())
}
