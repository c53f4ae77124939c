package api

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"millrace/internal/custody"
	"millrace/internal/preview"
)

func TestPreviewOfADraft(t *testing.T) {
	r := newRig(t)
	properties := r.csvToJSON(obj{})
	p := r.pipeline("ConvertRecord", properties, "success", "failure")
	p.put(p.in, "a~b\n1~2\n", named("past.csv"))
	p.work()
	past := p.findEvents(obj{"maxResults": 1}).at(eventList + "/0/eventId")
	p.put(p.out["failure"], "a~b\n3~4\n", named("queued.csv"))
	p.setState("/processors/"+p.id, "RUNNING")
	version, events := p.Flow.View().Number, p.findEvents(obj{}).column(eventList, "id")

	reader := properties["Record Reader"].(string)
	tildes := []obj{{"method": "PUT", "path": "/controller-services/" + reader, "body": obj{"component": obj{"id": reader, "properties": obj{"Value Separator": "~"}}}}}
	try := func(sample obj) answer {
		return p.send("POST /millrace/preview", obj{"processorId": p.id, "steps": tildes, "sample": sample})
	}
	const first = "relationships/0/flowFiles/0/"
	try(obj{"eventId": past}).has(first+"content", `[{"a":1,"b":2}]`, first+"attributes/filename", "past.csv", "relationships/0/name", "success")
	try(obj{"connectionId": p.out["failure"], "attributes": obj{"x": "y"}}).has(first+"content", `[{"a":3,"b":4}]`, first+"attributes/x", "y")
	try(obj{"content": "a\n\"1\n"}).has("relationships/1/count", 1, "relationships/1/failure", true, "errors/#", 1)
	try(obj{"content": "a\n" + strings.Repeat("é", preview.MaxText)}).has(first+"cut", true, first+"contentBase64", nil)
	try(obj{"contentBase64": []byte("\"\xff")}).has("relationships/1/flowFiles/0/contentBase64", "Iv8=")
	try(obj{"connectionId": p.in}).is(409, "no FlowFile")
	try(obj{"connectionId": p.in, "eventId": past}).is(400, "A sample has")
	try(nil).is(400, "needs a sample")
	p.do("POST /millrace/preview", obj{"processorId": p.id, "properties": obj{"Include Zero Record FlowFiles": "perhaps"}, "sample": obj{}}).
		has("problems/#", 1, "relationships/#", 0)

	p.do("POST /millrace/evaluate", obj{"recordPath": "/b", "readerId": reader, "steps": tildes, "sample": obj{"eventId": past}}).has("records/0/values/0/text", 2)
	p.do("POST /millrace/evaluate", obj{"recordPath": "/*", "sample": obj{"eventId": past, "side": "output"}}).has("records/0/values/0/text", "1~2")

	if p.findEvents(obj{}).hasColumn(eventList, "id", events); p.Flow.View().Number != version {
		t.Error("a preview has edited the flow")
	}
	p.get("/millrace/queues/"+p.out["failure"]).has("matches", 1)
	p.send("POST /millrace/preview", obj{"processorId": r.processor("root", "PutFile", nil), "sample": obj{}}).is(409, "PutFile cannot be previewed")
}

func TestEvaluationAndPreviewKeepSecrets(t *testing.T) {
	const secret = "hunter2"
	p := newRig(t).pipeline("UpdateAttribute", nil)
	parameter := func(name, value string, sensitive bool) obj {
		return obj{"parameter": obj{"name": name, "value": value, "sensitive": sensitive}}
	}
	context := p.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{
		"name": "c", "parameters": []obj{parameter("suffix", ".json", false), parameter("token", secret, true)},
	}}).text("id")
	p.update("/process-groups/"+p.group, obj{"parameterContext": obj{"id": context}}).is(200, "")

	evaluate := func(text string, steps ...obj) answer {
		return p.send("POST /millrace/evaluate", obj{"expression": text, "componentId": p.id, "steps": steps, "sample": obj{"attributes": named("a")}})
	}
	evaluate("${filename}#{suffix}").has("result", "a.json", "warnings/#", 0, "attributes", "[filename path uuid]")
	evaluate("${filenme}").has("result", "", "warnings/0", `The sample has no attribute "filenme". Did you mean "filename"?`)
	evaluate("${filename:oops()}").has("result", nil, "error/column", 12)
	evaluate(strings.Repeat("x", MaxEvaluated+1)).is(413, "limit")
	p.send("POST /millrace/evaluate", obj{}).is(400, "exactly one")
	p.get("/millrace/functions").is(200, `"usage":"substringBefore(`)

	change := func(path string, component obj) obj {
		return obj{"method": "PUT", "path": path, "body": obj{"component": component}}
	}
	laidBare := change("/parameter-contexts/"+context, obj{"id": context, "parameters": []obj{{"parameter": obj{"name": "token", "sensitive": false}}}})
	passedOn := change("/processors/"+p.id, obj{"id": p.id, "config": obj{"properties": obj{"x": "#{token}"}, "sensitiveDynamicPropertyNames": []string{"x"}}})
	for _, a := range []answer{
		evaluate("#{token}").is(200, "is sensitive"),
		evaluate("#{token}", laidBare).is(409, "cannot be changed"),
		p.do("POST /millrace/preview", obj{"processorId": p.id, "steps": []obj{passedOn}, "sample": obj{}}).has("relationships/0/flowFiles/0/attributes/x", "********"),
	} {
		if strings.Contains(string(a.body), secret) {
			t.Errorf("%s gives the secret away: %s", a.what, a.body)
		}
	}
}

func TestCustodyExport(t *testing.T) {
	r := newRig(t)
	p := r.pipeline("ConvertRecord", r.csvToJSON(obj{}), "success", "failure")
	p.put(p.in, "a\n1\n", named("a.csv"))
	p.work()
	key := p.get("/millrace/custody-key")
	p.restart()
	f, err := custody.Open(p.get("/millrace/custody/" + p.get("/millrace/queues/"+p.out["success"]).text("flowFiles/0/uuid")).body)
	p.must(err)
	if f.PublicKey.PEM() != key.text("publicKey") || f.Events[1].Output.SHA256 != fmt.Sprintf("%x", sha256.Sum256([]byte(`[{"a":1}]`))) {
		t.Errorf("the export is %+v", f)
	}
	p.send("GET /millrace/custody/"+p.id, nil).is(404, "no event")
	p.send("GET /millrace/custody/x", nil).is(400, "not the uuid")
}
