package viewer

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"millrace/components/packaging/zipfile"
	"millrace/lang/units"
	"millrace/proc"
)

// eachEntry passes each file of a zip to visit, with its number, until visit returns false.
func (r *reading) eachEntry(visit func(number int, e *zipfile.Entry) bool) error {
	archive, err := zipfile.Open(r.open(), r.open(), r.source.content.Size())
	if err != nil {
		return err
	}
	number := 0
	for e, err := range archive.Entries() {
		if err != nil {
			return err
		}
		if strings.HasSuffix(e.Name, "/") {
			continue
		}
		if number++; !visit(number, e) {
			break
		}
	}
	return nil
}

func (r *reading) zipHas(name string) (found bool) {
	const searched = 20_000
	_ = r.eachEntry(func(number int, e *zipfile.Entry) bool { // its table tells what is wrong with it
		found = e.Name == name
		return !found && number < searched
	})
	return found
}

func (r *reading) zipTable() error {
	t := r.tabulate()
	t.Table.Columns = []string{"Name", "Size", "Modified"}
	return r.eachEntry(func(number int, e *zipfile.Entry) bool {
		return t.offer(number, func() []*string {
			cells := []*string{cellOf([]byte(e.Name)), new(units.FormatSize(e.Size))}
			if e.Locate(time.UTC) == nil { // opening it tells what is wrong with it
				cells = append(cells, new(e.Modified.UTC().Format(time.DateTime)))
			}
			return cells
		})
	})
}

// enter puts the start of a zip's entry in the place of the zip.
func (r *reading) enter() error {
	var head []byte
	fault := fmt.Errorf("the zip has no entry %d", r.req.Entry)
	if err := r.eachEntry(func(number int, e *zipfile.Entry) bool {
		if number < r.req.Entry {
			return true
		}
		r.Entry, r.Cut = *cellOf([]byte(e.Name)), e.Size > MaxEntry
		if head, fault = headOf(e); fault != nil {
			fault = fmt.Errorf("the entry %s cannot be read: %w", proc.Quote(r.Entry), fault)
		}
		return false
	}); err != nil {
		return err
	}
	if fault == nil {
		r.source = &source{ctx: r.ctx, content: io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head)))}
	}
	return fault
}

func headOf(e *zipfile.Entry) ([]byte, error) {
	if err := e.Locate(time.UTC); err != nil {
		return nil, err
	}
	content, err := e.Open("")
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(content, MaxEntry))
}
