package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"millrace/internal/flow"
	"millrace/proc"
)

// A stage is a processor or a service of a pipeline. A property names a service by its name.
type stage struct {
	name, kind string
	properties map[string]string
	onward     string // the relationship to the next processor, if it is not success
	period     string
}

// A pipeline is a flow whose processors stand in a row. A failure rests in a queue, and all else that leaves the row is dropped.
type pipeline []stage

func (s stage) configurable() flow.Configurable {
	c := flow.Configurable{Common: flow.Common{ID: s.name, Name: s.name}, Type: proc.Lookup(s.kind).Class, Properties: map[string]*string{}}
	for key, value := range s.properties {
		c.Properties[key] = &value
	}
	return c
}

func (p pipeline) document() *flow.Document {
	g := &flow.Group{Common: flow.Common{ID: "root"}, Funnels: []*flow.Other{{Common: flow.Common{ID: "failed"}}}}
	connect := func(from, relationship, to string) {
		g.Connections = append(g.Connections, &flow.Connection{
			Common: flow.Common{ID: from + "/" + relationship}, Relationships: []string{relationship},
			Source: flow.Endpoint{ID: from}, Destination: flow.Endpoint{ID: to},
		})
	}
	var row []stage
	for _, s := range p {
		if proc.Lookup(s.kind).IsService() {
			g.Services = append(g.Services, &flow.Service{Configurable: s.configurable()})
		} else {
			row = append(row, s)
			g.Processors = append(g.Processors, &flow.Processor{Configurable: s.configurable(), Period: s.period})
		}
	}
	doc := &flow.Document{Root: g}
	for _, c := range flow.Compile(doc, flow.Options{}).Components {
		i := slices.IndexFunc(row, func(s stage) bool { return s.name == c.ID })
		if i < 0 {
			continue
		}
		for _, rel := range c.Instance.Relationships() {
			switch name := rel.Name(); {
			case rel.IsFailure():
				connect(c.ID, name, "failed")
			case i+1 < len(row) && (name == row[i].onward || name == "success"):
				connect(c.ID, name, row[i+1].name)
			default:
				g.Processors[i].AutoTerminated = append(g.Processors[i].AutoTerminated, name)
			}
		}
	}
	return doc
}

// plan runs only the named processors, or all if there are none.
func (p pipeline) plan(only ...string) *flow.Plan {
	plan := flow.Compile(p.document(), flow.Options{StartAll: true})
	if problems := plan.Blockers(); len(problems) > 0 {
		panic(fmt.Sprint("the pipeline is invalid: ", problems))
	}
	for _, c := range plan.Components {
		if c.Kind == flow.ProcessorKind && len(only) > 0 && !slices.Contains(only, c.ID) {
			c.State = flow.Enabled
		}
	}
	return plan
}

// save writes the pipeline as a flow definition for the real binary.
func (p pipeline) save(t testing.TB) string {
	t.Helper()
	text, err := json.Marshal(p.document())
	must(t, err)
	path := filepath.Join(t.TempDir(), "flow.json")
	must(t, os.WriteFile(path, text, 0o644))
	return path
}

// settings makes properties of "name=value" pairs.
func settings(pairs ...string) map[string]string {
	properties := map[string]string{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		properties[name] = value
	}
	return properties
}
