package xml

import (
	"fmt"
	"io"
	"slices"

	"millrace/lang/memory"
	"millrace/record"
)

func named(name string, fields ...record.Field) record.Field {
	schema := record.NewSchema(fields...)
	schema.Name = name
	return record.Field{Name: name, Type: record.RecordOf(schema)}
}

func textField(name string) record.Field {
	return record.Field{Name: name, Type: record.TypeOf(record.KindString)}
}

func intField(name string) record.Field {
	return record.Field{Name: name, Type: record.TypeOf(record.KindInt)}
}

// systemField is the part that all events have, with the fields that NiFi gives it.
var systemField = named("System",
	named("Provider", textField("Guid"), textField("Name")),
	intField("EventID"), intField("Version"), intField("Level"), intField("Task"), intField("Opcode"), textField("Keywords"),
	named("TimeCreated", textField("SystemTime")),
	record.Field{Name: "EventRecordID", Type: record.TypeOf(record.KindLong)},
	textField("Correlation"),
	named("Execution", intField("ThreadID"), intField("ProcessID")),
	textField("Channel"), textField("Computer"), textField("Security"),
)

// NewEventReader returns a reader of one Windows <Event>, or of those in <Events>.
func NewEventReader(open func() *io.SectionReader, budget *memory.Budget) (record.Reader, error) {
	r := &reader{reshape: nameEventData, cursor: cursor{
		naming: Naming{ContentField: "value"}, budget: budget, holdsRecords: func(root string) bool { return root == "Events" },
	}}
	inference := record.NewInference(record.Formats{})
	if err := r.each(open(), func(event *element) error {
		return observeFields(inference, slices.DeleteFunc(event.children, func(e *element) bool { return e.name != "EventData" && e.name != "UserData" }))
	}); err != nil {
		return nil, err
	}
	fields := []record.Field{systemField, named("EventData")}
	for _, f := range inference.Schema().Fields() {
		if f.Name == "UserData" {
			fields = append(fields, f)
		} else if f.Type.Kind != record.KindString { // which it is if every one is empty
			fields[1] = f
		}
	}
	return r.rows(open(), named("Event", fields...).Type.Schema)
}

// nameEventData turns <Data Name="a">1</Data> into <a>1</a>, and <Data>a</Data><Binary>1</Binary> likewise.
func nameEventData(event *element) error {
	if event.name != "Event" {
		return fmt.Errorf("it has <%s> where a Windows event log has <Event>", event.name)
	}
	for _, part := range event.children {
		if part.name != "EventData" {
			continue
		}
		items := part.children
		part.children = nil
		for i := 0; i < len(items); i++ {
			item := items[i]
			at := slices.IndexFunc(item.children, func(e *element) bool { return e.name == "Name" })
			switch {
			case item.name != "Data":
			case at >= 0:
				item = &element{name: string(item.children[at].text), text: item.text}
			case item.text != nil && i+1 < len(items) && items[i+1].name == "Binary":
				i++
				item = &element{name: string(item.text), text: items[i].text}
			}
			part.children = append(part.children, item)
		}
	}
	return nil
}
