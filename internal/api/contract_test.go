package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// This file checks every answer that any test gets from a rig, against the document that Millrace serves and against NiFi's.

const nifiFacts = "../../../shared/nifi/"

// additions are the fields that Millrace adds to NiFi's types. Any other is taken for a misspelling.
var additions = map[string][]string{
	"BannerDTO":                        {"color"},
	"CopyResponseEntity":               {"millrace"},
	"DropRequestDTO":                   {"lackingNodes"},
	"LatestProvenanceEventsDTO":        {"cut"},
	"ListingRequestDTO":                {"lackingNodes"},
	"NodeDTO":                          {"asked", "cutOff", "down", "heard", "state", "url"},
	"CounterDTO":                       {"processor"},
	"CurrentUserEntity":                {"admin", "canViewFlow", "canViewAudit"},
	"DynamicProperty":                  {"format"},
	"FlowFileDTO":                      {"error"},
	"FlowFileSummaryDTO":               {"error"},
	"ParameterProviderDTO":             {"bulletinLevel", "sensitiveDynamicPropertyNames", "supportsSensitiveDynamicProperties"},
	"ReportingTaskDTO":                 {"bulletinLevel"},
	"VersionedReportingTask":           {"bulletinLevel"},
	"ProcessorDefinition":              {"noPreview"},
	"PropertyDescriptor":               {"format"},
	"ProcessGroupEntity":               {"importReport"},
	"ProcessGroupImportEntity":         {"importReport"},
	"ProcessGroupReplaceRequestEntity": {"importReport"},
	"ProcessGroupReplaceRequestDTO":    {"submissionTime"},
	"ProvenanceEventDTO":               {"destinationConnectionIdentifier", "error", "filename", "millis"},
	"ProvenanceNodeDTO":                {"componentName"},
	"ProvenanceRequestDTO":             {"beforeEventId", "follow", "page", "text"},
	"RelationshipDTO":                  {"failure"},
	"TenantDTO":                        {"source"},
	"UserDTO":                          {"source"},
	"UserGroupDTO":                     {"source"},
	"VersionedFlowUpdateRequestDTO":    {"submissionTime"},
}

// errata give the type that NiFi really answers with, where its document names another.
var errata = map[string]string{
	"GET /controller/status/history":     "StatusHistoryEntity",
	"GET /flow/reporting-tasks/download": "VersionedReportingTaskSnapshot",
	"PUT /input-ports/{id}/run-status":   "PortEntity",
	"PUT /output-ports/{id}/run-status":  "PortEntity",
}

// A contract is an OpenAPI document, made strict: an object may have only the fields that it lists.
type contract struct {
	name       string
	operations map[string]promise // by the method and shape of a route

	mu       sync.Mutex
	compiler *jsonschema.Compiler
}

type promise struct {
	pointer   string // to its responses
	responses obj
}

var contracts = sync.OnceValue(func() []*contract {
	own, err := OpenAPI(Prefix)
	if err != nil {
		panic(err)
	}
	all := []*contract{readContract("Millrace", own, nil)}
	if theirs, err := os.ReadFile(nifiFacts + "openapi.json"); err == nil {
		all = append(all, readContract("NiFi", theirs, amendNiFi))
	}
	return all
})

func shapeOf(method, pattern string) string {
	return strings.ToUpper(method) + " " + pathParam.ReplaceAllString(pattern, "{}")
}

func readContract(name string, data []byte, amend func(schemas obj)) *contract {
	var doc obj
	if err := json.Unmarshal(data, &doc); err != nil {
		panic(err)
	}
	schemas := doc["components"].(obj)["schemas"].(obj)
	if amend != nil {
		amend(schemas)
	}
	for _, s := range schemas {
		if s := s.(obj); s["properties"] != nil {
			s["additionalProperties"] = false
		}
	}
	c := &contract{name: name, operations: map[string]promise{}, compiler: jsonschema.NewCompiler()}
	for path, methods := range doc["paths"].(obj) {
		for method, op := range methods.(obj) {
			c.operations[shapeOf(method, path)] = promise{"/paths/" + pointerTo(path) + "/" + method + "/responses", op.(obj)["responses"].(obj)}
		}
	}
	if err := c.compiler.AddResource("urn:"+name, doc); err != nil {
		panic(err)
	}
	return c
}

