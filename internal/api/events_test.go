package api

import (
	"bufio"
	"net/http"
	"strings"
	"testing"
	"time"
)

// A listener is a client of the event stream.
type listener struct {
	t     *testing.T
	lines *bufio.Scanner
}

func (r *rig) listen(query string) listener {
	r.t.Helper()
	res, err := (&http.Client{Timeout: time.Minute}).Get(r.http.URL + Prefix + "/millrace/events" + query)
	r.must(err)
	r.t.Cleanup(func() { res.Body.Close() })
	if res.Header.Get("Content-Type") != "text/event-stream" || res.Header.Get("X-Accel-Buffering") != "no" {
		r.t.Fatalf("%s with %v", res.Status, res.Header)
	}
	return listener{r.t, bufio.NewScanner(res.Body)}
}

// until returns the next event of a name whose data holds some words.
func (l listener) until(name, words string) answer {
	l.t.Helper()
	for wanted := false; l.lines.Scan(); wanted = l.lines.Text() == "event: "+name {
		if data := strings.TrimPrefix(l.lines.Text(), "data: "); wanted && strings.Contains(data, words) {
			if err := contracts()[0].validate("/paths/~1millrace~1events/get/responses/200/content/text~1event-stream/schema", []byte(data)); err != nil {
				l.t.Errorf("the %s event is not as the OpenAPI document says: %v", name, err)
			}
			return answer{t: l.t, what: name, body: []byte(data)}
		}
	}
	l.t.Fatalf("no %s event with %q came: %v", name, words, l.lines.Err())
	return answer{}
}

func (l listener) wantEnd() {
	l.t.Helper()
	for l.lines.Scan() {
	}
	if err := l.lines.Err(); err != nil {
		l.t.Errorf("the stream did not end cleanly: %v", err)
	}
}

func TestTheStreamSendsEverythingAndThenWhatChanges(t *testing.T) {
	t.Parallel()
	f := newWatchedFlow(t)
	idle := f.processor(f.group, "UnpackContent", nil)
	all, inside := f.listen(""), f.listen("?group="+f.group)
	all.until("status", "").has("full", true, "parts/"+f.exit+"/type", "CONNECTION", "overall/counts/running", 3)
	inside.until("status", "").has("parts/"+f.exit, nil, "parts/"+idle+"/runStatus", "Invalid", "parts/"+idle+"/invalid/count", 4, "parts/"+f.group+"/counts/invalid", 1)
	inside.until("problems", "").has("full", true, "problems/#", 0)

	f.feed(2, "a.zip")
	all.until("status", `"queued":{"count":2,"bytes":3000,"since":"`).has("full", nil, "parts/"+idle, nil)
	problem := inside.until("problems", "a.zip").text("problems/0/id")
	f.do("DELETE /millrace/problems", nil)
	inside.until("problems", "removed").has("removed/0", problem)

	f.update("/processors/"+idle, obj{"config": obj{"properties": obj{"File Filter": "a-new-value"}}}).is(200, "")
	if edit := inside.until("edit", idle).has("user", tester, "changes/0/op", "change", "changes/0/groupId", f.group); strings.Contains(string(edit.body), "a-new-value") {
		t.Errorf("an edit tells a value: %s", edit.body)
	}
	f.remove("/processors/"+idle).is(200, "")
	inside.until("status", "removed").has("removed/0", idle, "overall/counts/invalid", 0)

	f.send("GET /millrace/events?group=none", nil).is(404, "no process group")
	f.Monitor.EndWatches()
	all.wantEnd()
	f.send("GET /millrace/events", nil).is(503, "stopping")
}

func TestAQuietStreamBeatsAndEndsWithItsToken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	l := r.listen("")
	l.until("heartbeat", "time")
	r.do("DELETE /access/logout", nil)
	l.wantEnd()
}
