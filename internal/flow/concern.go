package flow

import (
	"errors"
	"strconv"

	"millrace/proc"
)

// A Concern says what a problem of a part is about, so that a form can show it there. All of it may be empty.
type Concern struct {
	Property     string `json:"property,omitzero"`
	Setting      string `json:"setting,omitzero"` // by its name in NiFi's API
	Relationship string `json:"relationship,omitzero"`
	Service      string `json:"service,omitzero"` // the id of the one that is disabled or invalid
}

type concerning struct {
	error
	Concern
}

func (e concerning) Unwrap() error { return e.error }

func ofSetting(name string, problem error) error { return concerning{problem, Concern{Setting: name}} }

// ConcernOf returns what a problem is about. One that starts with the quoted name of a property is about that property.
func ConcernOf(part Part, problem error) Concern {
	known, _ := errors.AsType[concerning](problem)
	concern, config := known.Concern, ConfigOf(part)
	if config == nil {
		return concern
	}
	if _, ok := errors.AsType[proc.AnnotationError](problem); ok {
		return Concern{Setting: "annotationData"}
	}
	if quoted, err := strconv.QuotedPrefix(problem.Error()); err == nil {
		if name, _ := strconv.Unquote(quoted); config.Declared(name) != nil || config.Properties[name] != nil {
			concern.Property = name
		}
	}
	for name, id := range config.ServiceRefs() {
		if id == concern.Service && concern.Property == "" {
			concern.Property = name
		}
	}
	return concern
}
