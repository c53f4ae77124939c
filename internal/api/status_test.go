package api

import (
	"net/url"
	"strings"
	"testing"
	"time"
)

// A watchedFlow is a running processor in a group, between its two ports and two funnels outside.
type watchedFlow struct {
	*rig
	group, port, step, entry, failed, exit string
}

func newWatchedFlow(t *testing.T) watchedFlow {
	f := watchedFlow{rig: newRig(t)}
	f.group = f.create("root", "process-groups", obj{"name": "Orders"})
	f.port = f.create(f.group, "input-ports", obj{"name": "in"})
	out := f.create(f.group, "output-ports", obj{"name": "out"})
	f.step = f.processor(f.group, "UnpackContent", obj{"Packaging Format": "use mime.type attribute"}, "original")
	f.entry = f.connect("root", f.create("root", "funnels", obj{}), "", f.port)
	f.connect(f.group, f.port, "", f.step)
	f.connect(f.group, f.step, "success", out)
	f.failed = f.connect(f.group, f.step, "failure", f.create(f.group, "funnels", obj{}))
	f.exit = f.connect("root", out, "", f.create("root", "funnels", obj{}))
	f.do("PUT /flow/process-groups/root", obj{"id": "root", "state": "RUNNING"})
	return f
}

// feed sends FlowFiles through. The processor passes on what is no archive, and fails one that is a damaged zip file.
func (f watchedFlow) feed(good int, bad ...string) {
	f.t.Helper()
	passed, failed := f.Engine.Queued(f.exit).Count+int64(good), f.Engine.Queued(f.failed).Count+int64(len(bad))
	for range good {
		f.put(f.entry, strings.Repeat("x", 1500), map[string]string{"mime.type": "text/plain"})
	}
	for _, name := range bad {
		f.put(f.entry, "no zip", map[string]string{"mime.type": "application/zip", "filename": name})
	}
	f.eventually("they went through", func() bool {
		return f.Engine.Queued(f.exit).Count == passed && f.Engine.Queued(f.failed).Count == failed
	})
	f.must(f.Engine.Quiet(f.t.Context()))
}

func TestStatusShowsAtOnceWhatHasMoved(t *testing.T) {
	f := newWatchedFlow(t)
	f.update("/connections/"+f.exit, obj{"backPressureObjectThreshold": 4}).is(200, "")
	f.feed(3, "a.zip")
	const s = "status/aggregateSnapshot/"
	f.get("/processors/"+f.step).has(s+"input", "4 (4.4 KB)", s+"flowFilesOut", 4, s+"activeThreadCount", 0, "status/runStatus", "Running")
	f.get("/connections/"+f.exit).has(s+"queued", "3 (4.39 KB)", s+"percentUseCount", 75, s+"flowFilesIn", 3, s+"flowFilesOut", 0,
		s+"sourceName", "out", s+"destinationName", "Funnel", s+"flowFileAvailability", "FLOWFILE_AVAILABLE")
	f.get("/process-groups/"+f.group).has(s+"flowFilesIn", 4, s+"flowFilesOut", 3, s+"queued", "1 (6 bytes)", s+"flowFilesTransferred", 15)
	f.get("/flow/input-ports/"+f.port+"/status").has("portStatus/aggregateSnapshot/flowFilesOut", 4)
	f.get("/flow/status").has("controllerStatus/queued", "4 / 4.4 KB", "controllerStatus/runningCount", 3)

	const child = "processGroupStatus/aggregateSnapshot/processGroupStatusSnapshots/0/processGroupStatusSnapshot/"
	f.get("/flow/process-groups/root/status").has("processGroupStatus/aggregateSnapshot/flowFilesIn", 0, child+"name", "Orders", child+"processorStatusSnapshots", nil)
	f.get("/flow/process-groups/root/status?recursive=true").has(child+"processorStatusSnapshots/0/processorStatusSnapshot/type", "UnpackContent")
	f.send("GET /flow/processors/"+f.port+"/status", nil).is(404, "no processor")

	idle := f.processor("root", "UnpackContent", nil)
	f.do("POST /processors/run-status-details/queries", obj{"processorIds": []string{idle, f.step}}).
		has("runStatusDetails/0/runStatusDetails/runStatus", "Running", "runStatusDetails/1/runStatusDetails/runStatus", "Invalid")

	history := f.get("/flow/connections/"+f.failed+"/status/history").has("statusHistory/componentDetails/Name", "failure")
	points := history.at("statusHistory/aggregateSnapshots").([]any)
	if last := points[len(points)-1].(obj)["statusMetrics"].(obj); last["queuedBytes"] != last["inputBytes"] || last["queuedBytes"] == last["outputBytes"] {
		t.Errorf("the last point is %v", last)
	}
	f.get("/flow/processors/"+f.step+"/status/history?resolution=second").has("statusHistory/fieldDescriptors/0/label", "FlowFiles In (1 sec)")
	f.send("GET /controller/status/history?resolution=hour", nil).is(400, "resolution")
}

