package records

import (
	"millrace/lang/javatime"
	"millrace/proc"
	"millrace/record"
)

// dateFormats is the group of properties that say how dates and times look as text.
type dateFormats struct {
	date, time, timestamp *proc.Prop[*javatime.Layout]
}

func declareDateFormats(s *proc.Spec) dateFormats {
	declare := func(name, what, example string) *proc.Prop[*javatime.Layout] {
		return proc.Parsed(s, name, parseLayout).Optional().AllowEmpty().
			Doc("The Java pattern of " + what + ", such as " + example + ". Without one, they are milliseconds since 1970.")
	}
	return dateFormats{
		declare("Date Format", "dates", "yyyy-MM-dd"),
		declare("Time Format", "times of day", "HH:mm:ss"),
		declare("Timestamp Format", "timestamps", "yyyy-MM-dd HH:mm:ss"),
	}
}

func parseLayout(pattern string) (*javatime.Layout, error) {
	if pattern == "" {
		return nil, nil
	}
	return javatime.Compile(pattern)
}

func (f dateFormats) get() record.Formats {
	return record.Formats{Date: f.date.Get(), Time: f.time.Get(), Timestamp: f.timestamp.Get()}
}
