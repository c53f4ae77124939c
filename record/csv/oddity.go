package csv

import (
	"fmt"
	"slices"
	"strings"

	"millrace/record"
)

// An Oddity is a row that is read, but probably not as it was meant.
type Oddity struct {
	record.Notice
	// Header says that it looks like the header. Otherwise it is short.
	Header bool
}

// mostOfRow is how many bytes of a row an Oddity shows.
const mostOfRow = 300

func (r *Reader) checkRow() {
	first := !r.started
	r.started = true
	if first && r.opts.Schema != nil && r.opts.Header == NoHeader && r.namesFields() {
		r.report(true, "This looks like a header, but it is read as data.")
	} else if lacking := r.lacking(); len(lacking) > 0 {
		have, fields := len(r.scanner.cells), strings.Join(lacking[:min(len(lacking), 5)], ", ")
		if len(lacking) > 5 {
			fields += fmt.Sprintf(" and %d more", len(lacking)-5)
		}
		r.report(false, fmt.Sprintf("The row ends after %d of %d values, so it has none for %s.", have, len(r.columns), fields))
	}
}

// namesFields reports whether more than half of the row's values are names of fields.
func (r *Reader) namesFields() bool {
	names := map[string]bool{}
	for _, f := range r.schema.Fields() {
		for _, name := range slices.Concat(f.Aliases, []string{f.Name}) {
			names[strings.ToLower(name)] = true
		}
	}
	hits := 0
	for i := range r.scanner.cells {
		if names[strings.ToLower(strings.TrimSpace(string(r.scanner.text(i))))] {
			hits++
		}
	}
	return 2*hits > len(r.scanner.cells)
}

// lacking returns the fields whose columns lie past the end of the row.
func (r *Reader) lacking() (names []string) {
	for _, i := range r.columns[min(len(r.scanner.cells), len(r.columns)):] {
		if i >= 0 {
			names = append(names, r.schema.Fields()[i].Name)
		}
	}
	return names
}

func (r *Reader) report(header bool, message string) {
	var row []byte
	for i := 0; i < len(r.scanner.cells) && len(row) <= mostOfRow; i++ {
		if i > 0 {
			row = append(row, r.scanner.dialect.Separator...)
		}
		row = append(row, r.scanner.text(i)...)
	}
	shown := strings.ToValidUTF8(string(row[:min(len(row), mostOfRow)]), "")
	r.opts.OnOddity(Oddity{record.Notice{Line: r.scanner.line, Row: shown, Message: message}, header})
}
