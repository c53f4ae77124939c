package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"millrace/internal/match"
	"millrace/internal/refusal"
	"millrace/internal/store/provenance"
	"millrace/lang/units"
	"millrace/proc"
)

const (
	// MaxEvents is how many events a search or a lineage can give, and usualEvents how many it gives unless told.
	MaxEvents   = 10_000
	usualEvents = 1000
	// maxEventBytes bounds the attributes of an answer's events.
	maxEventBytes = 32 << 20
)

// historyRequest is what NiFi's provenance and lineage requests have in common.
type historyRequest struct {
	ID               string `json:"id"`
	URI              string `json:"uri"`
	SubmissionTime   string `json:"submissionTime"`
	Expiration       string `json:"expiration"`
	PercentCompleted int    `json:"percentCompleted"`
	Finished         bool   `json:"finished"`
}

func (c *call) historyRequest(id, uri string) historyRequest {
	return historyRequest{ID: id, URI: uri, SubmissionTime: instantText(c.Now()), Expiration: instantText(c.Now().Add(RequestLife))}
}

func (r *historyRequest) finish(err error) (failures []string) {
	if r.Finished, r.PercentCompleted = true, 100; err != nil {
		return []string{sentence(err)}
	}
	return nil
}

type provenanceInput struct {
	Provenance struct {
		Request provenanceRequest `json:"request"`
	} `json:"provenance"`
}

type provenanceEntity struct {
	Provenance provenanceQuery `json:"provenance"`
}

func (e provenanceEntity) location() string { return e.Provenance.URI }

func (e provenanceEntity) bytes() (size int64) {
	const perEvent, perAttribute = 800, 64
	for _, event := range e.Provenance.Results.Events {
		size += int64(perEvent + len(event.Filename) + len(event.Error))
		for _, a := range event.Attributes {
			size += int64(perAttribute + len(a.Name))
			for _, value := range []*string{a.Value, a.Previous} {
				if value != nil {
					size += int64(len(*value))
				}
			}
		}
	}
	return size
}

type provenanceQuery struct {
	historyRequest
	Request provenanceRequest `json:"request"`
	Results provenanceResults `json:"results"`
}

type provenanceRequest struct {
	// SearchTerms are by the id of a searchable field, or by the name of an attribute.
	SearchTerms map[string]provenanceTerm `json:"searchTerms,omitzero"`
	StartDate   string                    `json:"startDate,omitzero"`
	EndDate     string                    `json:"endDate,omitzero"`
	MinSize     string                    `json:"minimumFileSize,omitzero"`
	MaxSize     string                    `json:"maximumFileSize,omitzero"`
	MaxResults  int                       `json:"maxResults,omitzero"`
	NodeID      string                    `json:"clusterNodeId,omitzero"`
	Summarize   bool                      `json:"summarize,omitzero"`

	// NiFi lacks these. Text is words, each of which is in some field or attribute.
	Text string `json:"text,omitzero"`
	// Follow adds what became of the FlowFiles found, under whatever name, and of their descendants.
	Follow bool `json:"follow,omitzero"`
	// Page is the "next" of the page before. On one node Before does the same: it is the id of that page's last event.
	Page   string `json:"page,omitzero"`
	Before uint64 `json:"beforeEventId,omitzero"`
}

type provenanceTerm struct {
	Value   string `json:"value"`
	Inverse bool   `json:"inverse"`
}

type provenanceResults struct {
	Events []provenanceEvent `json:"provenanceEvents"`
	// Total ends with a + if there are more.
	Total      string   `json:"total"`
	TotalCount int      `json:"totalCount"`
	Generated  string   `json:"generated"`
	Oldest     string   `json:"oldestEvent,omitzero"`
	TimeOffset int      `json:"timeOffset"`
	Errors     []string `json:"errors,omitzero"`
}

type eventPage struct {
	Events []provenanceEvent `json:"events"`
	More   bool              `json:"more"`
	// Next is the "page" of the request for older events. A search that follows has none.
	Next string `json:"next,omitzero"`
	lackingNodes
}

type provenanceOptionsEntity struct {
	Options provenanceOptions `json:"provenanceOptions"`
}

type provenanceOptions struct {
	Fields []searchableField `json:"searchableFields"`
}

type searchableField struct {
	ID    string `json:"id"`
	Field string `json:"field"`
	Label string `json:"label"`
	Type  string `json:"type"`
}

