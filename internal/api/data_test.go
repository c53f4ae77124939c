package api

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"millrace/internal/engine"
	"millrace/proc"
)

// A pipeline is funnel -> in -> processor, with a queue to another funnel for each of some relationships.
type pipeline struct {
	*rig
	group, id, in string
	out           map[string]string
}

func (r *rig) pipeline(kind string, properties obj, relationships ...string) *pipeline {
	p := &pipeline{rig: r, group: r.create("root", "process-groups", obj{"name": "Line"}), out: map[string]string{}}
	p.id = r.processor(p.group, kind, properties)
	p.in = r.create(p.group, "connections", obj{"source": obj{"id": r.create(p.group, "funnels", obj{})}, "destination": obj{"id": p.id}})
	end := r.create(p.group, "funnels", obj{})
	for _, name := range relationships {
		p.out[name] = r.connect(p.group, p.id, name, end)
	}
	return p
}

// csvToJSON returns the properties of a record processor, with services that are enabled.
func (r *rig) csvToJSON(more obj) obj {
	for name, kind := range map[string]string{"Record Reader": "CSVReader", "Record Writer": "JsonRecordSetWriter"} {
		id := r.create("root", "controller-services", obj{"type": kind})
		r.setState("/controller-services/"+id, "ENABLED")
		more[name] = id
	}
	return more
}

// work runs the processor until its input is empty, and stops it again.
func (p *pipeline) work() {
	p.setState("/processors/"+p.id, "RUNNING")
	p.eventually("the input is empty", func() bool { q, _ := p.Engine.Queue(p.in); return q.Count == 0 })
	p.setState("/processors/"+p.id, "STOPPED")
	p.must(p.Engine.Quiet(p.t.Context()))
}

func named(filename string) map[string]string { return map[string]string{"filename": filename} }

// outcomeOf makes one of NiFi's asynchronous requests, and returns its last answer.
func (r *rig) outcomeOf(path, wrapper string, body any) answer {
	r.t.Helper()
	first := r.do("POST "+path, body)
	at := path + "/" + first.text(wrapper+"/id")
	if first.header.Get("Location") != first.text(wrapper+"/uri") {
		r.t.Errorf("%s: the Location is %q", path, first.header.Get("Location"))
	}
	r.eventually("the request has finished", func() bool { return r.get(at).at(wrapper+"/finished") == true })
	defer func() { r.send("GET "+at, nil).is(404, "no such request") }()
	return r.do("DELETE "+at, nil)
}

func (r *rig) findEvents(request obj) answer {
	r.t.Helper()
	return r.outcomeOf("/provenance", "provenance", obj{"provenance": obj{"request": request}})
}

// column joins one member of each item of a list.
func (a answer) column(list, member string) string {
	var values []string
	for i := range a.at(list + "/#").(int) {
		values = append(values, a.text(fmt.Sprint(list, "/", i, "/", member)))
	}
	return strings.Join(values, " ")
}

func (a answer) hasColumn(list, member, want string) answer {
	a.t.Helper()
	if got := a.column(list, member); got != want {
		a.t.Errorf("%s: %s of %s is %q, want %q", a.what, member, list, got, want)
	}
	return a
}

