package api

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"millrace/flowfile"
	"millrace/internal/audit"
	"millrace/internal/policy"
	"millrace/internal/refusal"
	"millrace/internal/remote"
	"millrace/internal/store/provenance"
	"millrace/lang/units"
	"millrace/proc"
)

type provenanceEventEntity struct {
	Event provenanceEvent `json:"provenanceEvent"`
	uri   string
}

func (e provenanceEventEntity) location() string { return e.uri }

// A provenanceEvent of a fork, clone or replay has one child. Its flowFileUuid is the parent's, as in NiFi,
// and its input and output are the parent and the child.
type provenanceEvent struct {
	ID              string   `json:"id"`
	EventID         uint64   `json:"eventId"`
	Time            string   `json:"eventTime"`
	LineageDuration int64    `json:"lineageDuration"`
	Type            string   `json:"eventType"`
	FlowFileUUID    string   `json:"flowFileUuid"`
	FileSize        string   `json:"fileSize"`
	FileSizeBytes   int64    `json:"fileSizeBytes"`
	GroupID         string   `json:"groupId,omitzero"`
	ComponentID     string   `json:"componentId"`
	ComponentType   string   `json:"componentType"`
	ComponentName   string   `json:"componentName"`
	ParentUUIDs     []string `json:"parentUuids"`
	ChildUUIDs      []string `json:"childUuids"`
	TransitURI      string   `json:"transitUri,omitzero"`
	Relationship    string   `json:"relationship,omitzero"`
	Details         string   `json:"details,omitzero"`
	SourceFlowFile  string   `json:"sourceSystemFlowFileId,omitzero"`
	Source          string   `json:"sourceConnectionIdentifier,omitzero"`

	whereabouts

	// NiFi lacks these.
	Millis      int64  `json:"millis"`
	Filename    string `json:"filename"`
	Error       string `json:"error,omitzero"`
	Destination string `json:"destinationConnectionIdentifier,omitzero"`

	// A summary lacks these.
	Attributes        []eventAttribute `json:"attributes,omitzero"`
	ContentEqual      *bool            `json:"contentEqual,omitzero"`
	InputAvailable    *bool            `json:"inputContentAvailable,omitzero"`
	InputSize         string           `json:"inputContentClaimFileSize,omitzero"`
	InputSizeBytes    *int64           `json:"inputContentClaimFileSizeBytes,omitzero"`
	OutputAvailable   *bool            `json:"outputContentAvailable,omitzero"`
	OutputSize        string           `json:"outputContentClaimFileSize,omitzero"`
	OutputSizeBytes   *int64           `json:"outputContentClaimFileSizeBytes,omitzero"`
	ReplayAvailable   *bool            `json:"replayAvailable,omitzero"`
	ReplayExplanation string           `json:"replayExplanation,omitzero"`
}

type eventAttribute struct {
	Name     string  `json:"name"`
	Value    *string `json:"value,omitzero"`
	Previous *string `json:"previousValue,omitzero"`
}

type latestEventsEntity struct {
	Latest latestEvents `json:"latestProvenanceEvents"`
}

type latestEvents struct {
	ComponentID string            `json:"componentId"`
	Events      []provenanceEvent `json:"provenanceEvents"`
	// Cut, which NiFi lacks, says that older events were left out for the size of their attributes.
	Cut bool `json:"cut,omitzero"`
}

type replayInput struct {
	EventID *int64 `json:"eventId"`
	NodeID  string `json:"clusterNodeId,omitzero"`
}

type lastReplayInput struct {
	ComponentID string `json:"componentId"`
	Nodes       string `json:"nodes"`
}

type lastReplayEntity struct {
	lastReplayInput
	Snapshot lastReplay             `json:"aggregateSnapshot"`
	ByNode   []nodePart[lastReplay] `json:"nodeSnapshots,omitzero"`
}

type lastReplay struct {
	Replayed  []uint64 `json:"eventsReplayed"`
	Available bool     `json:"eventAvailable"`
	Failure   string   `json:"failureExplanation,omitzero"`
}

