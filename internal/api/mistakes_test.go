package api

import (
	"strings"
	"testing"
)

func TestASlipDoesNothing(t *testing.T) {
	r := newRig(t)
	id := r.do("POST /process-groups/root/funnels", obj{"revision": obj{"version": 0}, "component": obj{}}).text("id")
	steps := []obj{{"method": "DELETE", "path": "/funnels/" + id}}

	r.send("POST /millrace/edits", obj{"steps": steps, "dry_run": true}).is(400, `unknown field "/dry_run"`).is(400, `"dryRun"`)
	r.send("POST /millrace/edits?dryRun=true", obj{"steps": steps}).is(400, `"dryRun" is unknown. This route takes none.`)
	r.send("POST /millrace/edits", obj{"steps": []obj{{"method": "DELETE", "url": "/funnels/" + id}}}).is(400, `"/steps/0/url"`)
	for _, path := range []string{"undo", "redo", "archive/0/restore", "archive/1/revert"} {
		r.send("POST /millrace/"+path, obj{"dryRun": true}).is(400, `unknown field "/dryRun"`)
	}
	for _, verb := range []string{"drop", "retry"} {
		r.send("POST /millrace/queues/any/"+verb, obj{"filter": obj{"filename": "*", "attribute": obj{"a": "b"}}}).
			is(400, `"/filter/attribute". In its place can be "filename", "attributes", "text".`)
	}
	r.send("DELETE /millrace/problems?componentId="+id, nil).is(400, `takes "component", "group"`)
	r.get("/millrace/archive").has("current", 1)

	steps = []obj{{"method": "PUT", "path": "/funnels/" + id, "body": obj{"component": obj{"unknown": true}}}}
	r.do("POST /millrace/edits", obj{"steps": steps})
}

func TestAnIDInThePathNeedsNoRepeating(t *testing.T) {
	r := newRig(t)
	id := r.do("POST /process-groups/root/processors", obj{"revision": obj{"version": 0}, "component": obj{"type": "LogAttribute"}}).text("id")
	r.do("PUT /processors/"+id, obj{"revision": obj{"version": 1}, "component": obj{"name": "Log"}}).has("component/name", "Log")
	r.do("POST /processors/"+id+"/config/verification-requests", obj{"request": obj{"properties": obj{}}}).has("request/componentId", id)
	r.do("PUT /flow/process-groups/root", obj{"state": "DISABLED"})
	r.get("/processors/"+id).has("component/state", "DISABLED")
	r.send("PUT /flow/process-groups/root", obj{"id": id, "state": "ENABLED"}).is(400, "not the one in the path")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	r := newRig(t)
	create := func(name string) answer {
		return r.send("POST /process-groups/root/processors", obj{"revision": obj{"version": 0}, "component": obj{"type": name}})
	}
	if got := create("LogAtribute").is(409, ""); !strings.HasSuffix(string(got.body), "Did you mean \"LogAttribute\"?\n") {
		t.Errorf("a misspelt type gets %q", got.body)
	}
	create("CSVReader").is(409, "That is a controller service.")
	r.send("PUT /flow/process-groups/root", obj{"state": "START"}).is(400, `"RUNNING", "STOPPED".`)
	r.send("GET /flow/about", nil, "Authorization", "Bearer ").is(401, "Sign in first")
}