func TestListingAndEmptyingQueues(t *testing.T) {
	p := newRig(t).pipeline("LogAttribute", nil, "success")
	for i := range 150 {
		p.put(p.in, "0123456789", map[string]string{"filename": strconv.Itoa(i), "parity": strconv.Itoa(i % 2)})
	}
	queue, ours := "/flowfile-queues/"+p.in, "/millrace/queues/"+p.in
	listing := p.outcomeOf(queue+"/listing-requests", "listingRequest", nil).has(
		"listingRequest/flowFileSummaries/#", 100, "listingRequest/queueSize/objectCount", 150, "listingRequest/state", "Completed successfully",
		"listingRequest/flowFileSummaries/1/position", 2, "listingRequest/flowFileSummaries/1/filename", "1")
	second := listing.text("listingRequest/flowFileSummaries/1/uuid")
	p.get(queue+"/flowfiles/"+second).has("flowFile/attributes/uuid", second, "flowFile/attributes/parity", 1, "flowFile/size", 10)

	page := p.get(ours+"?limit=2&filename=1?&attribute=parity=1").hasColumn("flowFiles", "position", "12 14").has("matches", 5)
	p.get(ours+"?filename=1?&attribute=parity=1&after="+page.text("next")).hasColumn("flowFiles", "filename", "15 17 19").has("next", nil)
	p.get(ours+"?text="+second[:13]).hasColumn("flowFiles", "filename", "1")
	for _, query := range []string{"limit=0", "limit=1001", "limit=x", "after=!", "attribute=parity", "text=" + strings.Repeat("x", MaxSearchText+1)} {
		p.send("GET "+ours+"?"+query, nil).is(400, "")
	}
	for _, unclear := range []obj{{}, {"uuid": second}, {"filter": obj{"name": "1"}}, {"all": true, "uuids": []string{}}, {"uuids": []string{"1"}}} {
		p.send("POST "+ours+"/drop", unclear).is(400, "")
	}
	p.do("POST "+ours+"/drop", obj{"uuids": []string{second, p.id}}).has("done/objectCount", 1, "refused", 1, "reasons/0/uuid", p.id)
	p.send("GET "+queue+"/flowfiles/"+second, nil).is(404, "not in this queue")
	p.do("POST "+ours+"/drop", obj{"filter": obj{"attributes": obj{"parity": "0"}}}).has("done/objectCount", 75)
	p.outcomeOf(queue+"/drop-requests", "dropRequest", nil).has("dropRequest/dropped", "74 / 740 bytes", "dropRequest/current", "0 / 0 bytes")
	p.send("POST /flowfile-queues/"+p.id+"/drop-requests", nil).is(404, "no connection")

	p.put(p.in, "a", nil)
	p.put(p.out["success"], "b", nil)
	p.outcomeOf("/process-groups/root/empty-all-connections-requests", "dropRequest", nil).has("dropRequest/originalCount", 2, "dropRequest/droppedCount", 2)

	p.put(p.in, "kept", nil)
	p.do("POST /millrace/edits", obj{"queued": "keep", "steps": []obj{{"method": "DELETE", "path": "/connections/" + p.in}}})
	p.get("/millrace/set-aside-queues").hasColumn("queues", "id", p.in)
	p.do("POST "+ours+"/drop", obj{"all": true}).has("done/byteCount", 4)
	p.get("/millrace/set-aside-queues").has("queues/#", 0)
}

func TestContentIsNeverRun(t *testing.T) {
	p := newRig(t).pipeline("LogAttribute", nil)
	page := "<script>alert(1)</script>" + strings.Repeat(" ", 100_000)
	for claimed, served := range map[string]string{
		"text/html": binaryType, "image/svg+xml": binaryType, "text/javascript": binaryType, "text/plain, text/html": binaryType, "Text/CSV; charset=x": "text/csv",
	} {
		p.put(p.in, page, map[string]string{"mime.type": claimed, "filename": "../é\"\r\nSet-Cookie: x.html"})
		path := "/flowfile-queues/" + p.in + "/flowfiles/" + p.get("/millrace/queues/"+p.in).text("flowFiles/0/uuid") + "/content"
		got := p.get(path)
		for name, want := range map[string]string{
			"Content-Type": served, "X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox;",
			"Content-Disposition": "attachment; filename*=utf-8''.._%C3%A9%22__Set-Cookie%3A%20x.html",
		} {
			if !strings.HasPrefix(got.header.Get(name), want) || string(got.body) != page {
				t.Errorf("for %s, %s is %q", claimed, name, got.header.Get(name))
			}
		}
		if part := p.send("GET "+path, nil, "Range", "bytes=1-6"); part.status != 206 || string(part.body) != "script" {
			t.Errorf("a range gives %d %.20q", part.status, part.body)
		}
		p.send("GET "+path, nil, "Range", "bytes=999999-").is(416, "")
		p.do("POST /millrace/queues/"+p.in+"/drop", obj{"all": true})
	}
}

const eventList = "provenance/results/provenanceEvents"

func TestAnAnswerOfHeavyEventsIsCutAndSaysSo(t *testing.T) {
	p := newRig(t).pipeline("UpdateAttribute", obj{}, "success")
	for range 12 {
		p.put(p.in, "", map[string]string{"body": strings.Repeat("x", maxEventBytes/8)})
	}
	first := p.findEvents(obj{}).has("provenance/results/total", "7+")
	p.findEvents(obj{"beforeEventId": first.at(eventList + "/6/eventId")}).has("provenance/results/total", "5")
	p.findEvents(obj{"summarize": true}).has("provenance/results/total", "12")
	p.findEvents(obj{"summarize": true, "searchTerms": obj{"body": obj{"value": "*", "inverse": true}}}).has("provenance/results/total", "0")
	p.work()
	p.get("/provenance-events/latest/"+p.id).has("latestProvenanceEvents/cut", true)
	if latest := p.get("/provenance-events/latest/" + p.id + "?limit=2"); latest.at("latestProvenanceEvents/cut") != nil {
		t.Error("an answer that has all that was asked for is marked as cut")
	}
}

