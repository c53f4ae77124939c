package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"millrace/flowfile"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
)

type lineageInput struct {
	Lineage struct {
		Request lineageRequest `json:"request"`
	} `json:"lineage"`
}

type lineageEntity struct {
	Lineage lineageQuery `json:"lineage"`
}

func (e lineageEntity) location() string { return e.Lineage.URI }

type lineageQuery struct {
	historyRequest
	Request lineageRequest `json:"request"`
	Results lineageGraph   `json:"results"`
}

type lineageRequest struct {
	Type    string `json:"lineageRequestType"`
	UUID    string `json:"uuid,omitzero"`
	EventID *int64 `json:"eventId,omitzero"`
	NodeID  string `json:"clusterNodeId,omitzero"` // of the event
}

type lineageGraph struct {
	Nodes  []lineageNode `json:"nodes"`
	Links  []lineageLink `json:"links"`
	Errors []string      `json:"errors,omitzero"`
}

type lineageNode struct {
	ID           string   `json:"id"`
	Type         string   `json:"type"`
	FlowFileUUID string   `json:"flowFileUuid"`
	EventType    string   `json:"eventType,omitzero"`
	ParentUUIDs  []string `json:"parentUuids"`
	ChildUUIDs   []string `json:"childUuids"`
	Millis       int64    `json:"millis"`
	Timestamp    string   `json:"timestamp"`
	NodeID       string   `json:"clusterNodeIdentifier,omitzero"`
	// NiFi lacks this.
	ComponentName string `json:"componentName,omitzero"`
}

type lineageLink struct {
	SourceID     string `json:"sourceId"`
	TargetID     string `json:"targetId"`
	FlowFileUUID string `json:"flowFileUuid"`
	Millis       int64  `json:"millis"`
	Timestamp    string `json:"timestamp"`
}

type fullLineage struct {
	// Events are those of the FlowFile, of its ancestors and of its descendants, oldest first.
	Events []provenanceEvent `json:"events"`
	// Cut says that there are more.
	Cut bool `json:"cut"`
	// UnknownOrigins are the FlowFiles whose making is not among the events, as when it has left history.
	UnknownOrigins []string `json:"unknownOrigins,omitzero"`
	lackingNodes
}

func init() {
	handleJSON("POST /provenance/lineage", "Draws the lineage of a FlowFile, or of an event's parents or children", (*call).drawLineage).answers(http.StatusCreated)
	handleJobs[lineageEntity]("/provenance/lineage/{id}", "a lineage")
	handle("GET /millrace/lineage/{uuid}", "Reads the full events of a FlowFile, its ancestors and its descendants", (*call).fullLineage).
		param("limit", "integer", "About how many events: 1,000 unless given.")
}

func (c *call) fullLineage() (out fullLineage, err error) {
	id, err := parseUUID(c.path("uuid"))
	if err != nil {
		return out, err
	}
	limit, err := c.limit(usualEvents, MaxEvents)
	if err != nil {
		return out, err
	}
	whole, err := storyOf(c.ctx(), c, familyQuestion, kinSearch{Kin: provenance.KinOf(id), Limit: limit})
	if err == nil && len(whole.Events) == 0 {
		err = cmp.Or(notAnswering(c.lacking.list()), refusal.Missing("Provenance holds no event of the FlowFile %s", id))
	}
	unknown := whole.unknownOrigins()
	return fullLineage{whole.withoutHandovers().values(), whole.Cut, uuidTexts(unknown...), lackingNodes{c.lacking.list()}}, err
}

var (
	familyQuestion = newQuestion("family", searchWithin, func(c *call, in kinSearch) (story[provenanceEvent], error) {
		events, _, complete, err := c.eventLog(in.Summaries).Family(c.ctx(), in.Kin, in.Limit)
		return tell(c, c.screened(events), complete, eventRenderer(in.Summaries)), err
	})
	// linesQuestion is for the events of some FlowFiles themselves, with the births of their children.
	linesQuestion = newQuestion("lines", searchWithin, func(c *call, ids []flowfile.UUID) (story[bool], error) {
		events, complete, err := c.eventLog(true).Own(c.ctx(), ids, MaxEvents)
		return tell(c, c.screened(events), complete, func(*call, provenance.Event) bool { return false }), err
	})
	subjectsQuestion = newQuestion("subjects", searchWithin, (*call).lineageOf)
)

// subjectsOf is lineageOf on the node that has the request's event.
func (c *call) subjectsOf(in lineageRequest) ([]flowfile.UUID, error) {
	if !c.isForCluster() || in.EventID == nil || in.Type == "FLOWFILE" && in.UUID != "" {
		return c.lineageOf(in)
	}
	if _, err := eventsNode(in.NodeID); err != nil {
		return nil, err
	}
	nodes, err := c.nodesNamed(in.NodeID)
	if err != nil {
		return nil, err
	}
	got, err := subjectsQuestion.ask(c.ctx(), c, nodes, in)
	return slices.Concat(got.values()...), err
}

