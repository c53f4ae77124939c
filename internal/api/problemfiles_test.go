package api

import (
	"fmt"
	"testing"

	"github.com/xuri/excelize/v2"
)

const countSchema = `{"type": "record", "name": "r", "fields": [{"name": "qty", "type": "int"}]}`

// strictLine converts records whose qty must be an int. Its failures pass a funnel, and wait in the queue that it returns.
func (r *rig) strictLine(reader string, properties obj) (p *pipeline, service, resting string) {
	properties["Schema Access Strategy"], properties["Schema Text"] = "schema-text-property", countSchema
	service = r.create("root", "controller-services", obj{"type": reader, "name": "Reader", "properties": properties})
	r.setState("/controller-services/"+service, "ENABLED")
	settings := r.csvToJSON(obj{})
	settings["Record Reader"] = service
	p = r.pipeline("ConvertRecord", settings, "success")
	between := r.create(p.group, "funnels", obj{})
	r.connect(p.group, p.id, "failure", between)
	return p, service, r.create(p.group, "connections", obj{"source": obj{"id": between}, "destination": obj{"id": r.create(p.group, "funnels", obj{})}})
}

func (p *pipeline) waitFor(queue string, count int64) {
	p.eventually("the FlowFiles have arrived", func() bool { q, _ := p.Engine.Queue(queue); return q.Count == count })
}

func TestAProblemLeadsToItsPlaceAndItsFlowFiles(t *testing.T) {
	p, reader, resting := newRig(t).strictLine("CSVReader", obj{})
	p.put(p.in, "\"never closed", named("other.csv"))
	p.work()
	for i := range 8 {
		p.put(p.in, fmt.Sprintf("1\n%da\n", i), named(fmt.Sprint(i, ".csv")))
	}
	p.work()
	p.waitFor(resting, 9)
	p.restart()

	problems := p.get("/millrace/problems").has("problems/#", 2, "problems/0/count", 8, "problems/0/groupIds/0", p.group, "problems/0/groupIds/#", 2,
		"problems/0/service/id", reader, "problems/0/service/name", "Reader",
		"problems/0/flowFiles/0/line", 2, "problems/0/flowFiles/0/field", "qty", "problems/0/flowFiles/0/value", "7a")
	id, latest := problems.text("problems/0/id"), problems.text("problems/0/flowFiles/0/uuid")
	p.get("/millrace/queues/"+resting).has("flowFiles/0/problemId", problems.text("problems/1/id"), "flowFiles/1/problemId", id)
	files := p.get("/millrace/problems/"+id+"/flowfiles?uuid="+latest).has("waiting", 8, "queues/#", 1, "queues/0/id", resting, "connectionId", resting)
	p.do("POST /millrace/content", obj{"sample": obj{"eventId": files.at("eventId")}, "line": 2}).has("view", "text", "text", "1\n7a\n")

	p.do("POST /millrace/problems/"+id+"/retry", nil).has("done/objectCount", 8, "refused", 0)
	p.get("/millrace/queues/"+resting).hasColumn("flowFiles", "filename", "other.csv")
	p.get("/millrace/problems/"+id+"/flowfiles?uuid="+latest).has("waiting", 0, "connectionId", nil)
	p.do("DELETE /millrace/problems", nil)
	p.get("/millrace/queues/"+resting).has("flowFiles/0/problemId", nil)
	p.send("POST /millrace/problems/"+id+"/retry", nil).is(404, "no problem")
}

func TestRetryOfAProblemLeavesWhatFailedElsewhere(t *testing.T) {
	p, _, resting := newRig(t).strictLine("CSVReader", obj{})
	twin := &pipeline{rig: p.rig}
	twin.id = p.processor(p.group, "ConvertRecord", p.get("/processors/"+p.id).at("component/config/properties").(obj), "success")
	twin.in = p.create(p.group, "connections", obj{"source": obj{"id": p.create(p.group, "funnels", obj{})}, "destination": obj{"id": twin.id}})
	p.connect(p.group, twin.id, "failure", p.get("/connections/"+resting).text("sourceId"))
	for name, line := range map[string]*pipeline{"ours": p, "theirs": twin} {
		p.put(line.in, "x\n", named(name))
		line.work()
	}
	p.waitFor(resting, 2)
	p.do("POST /millrace/problems/"+p.get("/millrace/problems?component="+p.id).text("problems/0/id")+"/retry", nil).has("done/objectCount", 1)
	p.get("/millrace/queues/"+resting).hasColumn("flowFiles", "filename", "theirs")
}

func TestAProblemInAWorkbookNamesSheetAndRow(t *testing.T) {
	p, _, _ := newRig(t).strictLine("ExcelReader", obj{})
	book := excelize.NewFile()
	p.must(book.SetCellValue("Sheet1", "A4", "many"))
	content, err := book.WriteToBuffer()
	p.must(err)
	p.put(p.in, content.String(), nil)
	p.work()
	const at = "problems/0/flowFiles/0/"
	p.get("/millrace/problems").has(at+"sheet", "Sheet1", at+"line", 4, at+"field", "qty", at+"value", "many")
}
