package api

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/uuid"
)

func put(path string, component obj) obj {
	return obj{"method": "PUT", "path": path, "body": obj{"component": component}}
}

func post(path string, component obj) obj {
	return obj{"method": "POST", "path": path, "body": obj{"component": component}}
}

func properties(values obj) obj { return obj{"config": obj{"properties": values}} }

func (r *rig) live(options obj, steps ...obj) answer {
	r.t.Helper()
	body := obj{"steps": steps}
	for name, value := range options {
		body[name] = value
	}
	return r.send("POST /millrace/edits", body)
}

// A hop is a running UpdateAttribute between two queues.
type hop struct{ group, id, path, in, out string }

func (r *rig) hop(values obj) (h hop) {
	r.t.Helper()
	h.group = r.create("root", "process-groups", obj{"name": "hop"})
	h.id = r.processor(h.group, "UpdateAttribute", values)
	h.path = "/processors/" + h.id
	h.in = r.connect(h.group, r.create(h.group, "funnels", obj{}), "", h.id)
	h.out = r.connect(h.group, h.id, "success", r.create(h.group, "funnels", obj{}))
	r.setState(h.path, "RUNNING")
	return h
}

// through sends a FlowFile through a hop, and returns an attribute that it comes out with.
func (r *rig) through(h hop, attribute string) string {
	r.t.Helper()
	before := r.Engine.Queued(h.out).Count
	r.put(h.in, "", nil)
	r.eventually("the FlowFile came through", func() bool { return r.Engine.Queued(h.out).Count > before })
	records, err := r.Engine.List(h.out)
	r.must(err)
	value, _ := records[before].Attrs.Get(attribute)
	return value
}

func (r *rig) wantThrough(h hop, attribute, want string) {
	r.t.Helper()
	if got := r.through(h, attribute); got != want {
		r.t.Errorf("%s came out as %q, want %q", attribute, got, want)
	}
}

func TestLiveEdit(t *testing.T) {
	r := newRig(t)
	h := r.hop(obj{"colour": "red"})
	r.wantThrough(h, "colour", "red")

	r.live(obj{"dryRun": true}, put(h.path, properties(obj{"colour": "green"}))).has("paused/0/id", h.id, "objection", nil)
	r.live(obj{"dryRun": true}, put(h.path, properties(obj{"colour": "${a:nope()}"}))).is(200, "would become invalid").has("answers/0/component/validationStatus", "INVALID")
	r.live(nil, put(h.path, properties(obj{"colour": "${a:nope()}"}))).is(409, "would become invalid")
	r.live(nil, put(h.path, properties(obj{"colour": "green"})), put("/processors/none", obj{})).is(404, "Step 2: There is no processor")
	r.live(nil, obj{"method": "GET", "path": h.path}).is(400, "not a route that edits")
	r.wantThrough(h, "colour", "red")

	context := uuid.NewString()
	r.live(nil,
		post("/parameter-contexts", obj{"id": context, "name": "paint", "parameters": []obj{{"parameter": obj{"name": "c", "value": "blue"}}}}),
		put("/process-groups/"+h.group, obj{"parameterContext": obj{"id": context}}),
		put(h.path, properties(obj{"colour": "#{c}"})),
	).has("answers/2/component/state", "RUNNING", "changed/#", 3)
	r.wantThrough(h, "colour", "blue")

	r.do("POST /millrace/undo", nil)
	r.wantThrough(h, "colour", "red")
	r.send("GET /parameter-contexts/"+context, nil).is(404, "")

	r.live(obj{"stopInvalid": true}, put(h.path, properties(obj{"colour": "${a:nope()}"}))).has("stopped/0/id", h.id, "answers/0/component/state", "STOPPED")
}

func TestDeletingWhatHoldsFlowFiles(t *testing.T) {
	r := newRig(t)
	h := r.hop(nil)
	r.through(h, "")
	remove := obj{"method": "DELETE", "path": "/connections/" + h.out}

	refused := r.live(nil, remove).is(409, `holds 1 FlowFile. Send "queued": "keep"`)
	if held := refused.header.Get("Millrace-Queued"); !strings.HasPrefix(held, "count=1, bytes=") {
		t.Errorf("Millrace-Queued is %q", held)
	}
	r.live(obj{"queued": "keep"}, remove).has("stopped/0/id", h.id)
	r.restart()
	r.do("POST /millrace/undo", nil)
	r.get(h.path).has("component/state", "RUNNING")
	if r.through(h, ""); r.Engine.Queued(h.out).Count != 2 {
		t.Errorf("the connection came back with %d FlowFiles, want 2", r.Engine.Queued(h.out).Count)
	}
	r.live(obj{"queued": "drop"}, remove).is(200, "")
	r.do("POST /millrace/undo", nil)
	if left := r.Engine.Queued(h.out).Count; left != 0 {
		t.Errorf("%d FlowFiles were not dropped", left)
	}
}

