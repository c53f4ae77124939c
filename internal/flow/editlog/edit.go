// Package editlog keeps every edit of a server's flow, and a snapshot of what they add up to.
// docs/storage-format.md describes its files.
package editlog

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/internal/flow"
	"millrace/internal/secret"
)

// An Edit is one step from one version of the flow to the next. It holds all that is needed to make it again, or to undo it.
type Edit struct {
	Number uint64 `json:"number"` // counts from 1, without gaps
	// FirstField numbers the first field of its changes, counting on from those of all earlier edits.
	FirstField uint64    `json:"firstField"`
	Time       time.Time `json:"time"`
	User       string    `json:"user"`
	ClientID   string    `json:"client,omitzero"`
	Label      string    `json:"label"`
	// Undoes and Redoes name the edit whose inverse this one is, if it came from its user's undo or redo.
	Undoes  uint64        `json:"undoes,omitzero"`
	Redoes  uint64        `json:"redoes,omitzero"`
	Changes []flow.Change `json:"changes"`
}

// Empty reports whether the edit left the flow as it was. It may still have raised revisions.
func (e *Edit) Empty() bool {
	return !slices.ContainsFunc(e.Changes, func(c flow.Change) bool { return len(c.Fields) > 0 })
}

// A conversion seals or opens one value.
type conversion func(jsontext.Value) (jsontext.Value, error)

// apply converts both values of a field, if it is a secret.
func (convert conversion) apply(f *flow.Field) (err error) {
	for _, value := range []*jsontext.Value{&f.Old, &f.New} {
		if f.Secret && *value != nil {
			if *value, err = convert(*value); err != nil {
				return err
			}
		}
	}
	return nil
}

// withSecrets returns changes with each secret value passed through convert.
func withSecrets(changes []flow.Change, convert conversion) ([]flow.Change, error) {
	changes = slices.Clone(changes)
	for i := range changes {
		fields := slices.Clone(changes[i].Fields)
		for j := range fields {
			if err := convert.apply(&fields[j]); err != nil {
				return nil, err
			}
		}
		changes[i].Fields = fields
	}
	return changes, nil
}

func sealing(key *secret.Key) conversion {
	return func(plain jsontext.Value) (jsontext.Value, error) {
		sealed, err := key.Seal(plain)
		if err != nil {
			return nil, err
		}
		return json.Marshal(sealed)
	}
}

func seal(key *secret.Key, changes []flow.Change) ([]flow.Change, error) {
	return withSecrets(changes, sealing(key))
}

func unseal(key *secret.Key, changes []flow.Change) ([]flow.Change, error) {
	return withSecrets(changes, func(value jsontext.Value) (jsontext.Value, error) {
		var sealed string
		if err := json.Unmarshal(value, &sealed); err != nil {
			return nil, err
		}
		return key.Open(sealed)
	})
}
