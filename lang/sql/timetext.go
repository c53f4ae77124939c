package sql

import (
	"bytes"
	"fmt"
	"strings"
	"time"
	"unicode"

	"millrace/lang/javatime"
	"millrace/record"
)

var temporalExamples = map[record.Kind]string{
	record.KindDate: "2024-12-31", record.KindTime: "23:59:59", record.KindTimestamp: "2024-12-31 23:59:59",
}

// parseTemporal reads SQL's form of a date, time or timestamp. A timestamp may also be in ISO 8601's, or a date alone.
func parseTemporal(at pos, text []byte, k record.Kind, zone *time.Location) value {
	s := view(bytes.TrimSpace(text))
	layout, ownZone := "2006-1-2", false
	switch clock := strings.IndexAny(s, " T"); {
	case k == record.KindTime:
		layout = "15:4:5"
	case k == record.KindTimestamp && clock >= 0:
		layout = "2006-1-2 15:4:5Z07:00"
		if s[clock] == 'T' {
			layout = "2006-1-2T15:4:5Z07:00"
		}
		if ownZone = strings.ContainsAny(s[clock:], "Z+-"); !ownZone {
			layout = strings.TrimSuffix(layout, "Z07:00")
		}
	}
	t, err := time.ParseInLocation(layout, s, time.UTC)
	if err != nil {
		at.failf("%s is not %v such as %s", record.Quote(string(text)), kindFamilies[k], temporalExamples[k])
	}
	if ownZone {
		return record.TimestampValue(t)
	}
	return atWall(at, t, k, zone)
}

// formatElements are those of CAST's FORMAT, with Java's for each. A longer one stands before any that it starts with.
var formatElements = [][2]string{
	{"YYYY", "uuuu"}, {"YY", "uu"}, {"MONTH", "MMMM"}, {"MON", "MMM"}, {"MM", "MM"}, {"DDD", "DDD"}, {"DD", "dd"}, {"DAY", "EEEE"},
	{"DY", "EEE"}, {"HH24", "HH"}, {"HH12", "hh"}, {"MI", "mm"}, {"SS", "ss"}, {"FF3", "SSS"}, {"FF6", "SSSSSS"}, {"FF9", "SSSSSSSSS"},
	{"MS", "SSS"}, {"AM", "a"}, {"PM", "a"}, {"T", "'T'"},
}

func compileFormat(texts []string) (*javatime.Layout, error) {
	var pattern strings.Builder
scanning:
	for rest := texts[0]; rest != ""; {
		for _, element := range formatElements {
			if after, ok := strings.CutPrefix(rest, element[0]); ok {
				pattern.WriteString(element[1])
				rest = after
				continue scanning
			}
		}
		if c := rune(rest[0]); c > unicode.MaxASCII || !strings.ContainsRune(" -/.,:;_", c) {
			return nil, fmt.Errorf("the format has nothing known at %s. Write it like 'DD/MM/YYYY HH24:MI:SS'", record.Quote(rest))
		}
		pattern.WriteByte(rest[0])
		rest = rest[1:]
	}
	layout, err := javatime.Compile(pattern.String())
	if err != nil {
		return nil, err
	}
	return layout.Lenient(), nil
}

func castWithFormat(c *call) expr {
	format := c.text(1)
	layout := compiled(c, []expr{format}, compileFormat)
	if c.typ.Kind == record.KindString {
		cut := caster(c.at, typeString, c.typ)
		return strict(typeString, []expr{c.temporal(0), format}, func(e *env, v []value) value {
			e.buffer = layout(e, v[1:]).AppendFormat(e.buffer[:0], e.wall(v[0]))
			for i, c := range e.buffer { // names are in capitals, as their elements are
				e.buffer[i] = byte(unicode.ToUpper(rune(c)))
			}
			return cut(e, e.text(c.at, e.buffer))
		})
	}
	if !c.typ.Kind.IsTemporal() {
		c.at.failf("FORMAT is supported only between text and a date, time or timestamp")
	}
	return strict(c.typ, []expr{c.text(0), format}, func(e *env, v []value) value {
		parsed, ok := layout(e, v[1:]).TryParse(view(v[0].Bytes()))
		if !ok {
			c.at.failf("%s is not %v in the format %s", quote(v[0]), familyOf(c.typ), quote(v[1]))
		}
		return atWall(c.at, parsed.In(time.UTC), c.typ.Kind, e.zone)
	})
}
