package csv

import "bytes"

// digitGrouping is what a column shows of how its numbers are punctuated. Where 3,25 has a decimal comma,
// 1.400 is more than a thousand, and reading it as a number would make it less than two.
type digitGrouping struct {
	decimalComma bool // a value can only have a decimal comma
	decimalPoint bool // a value can only have a decimal point
	ambiguous    bool // a value looks like 1.400
}

func (g *digitGrouping) observe(text []byte) {
	text = bytes.TrimPrefix(text, []byte("-"))
	mark := -1 // the last point or comma
	for i, c := range text {
		if c == '.' || c == ',' {
			mark = i
		} else if c-'0' > 9 {
			return
		}
	}
	if mark < 1 || mark == len(text)-1 {
		return
	}
	switch group := len(text)-mark-1 == 3 && mark <= 3 && text[0] != '0'; {
	case text[mark] == ',':
		g.decimalComma = g.decimalComma || !group && bytes.IndexByte(text, ',') == mark
	case group:
		g.ambiguous = true
	case bytes.IndexByte(text, '.') == mark:
		g.decimalPoint = true
	}
}

// keepGroupedNumbersAsText takes the inference from each column whose points may group digits,
// if any column has a decimal comma.
func keepGroupedNumbersAsText(columns []column) {
	commas := false
	for _, c := range columns {
		commas = commas || c.decimalComma
	}
	for i, c := range columns {
		if commas && c.ambiguous && !c.decimalPoint {
			columns[i].inference = nil
		}
	}
}