func TestTheOldestLargeAnswerIsForgottenToMakeRoom(t *testing.T) {
	p := newRig(t).pipeline("UpdateAttribute", obj{}, "success")
	p.put(p.in, "", map[string]string{"body": strings.Repeat("x", maxAnswerBytes/3)})
	var paths []string
	for range 3 {
		path := "/provenance/" + p.do("POST /provenance", obj{"provenance": obj{"request": obj{}}}).text("provenance/id")
		p.eventually("the search has finished", func() bool { return p.get(path).at("provenance/finished") == true })
		paths = append(paths, path)
	}
	p.send("GET "+paths[0], nil).is(404, "no such request")
	p.get(paths[1])
	p.get(paths[2])
}

func TestAPageOfHeavyFlowFilesEndsEarlyAndAListingDoesNot(t *testing.T) {
	p := newRig(t).pipeline("UpdateAttribute", obj{}, "success")
	for _, name := range strings.Fields("a b c d e") {
		p.put(p.in, "", map[string]string{"filename": name, "body": strings.Repeat("x", engine.MaxListingBytes/3)})
	}
	page := "/millrace/queues/" + p.in
	first := p.get(page).hasColumn("flowFiles", "filename", "a b")
	p.get(page+"?after="+first.text("next")).hasColumn("flowFiles", "position", "3 4")
	p.outcomeOf("/flowfile-queues/"+p.in+"/listing-requests", "listingRequest", nil).hasColumn("listingRequest/flowFileSummaries", "position", "1 2 3 4 5")
}

func TestALineageWeighsNoValueThatWasReplacedAndTellsOfALostOrigin(t *testing.T) {
	p := newRig(t).pipeline("UpdateAttribute", obj{"body": "${UUID():repeat(29000)}", "turn": "${turn:replaceNull(0):plus(1)}"})
	route := p.processor(p.group, "RouteOnAttribute", obj{"again": "${turn:lt(6)}"}, "unmatched")
	p.connect(p.group, p.id, "success", route)
	p.connect(p.group, route, "again", p.id)
	p.put(p.in, "", nil)
	p.setState("/processors/"+route, "RUNNING")
	p.setState("/processors/"+p.id, "RUNNING")
	var ended answer
	p.eventually("it has ended", func() bool {
		ended = p.do("POST /millrace/provenance", obj{"searchTerms": obj{"EventType": obj{"value": "DROP"}}})
		return ended.at("events/#") == 1
	})
	id := ended.text("events/0/flowFileUuid")
	p.get("/millrace/lineage/"+id).has("events/#", 14, "cut", false, "unknownOrigins", nil)
	p.get("/millrace/lineage/"+id+"?limit=2").has("cut", true, "unknownOrigins/0", id)
}

