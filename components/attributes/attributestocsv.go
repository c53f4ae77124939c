package attributes

import (
	"slices"
	"strings"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/proc"
)

func init() { proc.Register("org.apache.nifi.processors.standard.AttributesToCSV", attributesToCSV) }

func attributesToCSV(s *proc.Spec) proc.Run {
	const toAttribute, toContent = "flowfile-attribute", "flowfile-content"
	s.Doc("Writes a FlowFile's attributes as a row of CSV, into an attribute or as the new content.\n\n" +
		"The listed attributes come first, then the other chosen ones by name, and then the remaining core attributes.").Stable().Pure()
	s.Tags("metadata", "serialize", "row")
	list := proc.Parsed(s, "Attribute List", splitQuotedNames).Was("attribute-list").Optional().
		Doc("Names with commas between them; put one that has a comma in double quotes. Each gets a column, even if the FlowFile lacks it. " +
			"With neither a list nor a regular expression, all attributes are written.").PerFile()
	pattern := proc.Parsed(s, "Attributes Regular Expression", rememberLast(javaregex.Compile)).Was("attributes-regex").Optional().
		Doc("Adds the attributes whose whole names match.").PerFile()
	destination := s.Enum("Destination", toAttribute, toContent).Was("destination").Default(toAttribute).Doc("Where the CSV goes.")
	core := s.Bool("Include Core Attributes").Was("include-core-attributes").Default("true").
		Doc("Add those of `" + strings.Join(proc.CoreAttributes(), "`, `") + "` that the FlowFile has. Otherwise only listed ones are written.")
	nulls := s.Bool("Null Value").Was("null-value").Default("false").
		Doc("Write `null` for a listed or core attribute that is missing or empty.")
	withHeader := s.Bool("Include Schema").Was("include-schema").Default("false").Doc("Write the names too, as a header.")
	success := s.Rel("success", "The FlowFile, with the CSV.")
	s.Failure("failure", "The list or the regular expression cannot be evaluated for the FlowFile.")
	dataAttribute := s.Writes("CSVData", "The values, if their destination is an attribute.")
	headerAttribute := s.Writes("CSVSchema", "The names, likewise.")
	mimeType := s.Writes("mime.type", "`text/csv`, if the content is replaced.")

	// unlisted returns the columns that something other than the list chooses.
	unlisted := func(f *proc.File, listed []string) (columns []result, _ error) {
		re, err := pattern.For(f)
		if err != nil || re == nil && len(listed) > 0 {
			return nil, err
		}
		names := sortedNames(f)
		if re != nil {
			names, err = matchingNames(names, re, pattern.Name())
		}
		for _, name := range names {
			if core.Get() || !slices.Contains(proc.CoreAttributes(), name) || slices.Contains(listed, name) {
				columns = append(columns, result{name, f.Get(name)})
			}
		}
		return columns, err
	}
	orNull := func(value string) string {
		if value == "" && nulls.Get() {
			return "null"
		}
		return value
	}
	rows := proc.PerTask[csvRow](s)

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		listed, err := list.For(f)
		if err != nil {
			return err
		}
		others, err := unlisted(f, listed)
		if err != nil {
			return err
		}
		row := rows.For(c)
		row.reset()
		for _, name := range listed {
			row.put(name, orNull(f.Get(name)))
		}
		for _, column := range others {
			row.put(column.name, column.value)
		}
		for _, name := range proc.CoreAttributes() {
			if value, ok := f.Lookup(name); ok && core.Get() {
				row.put(name, orNull(value))
			}
		}
		if f.To(success); destination.Get() == toAttribute {
			if f.Set(dataAttribute, string(appendCSV(nil, row.values))); withHeader.Get() {
				f.Set(headerAttribute, string(appendCSV(nil, row.names)))
			}
			return nil
		}
		var text []byte
		if withHeader.Get() {
			text = append(appendCSV(text, row.names), '\n')
		}
		return f.Set(mimeType, "text/csv").WriteBytes(appendCSV(text, row.values))
	})
}

// A csvRow has each name once, in the place where it was first put.
type csvRow struct {
	names, values []string
	places        map[string]int
}

func (r *csvRow) reset() {
	if r.places == nil {
		r.places = map[string]int{}
	}
	r.names, r.values = r.names[:0], r.values[:0]
	clear(r.places)
}

func (r *csvRow) put(name, value string) {
	if i, ok := r.places[name]; ok {
		r.values[i] = value
		return
	}
	r.places[name] = len(r.names)
	r.names, r.values = append(r.names, name), append(r.values, value)
}

// appendCSV quotes just what NiFi quotes. The CSV writers quote more, such as a value that starts with a space.
func appendCSV(dst []byte, values []string) []byte {
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if strings.ContainsAny(value, ",\"\r\n") {
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		dst = append(dst, value...)
	}
	return dst
}

// splitQuotedNames parts names at each comma that has an even number of quotes after it.
func splitQuotedNames(text string) (names []string, _ error) {
	if text = strings.TrimRight(text, ","); strings.TrimSpace(text) == "" {
		return nil, nil
	}
	quotes, start := strings.Count(text, `"`), 0
	for i := range len(text) + 1 {
		if i == len(text) || text[i] == ',' && quotes%2 == 0 {
			name := javastring.Trim(text[start:i])
			if len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
			names, start = append(names, name), i+1
		} else if text[i] == '"' {
			quotes--
		}
	}
	return names, nil
}
