package record

// choose converts v to the member of the choice t that changes it least.
func (c *Converter) choose(v Value, t *Type) (Value, error) {
	m := c.Choose(v, t)
	if m != nil {
		return c.Convert(v, m)
	}
	if v.kind.IsNested() {
		return Value{}, mismatch(v, t)
	}
	for _, m := range t.Members {
		if converted, err := c.Convert(v, m); err == nil {
			return converted, nil
		}
	}
	return Value{}, mismatch(v, t)
}

// Choose returns the member of the choice t that v belongs to, or nil if v would have to change its kind to fit any.
// A string in one of the Formats belongs to that date or time, if t has it.
func (c *Converter) Choose(v Value, t *Type) *Type {
	if v.kind.IsNested() {
		return nestedMember(v, t)
	}
	if v.kind == KindString {
		for _, m := range t.Members {
			if _, ok := c.Formats.parse(v.view(), m.Kind); ok {
				return m
			}
		}
	}
	return memberFor(v, t)
}

// memberFor returns the member of t that has the kind of the scalar v, or else one that holds v without loss.
func memberFor(v Value, t *Type) *Type {
	if m := t.Member(v.kind); m != nil && m.Kind != KindEnum {
		return m
	}
	for _, m := range t.Members {
		if holds(m, v) {
			return m
		}
	}
	return nil
}

func holds(t *Type, v Value) bool {
	switch {
	case v.kind.IsText():
		return t.Kind == KindString || t.Kind == KindEnum && t.hasSymbol(v.view())
	case !v.kind.IsNumber() || !t.Kind.IsNumber():
		return false
	}
	converted, err := convertNumber(v, t)
	return err == nil && (t.Kind == KindDecimal || v.kind <= KindInt && t.Kind != KindFloat || converted.Equal(v))
}

// nestedMember picks among the members that can take a record, array or map. Where several can, it takes the one
// that drops the fewest of v's fields and lacks the fewest of its own.
func nestedMember(v Value, t *Type) *Type {
	var best *Type
	bestCost := 0
	for _, m := range t.Members {
		if !m.Kind.IsNested() || (m.Kind == KindArray) != (v.kind == KindArray) {
			continue
		}
		if best == nil {
			best, bestCost = m, -1
			continue
		}
		if bestCost < 0 {
			bestCost = misfit(v, best)
		}
		if cost := misfit(v, m); cost < bestCost {
			best, bestCost = m, cost
		}
	}
	return best
}

// The costs that misfit adds up. Dropping a field is worse than any amount of the others in practice.
const (
	costOfKind    = 1
	costOfLacking = 1 << 8
	costOfDropped = 1 << 16
)

// misfit scores how badly v fits t, looking one level deep so that nested choices stay linear.
func misfit(v Value, t *Type) int {
	cost := 0
	if t.Kind == KindArray {
		for _, e := range v.Elems() {
			if t.Elem.Kind == KindRecord && (e.kind == KindMap || e.kind == KindRecord) {
				cost += misfit(e, t.Elem)
			} else {
				cost += kindMisfit(e, t.Elem)
			}
		}
		return cost
	}
	if r := v.Record(); r != nil && r.schema == t.Schema {
		return 0
	}
	required := 0
	for name, member := range v.Members {
		if t.Kind == KindMap {
			cost += kindMisfit(member, t.Elem)
		} else if i := t.Schema.Index(view(name)); i < 0 {
			cost += costOfDropped
		} else if cost += kindMisfit(member, t.Schema.fields[i].Type); t.Schema.fields[i].needsValue() {
			required++
		}
	}
	if t.Kind == KindMap {
		return cost + costOfKind
	}
	for i := range t.Schema.fields {
		if t.Schema.fields[i].needsValue() {
			cost += costOfLacking
		}
	}
	return max(0, cost-required*costOfLacking)
}

func (f *Field) needsValue() bool { return f.Required && f.Default.IsNull() }

func kindMisfit(v Value, t *Type) int {
	switch {
	case v.kind == KindNull, t.Member(v.kind) != nil, v.kind == KindMap && t.Member(KindRecord) != nil:
		return 0
	case v.kind.IsNested() || t.Kind.IsNested():
		return costOfDropped
	case t.Kind == KindChoice || holds(t, v):
		return costOfKind
	}
	return costOfLacking
}

// Members yields the keys and values of a map, or the names and values of the fields that a record's source had.
func (v Value) Members(yield func(name []byte, member Value) bool) {
	if r := v.Record(); r != nil {
		for i := range r.values {
			if m := r.Get(i); !m.IsMissing() && !yield(StringValue(r.schema.fields[i].Name).Bytes(), m) {
				return
			}
		}
	}
	for pairs := v.Pairs(); len(pairs) > 0; pairs = pairs[2:] {
		if !yield(pairs[0].Bytes(), pairs[1]) {
			return
		}
	}
}
