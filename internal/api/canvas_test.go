package api

import "testing"

func TestCanvas(t *testing.T) {
	r := newRig(t)
	service := func(class string) string { return r.create("root", "controller-services", obj{"type": class}) }
	convert := r.processor("root", "ConvertRecord", obj{
		"Record Reader": service("org.apache.nifi.csv.CSVReader"), "Record Writer": service("org.apache.nifi.json.JsonRecordSetWriter"),
	})
	put := r.processor("root", "PutFile", obj{"Directory": "#{out}"}, "success")
	group := r.create("root", "process-groups", obj{"name": "Rejects"})
	port := r.create(group, "input-ports", obj{"name": "in"})
	failures := r.connect("root", convert, "failure", port)

	r.get("/millrace/canvas/root").has(
		"nodes/"+convert+"/summary", "CSV → JSON",
		"nodes/"+convert+"/relationships/0/connected", true,
		"nodes/"+convert+"/relationships/1/connected", nil,
		"nodes/"+put+"/summary", "#{out}",
		"nodes/"+put+"/relationships/1/terminated", true,
		"nodes/"+group+"/inputPorts/0/name", "in",
		"wires/"+failures+"/failure", true,
		"wires/"+failures+"/to/node", group,
		"wires/"+failures+"/to/port/id", port,
	)
	r.get("/millrace/canvas/"+group).has("path/1/name", "Rejects", "nodes/"+port+"/kind", "INPUT_PORT")
}

func TestABareMainSettingIsNamed(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		class, property, value string
		name                   any
	}{
		{"SplitText", "Line Split Count", "3", "Line Split Count"},
		{"SegmentContent", "Segment Size", "10 MB", "Segment Size"},
		{"RouteText", "Matching Strategy", "Contains", "Matching Strategy"},
		{"PutFile", "Directory", "2024/out", nil},
	} {
		id := r.processor("root", c.class, obj{c.property: c.value})
		r.get("/millrace/canvas/root").has("nodes/"+id+"/summary", c.value, "nodes/"+id+"/summaryName", c.name)
	}
}

func TestCanvasShowsNoSecret(t *testing.T) {
	r := newRig(t)
	id := r.processor("root", "UpdateAttribute", nil)
	r.update("/processors/"+id, obj{"config": obj{"properties": obj{"token": "hunter2"}, "sensitiveDynamicPropertyNames": []string{"token"}}})
	r.get("/millrace/canvas/root").has("nodes/"+id+"/summary", "token = ********")
}

func TestARepeatedEditDoublesNothing(t *testing.T) {
	r := newRig(t)
	const id = "0b5c8a00-0000-4000-8000-000000000001"
	create := func(collection, text string) answer {
		step := obj{"method": "POST", "path": "/process-groups/root/" + collection, "body": obj{"component": obj{"id": id, "label": text}}}
		return r.send("POST /millrace/edits", obj{"steps": []obj{step}})
	}
	create("labels", "first").has("changed/0/op", "add")
	create("labels", "second").has("changed/0/op", "change")
	create("funnels", "").is(409, id)
	r.get("/millrace/canvas/root").has("nodes/"+id+"/name", "second")
}