// lineageOf returns the FlowFiles whose lineage a request asks for.
func (c *call) lineageOf(in lineageRequest) ([]flowfile.UUID, error) {
	if !slices.Contains([]string{"FLOWFILE", "PARENTS", "CHILDREN"}, in.Type) {
		return nil, refusal.Invalid("The lineageRequestType must be FLOWFILE, PARENTS or CHILDREN")
	}
	if in.Type == "FLOWFILE" && (in.UUID != "" || in.EventID == nil) {
		id, err := parseUUID(in.UUID)
		return []flowfile.UUID{id}, err
	}
	switch e, err := c.eventNumbered(in.EventID); {
	case err != nil:
		return nil, err
	case in.Type == "FLOWFILE":
		return []flowfile.UUID{e.Subject()}, nil
	case len(e.Parents) == 0:
		return nil, refusal.Invalid("Event %d is of the type %s, which has no parents or children", e.ID, e.Type)
	case in.Type == "PARENTS":
		return e.Parents, nil
	default:
		return c.eventLog(true).Siblings(c.ctx(), e, MaxEvents+1)
	}
}

func (c *call) drawLineage(in *lineageInput) (lineageEntity, error) {
	ids, err := c.subjectsOf(in.Lineage.Request)
	if err != nil {
		return lineageEntity{}, err
	}
	j := newJob[lineageEntity](c, "provenance", "lineage")
	q := lineageQuery{historyRequest: c.historyRequest(j.ID, j.URI), Request: in.Lineage.Request}
	return j.start(lineageEntity{q}, func(ctx context.Context) lineageEntity {
		got, err := linesQuestion.askAll(ctx, c, ids)
		whole := weave(got).withoutHandovers()
		if err == nil && whole.Cut {
			err = fmt.Errorf("The lineage has more than %d events, and only the latest are shown", MaxEvents)
		}
		q.Results = drawGraph(whole.Events, ids)
		q.Results.Errors = q.finish(cmp.Or(err, notAnswering(got.lacking)))
		return lineageEntity{q}
	})
}

// A drawing is a lineageGraph in the making.
type drawing struct {
	lineageGraph
	shown   map[flowfile.UUID]bool
	last    map[flowfile.UUID]string // the node at which each FlowFile's line ends so far
	litters map[string]int           // into Nodes
}

// drawGraph draws the lines of some FlowFiles as NiFi does: one node for all that a step forked from a FlowFile,
// and a FlowFile's end after its forks and joins, although it is committed first.
func drawGraph(events []told[bool], ids []flowfile.UUID) lineageGraph {
	d := drawing{shown: map[flowfile.UUID]bool{}, last: map[flowfile.UUID]string{}, litters: map[string]int{}}
	for _, id := range ids {
		d.shown[id] = true
	}
	for _, ends := range []bool{false, true} {
		for i := range events {
			if e := &events[i].trace; ends == (e.Type == provenance.Drop || e.Type == provenance.Expire) {
				d.add(e)
			}
		}
	}
	return d.lineageGraph
}

func (d *drawing) add(e *trace) {
	at, drawn := d.litters[e.Litter]
	if !drawn {
		at = len(d.Nodes)
		d.litters[e.Litter] = at
		d.addEvent(e)
	}
	own := e.Own
	if len(e.Parents) > 0 {
		d.Nodes[at].ChildUUIDs = append(d.Nodes[at].ChildUUIDs, own.String())
	}
	if e.IsBirth && d.shown[own] {
		d.Nodes = append(d.Nodes, lineageNode{ID: own.String(), Type: "FLOWFILE", FlowFileUUID: own.String(), Millis: e.Time, Timestamp: millisText(e.Time)})
		d.link(d.Nodes[at].ID, own.String(), own, e)
		d.last[own] = own.String()
	}
}

func (d *drawing) addEvent(e *trace) {
	id := e.ID
	d.Nodes = append(d.Nodes, lineageNode{
		ID: id, Type: "EVENT", FlowFileUUID: e.Subject.String(), EventType: string(e.Type), ParentUUIDs: uuidTexts(e.Parents...),
		Millis: e.Time, Timestamp: millisText(e.Time), ComponentName: e.Component, NodeID: e.Node,
	})
	lines := e.Parents
	if !e.IsBirth {
		lines = []flowfile.UUID{e.Own}
	}
	for _, line := range lines {
		if from := d.last[line]; from != "" {
			d.link(from, id, line, e)
		}
		if d.shown[line] && e.Type != provenance.Replay { // a replay branches off, often long after the line has ended
			d.last[line] = id
		}
	}
}

func (d *drawing) link(from, to string, line flowfile.UUID, e *trace) {
	d.Links = append(d.Links, lineageLink{from, to, line.String(), e.Time, millisText(e.Time)})
}
