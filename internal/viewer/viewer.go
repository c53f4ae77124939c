// Package viewer turns content into pages for people to read: text, a table of records, or bytes.
// It goes by the content alone. A page is found by reading from the start, so the viewer keeps nothing between requests.
package viewer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"millrace/internal/refusal"
	"millrace/lang/units"
	"millrace/proc"
)

// Limits on the work for one page.
const (
	Patience  = 10 * time.Second
	MaxAtOnce = 4
	MaxRecord = 4 << 20  // bytes of one row or object, of a block of Avro, and of JSON that is to be formatted
	MaxHeld   = 64 << 20 // bytes of a workbook that are held at once
	MaxEntry  = 16 << 20 // bytes that are read of an entry of a zip
)

// A Format is what content is read as.
type Format string

// The formats.
const (
	Text     Format = "text"
	CSV      Format = "csv"
	JSON     Format = "json"
	XML      Format = "xml"
	Avro     Format = "avro"
	Workbook Format = "workbook"
	Zip      Format = "zip"
	Hex      Format = "hex"
)

// A View is a way to show a format.
type View string

// The views.
const (
	AsText      View = "text"
	AsFormatted View = "formatted"
	AsTable     View = "table"
	AsSchema    View = "schema"
	AsBytes     View = "bytes"
)

type way struct {
	view View
	read func(*reading) error
}

// ways has the usual view of each format first.
var ways = map[Format][]way{
	Text:     {{AsText, (*reading).plainText}},
	CSV:      {{AsTable, (*reading).csvTable}, {AsText, (*reading).plainText}},
	JSON:     {{AsTable, (*reading).jsonTable}, {AsFormatted, (*reading).formattedJSON}, {AsText, (*reading).plainText}},
	XML:      {{AsText, (*reading).plainText}},
	Avro:     {{AsTable, (*reading).avroTable}, {AsSchema, (*reading).avroSchema}},
	Workbook: {{AsTable, (*reading).sheetTable}},
	Zip:      {{AsTable, (*reading).zipTable}},
	Hex:      {{AsBytes, (*reading).bytes}},
}

// A Request chooses a page. Its zero value is the first page of the view that suits the content.
type Request struct {
	Format Format
	View   View // one that the format lacks counts as none
	Page   int  // from 0
	// Line, if not 0, chooses the page with that line of the text or row of the sheet, in place of Page.
	Line  int
	Sheet string
	// Entry, if not 0, shows the entry of a zip that has this number in its table, in place of the zip.
	Entry int
}

// A Page is a stretch of content. It has one of Text, Table and Bytes, unless the content cannot be read at all.
type Page struct {
	Detected, Format Format
	View             View
	Views            []View
	Size             int64
	Number           int
	More             bool

	Text      *string
	FirstLine int
	Table     *Table
	Bytes     []byte
	Offset    int64 // of Bytes

	Sheets []string
	Sheet  string
	Entry  string // its name
	Cut    bool   // only the start of the entry was read
	// Fault is why the content cannot be read any further in this format.
	Fault error
}

// A Viewer is safe for concurrent use.
type Viewer struct {
	Patience time.Duration
	slots    chan struct{}
}

// New returns a Viewer with the usual limits.
func New() *Viewer { return &Viewer{Patience, make(chan struct{}, MaxAtOnce)} }

// Read returns a page. Content that is not what it is read as gives a page with a Fault, and no error.
func (v *Viewer) Read(ctx context.Context, content *io.SectionReader, req Request) (*Page, error) {
	if req.Format != "" && ways[req.Format] == nil {
		return nil, refusal.Invalid("There is no format %s", proc.Quote(string(req.Format)))
	}
	if min(req.Page, req.Line, req.Entry) < 0 || req.Page > maxPage {
		return nil, refusal.Invalid("A page, line or entry cannot be negative, and a page is at most %s", units.FormatCount(maxPage))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, v.Patience,
		refusal.TooLarge("That place in the content was not reached in %v, the limit for a page. Download the content to read it", v.Patience))
	defer cancel()
	select {
	case v.slots <- struct{}{}:
		defer func() { <-v.slots }()
	case <-ctx.Done():
		return nil, refusal.Conflict("%d other pages of content are being read. Try again", MaxAtOnce)
	}
	r := &reading{req: req, ctx: ctx, source: &source{ctx: ctx, content: content}}
	r.Fault = proc.Guard(r.run)
	if errors.Is(r.Fault, errLongRecord) {
		r.Fault = errLongRecord // without the advice that a reader adds for its own settings
	}
	return &r.Page, cmp.Or(context.Cause(ctx), r.source.failure)
}

// A reading is the making of one page.
type reading struct {
	Page
	req    Request
	ctx    context.Context
	source *source
}

func (r *reading) open() *io.SectionReader {
	return io.NewSectionReader(r.source, 0, r.source.content.Size())
}

func (r *reading) run() error {
	if r.req.Entry > 0 {
		if err := r.enter(); err != nil {
			r.Detected, r.Format, r.View = Zip, Zip, AsTable
			return err
		}
	}
	detected, isRecords := r.detect()
	r.Size, r.Detected, r.Format = r.source.content.Size(), detected, cmp.Or(r.req.Format, detected)
	for _, w := range ways[r.Format] {
		if w.view != AsFormatted || r.Size <= MaxRecord {
			r.Views = append(r.Views, w.view)
		}
	}
	switch {
	case slices.Contains(r.Views, r.req.View):
		r.View = r.req.View
	case r.req.Line > 0 && slices.Contains(r.Views, AsText):
		r.View = AsText
	case r.Format == JSON && !isRecords:
		r.View = r.Views[1]
	default:
		r.View = r.Views[0]
	}
	return ways[r.Format][slices.IndexFunc(ways[r.Format], func(w way) bool { return w.view == r.View })].read(r)
}

var errLongRecord = fmt.Errorf("a record is larger than %s, the limit for a table", units.FormatSize(MaxRecord))

// A source is content that can be read only while there is time, and only so far ahead of the last whole record.
type source struct {
	ctx      context.Context
	content  *io.SectionReader
	furthest int64
	fence    int64 // 0 if there is none
	failure  error // of the content itself, which is no matter of format
}

func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.fence > 0 && offset > s.fence {
		return 0, errLongRecord
	}
	n, err := s.content.ReadAt(p, offset)
	if s.furthest = max(s.furthest, offset+int64(n)); err != nil && !errors.Is(err, io.EOF) {
		s.failure = err
	}
	return n, err
}

// allowRecord lets one more record be read.
func (s *source) allowRecord() { s.fence = s.furthest + MaxRecord }
