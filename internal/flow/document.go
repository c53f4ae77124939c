// Package flow holds the flow document, which is NiFi's flow definition JSON, and compiles it into a [Plan]:
// what an engine should run, with every reason why a part of it cannot.
package flow

import (
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// A Document is a whole flow. At every level, Unknown keeps the fields that Millrace has no use for.
type Document struct {
	Root              *Group                       `json:"flowContents"`
	ParameterContexts map[string]*ParameterContext `json:"parameterContexts"`
	ExternalServices  map[string]ExternalService   `json:"externalControllerServices"`
	// Millrace marks a document that Millrace wrote, whose every property was set on purpose.
	Millrace *Mark          `json:"millrace,omitzero"`
	Unknown  jsontext.Value `json:",embed"`
}

// Mark says which version of Millrace's additions a document has.
type Mark struct {
	Format int `json:"format"`
}

// An ExternalService is a controller service that was outside the group when it was downloaded.
type ExternalService struct {
	ID      string         `json:"identifier"`
	Name    string         `json:"name"`
	Unknown jsontext.Value `json:",embed"`
}

// Common is what every part of a flow has.
type Common struct {
	ID         string    `json:"identifier"`
	InstanceID string    `json:"instanceIdentifier,omitzero"`
	Name       string    `json:"name"`
	Comments   string    `json:"comments"`
	Position   *Position `json:"position,omitzero"`
}

// A Position is a point on the canvas.
type Position struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// State is whether a component may run.
type State string

// The states. A service is Enabled or Disabled. Anything else that is Enabled is stopped.
const (
	Disabled State = "DISABLED"
	Enabled  State = "ENABLED"
	Running  State = "RUNNING"
)

// A Group is a process group.
type Group struct {
	Common
	ParameterContext    string `json:"parameterContextName,omitzero"`
	FlowFileConcurrency string `json:"flowFileConcurrency,omitzero"`
	OutboundPolicy      string `json:"flowFileOutboundPolicy,omitzero"`
	ExecutionEngine     string `json:"executionEngine,omitzero"`

	Variables    map[string]string `json:"variables,omitempty"`
	Groups       []*Group          `json:"processGroups"`
	RemoteGroups []*Other          `json:"remoteProcessGroups"`
	Processors   []*Processor      `json:"processors"`
	InputPorts   []*Port           `json:"inputPorts"`
	OutputPorts  []*Port           `json:"outputPorts"`
	Funnels      []*Other          `json:"funnels"`
	Connections  []*Connection     `json:"connections"`
	Services     []*Service        `json:"controllerServices"`
	Unknown      jsontext.Value    `json:",embed"`
}

// All yields g and every group below it, parents first.
func (g *Group) All() iter.Seq[*Group] {
	return func(yield func(*Group) bool) { g.walk(yield) }
}

func (g *Group) walk(yield func(*Group) bool) bool {
	more := yield(g)
	for i := 0; more && i < len(g.Groups); i++ {
		more = g.Groups[i].walk(yield)
	}
	return more
}

// Other is a part of which the engine needs no more than its identity.
type Other struct {
	Common
	Unknown jsontext.Value `json:",embed"`
}

// Configurable is what processors and services have in common.
type Configurable struct {
	Common
	Type          string                `json:"type"`
	Bundle        *Bundle               `json:"bundle,omitzero"`
	Properties    map[string]*string    `json:"properties"` // nil is no value
	Descriptors   map[string]Descriptor `json:"propertyDescriptors"`
	Annotation    string                `json:"annotationData,omitzero"`
	State         State                 `json:"scheduledState,omitzero"`
	BulletinLevel string                `json:"bulletinLevel,omitzero"`
}

// A Bundle names the archive, and so the release of NiFi, that a type came from.
type Bundle struct {
	Group    string `json:"group"`
	Artifact string `json:"artifact"`
	Version  string `json:"version"`
}

// A Descriptor is what a flow says about one of a component's properties.
type Descriptor struct {
	Sensitive bool           `json:"sensitive"`
	Unknown   jsontext.Value `json:",embed"`
}

// A Service is a controller service.
type Service struct {
	Configurable
	Unknown jsontext.Value `json:",embed"`
}

// A Processor is one step of a flow. A setting that is missing has NiFi's default.
type Processor struct {
	Configurable
	Strategy       string         `json:"schedulingStrategy,omitzero"`
	Period         string         `json:"schedulingPeriod,omitzero"`
	Tasks          int            `json:"concurrentlySchedulableTaskCount,omitzero"`
	RunMillis      int64          `json:"runDurationMillis"`
	Penalty        string         `json:"penaltyDuration,omitzero"`
	Yield          string         `json:"yieldDuration,omitzero"`
	AutoTerminated []string       `json:"autoTerminatedRelationships"`
	Retried        []string       `json:"retriedRelationships"`
	RetryCount     *int           `json:"retryCount,omitzero"`
	Backoff        string         `json:"backoffMechanism,omitzero"`
	MaxBackoff     string         `json:"maxBackoffPeriod,omitzero"`
	Unknown        jsontext.Value `json:",embed"`
}

// A Port leads FlowFiles into a group or out of it.
type Port struct {
	Common
	State   State          `json:"scheduledState,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// A Connection is a queue between two components.
type Connection struct {
	Common
	Source        Endpoint       `json:"source"`
	Destination   Endpoint       `json:"destination"`
	Relationships []string       `json:"selectedRelationships"`
	MaxCount      *int64         `json:"backPressureObjectThreshold,omitzero"`
	MaxSize       string         `json:"backPressureDataSizeThreshold,omitzero"`
	Expiration    string         `json:"flowFileExpiration,omitzero"`
	Prioritizers  []string       `json:"prioritizers"`
	Unknown       jsontext.Value `json:",embed"`
}

// An Endpoint names one end of a connection.
type Endpoint struct {
	ID      string         `json:"id"`
	GroupID string         `json:"groupId,omitzero"`
	Name    string         `json:"name,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// A ParameterContext is a named set of parameters, which groups choose.
type ParameterContext struct {
	Name       string         `json:"name"`
	Parameters []*Parameter   `json:"parameters"`
	Inherits   []string       `json:"inheritedParameterContexts"`
	Unknown    jsontext.Value `json:",embed"`
}

// A Parameter is a value that properties refer to as #{name}.
type Parameter struct {
	Name      string         `json:"name"`
	Value     *string        `json:"value,omitzero"`
	Sensitive bool           `json:"sensitive"`
	Unknown   jsontext.Value `json:",embed"`
}
