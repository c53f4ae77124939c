package recordops

import (
	"time"

	"millrace/lang/recordpath"
	"millrace/record"
)

// appendValueText appends a value as it is compared and counted. Times keep every digit, and a timestamp is in UTC.
func appendValueText(dst []byte, e *recordpath.Evaluator, v record.Value) []byte {
	switch v.Kind() {
	case record.KindDate:
		return v.Time(time.UTC).AppendFormat(dst, time.DateOnly)
	case record.KindTime:
		return v.Time(time.UTC).AppendFormat(dst, "15:04:05.999999999")
	case record.KindTimestamp:
		t := v.Time(time.UTC)
		if t.Nanosecond() == 0 {
			return append(t.AppendFormat(dst, time.DateTime), ".0"...) // as Java prints it
		}
		return t.AppendFormat(dst, time.DateTime+".999999999")
	}
	return e.AppendText(dst, v)
}
