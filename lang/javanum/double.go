// Package javanum prints and converts numbers as Java does.
package javanum

import (
	"bytes"
	"math"
	"strconv"
)

// FormatDouble returns what Java's Double.toString returns: "1.0", "0.001", "1.0E7", "NaN".
func FormatDouble(f float64) string {
	var buf [32]byte
	return string(AppendDouble(buf[:0], f))
}

// AppendDouble appends the text of FormatDouble.
func AppendDouble(dst []byte, f float64) []byte { return appendFloat(dst, f, 64) }

// AppendFloat appends what Java's Float.toString returns.
func AppendFloat(dst []byte, f float32) []byte { return appendFloat(dst, float64(f), 32) }

func appendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		start := len(dst)
		dst = strconv.AppendFloat(dst, f, 'f', -1, bits)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var buf [32]byte
	text := strconv.AppendFloat(buf[:0], f, 'E', -1, bits)
	if bytes.IndexByte(text, '.') < 0 {
		// Java prints at least two digits, and the closest two: 4.9E-324, not 5.0E-324.
		text = strconv.AppendFloat(buf[:0], f, 'E', 1, bits)
	}
	e := bytes.IndexByte(text, 'E')
	dst = append(dst, text[:e+1]...)
	if text[e+1] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, bytes.TrimLeft(text[e+2:], "0")...)
}

// Long is Java's cast from double to long: it truncates, saturates, and turns NaN into 0.
func Long(f float64) int64 {
	switch {
	case math.IsNaN(f):
		return 0
	case f >= math.MaxInt64:
		return math.MaxInt64
	case f <= math.MinInt64:
		return math.MinInt64
	}
	return int64(f)
}
