package proc

import "iter"

// State is a processor's durable keys and values, with the changes that it has not yet committed.
type State struct {
	s      *Session
	shared string // the name of a [Shared] table, or "" for the processor's own
}

func (st State) stored(key string) (string, bool) {
	if st.shared != "" {
		return st.s.shared[st.shared].Get(key)
	}
	return st.s.task.State(key)
}

func (st State) storedKeys() iter.Seq[string] {
	if st.shared != "" {
		return st.s.shared[st.shared].Keys()
	}
	return st.s.task.StateKeys()
}

// Get returns a key's value.
func (st State) Get(key string) (string, bool) {
	if i, ok := st.s.latest[effectKey{table: st.shared, key: key}]; ok {
		return st.s.effects[i].Value, st.s.effects[i].Kind == SetState
	}
	return st.stored(key)
}

// Set gives a key a value.
func (st State) Set(key, value string) {
	st.s.addEffect(SideEffect{Kind: SetState, Table: st.shared, Key: key, Value: value})
}

// Delete removes a key.
func (st State) Delete(key string) {
	st.s.addEffect(SideEffect{Kind: DeleteState, Table: st.shared, Key: key})
}

// Keys yields the keys in no order. A key may be changed or deleted meanwhile.
func (st State) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		var added []string
		for k := range st.s.latest {
			if _, stored := st.stored(k.key); k.debt == "" && k.table == st.shared && !stored {
				added = append(added, k.key)
			}
		}
		for key := range st.storedKeys() {
			if _, ok := st.Get(key); ok && !yield(key) {
				return
			}
		}
		for _, key := range added {
			if _, ok := st.Get(key); ok && !yield(key) {
				return
			}
		}
	}
}
