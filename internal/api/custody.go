package api

import (
	"strconv"

	"golang.org/x/sync/semaphore"

	"millrace/flowfile"
	"millrace/internal/audit"
	"millrace/internal/custody"
	"millrace/internal/store/provenance"
)

type custodyKey struct {
	// PublicKey is in PEM, as "millrace verify --key" reads it.
	PublicKey   string `json:"publicKey"`
	Fingerprint string `json:"fingerprint"`
}

func init() {
	handle("GET /millrace/custody-key", "Reads the public key that checks custody exports", func(c *call) (custodyKey, error) {
		key, err := c.signer.PublicKey()
		if err != nil {
			return custodyKey{}, err
		}
		return custodyKey{key.PEM(), key.Fingerprint()}, nil
	})
	handleRaw("GET /millrace/custody/{uuid}", "Exports a FlowFile's lineage with content hashes, signed", "application/json", (*call).exportCustody)
}

var custodyQuestion = newQuestion("custody", workWithin, func(c *call, in kinSearch) (out story[custody.Event], err error) {
	events, _, complete, err := c.Engine.Store().History().Family(c.ctx(), in.Kin, in.Limit)
	if err == nil {
		err = c.needStory(events, complete)
	}
	if err != nil {
		return out, err
	}
	described, err := custody.Describe(c.ctx(), c.Engine.Store(), events)
	out = tell(c, events, complete, func(*call, provenance.Event) custody.Event { return custody.Event{} })
	for i, e := range described {
		out.Events[i].Is = e
	}
	return out, err
})

// exporting lets one export be made at a time, since each holds its events several times over.
var exporting = semaphore.NewWeighted(1)

func (c *call) custodyFile(id flowfile.UUID) ([]byte, error) {
	if err := exporting.Acquire(c.ctx(), 1); err != nil {
		return nil, err
	}
	defer exporting.Release(1)
	whole, err := storyOf(c.ctx(), c, custodyQuestion, kinSearch{Kin: provenance.KinOf(id), Limit: custody.MaxEvents})
	if err != nil {
		return nil, err
	}
	if err := c.auditLook(audit.Content, id.String(), "Exported the custody record"); err != nil {
		return nil, err
	}
	record, err := custody.NewRecord(id, whole.values(), whole.Cut, c.user, c.Now())
	if err != nil {
		return nil, err
	}
	record.LackingNodes = c.lacking.list()
	return c.signer.Sign(record)
}

func (c *call) exportCustody() error {
	id, err := parseUUID(c.path("uuid"))
	if err != nil {
		return err
	}
	file, err := c.custodyFile(id)
	if err != nil {
		return err
	}
	c.admitLacking()
	c.asDownload("custody-"+id.String()+".json", "application/json")
	c.w.Header().Set("Content-Length", strconv.Itoa(len(file)))
	_, _ = c.w.Write(file) // the client has gone
	return nil
}
