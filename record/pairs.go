package record

// DistinctMap is MapValue for pairs from a source in which a key may come twice. That is an error.
func DistinctMap(pairs []Value) (Value, error) {
	var seen map[string]bool
	if len(pairs) > 2*scannedFields {
		seen = make(map[string]bool, len(pairs)/2)
	}
	for i := 0; i < len(pairs); i += 2 {
		key := pairs[i].view()
		repeated := seen[key]
		if seen != nil {
			seen[key] = true
		}
		for j := 0; seen == nil && j < i && !repeated; j += 2 {
			repeated = pairs[j].view() == key
		}
		if repeated {
			return Value{}, BadValue(pairs[i].String(), "is a key of the map twice")
		}
	}
	return MapValue(pairs), nil
}
