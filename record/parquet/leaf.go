package parquet

import (
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"millrace/lang/memory"
)

// leaf steps through the values of one column of a row group. A value is valid until the next peek.
type leaf struct {
	pages   parquet.Pages
	page    parquet.Page
	values  parquet.ValueReader // nil once the page is spent
	buffer  []parquet.Value
	ahead   []parquet.Value
	budget  *memory.Budget
	charged int64 // the size of the largest page so far
}

// peek returns the next value, or nil if there is none.
func (l *leaf) peek() (*parquet.Value, error) {
	for len(l.ahead) == 0 {
		if l.values == nil {
			if more, err := l.nextPage(); !more {
				return nil, err
			}
		}
		if l.buffer == nil {
			l.buffer = make([]parquet.Value, 64)
		}
		n, err := l.values.ReadValues(l.buffer)
		if l.ahead = l.buffer[:n]; errors.Is(err, io.EOF) || n == 0 && err == nil {
			l.values = nil
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	return &l.ahead[0], nil
}

func (l *leaf) nextPage() (bool, error) {
	l.release()
	page, err := l.pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("a page of the Parquet file cannot be read: %w", err)
	}
	l.page, l.values = page, page.Values()
	more := max(0, page.Size()-l.charged)
	l.charged += more
	err = l.budget.Charge(int(2 * more))
	return err == nil, err
}

// need is peek where a value must follow.
func (l *leaf) need() (*parquet.Value, error) {
	v, err := l.peek()
	if v == nil && err == nil {
		err = fmt.Errorf("%w: a column has fewer rows than its row group", errDamaged)
	}
	return v, err
}

func (l *leaf) advance() { l.ahead = l.ahead[1:] }

func (l *leaf) release() {
	if l.page != nil {
		parquet.Release(l.page)
		l.page = nil
	}
}

func (l *leaf) close() {
	if l.release(); l.pages != nil {
		_ = l.pages.Close() // it only gives buffers back
		l.pages = nil
	}
}