func init() {
	handle("GET /provenance/search-options", "Lists the fields that a provenance search knows", func(c *call) (provenanceOptionsEntity, error) {
		return provenanceOptionsEntity{provenanceOptions{each(c, provenance.Fields, func(_ *call, f provenance.Field) searchableField {
			return searchableField{f.ID, f.Name, f.Label, "STRING"}
		})}}, nil
	})
	handleJSON("POST /provenance", "Searches provenance", (*call).searchProvenance).answers(http.StatusCreated)
	handleJobs[provenanceEntity]("/provenance/{id}", "a provenance search")
	handleJSON("POST /millrace/provenance", "Searches provenance, and answers with summaries of the events", func(c *call, in *provenanceRequest) (eventPage, error) {
		in.Summarize = true
		search, err := c.eventSearch(in)
		if err != nil {
			return eventPage{}, err
		}
		found, err := c.searchEvents(c.ctx(), search)
		return found.eventPage, err
	}).exact()
}

// eventLog is for an answer of whole events, or of summaries.
func (c *call) eventLog(summaries bool) provenance.History {
	h := c.Engine.Store().History()
	if h.MaxBytes, h.Detail = maxEventBytes, provenance.Apart; summaries {
		h.Detail = provenance.Brief
	}
	return h
}

// findEvents searches only what the caller may know, so that a hit cannot confirm a guess at more.
func (c *call) findEvents(h provenance.History, criteria provenance.Criteria) (events []provenance.Event, more bool, err error) {
	if !c.access.IsAdmin() {
		criteria.Screen = c.screen()
	}
	events, more, err = h.Find(c.ctx(), criteria)
	return c.screened(events), more, err
}

func (in *provenanceRequest) criteria() (c provenance.Criteria, err error) {
	if in.MaxResults < 0 {
		return c, refusal.Invalid("The number of results cannot be negative")
	}
	if in.Follow && (in.Before != 0 || in.Page != "") {
		return c, refusal.Invalid(`A search with "follow" cannot be paged. Narrow it, or ask for more results`)
	}
	in.MaxResults = min(cmp.Or(in.MaxResults, usualEvents), MaxEvents)
	c = provenance.Criteria{Terms: map[string]match.Pattern{}, Text: in.Text, Follow: in.Follow, Before: in.Before, Limit: in.MaxResults}
	size := len(in.Text)
	for name, term := range in.SearchTerms {
		if size += len(name) + len(term.Value); term.Value != "" { // a form's empty field
			c.Terms[name] = match.Pattern{Text: term.Value, Inverse: term.Inverse}
		}
	}
	var problems [4]error
	c.Since, problems[0] = optionalMillis(in.StartDate, false)
	c.Until, problems[1] = optionalMillis(in.EndDate, true)
	c.MinSize, problems[2] = optionalSize(in.MinSize)
	c.MaxSize, problems[3] = optionalSize(in.MaxSize)
	return c, cmp.Or(checkSearchSize(size), cmp.Or(problems[:]...))
}

// optionalMillis takes in all of the last second of a span, since NiFi's form of a time has no finer part.
func optionalMillis(text string, isEnd bool) (int64, error) {
	if text == "" {
		return 0, nil
	}
	t, err := parseInstant(text)
	if isEnd && !strings.Contains(text, ".") {
		t = t.Add(time.Second - time.Millisecond)
	}
	return max(1, t.UnixMilli()), err
}

func optionalSize(text string) (*int64, error) {
	if text == "" {
		return nil, nil
	}
	size, err := units.ParseSize(text)
	if err != nil {
		return nil, refusal.Invalid("A file size of the search is %s, %w", proc.Quote(text), err)
	}
	return &size, nil
}

func (c *call) searchProvenance(in *provenanceInput) (provenanceEntity, error) {
	search, err := c.eventSearch(&in.Provenance.Request)
	if err != nil {
		return provenanceEntity{}, err
	}
	j := newJob[provenanceEntity](c, "provenance")
	q := provenanceQuery{c.historyRequest(j.ID, j.URI), in.Provenance.Request, provenanceResults{Total: "0", Generated: clockText(c.Now())}}
	return j.start(provenanceEntity{q}, func(ctx context.Context) provenanceEntity {
		found, err := c.searchEvents(ctx, search)
		q.Results = provenanceResults{
			Events: found.Events, Total: units.FormatCount(int64(len(found.Events))), TotalCount: len(found.Events), Generated: clockText(c.Now()),
		}
		if q.Results.Errors = q.finish(cmp.Or(err, notAnswering(found.Lacking))); found.More {
			q.Results.Total += "+"
		}
		if found.Oldest != 0 {
			q.Results.Oldest = secondText(time.UnixMilli(found.Oldest))
		}
		return provenanceEntity{q}
	})
}
