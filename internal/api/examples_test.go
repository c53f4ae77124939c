package api

import (
	"net/http"
	"regexp"
	"testing"

	"millrace/examples/starters"
	"millrace/internal/flow"
	"millrace/lang/units"
	"millrace/proc"
)

// What comes to wait in each example, by the name of the connection.
var exampleResults = map[string]map[string]string{
	"csv-to-json":        {"JSON files": `"item" ?: "flour",\s+"quantity" ?: \d,`, "failure": `barley,three`},
	"route-by-attribute": {"low": `"level": [12]?\d}`, "unmatched": `"level": [3-6]\d}`, "high": `"level": [7-9]\d}`},
	"split-and-merge":    {"Reports": `^([\d:]{8} WARN debris at the screen\n?){5}$`},
}

func TestExamplesRun(t *testing.T) {
	for i, starter := range starters.All() {
		t.Run(starter.ID, func(t *testing.T) {
			r := newRig(t)
			if listed := r.get("/millrace/examples").at("examples").([]any)[i].(obj); listed["id"] != starter.ID || listed["description"] == "" {
				t.Errorf("it is listed as %v", listed)
			}
			group := r.do("POST /millrace/process-groups/root/examples/"+starter.ID, obj{}).has("stoppedCount", 0, "invalidCount", 0).text("id")
			members := r.Flow.View().Members(group)
			for _, p := range flow.OfKind[*flow.Processor](members, flow.ProcessorKind) {
				d := proc.Lookup(p.Type).Describe()
				if len(d.Restrictions) > 0 {
					t.Errorf("%s can reach the host", p.Name)
				}
				if d.Input == proc.InputForbidden { // so that the test need not wait
					r.do("POST /millrace/edits", obj{"steps": []obj{
						{"method": "PUT", "path": "/processors/" + p.ID, "body": obj{"component": obj{"config": obj{"schedulingPeriod": "10 millis"}}}},
					}})
				}
			}
			seen := 0
			for _, l := range flow.OfKind[*flow.Connection](members, flow.ConnectionKind) {
				if r.Flow.View().Get(l.Destination.ID).Base().Kind != flow.FunnelKind {
					continue
				}
				if after, _ := units.ParseDuration(l.Expiration); after == 0 {
					t.Errorf("what waits in %v never expires", l.Relationships)
				}
				if want, ok := exampleResults[starter.ID][r.get("/flow/connections/"+l.ID+"/status").text("connectionStatus/name")]; ok {
					if got := r.firstQueued(l.ID); !regexp.MustCompile(want).Match(got) {
						t.Errorf("%v holds %q, want %s", l.Relationships, got, want)
					}
					seen++
				}
			}
			if seen == 0 || seen != len(exampleResults[starter.ID]) {
				t.Errorf("%d results were checked", seen)
			}
		})
	}
}

// firstQueued waits for a FlowFile in a connection, and returns its content.
func (r *rig) firstQueued(connection string) []byte {
	var id any
	r.eventually("a FlowFile was queued", func() bool {
		id = r.do("POST /flowfile-queues/"+connection+"/listing-requests", nil).at("listingRequest/flowFileSummaries/0/uuid")
		return id != nil
	})
	return r.get("/flowfile-queues/" + connection + "/flowfiles/" + id.(string) + "/content").body
}

func TestAnExampleIsOneEdit(t *testing.T) {
	r := newRig(t)
	r.send("POST /millrace/process-groups/root/examples/none", obj{}).is(http.StatusNotFound, "no example")
	r.do("POST /millrace/process-groups/root/examples/csv-to-json", obj{"name": "Mine"}).has("component/name", "Mine", "runningCount", 4)
	r.do("POST /millrace/undo", obj{"queued": "drop"})
	r.get("/process-groups/root/process-groups").has("processGroups/#", 0)
}
