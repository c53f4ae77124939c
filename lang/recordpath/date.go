package recordpath

import (
	"time"

	"millrace/lang/javatime"
	"millrace/record"
)

var dateFunctions = []Function{
	{Name: "toDate", Args: "text, pattern[, zone]", MinArgs: 2, MaxArgs: 3, each: toDate, gives: record.KindTimestamp,
		Doc: "The timestamp that the text spells in a Java date pattern. A value that does not fit the pattern, or has no full date, stays as it is. A number that does fit is an error: make it text with concat."},
	{Name: "format", Args: "date, pattern[, zone]", MinArgs: 2, MaxArgs: 3, each: format, gives: record.KindString,
		Doc: "A date, time, timestamp or count of milliseconds since 1970, as text in a Java date pattern. Any other value stays as it is."},
}

func toDate(c call, in *Result) record.Value {
	layout, err := parsedArg(c, 1, javatime.Compile)
	if err != nil || !in.Value.Kind().IsText() && !in.Value.Kind().IsInteger() {
		return in.Value
	}
	parts, ok := layout.TryParse(in.Value.String())
	if !ok || !parts.HasDate || parts.Clamped {
		return in.Value
	}
	if in.Value.Kind().IsInteger() { // left as it is, 20240229 would pass for a moment of 1 January 1970
		return c.refuseValue(in.Value, "is a number, so it could be that date or milliseconds since 1970. To read it as text, wrap it in concat()")
	}
	zone, _ := c.zone()
	return record.TimestampValue(parts.In(zone))
}

func format(c call, in *Result) record.Value {
	layout, err := parsedArg(c, 1, javatime.Compile)
	zone, ok := c.zone()
	if err != nil || !ok || layout.String() == "" {
		return in.Value
	}
	var t time.Time
	switch v := in.Value; {
	case v.Kind().IsTemporal():
		t = v.Time(c.formats().Location())
	case v.Kind().IsNumber():
		t = time.UnixMilli(int64(max(-1<<62, min(v.Float64(), 1<<62))))
	default:
		return v
	}
	return c.build(func(dst []byte) []byte { return layout.AppendFormat(dst, t.In(zone)) })
}

// zone returns the zone that the third argument names, or else the default. It reports an argument that is empty.
func (c call) zone() (zone *time.Location, ok bool) {
	if zone, _ = parsedArg(c, 2, legacyZone); zone != nil {
		return zone, true
	}
	return c.formats().Location(), len(c.expr.args) < 3
}

// legacyZone resolves an id as java.util.TimeZone does: old abbreviations count, and what is unknown is UTC.
func legacyZone(id string) (*time.Location, error) {
	if id == "" {
		return nil, errNoArgument
	}
	if region, ok := abbreviations[id]; ok {
		id = region
	}
	if zone, err := javatime.Zone(id); err == nil {
		return zone, nil
	}
	return time.UTC, nil
}

var abbreviations = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "EST": "-05:00", "HST": "-10:00", "IET": "America/Indiana/Indianapolis", //nolint:misspell // Java's id
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "MST": "-07:00",
	"NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix",
	"PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}
