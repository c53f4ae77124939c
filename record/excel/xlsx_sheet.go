package excel

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"millrace/record"
)

// sheetScan is one pass over the XML of a sheet.
type sheetScan struct {
	*book
	*tags
	row      row
	cellType []byte
	text     []byte
}

func (s *sheetScan) rows(visit func(*row) error) error {
	for s.within(0) {
		if !s.is("row") || s.depth != 3 { // worksheet, sheetData, row
			continue
		}
		s.row.reset(s.row.number + 1)
		for name, value := range s.attributes {
			if string(name) == "r" {
				s.row.number = intOr(value, s.row.number)
				break
			}
		}
		if err := s.cells(); err != nil || s.err != nil {
			return err
		}
		if err := visit(&s.row); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheetScan) cells() error {
	c := cell{column: -1}
	for depth := s.depth; s.within(depth); {
		if !s.is("c") {
			continue
		}
		c = cell{column: c.column + 1}
		if err := s.cell(&c); err != nil {
			return s.row.fault(c.column, err)
		}
		if err := s.row.add(c); err != nil {
			return err
		}
	}
	return nil
}

func (s *sheetScan) cell(c *cell) error {
	styleIndex, hasValue := 0, false
	s.cellType, s.text = s.cellType[:0], s.text[:0]
	for name, value := range s.attributes {
		switch string(name) {
		case "r":
			c.column = columnOf(value, c.column)
		case "s":
			styleIndex = intOr(value, 0)
		case "t":
			s.cellType = append(s.cellType, value...)
		}
	}
	for depth := s.depth; s.within(depth); {
		switch string(s.name) {
		case "f":
			c.formula = true
		case "v":
			s.text, hasValue = s.appendText(s.text[:0]), true
			s.text = appendUnescaped(s.text[:0], s.text)
		case "is":
			s.text, hasValue = s.appendRichText(s.text[:0]), true
		}
	}
	if !hasValue {
		return nil
	}
	return s.setValue(c, styleIndex)
}

// columnOf reads the letters of a reference such as AB12.
func columnOf(reference []byte, otherwise int) int {
	n := 0
	for _, c := range reference {
		if c &^= 0x20; c < 'A' || c > 'Z' || n > MaxColumns {
			break
		}
		n = n*26 + int(c-'A') + 1
	}
	if n == 0 {
		return otherwise
	}
	return n - 1
}

func (s *sheetScan) setValue(c *cell, styleIndex int) (err error) {
	text := bytes.TrimSpace(s.text)
	switch kind := string(s.cellType); {
	case kind == "str" || kind == "inlineStr" || kind == "e":
		c.value = record.TextValue(s.row.arena.Copy(s.text))
	case len(text) == 0:
	case kind == "s":
		c.value, err = s.sharedString(intOr(text, -1))
	case kind == "b":
		var b bool
		if b, err = strconv.ParseBool(string(text)); err != nil {
			return fmt.Errorf("%s is not a boolean", record.Quote(string(text)))
		}
		c.value = record.BoolValue(b)
	case kind == "d":
		c.value, err = s.isoDate(string(text))
	default:
		err = s.parseNumber(c, text, styleIndex)
	}
	return err
}

func (s *sheetScan) parseNumber(c *cell, text []byte, styleIndex int) error {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return fmt.Errorf("%s is not a number", record.Quote(string(text)))
	}
	s.setNumber(c, f, styleIndex, &s.row.arena)
	// Programs other than Excel write whole numbers with more digits than a double holds.
	if (f >= 1<<53 || f <= -1<<53) && !bytes.ContainsAny(text, ".eEnN") {
		c.value, err = record.ParseNumber(s.row.arena.Copy(text))
	}
	return err
}

// isoDate reads a date as the strict form of XLSX stores it. It is what a clock shows, even if it ends in Z.
func (b *book) isoDate(text string) (record.Value, error) {
	for _, layout := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04:05Z", time.DateOnly, time.TimeOnly, "15:04:05Z"} {
		if wall, err := time.Parse(layout, text); err == nil {
			if wall = wall.Round(time.Millisecond); wall.Year() == 0 {
				return record.TimeValue(wall), nil
			}
			return b.dateOrTimestamp(wall), nil
		}
	}
	return record.Value{}, fmt.Errorf("%s is not a date", record.Quote(text))
}
