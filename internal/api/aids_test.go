package api

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func settingSteps(id string, properties obj) []obj {
	return []obj{{"method": "PUT", "path": "/processors/" + id, "body": obj{"component": obj{"id": id, "config": obj{"properties": properties}}}}}
}

func TestDefinitionsTellFormats(t *testing.T) {
	r := newRig(t)
	const processor, service = "/flow/processor-definition/a/b/c/", "/flow/controller-service-definition/a/b/c/"
	r.get(processor+"PartitionRecord").has("dynamicProperties/0/format", "record-path", "noPreview", nil)
	r.get(processor+"GetFile").has("propertyDescriptors/Input Directory/format", "folder", "propertyDescriptors/File Filter/format", nil,
		"noPreview", "it can delete, move or acknowledge what it reads")
	r.get(service+"CSVReader").has("propertyDescriptors/Schema Text/format", "avro-schema")
	r.get(service+"AvroSchemaRegistry").has("dynamicProperties/0/format", "avro-schema")
}

func TestFolderOfADraft(t *testing.T) {
	r := newRig(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	r.must(err)
	r.must(os.Mkdir(filepath.Join(dir, "below"), 0o700))
	for name, content := range map[string]string{"a.csv": "1", "b.txt": "22", ".hidden.csv": "", "below/c.csv": "333"} {
		r.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	get, put := r.processor("root", "GetFile", obj{"Input Directory": dir}), r.processor("root", "PutFile", nil)
	look := func(properties obj) answer {
		return r.do("POST /millrace/aids/folder", obj{"componentId": get, "property": "Input Directory", "steps": settingSteps(get, properties)})
	}
	look(obj{}).has("path", dir, "matches/count", 3, "matches/size", 6, "matches/deletes", true, "matches/more", false)
	look(obj{"File Filter": `.*\.csv`, "Keep Source File": "true"}).hasColumn("matches/files", "name", "a.csv below/c.csv").has("matches/deletes", false)
	look(obj{"Minimum File Size": "3 B"}).has("matches/count", 1)
	look(obj{"Minimum File Age": "1 hour"}).has("matches/count", 0)
	look(obj{"Input Directory": r.dir}).is(200, "own data folder").has("invalid", true, "matches", nil)
	look(obj{"File Filter": "("}).has("path", nil, "refusal", nil)
	r.get("/millrace/problems").has("problems/#", 0)

	write := func(properties obj, sample any) answer {
		return r.do("POST /millrace/aids/folder", obj{"componentId": put, "property": "Directory", "steps": settingSteps(put, properties), "sample": sample})
	}
	byRegion, eu := obj{"Directory": dir + "/${region}"}, obj{"attributes": obj{"region": "eu"}}
	write(byRegion, eu).has("path", filepath.Join(dir, "eu"), "created", true, "matches", nil)
	write(byRegion, nil).has("path", nil, "refusal", nil)
	write(obj{"Directory": dir + "/new", "Create Missing Directories": "false"}, nil).is(200, "will not be made")
	write(obj{"Directory": r.dir + "/new"}, nil).is(200, "own data").has("invalid", nil)
	if _, err := os.Stat(filepath.Join(dir, "eu")); err == nil {
		t.Error("a look has made the folder")
	}
}

func TestSchemaOfASample(t *testing.T) {
	r := newRig(t)
	infer := func(id, property, content string) answer {
		return r.do("POST /millrace/aids/schema", obj{"componentId": id, "property": property, "sample": obj{"content": content}})
	}
	const fields = `"fields":[{"name":"a","type":["string","null"]},{"name":"n","type":["int","null"]}]`
	registry := r.create("root", "controller-services", obj{"type": "AvroSchemaRegistry"})
	reader := r.create("root", "controller-services", obj{"type": "CSVReader", "properties": obj{
		"Schema Access Strategy": "schema-text-property", "Schema Text": "{half", "Value Separator": "~",
	}})
	for _, a := range []answer{
		infer(registry, "new", "a,n\nx,1\nshort\n"),
		infer(registry, "new", "\uFEFFa;n\r\nx;1"),
		infer(registry, "new", "\uFEFF [{\"a\":\"x\",\"n\":1}]"),
		infer(reader, "Schema Text", "a~n\nx~1\n"),
	} {
		if !strings.Contains(a.text("avro"), fields) {
			t.Errorf("%s gives %s", a.what, a.body)
		}
	}
	infer(registry, "new", "").has("error", "The sample has no fields.")
	infer(registry, "new", "{\"a\":").is(200, "cannot be read as records")
	r.send("POST /millrace/aids/schema", obj{}).is(400, "has none")
}

func TestNextRuns(t *testing.T) {
	r := newRig(t)
	id := r.processor("root", "GenerateFlowFile", nil)
	next := func(text string) answer {
		return r.do("POST /millrace/aids/next-runs", obj{"processorId": id, "cron": text})
	}
	mondays := next("0 30 6 ? * MON").has("runs/#", 5, "error", nil)
	first, err := time.Parse(time.RFC3339, mondays.text("runs/0"))
	if r.must(err); first.Format("Mon 15:04:05") != "Mon 06:30:00" || !strings.HasPrefix(mondays.text("runs/4"), first.AddDate(0, 0, 28).Format(time.DateOnly)) {
		t.Errorf("the runs are %s", mondays.body)
	}
	next("0 0 0 1 1 ? 2001").has("runs/#", 0, "error", nil)
	next("#{when}").is(200, "not defined").has("runs/#", 0)
	if next("0 0 25 * * ?").at("error") == nil {
		t.Error("the hour 25 is accepted")
	}
}

func TestSamplesOfAComponent(t *testing.T) {
	r := newRig(t)
	properties := r.csvToJSON(obj{})
	p := r.pipeline("ConvertRecord", properties, "success", "failure")
	p.get("/millrace/samples/"+p.id).has("queued/#", 0, "past/#", 0)
	p.put(p.in, "name\nx\n", named("first.csv"))
	first := p.get("/millrace/samples/"+p.id).has("queued/0/filename", "first.csv", "past/#", 0).at("queued/0/sample")
	p.work()
	p.put(p.in, "name\ny\n", named("second.csv"))
	for _, id := range []any{p.id, properties["Record Reader"]} {
		list := p.get("/millrace/samples/"+id.(string)).has("queued/#", 1, "queued/0/filename", "second.csv", "past/#", 1)
		p.do("POST /millrace/sample", list.at("past/0/sample")).has("content", "name\nx\n", "attributes/filename", "first.csv")
	}
	p.do("POST /millrace/sample", first).has("content", "name\nx\n", "attributes/record.count", nil)

	path := func(text string, sample any) answer {
		return p.do("POST /millrace/evaluate", obj{"recordPath": text, "componentId": p.id, "sample": sample})
	}
	path("/name", first).has("records/0/values/0/text", "x", "fields/0/path", "[name]")
	path("/nme", first).has("lacking/0/nearest", "name")
	path("/name[", nil).has("error/syntax", true, "error/column", 7)
	p.do("POST /millrace/evaluate", obj{"expression": "${filename}"}).has("result", "", "lacking/0/name", "filename", "attributes/#", 0)
}

func TestALookAtTheFolderOfADeletedProcessor(t *testing.T) {
	newRig(t).do("POST /millrace/aids/folder", obj{"componentId": "gone", "property": "Directory"}).has("refusal", "The component is not in the flow.")
}

func TestSuppliedVariablesAreNotMissed(t *testing.T) {
	r := newRig(t)
	evaluate := func(id, property, text string, choices obj) answer {
		return r.do("POST /millrace/evaluate", obj{"componentId": id, "property": property, "expression": text, "choices": choices, "sample": obj{}})
	}
	route := r.processor("root", "RouteText", obj{"Matching Strategy": "Contains"})
	satisfies := obj{"Matching Strategy": "Satisfies Expression"}
	evaluate(route, "rule", "${line}", obj{}).has("lacking/0/name", "line", "supplied", nil)
	evaluate(route, "rule", "${line}${lines}", satisfies).has("supplied", "[line]", "result", nil, "lacking/#", 1, "lacking/0/name", "lines")
	evaluate(route, "rule", "${line}${line:oops()}", satisfies).has("error/syntax", true)

	replace := r.processor("root", "ReplaceText", nil)
	evaluate(replace, "Replacement Value", "${'$1':toUpper()}", obj{}).has("supplied", "[$1]", "warnings/#", 0)
	evaluate(replace, "Search Value", "${'$1'}", obj{}).has("lacking/0/name", "$1")

	for _, class := range []string{"UpdateRecord", "RenameRecordField"} {
		evaluate(r.processor("root", class, nil), "/a", "${field.name}", obj{}).has("supplied", "[field.name]", "warnings/#", 0)
	}
}

func TestSmallContentCountsAsRead(t *testing.T) {
	r := newRig(t)
	p := r.pipeline("CountText", obj{}, "success", "failure")
	p.put(p.in, "a\nb\n", named("small.txt"))
	p.work()
	r.get("/flow/processors/"+p.id+"/status").has("processorStatus/aggregateSnapshot/bytesRead", 4)
}

func TestPreviewNoticesBadRows(t *testing.T) {
	r := newRig(t)
	properties := r.csvToJSON(obj{})
	p, reader := r.pipeline("ConvertRecord", properties, "success", "failure"), properties["Record Reader"].(string)
	try := func(header, content string) answer {
		change := obj{"id": reader, "properties": obj{
			"Schema Access Strategy": "schema-text-property", "Treat First Line as Header": header,
			"Schema Text": `{"type":"record","name":"r","fields":[{"name":"item","type":["null","string"]},{"name":"n","type":["null","int"]}]}`,
		}}
		steps := []obj{{"method": "PUT", "path": "/controller-services/" + reader, "body": obj{"component": change}}}
		return p.do("POST /millrace/preview", obj{"processorId": p.id, "steps": steps, "sample": obj{"content": content}})
	}
	try("false", "Item,N\nsaw,1\n").has("noticeCount", 1, "notices/0/line", 1, "notices/0/row", "Item,N",
		"notices/0/fix/service/id", reader, "notices/0/fix/property", "Treat First Line as Header", "notices/0/fix/value", true)
	try("true", "item,n\nsaw,1\nalone\nnail,\n").has("noticeCount", 1, "notices/0/line", 3, "notices/0/fix", nil,
		"notices/0/message", "The row ends after 1 of 2 values, so it has none for n.",
		"relationships/0/flowFiles/0/content", `[{"item":"saw","n":1},{"item":"alone","n":null},{"item":"nail","n":null}]`)
	try("false", "item,1\nsaw,2\n").has("noticeCount", 0)
	try("true", "item,n\n"+strings.Repeat("x\n", 150)).has("noticeCount", 150, "notices/#", 100)
}
