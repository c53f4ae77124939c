package lookups

import "millrace/proc"

func init() {
	proc.RegisterService("org.apache.nifi.lookup.SimpleKeyValueLookupService", simpleKeyValue)
}

func simpleKeyValue(s *proc.Spec) proc.Enable[table] {
	s.Doc("Looks a key up among this service's own properties.").Stable().Pure()
	s.Tags("enrich", "map", "table", "translate").LookupKeys(oneKey...)
	added := s.Dynamic("A key and its value.").Strings().Env()
	return func(*proc.Ctx) (table, error) {
		pairs := added.Map()
		return func(*proc.Ctx) map[string]string { return pairs }, nil
	}
}