func init() {
	handle("GET /provenance-events/{id}", "Reads a provenance event", func(c *call) (out provenanceEventEntity, err error) {
		e, err := c.event(c.path("id"))
		if err == nil {
			out.Event = c.knownEvent(e)
		}
		return out, err
	}).byNode().across(onEventsNode)
	for _, side := range []string{"input", "output"} {
		handleRaw("GET /provenance-events/{id}/content/"+side, "Downloads the "+side+" content of an event", binaryType, func(c *call) error {
			r, err := c.eventRecord(c.path("id"), side)
			if err != nil {
				return err
			}
			return c.sendContent(r)
		}).byNode().across(onEventsNode)
	}
	handle("GET /provenance-events/latest/{componentId}", "Reads a component's latest events", (*call).latestEvents).
		param("limit", "integer", "How many: 10 unless given.").across(onEach(searchWithin, mergeLatestEvents))
	handleJSON("POST /provenance-events/replays", "Queues a copy of an event's input again", (*call).replay).answers(http.StatusCreated).
		across(onOne(func(_ *call, in *replayInput) (string, error) { return eventsNode(in.NodeID) }))
	handleJSON("POST /provenance-events/latest/replays", "Replays a component's latest event", (*call).replayLast).across(lastReplayAcross)
}

func (c *call) event(id string) (*provenance.Event, error) {
	if n, err := strconv.ParseUint(id, 10, 63); err == nil && n > 0 {
		found, err := c.Engine.Store().Search(c.ctx(), provenance.Query{ID: n, Limit: 1})
		if err != nil {
			return nil, err
		} else if len(found) > 0 {
			return &found[0], c.needStep(policy.ViewProvenance, found[0].Step)
		}
	}
	return nil, refusal.Missing("Provenance holds no event with the id %s. Retention may have dropped it", proc.Quote(id))
}

func (c *call) eventNumbered(id *int64) (*provenance.Event, error) {
	if id == nil {
		return nil, refusal.Invalid("The id of an event must be specified")
	}
	return c.event(strconv.FormatInt(*id, 10))
}

// eventRecord returns the FlowFile as it was on one side of an event.
func (c *call) eventRecord(id, side string) (*flowfile.Record, error) {
	e, err := c.event(id)
	if err == nil {
		err = c.needStep(policy.ViewData, e.Step)
	}
	switch {
	case err != nil:
		return nil, err
	case side == "output":
		return e.Record, nil
	case e.Previous == nil:
		return nil, refusal.Missing("The %s event %d took no single FlowFile in, so it has no input", e.Type, e.ID)
	default:
		return e.Previous, nil
	}
}

func uuidTexts(ids ...flowfile.UUID) (texts []string) {
	for _, id := range ids {
		texts = append(texts, id.String())
	}
	return texts
}

func (c *call) eventSummary(e provenance.Event) provenanceEvent {
	r := e.Record
	out := provenanceEvent{
		whereabouts: c.here(), ID: c.eventID(&e), EventID: e.ID, Time: millisText(e.Time), LineageDuration: max(0, e.Time-r.LineageStart),
		Type: string(e.Type), FlowFileUUID: e.Subject().String(), FileSize: units.FormatSize(r.Content.Len), FileSizeBytes: r.Content.Len,
		ComponentID: e.Step.ID, ComponentType: e.Step.Type, ComponentName: e.Step.Name, ParentUUIDs: uuidTexts(e.Parents...),
		TransitURI: e.URI, Relationship: e.Relationship,
		Millis: e.Time, Filename: r.Filename(), Error: e.Error, Destination: r.Connection(),
	}
	out.Details, out.SourceFlowFile = remote.SplitDetails(e.Explanation())
	if groups := e.Step.Groups; len(groups) > 0 {
		out.GroupID = groups[len(groups)-1].ID
	}
	if len(e.Parents) > 0 {
		out.ChildUUIDs = uuidTexts(r.UUID)
	}
	if e.Previous != nil {
		out.Source = e.Previous.Connection()
	}
	return out
}

func (c *call) knownEvent(e *provenance.Event) provenanceEvent {
	known, _ := c.screen()(*e)
	return c.provenanceEvent(known)
}

