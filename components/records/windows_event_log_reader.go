package records

import (
	"millrace/proc"
	"millrace/record"
	"millrace/record/xml"
)

func init() {
	proc.RegisterService("org.apache.nifi.windowsevent.WindowsEventLogReader", windowsEventLogReader)
}

func windowsEventLogReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads Windows events that were saved as XML: one Event, or those in Events. " +
		"A record has the fields System and EventData, in which each Data is a field under its Name, and UserData if any event has that.").Stable().Pure()
	s.Tags("windows", "event", "log", "xml", "record", "reader")
	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		return xml.NewEventReader(src.Open, budgetOf(src))
	}))
}
