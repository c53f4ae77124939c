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
func mainSetting(in flow.Finder, config *flow.Configurable) string {
	shown := config.Shown()
	var formats, required, added, changed []string
	if t := config.Lookup(config.Kind); t != nil {
		for _, p := range t.Describe().Properties {
			value := shown[p.Name]
			switch {
			case value == nil || *value == "" || *value == flow.Mask || p.Default != nil && *value == *p.Default:
			case p.Service != nil:
				if service, ok := in.Get(*value).(*flow.Service); ok && recordFormat.MatchString(service.Type) {
					formats = append(formats, strings.ToUpper(recordFormat.FindStringSubmatch(service.Type)[1]))
				}
			case !p.Optional && p.Default == nil:
				required = append(required, *value)
			default:
				changed = append(changed, p.Name+": "+*value)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(shown)) {
		if config.Declared(name) == nil && shown[name] != nil {
			added = append(added, name+" = "+*shown[name])
		}
	}
	first := cmp.Or(slices.Concat([]string{strings.Join(formats, " → ")}, required, added, changed)...)
	return strings.Join(strings.Fields(fmt.Sprintf("%.120s", first)), " ")
}

// recordFormat finds the format in the class of a record reader or writer.
var recordFormat = regexp.MustCompile(`(\w+?)(?:TreeReader|PathReader|Reader|RecordSetWriter)$`)