func TestTheNodeIsMeasured(t *testing.T) {
	r := newRig(t)
	for path, fields := range map[string][]string{
		"/system-diagnostics":        {"systemDiagnostics/aggregateSnapshot/usedHeapBytes", "systemDiagnostics/aggregateSnapshot/contentRepositoryStorageUsage/0/freeSpaceBytes"},
		"/controller/status/history": {"statusHistory/aggregateSnapshots/0/statusMetrics/usedHeap"},
	} {
		for _, field := range fields {
			if text := r.get(path).text(field); len(text) < 6 || strings.Trim(text, "0123456789") != "" {
				t.Errorf("%s is %s", field, text)
			}
		}
	}
}

func TestBulletinsAreFilteredAndCleared(t *testing.T) {
	f := newWatchedFlow(t)
	f.feed(0, "a.zip", "b.zip", "c.zip")
	f.do("POST /controller/bulletin", obj{"bulletin": obj{"message": "Deploying", "level": "WARN"}}).has("bulletin/sourceName", tester)
	f.send("POST /controller/bulletin", obj{"bulletin": obj{"message": " "}}).is(400, "message")
	f.get("/flow/controller/bulletins").has("bulletins/#", 1, "bulletins/0/bulletin/level", "WARNING")
	f.get("/process-groups/root").has("bulletins/#", 3, "bulletins/0/groupId", f.group, "bulletins/0/bulletin/sourceType", "PROCESSOR")

	first := f.get("/processors/" + f.step).text("bulletins/0/id")
	for query, want := range map[string]int{
		"": 4, "after=" + first: 3, "after=-1": 4, "limit=0": 0, "message=[ab]%5C.zip": 2, "groupId=none|" + f.group: 3, "sourceName=^Unp": 3, "sourceId=" + f.port: 0,
	} {
		f.get("/flow/bulletin-board?"+query).has("bulletinBoard/bulletins/#", want)
	}
	f.get("/flow/bulletin-board?limit=1").has("bulletinBoard/bulletins/0/bulletin/message", "Deploying")
	f.send("GET /flow/bulletin-board?message="+url.QueryEscape("("), nil).is(400, "regular expression")

	const clearing = "/bulletins/clear-requests"
	f.send("POST /processors/"+f.step+clearing, obj{}).is(400, "fromTimestamp")
	f.do("POST /processors/"+f.step+clearing, obj{"fromTimestamp": "2001-01-01T00:00:00.000Z"}).has("bulletinsCleared", 0, "bulletins/#", 3)
	f.send("POST /flow/process-groups/"+f.group+clearing, obj{"fromTimestamp": isoText(time.Now()), "components": []string{f.exit}}).is(400, "holds no")
	f.do("POST /flow/process-groups/root"+clearing, obj{"fromTimestamp": isoText(time.Now())}).has("bulletinsCleared", 3)
	f.get("/flow/bulletin-board").has("bulletinBoard/bulletins/#", 1)
	f.get("/millrace/problems").has("problems/0/count", 3)
}

