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

func init() { proc.RegisterService("org.apache.nifi.lookup.SimpleCsvFileLookupService", simpleCSVFile) }

func simpleCSVFile(s *proc.Spec) proc.Enable[table] {
	s.Doc("Looks a key up in one column of a CSV file, and gives the value in another.\n\n" + reloadDoc).
		Stable().Reads().Restricted(proc.ReadFiles)
	s.Tags("enrich", "table", "join", "reload").LookupKeys(oneKey...)
	x := &csvTable{}
	path := s.String("CSV File").Was("csv-file").Env().Doc("The path of the file, whose first row names the columns.")
	x.key = s.String("Lookup Key Column").Was("lookup-key-column").Env().Doc("The column of keys, none of which may be blank.")
	x.value = s.String("Lookup Value Column").Was("lookup-value-column").Env().Doc("The column of values.")
	x.repeats = s.Bool("Ignore Duplicates").Was("ignore-duplicates").Default("true").
		Doc("Let the last row with a key count, with a warning. Otherwise a key that comes twice makes the file unusable.")
	charset := s.Charset("Character Set").Default("UTF-8").Env().Doc("The encoding of the file, unless it has a byte order mark.")
	format := s.Enum("CSV Format", slices.Concat([]string{"default"}, csvprops.Formats, []string{"RFC4180"})...).Default("default")
	syntax := csvprops.Declare(s, format, "Without one, the file's first rows decide between comma, semicolon, tab and |.")
	s.Enum("Quote Mode", "ALL", "MINIMAL", "NON_NUMERIC", "NONE").Default("MINIMAL").When(format.Is(csvprops.Custom)).
		Doc("Which values the file's writer has quoted. All are read alike.")
	s.Validate(func() error {
		_, err := syntax.Constant()
		return err
	})
	return fileTable(s, path, func(c *proc.Ctx, data []byte) (map[string]string, error) {
		dialect, err := syntax.For(c.Environment())
		if err != nil {
			return nil, err
		}
		dialect.Charset = charset.Get()
		if err := dialect.Check(); err != nil {
			return nil, err
		}
		return x.parse(c, data, dialect)
	})
}

type csvTable struct {
	key, value *proc.Prop[string]
	repeats    *proc.Prop[bool]
}

func (x *csvTable) parse(c *proc.Ctx, data []byte, dialect csv.Dialect) (map[string]string, error) {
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
	valueAt, err := column(reader.Schema(), x.value)
	if err != nil {
		return nil, err
	}
	pairs, warned := map[string]string{}, false
	for batch := new(record.Batch); ; {
		if err := reader.Read(batch); errors.Is(err, io.EOF) {
			return pairs, nil
		} else if err != nil {
			return nil, err
		}
		for _, row := range batch.Rows() {
			key := string(row.Get(keyAt).Bytes())
			_, repeated := pairs[key]
			switch {
			case strings.TrimSpace(key) == "":
				return nil, fmt.Errorf("line %d has no key in the column %s", row.Line, proc.Quote(x.key.Get()))
			case row.Get(valueAt).IsMissing():
				return nil, fmt.Errorf("line %d ends before the column %s", row.Line, proc.Quote(x.value.Get()))
			case repeated && !x.repeats.Get():
				return nil, fmt.Errorf("line %d repeats the key %s. Remove one row, or set %q", row.Line, proc.Quote(key), x.repeats.Name())
			case repeated && !warned:
				warned = true
				c.Warn(fmt.Errorf("Line %d of the lookup file is the first to repeat a key, %s. The last row with a key counts", row.Line, proc.Quote(key)))
			}
			pairs[key] = string(row.Get(valueAt).Bytes())
		}
	}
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
