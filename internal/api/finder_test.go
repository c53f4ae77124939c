package api

import (
	"net/http"
	"slices"
	"testing"
)

func TestSearchRanksByName(t *testing.T) {
	r := newRig(t)
	group := r.create("root", "process-groups", obj{"name": "Billing"})
	named := func(name string, properties obj) string {
		return r.create(group, "processors", obj{"type": "UpdateAttribute", "name": name, "config": obj{"properties": properties}})
	}
	tag, exact := named("Tag", obj{"kind": "orders"}), named("Orders", nil)
	named("Backorders", nil)
	named("Fetch all orders", nil)
	named("Orders of today", nil)
	r.connect(group, exact, "success", tag)

	r.get("/millrace/search?q=ORDERS").has("total", 6,
		"parts/0/id", exact, "parts/0/within/name", "Billing",
		"parts/1/name", "Orders of today", "parts/2/name", "Fetch all orders", "parts/3/name", "Backorders",
		"parts/4/matches/0", "Property value: kind - orders",
		"parts/5/name", "success", "parts/5/from", "Orders", "parts/5/to", "Tag",
	)
	r.get("/millrace/search?q=orders&limit=2").has("total", 6, "parts/#", 2)
	r.get("/millrace/search?q="+tag).has("total", 2, "parts/0/id", tag)
	r.get("/millrace/search?q="+tag[8:14]).has("total", 0)
}

func TestSearchFindsParametersAndNoSecret(t *testing.T) {
	r := newRig(t)
	context := r.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{"name": "Site", "parameters": []obj{
		{"parameter": obj{"name": "host", "value": "mill.example"}}, {"parameter": obj{"name": "key", "value": "mill-secret", "sensitive": true}},
	}}}).text("id")
	r.get("/millrace/search?q=mill.ex").has("total", 1, "parts/0/kind", "PARAMETER", "parts/0/id", context, "parts/0/name", "host", "parts/0/within/name", "Site")
	r.get("/millrace/search?q=mill-secret").has("total", 0)
}

func TestSearchByState(t *testing.T) {
	r := newRig(t)
	invalid, stopped := r.processor("root", "PutFile", nil), r.processor("root", "GenerateFlowFile", nil)
	short, long := r.connect("root", stopped, "success", invalid), r.connect("root", invalid, "failure", invalid)
	r.connect("root", invalid, "success", invalid)
	for _, connection := range []string{short, long, long} {
		r.put(connection, "abc", nil)
	}

	r.get("/millrace/search?state=stopped").has("total", 1, "parts/0/id", stopped)
	r.get("/millrace/search?state=stopped&q=putfile").has("total", 0)
	r.get("/millrace/search?state=running").has("total", 0)
	r.get("/millrace/search?state=invalid").has("total", 1, "parts/0/id", invalid).is(http.StatusOK, "Directory")
	r.get("/millrace/search?state=queued").has("total", 2, "parts/0/id", long, "parts/0/queued/count", 2, "parts/0/queued/bytes", 6, "parts/1/id", short)
	r.send("GET /millrace/search?state=idle", nil).is(http.StatusBadRequest, "The state can be")
}

func TestArchiveOfAGroupGoesDeepAndNamesServices(t *testing.T) {
	r := newRig(t)
	outer := r.create("root", "process-groups", obj{"name": "Outer"})
	inner := r.create(outer, "process-groups", obj{"name": "Inner"})
	reader := r.create(inner, "controller-services", obj{"type": "CSVReader", "name": "Read orders"})
	r.update("/processors/"+r.processor(inner, "ConvertRecord", nil), obj{"config": obj{"properties": obj{"Record Reader": reader}}})
	r.processor("root", "PutFile", nil)
	r.get("/millrace/archive?componentId="+outer).has("versions/#", 5,
		"versions/0/changes/0/fields/0/new", reader, "versions/0/changes/0/fields/0/newName", "Read orders")
}

func TestOutline(t *testing.T) {
	r := newRig(t)
	at := func(y int) obj { return obj{"x": 0, "y": y} }
	group := r.create("root", "process-groups", obj{"name": "Inner", "position": at(100)})
	sink := r.create("root", "processors", obj{"type": "LogAttribute", "position": at(300)})
	port := r.create(group, "output-ports", obj{"name": "out", "position": at(200)})
	r.create("root", "connections", obj{"source": obj{"id": port}, "destination": obj{"id": sink}})

	under := map[any]any{}
	var order []any
	for _, part := range r.get("/millrace/outline").at("parts").([]any) {
		if kind := part.(obj)["kind"]; part.(obj)["under"] != nil {
			under[kind], order = part.(obj)["under"], append(order, kind)
		}
	}
	if !slices.Equal(order, []any{"PROCESS_GROUP", "OUTPUT_PORT", "PROCESSOR", "CONNECTION"}) || under["CONNECTION"] != group || under["OUTPUT_PORT"] != group {
		t.Errorf("got %v, under %v", order, under)
	}
}