func TestAProblemStaysUntilItIsDismissed(t *testing.T) {
	f := newWatchedFlow(t)
	f.feed(0, strings.Fields(strings.Repeat("a.zip ", 40))...)
	f.restart()
	f.feed(0, "last.zip")
	id := f.get("/millrace/problems?group=root").has("problems/#", 1, "problems/0/count", 41, "problems/0/componentId", f.step, "problems/0/level", "ERROR",
		"problems/0/flowFiles/#", 5, "problems/0/flowFiles/0/filename", "last.zip", "problems/0/flowFiles/0/connectionId", f.failed).text("problems/0/id")
	other := f.create("root", "process-groups", obj{"name": "Other"})
	for _, query := range []string{"component=" + f.port, "component=", "group=" + other} {
		f.do("DELETE /millrace/problems?"+query, nil).has("problems/#", 0)
	}
	f.send("DELETE /millrace/problems?group=", nil).is(404, "no process group")
	f.do("DELETE /millrace/problems/"+id, nil).has("count", 41)
	f.restart()
	f.send("GET /millrace/problems/"+id, nil).is(404, "no problem")
	f.feed(0, "again.zip")
	f.do("DELETE /millrace/problems", nil).has("problems/0/count", 1)
}

func TestSearchFindsAllButSecrets(t *testing.T) {
	f := newWatchedFlow(t)
	update := f.create("root", "processors", obj{"type": "UpdateAttribute", "name": "Tag orders", "config": obj{
		"properties": obj{"server": strings.Repeat("İ", 500) + " localhost:5432 " + strings.Repeat("y", 500)},
	}})
	f.processor("root", "UnpackContent", obj{"Password": "hunter2"})
	f.create(f.group, "labels", obj{"label": "Ask Accounts\nabout orders"})
	f.do("POST /parameter-contexts", obj{"revision": obj{"version": 0}, "component": obj{"name": "Live", "parameters": []obj{
		{"parameter": obj{"name": "key", "value": "hunter2", "sensitive": true}}, {"parameter": obj{"name": "table", "value": "ORDERS"}},
	}}})
	search := func(q string) answer { return f.get("/flow/search-results?a=" + f.group + "&q=" + url.QueryEscape(q)) }
	const r = "searchResultsDTO/"
	search("orders").has(r+"processorResults/0/matches", "[Name: Tag orders]", r+"processGroupResults/0/id", f.group,
		r+"labelResults/0/name", "Ask Accounts", r+"parameterResults/0/matches", "[Value: ORDERS]", r+"parameterResults/0/parentGroup/name", "Live")
	search("scope:here orders").has(r+"processorResults/#", 0, r+"labelResults/#", 1, r+"parameterResults/#", 0)
	search("group:ORD unpack").has(r+"processorResults/#", 1, r+"processorResults/0/parentGroup/name", "Orders")
	search(`scope:here group:"millrace" unpack`).has(r+"processorResults/#", 1)
	search("failure").has(r+"connectionResults/0/name", "failure: UnpackContent → Funnel")
	search("invalid").has(r+"processorResults/#", 2)
	if hit := search("localhost:5432").has(r+"processorResults/0/id", update).text(r + "processorResults/0/matches/0"); len(hit) > 500 || !strings.Contains(hit, " localhost:5432 ") {
		t.Errorf("the match is %s", hit)
	}
	for _, q := range []string{"hunter", "***", "properties:exclude localhost", "", "scope:here"} {
		if body := string(search(q).body); strings.Contains(body, "matches") {
			t.Errorf("%q finds %s", q, body)
		}
	}
	f.send("GET /flow/search-results?q="+strings.Repeat("a", 1001), nil).is(400, "at most")
}