func TestUndoAndRedo(t *testing.T) {
	r := newRig(t)
	r.send("POST /millrace/undo", nil).is(409, "nothing left")
	path := "/processors/" + r.processor("root", "UpdateAttribute", nil)
	r.update(path, obj{"name": "Tag"})
	r.update(path, obj{}) // no change, so nothing to undo
	r.update(path, obj{"position": obj{"x": 9, "y": 9}})
	r.get("/millrace/undo").has("undo", "[Move Tag Change Tag Add UpdateAttribute]")

	r.do("POST /millrace/undo", nil).has("label", "Undo: Move Tag")
	r.restart()
	r.do("POST /millrace/undo", nil)
	r.do("POST /millrace/undo", nil)
	r.send("GET "+path, nil).is(404, "")
	r.do("POST /millrace/redo", nil)
	r.do("POST /millrace/redo", nil)
	r.get(path).has("component/name", "Tag", "position/x", 0)
	r.get("/millrace/undo").has("redo", "[Move Tag]")
	r.update(path, obj{"name": "Other"})
	r.send("POST /millrace/redo", nil).is(409, "nothing left")
}

func TestArchive(t *testing.T) {
	r := newRig(t)
	path := "/processors/" + r.processor("root", "UpdateAttribute", obj{"a": "1"})
	r.update(path, properties(obj{"a": "2"}))
	r.update(path, properties(obj{"b": "3"}))
	r.create("root", "labels", obj{"label": "note"})

	r.get("/millrace/archive?limit=3").has("current", 4, "versions/2/changes/0/fields/0/old", 1, "versions/2/changes/0/fields/0/new", 2, "next", 2)
	r.get("/millrace/archive?before=2").has("versions/#", 1, "versions/0/label", "Add UpdateAttribute")
	r.get("/millrace/archive/1").has("flowContents/processors/0/properties/a", 1, "flowContents/labels/#", 0)
	r.get("/millrace/archive/2/diff").has("changes/0/fields/0/name", "b", "changes/0/fields/0/new", nil, "changes/1/op", "remove")
	r.send("GET /millrace/archive/5", nil).is(404, "from 0 to 4")

	r.do("POST /millrace/archive/2/revert", nil)
	r.get(path).has("component/config/properties/a", 1, "component/config/properties/b", 3)
	r.do("POST /millrace/archive/0/restore", nil)
	r.get("/flow/process-groups/root").has("processGroupFlow/flow/processors/#", 0)
	r.do("POST /millrace/undo", nil)

	r.get("/flow/history?offset=0&count=4&sortOrder=asc").has("history/actions/0/action/operation", "Add", "history/actions/2/action/actionDetails/previousValue", 1)
	r.get("/flow/history/"+r.get("/flow/history?offset=0&count=1&sortOrder=asc").text("history/actions/0/id")).has("action/sourceType", "Processor")
	r.get("/flow/history/components/"+r.get(path).text("id")).has("componentHistory/propertyHistory/a/previousValues/2/previousValue", 2)
	r.send("GET /flow/history", nil).is(400, "offset")

	r.do("DELETE /controller/history?endDate=2999-01-01T00:00:00Z", nil)
	r.restart()
	r.get("/flow/history?offset=0&count=9").has("history/total", 0)
	r.send("POST /millrace/undo", nil).is(409, "nothing left")
	r.update(path, obj{"name": "Later"})
	r.do("POST /millrace/undo", nil)
	r.get(path).has("component/name", "UpdateAttribute", "component/config/properties/b", 3)
}

