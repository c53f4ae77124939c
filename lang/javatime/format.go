package javatime

import (
	"slices"
	"strconv"
	"time"
)

// Format prints t as a clock in t's location shows it.
func (l *Layout) Format(t time.Time) string {
	var buf [64]byte
	return string(l.AppendFormat(buf[:0], t))
}

// AppendFormat appends the text of Format to dst. A value wider than its padding is printed whole.
func (l *Layout) AppendFormat(dst []byte, t time.Time) []byte {
	c := civilOf(t)
	return appendItems(dst, l.items, t, &c)
}

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

func appendItems(dst []byte, items []item, t time.Time, c *civil) []byte {
	for i := range items {
		switch it := &items[i]; it.kind {
		case literal:
			dst = append(dst, it.text...)
		case number:
			v := c.get(it.field)
			if v < 0 {
				dst, v = append(dst, '-'), -v
			} else if it.sign == plusWhenWider && it.min < len(powersOfTen) && v >= powersOfTen[it.min] {
				dst = append(dst, '+')
			}
			dst = appendDigits(dst, v, it.min)
		case shortYear:
			v := c.get(it.field)
			dst = appendDigits(dst, max(v, -v)%100, 2)
		case fraction:
			dst = appendDigits(dst, c.get(nano)/powersOfTen[9-it.min], it.min)
		case name:
			dst = append(dst, names[it.field][it.style][c.get(it.field)-fieldInfo[it.field].min]...)
		case offset:
			dst = appendOffset(dst, c.offset, it.min, it.text)
		case gmtOffset:
			dst = appendGMTOffset(dst, c.offset, it.style)
		case zoneID:
			dst = append(dst, ZoneID(t)...)
		case zoneName, genericZoneName:
			dst = append(dst, nameOf(t, it.kind == genericZoneName, it.style)...)
		case optional, padded:
			start := len(dst)
			dst = appendItems(dst, it.inner, t, c)
			for len(dst)-start < it.min {
				dst = slices.Insert(dst, start, ' ')
			}
		}
	}
	return dst
}

func appendDigits(dst []byte, v int64, width int) []byte {
	if width == 2 && v < 100 {
		return append(dst, byte('0'+v/10), byte('0'+v%10))
	}
	var buf [maxDigits]byte
	digits := strconv.AppendInt(buf[:0], v, 10)
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

func splitOffset(seconds int) (sign byte, h, m, s int64) {
	sign = '+'
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	return sign, int64(seconds / 3600), int64(seconds / 60 % 60), int64(seconds % 60)
}

// appendOffset prints the form that so many letters X stand for: +HH[mm], +HHmm, +HH:mm, +HHmm[ss] or +HH:mm[:ss].
func appendOffset(dst []byte, seconds, letters int, zero string) []byte {
	sign, h, m, s := splitOffset(seconds)
	if letters < 4 {
		s = 0
	}
	if h+m+s == 0 {
		return append(dst, zero...)
	}
	colon := ""
	if letters == 3 || letters == 5 {
		colon = ":"
	}
	dst = appendDigits(append(dst, sign), h, 2)
	if letters > 1 || m > 0 {
		dst = appendDigits(append(dst, colon...), m, 2)
	}
	if s > 0 {
		dst = appendDigits(append(dst, colon...), s, 2)
	}
	return dst
}

func appendGMTOffset(dst []byte, seconds int, st style) []byte {
	dst = append(dst, "GMT"...)
	if st == full || seconds == 0 {
		return appendOffset(dst, seconds, 5, "")
	}
	sign, h, m, s := splitOffset(seconds)
	dst = appendDigits(append(dst, sign), h, 1)
	if m+s > 0 {
		dst = appendDigits(append(dst, ':'), m, 2)
	}
	if s > 0 {
		dst = appendDigits(append(dst, ':'), s, 2)
	}
	return dst
}
