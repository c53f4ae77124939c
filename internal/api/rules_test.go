package api

import (
	"testing"

	"millrace/internal/engine"
)

// What these tests expect was observed on NiFi 2.3.0.

func TestScalarsAreReadAsNiFiReadsThem(t *testing.T) {
	r := newRig(t)
	id := r.processor("root", "UpdateAttribute", nil)
	put := func(version, component string) answer {
		return r.send("PUT /processors/"+id, []byte(`{"revision":{"version":`+version+`},"component":{"id":"`+id+`",`+component+`}}`))
	}
	put(`"1"`, `"position":{"x":"1.5","y":2},"config":{"concurrentlySchedulableTaskCount":"2","properties":{"n":1.50,"b":true}}`).has(
		"position/x", 1.5, "component/config/concurrentlySchedulableTaskCount", 2, "component/config/properties/n", "1.50", "component/config/properties/b", true)
	put(`2.0`, `"config":{"properties":{"n":null}}`).has("revision/version", 3, "component/config/properties/n", nil)
	put(`3.5`, `"name":"a"`).is(400, `at "/revision/version"`)
	put(`3`, `"position":{"x":"NaN","y":1}`).is(400, `at "/component/position/x"`)
	put(`3`, `"position":{"x":1}`).is(400, `at "/component/position"`)
	put(`3`, `"config":{"concurrentlySchedulableTaskCount":4294967297}`).is(400, "concurrentlySchedulableTaskCount")
	put(`3`, `"name":["a"]`).is(400, `at "/component/name"`)
	r.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{"name": "c", "parameters": []obj{
		{"parameter": obj{"name": "pin", "value": 1234, "sensitive": "true"}},
	}}}).has("component/parameters/0/parameter/value", "********")
}

func TestARelationshipCanBeConnectedBeforeItExists(t *testing.T) {
	r := newRig(t)
	route, funnel := r.processor("root", "RouteOnAttribute", nil, "unmatched"), r.create("root", "funnels", obj{})
	r.put(r.connect("root", r.create("root", "funnels", obj{}), "", route), "one", nil)
	early := r.connect("root", route, "all", funnel)
	r.update("/processors/"+route, obj{"config": obj{"properties": obj{"all": "${fileSize:gt(0)}"}}}).has("component/validationStatus", "VALID")
	r.update("/processors/"+route, obj{"config": obj{"autoTerminatedRelationships": []string{"all"}}}).is(400, "while it is connected")
	r.setState("/processors/"+route, "RUNNING")
	r.eventually("the FlowFile moved", func() bool { return r.Engine.Queued(early).Count == 1 })

	r.send("POST /millrace/edits", obj{"steps": []obj{{
		"method": "PUT", "path": "/connections/" + early, "body": obj{"component": obj{"selectedRelationships": []string{"al"}}},
	}}}).is(400, `no relationship "al"`)
	r.update("/connections/"+early, obj{"selectedRelationships": []string{}}).is(400, "at least one relationship")
	r.update("/connections/"+early, obj{"source": obj{"id": funnel}}).is(409, "source")
	r.update("/connections/"+early, obj{"loadBalanceStrategy": "PARTITION_BY_ATTRIBUTE"}).is(400, "needs an attribute")
	r.send("POST /process-groups/root/connections", obj{"revision": obj{"version": 0}, "component": obj{
		"source": obj{"id": funnel}, "destination": obj{"id": funnel},
	}}).is(400, "to itself")
}

func TestPortsAndGroupsGoByTheirConnections(t *testing.T) {
	r := newRig(t)
	group := r.create("root", "process-groups", obj{"name": "inner"})
	out, funnel := r.create(group, "output-ports", obj{"name": "out"}), r.create("root", "funnels", obj{})
	r.get("/output-ports/"+out).has("status/runStatus", "Invalid", "component/validationErrors/#", 2)
	r.update("/output-ports/"+out, obj{"state": "RUNNING"}).is(409, "needs an incoming connection")
	r.connect(group, r.create(group, "funnels", obj{}), "", out)
	leaving := r.connect("root", out, "", funnel)
	r.get("/output-ports/"+out).has("status/runStatus", "Stopped")

	r.remove("/process-groups/"+group).is(409, "outgoing connection")
	r.remove("/funnels/"+funnel).is(409, "incoming connection")
	first := obj{"version": 1}
	both := r.do("POST /snippets", obj{"snippet": obj{"parentGroupId": "root", "funnels": obj{funnel: first}, "connections": obj{leaving: first}}})
	r.do("DELETE /snippets/"+both.text("snippet/id"), nil)
	r.remove("/process-groups/"+group).is(200, "")
}

func TestAnEditNearbyDoesNotRunAScheduledProcessorEarly(t *testing.T) {
	r := newRig(t)
	group := r.create("root", "process-groups", obj{"name": "hourly"})
	source := r.create(group, "processors", obj{"type": "GenerateFlowFile", "config": obj{"schedulingPeriod": "1 hour"}})
	funnel := r.create(group, "funnels", obj{})
	queue := r.connect(group, source, "success", funnel)
	settlesAt := func(count int64) {
		t.Helper()
		r.eventually("it rests", func() bool {
			a := r.Engine.Activity(source)
			return a.Phase == engine.Running && a.Tasks == 0 && r.Engine.Queued(queue).Count >= count
		})
		if got := r.Engine.Queued(queue).Count; got != count {
			t.Fatalf("it has run %d times, want %d", got, count)
		}
	}
	r.setState("/processors/"+source, "RUNNING")
	settlesAt(1)
	r.connect(group, source, "success", funnel)
	settlesAt(1)
	r.update("/process-groups/"+group, obj{"name": "renamed"}).is(200, "")
	settlesAt(1)

	r.do("POST /millrace/edits", obj{"steps": []obj{{
		"method": "PUT", "path": "/processors/" + source, "body": obj{"component": obj{"config": obj{"properties": obj{"a": "b"}}}},
	}}})
	settlesAt(2)
	r.setState("/processors/"+source, "STOPPED")
	r.eventually("it stopped", func() bool { return r.Engine.Activity(source).Phase != engine.Running })
	r.setState("/processors/"+source, "RUNNING")
	settlesAt(3)
}
