package tests

import (
	"encoding/json"
	"fmt"
	"maps"
)

// A part is an object in a flow definition. The tests write NiFi's JSON itself, and use no type of the product's.
// A part's name is its identifier too.
type part map[string]any

func newGroup(name string) part { return part{"identifier": name, "name": name} }

func (p part) with(fields part) part { maps.Copy(p, fields); return p }

func (p part) add(list string, member part) part {
	members, _ := p[list].([]part)
	p[list] = append(members, member)
	return member
}

func (p part) member(list, name string) part { return p.add(list, newGroup(name)) }

func (p part) processor(name, kind string, properties part, autoTerminated ...string) part {
	return p.member("processors", name).with(part{"type": kind, "properties": properties, "autoTerminatedRelationships": autoTerminated})
}

func (p part) service(name, kind string, properties part) {
	p.member("controllerServices", name).with(part{"type": kind, "properties": properties})
}

// connect takes the relationship "" from a port or funnel.
func (p part) connect(from, relationship, to string) part {
	return p.member("connections", fmt.Sprint(from, ">", relationship, ">", to)).
		with(part{"source": part{"id": from}, "destination": part{"id": to}, "selectedRelationships": []string{relationship}})
}

func newContext(name string, inherits ...string) part {
	return part{"name": name, "inheritedParameterContexts": inherits}
}

func (p part) parameter(name string, value any, sensitive bool) part {
	p.add("parameters", part{"name": name, "value": value, "sensitive": sensitive})
	return p
}

// define writes flow.json.
func (w *workdir) define(root part, contexts ...part) {
	w.t.Helper()
	byName := map[string]part{}
	for _, context := range contexts {
		byName[context["name"].(string)] = context
	}
	data, err := json.Marshal(part{"flowContents": root, "parameterContexts": byName})
	must(w.t, err)
	w.write("flow.json", string(data))
}