func TestProvenanceSearch(t *testing.T) {
	p := newRig(t).pipeline("UpdateAttribute", obj{"filename": "${filename}.done", "old": ""}, "success")
	p.put(p.in, "small", map[string]string{"filename": "Ärger.csv", "region": "eu"})
	p.put(p.in, strings.Repeat("x", 2048), named("Orders.csv"))
	p.work()
	p.do("POST /millrace/queues/"+p.out["success"]+"/drop", obj{"filter": obj{"filename": "orders*"}})
	p.must(p.Engine.Store().Checkpoint()) // so that the indexes are used

	term := func(name, value string) obj { return obj{"searchTerms": obj{name: obj{"value": value}}} }
	for _, c := range []struct {
		request obj
		want    string
	}{
		{term("Filename", "ORDERS.csv"), "ATTRIBUTES_MODIFIED CREATE"},
		{term("Filename", "äRGER.csv"), "ATTRIBUTES_MODIFIED CREATE"},
		{term("Filename", "o*.done"), "DROP ATTRIBUTES_MODIFIED"},
		{obj{"searchTerms": obj{"Filename": obj{"value": "orders.csv"}}, "follow": true}, "DROP ATTRIBUTES_MODIFIED CREATE"},
		{obj{"searchTerms": obj{"EventType": obj{"value": "*E", "inverse": true}, "Relationship": obj{"value": ""}}}, "DROP ATTRIBUTES_MODIFIED ATTRIBUTES_MODIFIED"},
		{term("ProcessorID", p.id), "ATTRIBUTES_MODIFIED ATTRIBUTES_MODIFIED"},
		{term("Relationship", "success"), "ATTRIBUTES_MODIFIED ATTRIBUTES_MODIFIED"},
		{term("region", "E?"), "ATTRIBUTES_MODIFIED CREATE"},
		{obj{"text": "dropped by " + tester}, "DROP"},
		{obj{"minimumFileSize": "2 KB", "maximumFileSize": "2 KB"}, "DROP ATTRIBUTES_MODIFIED CREATE"},
		{obj{"maximumFileSize": "0 B"}, ""},
		{obj{"endDate": "01/01/1970 00:00:00 UTC"}, ""},
		{obj{"startDate": "01/01/2020 00:00:00 UTC", "endDate": secondText(p.Now()), "maxResults": 1}, "DROP"},
	} {
		if got := p.findEvents(c.request).column(eventList, "eventType"); got != c.want {
			t.Errorf("%v finds %q, want %q", c.request, got, c.want)
		}
	}
	first := p.findEvents(obj{"maxResults": 3, "summarize": true}).has("provenance/results/total", "3+", eventList+"/0/attributes", nil, eventList+"/0/filename", "Orders.csv.done")
	p.findEvents(obj{"beforeEventId": first.at(eventList + "/2/eventId")}).hasColumn(eventList, "eventType", "CREATE CREATE").has("provenance/results/total", 2)
	for _, bad := range []obj{{"startDate": "yesterday"}, {"minimumFileSize": "big"}, {"maxResults": -1}, {"follow": true, "beforeEventId": 4}} {
		p.send("POST /provenance", obj{"provenance": obj{"request": bad}}).is(400, "")
	}
	p.get("/provenance/search-options").has("provenanceOptions/searchableFields/3/id", "ProcessorID")
	p.get("/provenance-events/latest/"+p.id+"?limit=1").has("latestProvenanceEvents/provenanceEvents/0/attributes/0/previousValue", "Orders.csv")
	for _, id := range []string{"0", "-1", "999999", "x"} {
		p.send("GET /provenance-events/"+id, nil).is(404, "no event")
	}
}

func TestLineageReplayAndRetry(t *testing.T) {
	r := newRig(t)
	p := r.pipeline("SplitRecord", r.csvToJSON(obj{"Records Per Split": "1"}), "splits", "failure")
	p.update("/processors/"+p.id, obj{"config": obj{"autoTerminatedRelationships": []string{"original"}}}).is(200, "")
	const table = "a\n1\n2\n"
	p.put(p.in, table, named("good.csv"))
	parent := p.get("/millrace/queues/" + p.in).text("flowFiles/0/uuid")
	p.put(p.in, "a\n\"1\n", named("bad.csv"))
	p.work()
	children := strings.Fields(p.get("/millrace/queues/"+p.out["splits"]).column("flowFiles", "uuid"))

	fork := p.get("/millrace/lineage/"+children[1]).hasColumn("events", "eventType", "CREATE ATTRIBUTES_MODIFIED DROP FORK").has(
		"events/3/flowFileUuid", parent, "events/3/parentUuids", []string{parent}, "events/3/childUuids", children[1:], "events/3/componentName", "SplitRecord",
		"events/3/groupId", p.group, "events/3/sourceConnectionIdentifier", p.in, "events/3/replayAvailable", true, "events/0/replayAvailable", false, "cut", false)
	event := "/provenance-events/" + fork.text("events/3/id")
	p.get(event+"/content/input").is(200, table)
	p.get(event+"/content/output").is(200, `{"a":2}`)
	p.send("GET /provenance-events/"+fork.text("events/0/id")+"/content/input", nil).is(404, "no input")

	graph := func(request obj) answer {
		return p.outcomeOf("/provenance/lineage", "lineage", obj{"lineage": obj{"request": request}})
	}
	const nodes, links = "lineage/results/nodes", "lineage/results/links"
	whole := graph(obj{"lineageRequestType": "FLOWFILE", "uuid": parent}).hasColumn(nodes, "eventType", "CREATE <nil> ATTRIBUTES_MODIFIED FORK DROP").has(nodes+"/3/childUuids", children)
	line := strings.Fields(whole.column(nodes, "id"))
	whole.hasColumn(links, "sourceId", strings.Join(line[:4], " ")).hasColumn(links, "targetId", strings.Join(line[1:], " "))
	graph(obj{"lineageRequestType": "PARENTS", "eventId": fork.at("events/3/eventId")}).hasColumn(nodes, "id", whole.column(nodes, "id"))
	graph(obj{"lineageRequestType": "CHILDREN", "eventId": fork.at("events/3/eventId")}).hasColumn(links, "targetId", strings.Join(children, " ")).has(nodes+"/#", 3)
	p.send("POST /provenance/lineage", obj{"lineage": obj{"request": obj{"lineageRequestType": "PARENTS", "eventId": fork.at("events/0/eventId")}}}).is(400, "no parents")

	p.send("POST /provenance-events/replays", obj{"eventId": fork.at("events/0/eventId")}).is(409, "no input")
	replay := p.send("POST /provenance-events/replays", obj{"eventId": fork.at("events/3/eventId")}).is(201, "by "+tester).has("provenanceEvent/eventType", "REPLAY")
	p.get("/flowfile-queues/"+p.in+"/flowfiles/"+replay.text("provenanceEvent/childUuids/0")+"/content").is(200, table)
	p.get("/millrace/lineage/"+parent).has("events/5/id", replay.text("provenanceEvent/id"))
	p.do("POST /provenance-events/latest/replays", obj{"componentId": p.id, "nodes": "ALL"}).has("aggregateSnapshot/eventsReplayed/#", 1)

	p.findEvents(obj{"searchTerms": obj{"Error": obj{"value": "*"}}}).has(eventList+"/#", 1, eventList+"/0/eventType", "ROUTE", eventList+"/0/relationship", "failure")
	p.do("POST /millrace/queues/"+p.out["failure"]+"/retry", obj{"all": true}).has("done/objectCount", 1)
	p.get("/millrace/queues/"+p.in).hasColumn("flowFiles", "filename", "good.csv bad.csv bad.csv").has("flowFiles/2/error", nil)
	p.do("POST /millrace/queues/"+p.out["splits"]+"/retry", obj{"all": true}).has("refused", 2, "reasons/0/reason", `It did not fail: "SplitRecord" made it.`)
}

