package api

import (
	"bytes"
	"testing"
)

func configStep(id string, config obj) obj {
	return obj{"method": "PUT", "path": "/processors/" + id, "body": obj{"component": obj{"config": config}}}
}

func (r *rig) checkForm(id string, steps ...obj) answer {
	r.t.Helper()
	return r.do("POST /millrace/forms/"+id+"/check", obj{"steps": steps})
}

func TestFormSaysWhatEachReasonIsAbout(t *testing.T) {
	r := newRig(t)
	reader := r.create("root", "controller-services", obj{"type": "org.apache.nifi.csv.CSVReader"})
	id := r.processor("root", "ConvertRecord", obj{"Record Reader": reader}, "success")

	r.get("/millrace/forms/"+id).has(
		"parts/0/reasons/0/property", "Record Writer",
		"parts/0/reasons/1", "map[text:It needs an incoming connection, and has none.]",
		"parts/0/reasons/2/relationship", "failure",
		"parts/0/reasons/3/property", "Record Reader",
		"parts/0/reasons/3/service", reader,
		"parts/0/settings/penaltyDuration", "30 sec",
		"parts/1/users/0/id", id,
		"parts/2/kind", "PROCESS_GROUP",
	)
	r.get("/millrace/forms/gone").has("parts/#", 0)
}

func TestFormCheck(t *testing.T) {
	r := newRig(t)
	id := r.processor("root", "GenerateFlowFile", nil, "success")
	r.setState("/processors/"+id, "RUNNING")
	version, own := r.get("/millrace/forms/"+id).text("version"), "findings/"+id+"/reasons/"

	r.checkForm(id, configStep(id, obj{"properties": obj{"Batch Size": "2"}})).has("paused/0/id", id, "broken/#", 0, "refusal", nil)
	wrong := configStep(id, obj{"properties": obj{"Batch Size": "many"}})
	r.checkForm(id, wrong).has("broken/0/id", id, "refusal", nil, own+"0/property", "Batch Size")
	r.checkForm(id, wrong, configStep(id, obj{"yieldDuration": "5", "schedulingPeriod": "soon"})).
		has(own+"0/property", "Batch Size", own+"1/setting", "schedulingPeriod", own+"2/setting", "yieldDuration").
		is(200, "cannot be set so")
	r.checkForm(id, configStep(id, obj{"yieldDuration": ""})).has("findings", "map[]").is(200, "cannot be empty")
	r.get("/millrace/forms/"+id).has("version", version, "parts/0/state", "RUNNING")

	r.send("POST /millrace/forms/"+id+"/verify", obj{}).is(409, "while it runs")
	r.setState("/processors/"+id, "STOPPED")
	r.do("POST /millrace/forms/"+id+"/verify", obj{}).has("results/1/outcome", "SUCCESSFUL")
	r.do("POST /millrace/forms/"+id+"/verify", obj{"steps": []obj{wrong}}).has("results/0/outcome", "FAILED")
	r.send("POST /millrace/forms/gone/verify", obj{}).is(404, "no processor")
}

func TestFormTellsOfSecretsWithoutShowingThem(t *testing.T) {
	r := newRig(t)
	r.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{
		"name": "Keys", "parameters": []obj{{"parameter": obj{"name": "key", "value": "hunter1", "sensitive": true}}},
	}})
	id := r.processor("root", "UpdateAttribute", nil)
	before := r.get("/millrace/forms/" + id).at("version")
	r.update("/processors/"+id, obj{"config": obj{"properties": obj{"token": "hunter2"}, "sensitiveDynamicPropertyNames": []string{"token"}}})

	form := r.get("/millrace/forms/"+id).has("parts/0/properties/token", "********", "parts/2/parameters/0/value", "********")
	check := r.do("POST /millrace/forms/"+id+"/check", obj{"since": before}).has("secrets/#", 1, "secrets/0/name", "token")
	r.do("POST /millrace/forms/"+id+"/check", obj{"since": form.at("version")}).has("secrets/#", 0)
	if both := append(form.body, check.body...); bytes.Contains(both, []byte("hunter")) {
		t.Errorf("a secret is in %s", both)
	}
}

func TestTrialOfADraftThatIsAppliedAlready(t *testing.T) {
	r := newRig(t)
	context := obj{"id": "0b6f7c1e-5a52-4c0e-9d0a-3f1f2f6f8a11", "name": "New"}
	steps := []obj{{"method": "POST", "path": "/parameter-contexts", "body": obj{"component": context}}}
	r.do("POST /millrace/edits", obj{"steps": steps})
	r.do("POST /millrace/evaluate", obj{"steps": steps, "expression": "a"}).has("result", "a")
	r.do("POST /millrace/edits", obj{"steps": steps}).has("label", "No change")
}
