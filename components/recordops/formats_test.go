package recordops

import (
	"maps"
	"testing"

	"millrace/proc/proctest"
)

// Avro and Parquet hold only what their schema declares, so they show whether it follows the changes.
func TestChangedSchemasFitBinaryFormats(t *testing.T) {
	const input = `{"id":1,"home":{"zip":"0150"},"lines":[{"sku":"A","sum":0.1}]}` + "\n" + `{"id":2,"home":{"zip":"9"},"lines":[{"sku":"B","sum":2.5}]}`
	for name, c := range map[string]struct {
		typeName, relationship string
		properties             map[string]string
		want                   string
	}{
		"computed": {
			"UpdateRecord", "success",
			map[string]string{"Replacement Value Strategy": "record-path-value", "/lines[*]/gross": "multiply(../sum, 3)", "/home/key": "substring(hash(/id, 'MD5'), 0, 4)"},
			`[{"id":1,"home":{"zip":"0150","key":"c4ca"},"lines":[{"sku":"A","sum":0.1,"gross":0.3}]},{"id":2,"home":{"zip":"9","key":"c81e"},"lines":[{"sku":"B","sum":2.5,"gross":7.5}]}]`,
		},
		"retyped": {
			"UpdateRecord", "success", map[string]string{"/id": "00${field.value}", "/lines": "none"},
			`[{"id":"001","home":{"zip":"0150"},"lines":"none"},{"id":"002","home":{"zip":"9"},"lines":"none"}]`,
		},
		"removed": {
			"RemoveRecordField", "success", map[string]string{"a": "/home", "b": "/lines[*]/sku"},
			`[{"id":1,"lines":[{"sum":0.1}]},{"id":2,"lines":[{"sum":2.5}]}]`,
		},
		"renamed": {
			"RenameRecordField", "success", map[string]string{"/home/zip": "code", "/lines[*]/sku": "item"},
			`[{"id":1,"home":{"code":"0150"},"lines":[{"item":"A","sum":0.1}]},{"id":2,"home":{"code":"9"},"lines":[{"item":"B","sum":2.5}]}]`,
		},
		"extracted": {
			"ForkRecord", "fork", map[string]string{"Mode": "extract", "Include Parent Fields": "true", "a": "/lines"},
			`[{"sku":"A","sum":0.1,"id":1,"home":{"zip":"0150"}},{"sku":"B","sum":2.5,"id":2,"home":{"zip":"9"}}]`,
		},
	} {
		for _, format := range []string{"Avro", "Parquet"} {
			t.Run(name+" as "+format, func(t *testing.T) {
				flow := proctest.New(t)
				flow.Add("in", "JsonTreeReader", nil)
				flow.Add("out", "JsonRecordSetWriter", nil)
				flow.Add("write", format+"RecordSetWriter", nil)
				flow.Add("read", format+"Reader", nil)
				maps.Copy(c.properties, map[string]string{"Record Reader": "@in", "Record Writer": "@write"})
				flow.Add("step", c.typeName, c.properties)
				flow.Add("back", "ConvertRecord", map[string]string{"Record Reader": "@read", "Record Writer": "@out"})
				flow.Connect("step", c.relationship, "back")
				flow.Put("step", proctest.FlowFile{Content: []byte(input)})
				flow.Run()
				if got := flow.Output("back", "success"); len(got) != 1 || string(got[0].Content) != c.want {
					t.Errorf("got %s\nwant %s\nlog: %q", got, c.want, append(flow.Logs("step"), flow.Logs("back")...))
				}
			})
		}
	}
}
