// Package lookup holds the interfaces of services that find a value by its keys, for processors such as LookupAttribute.
//
// Each method is given the Ctx of the running processor that calls it. Finding nothing is no error. An error that is
// no fault of the FlowFile's, such as a server that is down, has been through [proc.Retry].
package lookup

import (
	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
)

func init() {
	proc.NameAPI[Service]("org.apache.nifi.lookup.LookupService")
	proc.NameAPI[Strings]("org.apache.nifi.lookup.StringLookupService")
	proc.NameAPI[Records]("org.apache.nifi.lookup.RecordLookupService")
}

// A Service finds values of any kind. What it returns is shared: clone it before changing it.
type Service interface {
	// RequiredKeys returns the names of the keys that every lookup must give. The slice is read-only.
	RequiredKeys() []string
	Lookup(c *proc.Ctx, at Keys) (value record.Value, found bool, err error)
}

// Strings is a Service whose values are text.
type Strings interface {
	Service
	LookupString(c *proc.Ctx, at Keys) (value string, found bool, err error)
}

// Records is a Service whose values are records.
type Records interface {
	Service
	LookupRecord(c *proc.Ctx, at Keys) (value *record.Record, found bool, err error)
}

// Keys say what to look for; NiFi calls them coordinates. They are borrowed until the lookup returns.
type Keys struct {
	Names  []string
	Values []record.Value // one for each name. They keep their types, which a database needs
	// Attributes are those of the FlowFile, for a service whose own properties have expressions.
	Attributes el.Scope
}

// Get returns a key's value, which is missing if there is no such key.
func (k Keys) Get(name string) record.Value {
	for i, given := range k.Names {
		if given == name {
			return k.Values[i]
		}
	}
	return record.Value{}
}

// Text returns a key's value as text, unless it is null or missing.
func (k Keys) Text(name string) (text string, ok bool) {
	if value := k.Get(name); !value.IsNull() {
		return value.String(), true
	}
	return "", false
}

// RecordAsValue turns the results of LookupRecord into those of Lookup.
func RecordAsValue(r *record.Record, found bool, err error) (record.Value, bool, error) {
	if !found || err != nil {
		return record.Value{}, false, err
	}
	return record.RecordValue(r), true, nil
}