// provenanceEvent takes an event that has been screened.
func (c *call) provenanceEvent(e provenance.Event) provenanceEvent {
	out, kept := c.eventSummary(e), c.Engine.Store().HasContent
	if !c.mayStep(policy.ViewData, e.Step) {
		return out
	}
	before, after := map[string]string{}, attributesOf(e.Record)
	out.OutputAvailable, out.OutputSize, out.OutputSizeBytes = new(kept(e.Record.Content)), out.FileSize, new(out.FileSizeBytes)
	out.InputAvailable, out.ContentEqual = new(false), new(false)
	if p := e.Previous; p != nil {
		before, *out.InputAvailable, *out.ContentEqual = attributesOf(p), kept(p.Content), p.Content == e.Record.Content
		out.InputSize, out.InputSizeBytes = units.FormatSize(p.Content.Len), new(p.Content.Len)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	for _, name := range sortedSet(names) {
		a := eventAttribute{Name: name}
		if value, ok := after[name]; ok {
			a.Value = &value
		}
		if value, ok := before[name]; ok {
			a.Previous = &value
		}
		out.Attributes = append(out.Attributes, a)
	}
	if out.ReplayExplanation = c.redact(c.Engine.WhyNoReplay(&e)); !c.mayStep(policy.ModifyData, e.Step) {
		out.ReplayExplanation = "A replay takes the right to modify the component's data."
	}
	out.ReplayAvailable = new(out.ReplayExplanation == "")
	return out
}

func (c *call) eventsOf(component string, q provenance.Query) (events []provenance.Event, cut bool, err error) {
	if c.view.Get(component) == nil {
		return nil, false, refusal.Missing("There is no component with the id %s", proc.Quote(component))
	}
	q.Component = component
	return c.eventLog(false).Newest(c.ctx(), q)
}

const usualLatest = 10

func (c *call) latestEvents() (out latestEventsEntity, err error) {
	limit, err := c.limit(usualLatest, MaxEvents)
	if err != nil {
		return out, err
	}
	events, cut, err := c.eventsOf(c.path("componentId"), provenance.Query{Limit: limit})
	return latestEventsEntity{latestEvents{c.path("componentId"), each(c, c.screened(events), (*call).provenanceEvent), cut}}, err
}

func (c *call) replay(in *replayInput) (out provenanceEventEntity, err error) {
	e, err := c.eventNumbered(in.EventID)
	if err == nil {
		e, err = c.replayEvent(e)
	}
	if err != nil {
		return out, err
	}
	out.Event = c.knownEvent(e)
	out.uri = c.uri("provenance-events", strconv.FormatUint(e.ID, 10))
	if c.Cluster != nil {
		out.uri += "?clusterNodeId=" + c.Cluster.Name()
	}
	return out, nil
}

func (c *call) replayEvent(e *provenance.Event) (*provenance.Event, error) {
	err := cmp.Or(c.needStep(policy.ViewData, e.Step), c.needStep(policy.ModifyData, e.Step))
	if err != nil {
		return nil, err
	}
	made, err := c.Engine.Replay(c.ctx(), e, c.user)
	if err == nil {
		c.audit(audit.Data, e.Step.ID, "Replayed event "+strconv.FormatUint(e.ID, 10))
	}
	return made, err
}

func (c *call) replayLast(in *lastReplayInput) (out lastReplayEntity, err error) {
	if in.ComponentID == "" || in.Nodes != "ALL" && in.Nodes != "PRIMARY" {
		return out, refusal.Invalid(`The body must have a componentId, and nodes must be "ALL" or "PRIMARY"`)
	}
	if err := c.needQueue(policy.ModifyData, in.ComponentID); err != nil {
		return out, err
	}
	out.lastReplayInput = *in
	events, _, err := c.eventsOf(in.ComponentID, provenance.Query{Limit: 1, Match: func(e *provenance.Event) bool { return e.Type != provenance.Replay }})
	if out.Snapshot.Available = len(events) > 0; !out.Snapshot.Available {
		return out, err
	}
	if _, err = c.replayEvent(&events[0]); err == nil {
		out.Snapshot.Replayed = []uint64{events[0].ID}
	} else if refusal.ReasonOf(err) != 0 {
		out.Snapshot.Failure, err = c.redact(sentence(err)), nil
	}
	return out, err
}