func pointerTo(name string) string { return url.PathEscape(strings.ReplaceAll(name, "/", "~1")) }

// amendNiFi allows the additions, and what NiFi itself sends: nulls in maps of text, and zIndex for getzIndex.
func amendNiFi(schemas obj) {
	for name, s := range schemas {
		fields, _ := s.(obj)["properties"].(obj)
		for _, field := range fields {
			if values, ok := field.(obj)["additionalProperties"].(obj); ok && values["type"] == "string" {
				values["type"] = []any{"string", "null"}
			}
		}
		if fields["getzIndex"] != nil {
			fields["zIndex"] = fields["getzIndex"]
		}
		for _, added := range additions[name] {
			fields[added] = obj{}
		}
	}
}

// check returns how an answer breaks the contract. Of NiFi's it checks only the bodies of successes,
// since that lists few of the statuses that NiFi gives.
func (c *contract) check(r *route, a answer) error {
	op, known := c.operations[shapeOf(r.method, r.pattern)]
	status, own := strconv.Itoa(a.status), c.name == "Millrace"
	if !own {
		status = slices.MaxFunc(append(slices.Collect(maps.Keys(op.responses)), ""), func(a, b string) int { return successRank(a) - successRank(b) })
	}
	switch {
	case own && op.responses[status] == nil:
		return fmt.Errorf("it has no status %s", status)
	case !known && slices.Contains([]string{oidcLogin, oidcCallback, oidcLogout}, r.pattern): // NiFi has them outside its document
		return nil
	case !known && !strings.HasPrefix(r.pattern, "/millrace/"):
		return fmt.Errorf("it has no such route")
	case a.status >= 300 || !known || r.out == nil:
		return nil
	}
	if media, _, _ := mime.ParseMediaType(a.header.Get("Content-Type")); media != jsonMedia {
		return fmt.Errorf("the answer is %q", media)
	}
	if name := errata[r.method+" "+r.pattern]; name != "" && !own {
		return c.validate("/components/schemas/"+name, a.body)
	}
	content, _ := op.responses[status].(obj)["content"].(obj)
	if len(content) == 0 {
		return fmt.Errorf("it has no body for the status %s", status)
	}
	return c.validate(op.pointer+"/"+status+"/content/"+pointerTo(slices.Max(slices.Collect(maps.Keys(content))))+"/schema", a.body)
}

func successRank(status string) int {
	switch {
	case strings.HasPrefix(status, "2"):
		return 2
	case status == "default":
		return 1
	}
	return 0
}

func (c *contract) validate(pointer string, body []byte) error {
	c.mu.Lock()
	schema, err := c.compiler.Compile("urn:" + c.name + "#" + pointer) // once; it keeps them
	c.mu.Unlock()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func checkContracts(t *testing.T, method, escapedPath string, a answer) {
	t.Helper()
	r, _ := findRoute(method, strings.TrimPrefix(escapedPath, Prefix))
	if r == nil {
		return
	}
	for _, c := range contracts() {
		if err := c.check(r, a); err != nil {
			t.Errorf("%s %s is not as %s's OpenAPI document says: %v", r.method, r.pattern, c.name, err)
		}
	}
}

func TestTheContractCatchesAWrongAnswer(t *testing.T) {
	r := newRig(t)
	good := r.get("/process-groups/root")
	for _, change := range [][2]string{{`"runningCount":0`, `"runningCount":"0"`}, {`"runningCount"`, `"runingCount"`}} {
		bad := good
		bad.body = bytes.ReplaceAll(good.body, []byte(change[0]), []byte(change[1]))
		for _, c := range contracts() {
			if c.check(routes["GET /process-groups/{id}"], bad) == nil {
				t.Errorf("%s's document allows %s", c.name, change[1])
			}
		}
	}
}

func TestEveryRouteOfNiFiIsBuiltOrSaysSo(t *testing.T) {
	table, err := os.ReadFile(nifiFacts + "routes.tsv")
	if err != nil {
		t.Skip("NiFi's routes are not beside the project")
	}
	r, built := newRig(t), 0
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		if _, ok := contracts()[0].operations[shapeOf(fields[0], fields[1])]; ok {
			built++
		} else {
			r.send(fields[0]+" "+pathParam.ReplaceAllString(fields[1], "root"), obj{}).is(501, "Millrace does not have")
		}
	}
	t.Logf("%d of NiFi's routes are built", built)
}
