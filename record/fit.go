package record

// Fit is Convert for a writer that descends by itself: it leaves a record, array or map as it is if t has that kind.
func (c *Converter) Fit(v Value, t *Type) (Value, error) {
	if v.kind == t.Kind && v.kind.IsNested() {
		return v, nil
	}
	return c.Convert(v, t)
}

// Settle is Fit for a type that may be a choice, and returns the member that the value has too. That of a null is t.
func (c *Converter) Settle(v Value, t *Type) (_ Value, member *Type, err error) {
	if member = t; t.Kind == KindChoice && !v.IsNull() {
		if member = c.Choose(v, t); member == nil {
			if v, err = c.Convert(v, t); err != nil || v.IsNull() {
				return v, t, err
			}
			if member = memberFor(v, t); member == nil {
				return v, t, mismatch(v, t)
			}
		}
	}
	v, err = c.Fit(v, member)
	return v, member, err
}
