package api

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"millrace/internal/flow"
)

// mainSetting returns the setting that best tells a processor from others of its type, for its card: the formats that
// it converts between, else the first value that had to be given, else an added property, else the first one changed.
// It gives the property's name too, where the value says little alone.
func mainSetting(in flow.Finder, config *flow.Configurable) (name, value string) {
	type setting struct{ name, value string }
	shown := config.Shown()
	var formats []string
	var required, added, changed []setting
	if t := config.Lookup(config.Kind); t != nil {
		for _, p := range t.Describe().Properties {
			value := shown[p.Name]
			switch {
			case value == nil || *value == "" || *value == flow.Mask || p.Default != nil && *value == *p.Default:
			case p.Service != nil:
				if service, ok := in.Get(*value).(*flow.Service); ok && recordFormat.MatchString(service.Type) {
					formats = append(formats, strings.ToUpper(recordFormat.FindStringSubmatch(service.Type)[1]))
				}
			case !p.Optional && p.Default == nil && (len(p.Values) > 0 || bareValue.MatchString(*value)):
				required = append(required, setting{p.Name, *value})
			case !p.Optional && p.Default == nil:
				required = append(required, setting{value: *value})
			default:
				changed = append(changed, setting{p.Name, *value})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if config.Declared(name) == nil && shown[name] != nil {
			added = append(added, setting{value: name + " = " + *shown[name]})
		}
	}
	first := cmp.Or(slices.Concat([]setting{{value: strings.Join(formats, " → ")}}, required, added, changed)...)
	return first.name, strings.Join(strings.Fields(fmt.Sprintf("%.120s", first.value)), " ")
}

// bareValue matches what says nothing without its property's name: a number, perhaps with a unit, or true or false.
var bareValue = regexp.MustCompile(`(?i)^\s*(?:[-+]?\d+(?:\.\d+)?\s*[a-z%]*|true|false)\s*$`)

// recordFormat finds the format in the class of a record reader or writer.
var recordFormat = regexp.MustCompile(`(\w+?)(?:TreeReader|PathReader|Reader|RecordSetWriter)$`)