func TestParameters(t *testing.T) {
	r := newRig(t)
	context := func(name string, more obj, parameters ...obj) string {
		more["name"], more["parameters"] = name, wrap(parameters)
		return r.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": more}).text("id")
	}
	base := context("base", obj{}, obj{"name": "c", "value": "red"}, obj{"name": "unused", "value": "x"})
	own := context("own", obj{"inheritedParameterContexts": []obj{{"id": base}}})
	h := r.hop(nil)
	r.live(nil, put("/process-groups/"+h.group, obj{"parameterContext": obj{"id": own}}), put(h.path, properties(obj{"colour": "#{c}"}))).is(200, "")
	r.get("/parameter-contexts/"+own).has("component/parameters/#", 0, "component/boundProcessGroups/0/id", h.group)
	r.get("/parameter-contexts/"+own+"?includeInheritedParameters=true").has("component/parameters/0/parameter/inherited", true)
	r.get("/parameter-contexts/"+base).has("component/parameters/0/parameter/referencingComponents/0/id", h.id)

	path := "/parameter-contexts/" + base
	request := func(parameters ...obj) answer {
		uri := r.do("POST "+path+"/update-requests", obj{"revision": r.get(path).at("revision"), "component": obj{"id": base, "parameters": wrap(parameters)}}).text("request/requestId")
		uri = path + "/update-requests/" + uri
		r.eventually("the update completed", func() bool { return r.get(uri).at("request/complete") == true })
		defer func() { r.send("GET "+uri, nil).is(404, "") }()
		return r.do("DELETE "+uri, nil)
	}
	r.update(path, obj{"parameters": wrap([]obj{{"name": "c", "value": "blue"}})}).is(409, "update request")
	request(obj{"name": "c", "value": "blue"}, obj{"name": "unused"}).has("request/failureReason", nil, "request/referencingComponents/0/id", h.id, "request/parameterContext/parameters/#", 1)
	r.wantThrough(h, "colour", "blue")
	request(obj{"name": "c"}).is(200, "would become invalid")
	r.do("POST "+path+"/validation-requests", obj{"request": obj{"parameterContext": obj{"parameters": wrap([]obj{{"name": "c"}})}}}).
		has("request/componentValidationResults/validationResults/0/component/resultsValid", false)

	r.update(path, obj{"name": "renamed"}).is(200, "")
	r.wantThrough(h, "colour", "blue")
	r.update(path, obj{"name": "own"}).is(409, "exists already")
	r.update(path, obj{"inheritedParameterContexts": []obj{{"id": own}}}).is(409, "inherits from itself")
	r.update(path, obj{"parameters": wrap([]obj{{"name": "a}b", "value": ""}})}).is(400, "cannot be the name")
	r.update(path, obj{"parameters": wrap([]obj{{"name": "c", "sensitive": true}})}).is(409, "cannot be changed")
	r.remove(path).is(409, "inherits from")
	r.remove("/parameter-contexts/"+own).is(409, "would become invalid")
}

func wrap(parameters []obj) (wrapped []obj) {
	for _, p := range parameters {
		wrapped = append(wrapped, obj{"parameter": p})
	}
	return wrapped
}

func TestSecretsStaySecret(t *testing.T) {
	const secret = "hunter2"
	r := newRig(t)
	var seen [][]byte
	look := func(a answer) answer { seen = append(seen, a.body); return a }

	context := look(r.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{
		"name": "keys", "parameters": wrap([]obj{{"name": "key", "value": secret + "-parameter", "sensitive": true}}),
	}})).has("component/parameters/0/parameter/value", "********").text("id")
	h := r.hop(nil)
	reader := r.create(h.group, "controller-services", obj{"type": "ExcelReader", "properties": obj{"Password": secret + "-declared"}})
	set := func(values obj) answer {
		return look(r.live(nil, put(h.path, obj{"config": obj{"properties": values, "sensitiveDynamicPropertyNames": []string{"token", "ref"}}})))
	}
	r.live(nil, put("/process-groups/"+h.group, obj{"parameterContext": obj{"id": context}})).is(200, "")
	set(obj{"token": secret + "-old"}).is(200, "")
	set(obj{"token": secret + "-new", "ref": "#{key}"}).has("answers/0/component/config/properties/ref", "********")
	set(obj{"token": "********"}).is(200, "")
	set(obj{"token": "a #{key}"}).is(400, "nothing around it")
	set(obj{"token": "${a:nope()}" + secret}).is(409, "sensitive")
	set(obj{"plain": "#{key}"}).is(409, "not sensitive")

	copied := look(r.do("POST /process-groups/root/copy", obj{"processGroups": []string{h.group}}))
	twin := look(r.do("PUT /process-groups/root/paste", obj{"revision": r.get("/process-groups/root").at("revision"), "copyResponse": copied.at("")})).text("flow/processGroups/0/id")
	r.get("/process-groups/"+twin+"/processors").has("processors/0/component/config/properties/token", "********")
	look(r.get("/process-groups/root/download")).has("flowContents/processGroups/0/processors/0/properties/ref", "#{key}", "flowContents/processGroups/0/processors/0/properties/token", nil)
	r.live(nil, obj{"method": "DELETE", "path": h.path}).is(200, "")
	r.restart()
	look(r.do("POST /millrace/undo", nil))
	for _, path := range []string{
		"/flow/process-groups/" + h.group, "/flow/parameter-contexts", "/controller-services/" + reader, "/flow/history?offset=0&count=999",
		"/flow/history/components/" + h.id, "/millrace/archive", "/millrace/archive/9", "/millrace/archive/8/diff", "/millrace/archive/0/diff",
	} {
		look(r.get(path))
	}
	r.must(filepath.WalkDir(r.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, err := os.ReadFile(path)
			seen = append(seen, data)
			return err
		}
		return err
	}))
	for _, data := range seen {
		if bytes.Contains(data, []byte(secret)) {
			t.Errorf("a secret shows in %.2000q", data)
		}
	}
	r.wantThrough(h, "token", secret+"-new") // which is this flow's own doing
}
