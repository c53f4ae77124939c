package engine

import (
	"strconv"

	"millrace/flowfile"
	"millrace/internal/store/frame"
	"millrace/proc"
)

func (t *task) puts(effects []proc.SideEffect, retried map[*flowfile.Record]bool) (puts []frame.Put, owed map[string]string) {
	var counted map[string]int64
	for _, effect := range effects {
		switch {
		case retried[effect.Cause]:
		case effect.Table != "":
			puts = append(puts, t.sharedPut(effect))
		case effect.Kind == proc.SetState:
			puts = append(puts, frame.Put{Table: t.tables.state, Key: effect.Key, Value: effect.Value})
		case effect.Kind == proc.DeleteState:
			puts = append(puts, frame.Put{Table: t.tables.state, Key: effect.Key, Op: frame.Delete})
		case effect.Kind == proc.AddToCounter:
			counted = with(counted, effect.Key, counted[effect.Key]+effect.Delta)
		case effect.Kind == proc.OweDebt:
			key := debtKey(effect.Debt, effect.Key)
			owed = with(owed, key, effect.Value)
			puts = append(puts, frame.Put{Table: t.tables.debts, Key: key, Value: effect.Value})
		}
	}
	for name, delta := range counted {
		puts = append(puts, frame.Put{Table: t.tables.counters, Key: name, Value: strconv.FormatInt(delta, 10), Op: frame.Add})
	}
	return t.crossingPuts(t.endIntents(puts)), owed
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