func TestStateAndCounters(t *testing.T) {
	r := newRig(t)
	lines := []*pipeline{r.pipeline("test.Tally", nil, "ok"), r.pipeline("test.Tally", nil, "ok")}
	for _, p := range lines {
		for _, name := range []string{"a", "b", "c"} {
			p.put(p.in, "", named(name))
		}
		p.work()
	}
	const list, entries = "counters/aggregateSnapshot/counters", "componentState/localState/state"
	all := r.get("/counters").hasColumn(list, "valueCount", "6 3 3").has(list+"/0/context", "All Tally's", list+"/1/context", "Tally ("+lines[0].id+")")
	all.has(list+"/0/processor", nil, list+"/1/processor/id", lines[0].id)
	r.do("PUT /counters/"+all.text(list+"/1/id"), nil).has("counter/valueCount", 0)
	r.get("/counters").hasColumn(list, "value", "3 0 3")
	r.do("PUT /counters", nil).hasColumn(list, "value", "0 0 0")
	r.send("PUT /counters/none", nil).is(404, "no counter")

	processor := "/processors/" + lines[0].id
	clear := "POST " + processor + "/state/clear-requests"
	r.get(processor+"/state").hasColumn(entries, "key", "a b c").has("componentState/stateDescription", "The names seen.")
	r.get(processor+"/state?after="+url.QueryEscape("a")).hasColumn(entries, "key", "b c").has("componentState/localState/totalEntryCount", 3)
	r.setState(processor, "RUNNING")
	r.send(clear, nil).is(409, "Stop it first")
	r.setState(processor, "STOPPED")
	remaining := func(entries ...obj) obj { return obj{"componentState": obj{"localState": obj{"state": entries}}} }
	r.send(clear, remaining(obj{"key": "a", "value": "seen"})).is(409, "exactly one key")
	r.do(clear, remaining(obj{"key": "a", "value": "seen"}, obj{"key": "c", "value": "seen"})).hasColumn(entries, "key", "a c")
	r.do(clear, obj{"keys": []string{"c"}}).hasColumn(entries, "key", "a")
	r.do(clear, nil).has(entries+"/#", 0)
	service := "/controller-services/" + r.create("root", "controller-services", obj{"type": "CSVReader"})
	r.do("POST "+service+"/state/clear-requests", nil).has(entries+"/#", 0)
	r.setState(service, "ENABLED")
	r.send("POST "+service+"/state/clear-requests", nil).is(409, "Disable it first")
}

func init() {
	proc.Register("test.Tally", func(s *proc.Spec) proc.Run {
		ok := s.Pure().State("The names seen.").Rel("ok", "")
		return proc.Each(func(c *proc.Ctx, f *proc.File) error {
			c.State().Set(f.To(ok).Get("filename"), "seen")
			c.Count("files", 1)
			return nil
		})
	})
}
