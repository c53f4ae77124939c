package recordops

import (
	"fmt"
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
	"millrace/service/lookup"
)

func init() { proc.Register(standard+"LookupRecord", lookupRecord) }

func lookupRecord(s *proc.Spec) proc.Run {
	const (
		toSuccess, byMatch  = "route-to-success", "route-to-matched-unmatched"
		whole, asFields     = "insert-entire-record", "record-fields"
		replace, byProperty = "replace-existing-values", "use-property"
	)
	s.Doc("Looks values of each record up in a service, and puts what it finds into the record or sorts the records by it.\n\n" +
		"A key that is null, or that has several values, matches nothing. An input with no records gives no output.").Stable().Pure()
	s.Tags("enrich", "join", "map", "translate", "recordpath")
	rw := &rewriter{services: declareServices(s)}
	service := proc.Use[lookup.Service](s, "Lookup Service").Was("lookup-service").Doc("Finds the values.")
	root := proc.Parsed(s, "Root Record Path", recordpath.Compile).Optional().
		Doc("Selects records, or arrays of them, within each record. The other paths then start at each of those, and all must match.").PerFile()
	routing := s.Enum("Routing Strategy", toSuccess, byMatch).Was("routing-strategy").Default(toSuccess).
		Doc("Whether all records go to success, or each to matched or unmatched.")
	contents := s.Enum("Record Result Contents", whole, asFields).Was("result-contents").Default(whole).
		Doc("Whether a record that is found replaces what is at the result's path, or gives its fields to the record there.")
	updating := s.Enum("Record Update Strategy", replace, byProperty).Was("record-update-strategy").Default(byProperty).
		Doc(`Whether each value that the added paths select is replaced by what is found for it, or they make one lookup for "Result RecordPath".`)
	result := proc.Parsed(s, "Result RecordPath", recordpath.Compile).Was("result-record-path").Optional().When(updating.Is(byProperty)).
		Doc("Where to put what is found. Without it, records are only routed.").PerFile()
	cacheSize := s.Int("Cache Size").Was("record-path-lookup-miss-result-cache-size").Default("0").Env().Check(proc.AtLeast(0)).
		Doc("How many answers are remembered within one FlowFile.")
	added := declarePaths(s, "The name of one of the service's keys, mostly `key`, and a RecordPath to its value.")
	requireAdded(s, added.Len, `there is nothing to look up. Add a property whose value is a RecordPath, such as "key" with /code`)
	success := s.Rel("success", "All the records.").When(routing.Is(toSuccess))
	matched := s.Rel("matched", "The records for which everything was found.").When(routing.Is(byMatch))
	unmatched := s.Rel("unmatched", "The other records.").When(routing.Is(byMatch))
	s.Failure("failure", "The input, unchanged.")

	checkKeys := func(required []string) error {
		if updating.Get() == replace {
			if len(required) != 1 {
				return fmt.Errorf("%q takes %d keys, and %s needs one that takes 1", service.Name(), len(required), replace)
			}
			return nil
		}
		for _, key := range required {
			if !slices.ContainsFunc(added.All(), func(p *proc.PerFile[*recordpath.Path]) bool { return p.Name() == key }) {
				return fmt.Errorf("%q needs the key %q. Add a property of that name, whose value is a RecordPath", service.Name(), key)
			}
		}
		return nil
	}
	s.Validate(func() error {
		if keys := service.Type().Describe().LookupKeys; keys != nil {
			return checkKeys(keys)
		}
		return nil
	})
	required := proc.Open(s, func(*proc.Ctx) ([]string, error) {
		return service.Get().RequiredKeys(), checkKeys(service.Get().RequiredKeys())
	})
	rootEvaluators := proc.PerTask[recordpath.Evaluator](s)

	rw.start = func(r *rewriting) (_ step, err error) {
		l := &lookups{rewriting: r, service: service, asFields: contents.Get() == asFields, roots: rootEvaluators.For(r.c)}
		l.root.property, l.result.property, l.keys.Attributes = root.Name(), result.Name(), r.f
		if l.by, err = pathsFor(added, r.f); err != nil {
			return nil, err
		}
		if l.root.Path, err = root.For(r.f); err != nil {
			return nil, err
		}
		if l.result.Path, err = result.For(r.f); err != nil {
			return nil, err
		}
		if cacheSize.Get() > 0 {
			l.cache, _ = simplelru.NewLRU[string, answer](cacheSize.Get(), nil) // the size is valid
		}
		enrich := l.replaceValues
		if l.keys.Names = required.Get(); updating.Get() == byProperty {
			enrich, l.keys.Names = l.insertResult, nil
			for _, path := range l.by {
				l.keys.Names = append(l.keys.Names, path.property)
			}
		}
		l.keys.Values = make([]record.Value, len(l.keys.Names))
		return func(row *record.Record) error {
			found, err := l.eachRoot(row, enrich)
			switch {
			case routing.Get() == toSuccess:
				r.emit(success, row)
			case found:
				r.emit(matched, row)
			default:
				r.emit(unmatched, row)
			}
			return err
		}, nil
	}
	return rw.shape(s)
}

// lookups are those of one FlowFile.
type lookups struct {
	*rewriting
	service      *proc.Service[lookup.Service]
	by           []namedPath
	root, result namedPath // either may have no path
	asFields     bool
	roots        *recordpath.Evaluator
	keys         lookup.Keys
	cache        *simplelru.LRU[string, answer] // may be nil
	packer       record.Packer
	packed       []byte
}

type answer struct {
	value record.Value
	found bool
}

// eachRoot enriches the records that the root path selects, and reports whether there were any and all matched.
func (l *lookups) eachRoot(row *record.Record, enrich func(*record.Record) (bool, error)) (bool, error) {
	if l.root.Path == nil {
		return enrich(row)
	}
	results, err := l.root.eval(l.roots, row)
	some, all := false, true
	for _, result := range results {
		for _, v := range append([]record.Value{result.Value}, result.Value.Elems()...) {
			if v.Record() == nil {
				continue
			}
			found, err := enrich(v.Record())
			if err != nil {
				return false, err
			}
			some, all = true, all && found
		}
	}
	return some && all, err
}

func (l *lookups) find() (a answer, err error) {
	if l.cache != nil {
		l.packed = l.packer.AppendValues(l.packed[:0], l.keys.Values)
		if known, ok := l.cache.Get(string(l.packed)); ok {
			return known, nil
		}
	}
	if a.value, a.found, err = l.service.Get().Lookup(l.c, l.keys); err != nil {
		return answer{}, l.service.Blame(err)
	}
	if l.cache != nil {
		l.cache.Add(string(l.packed), answer{a.value.Clone(), a.found})
	}
	return a, nil
}

func (l *lookups) replaceValues(row *record.Record) (bool, error) {
	all := true
	for _, path := range l.by {
		fields, err := path.eval(&l.paths, row)
		if err != nil {
			return false, err
		}
		onlyNulls := len(fields) > 0
		for _, field := range fields {
			if field.Value.IsNull() {
				continue
			}
			onlyNulls, l.keys.Values[0] = false, field.Value
			a, err := l.find()
			if all = all && a.found; a.found {
				err = l.set(field, a.value, nil)
			}
			if err != nil {
				return false, err
			}
		}
		all = all && !onlyNulls
	}
	return all, nil
}

func (l *lookups) insertResult(row *record.Record) (bool, error) {
	for i, path := range l.by {
		results, err := path.eval(&l.paths, row)
		count := 0
		for _, result := range results {
			if !result.Value.IsNull() {
				count, l.keys.Values[i] = count+1, result.Value
			}
		}
		if count != 1 {
			return false, err
		}
		l.keys.Values[i] = l.arena.Clone(l.keys.Values[i]) // the next path reuses what this one computed
	}
	a, err := l.find()
	if !a.found || l.result.Path == nil {
		return a.found, err
	}
	places, err := l.result.eval(&l.paths, row)
	for i := 0; i < len(places) && err == nil; i++ {
		found, into := a.value.Record(), places[i].Value.Record()
		if !l.asFields || found == nil || into == nil {
			err = l.result.blame(l.set(places[i], a.value, nil))
			continue
		}
		l.extend(into, found.Schema(), "")
		for j, f := range found.Schema().Fields() {
			if v := found.Get(j); !v.IsMissing() {
				l.setField(into, f.Name, l.arena.Clone(v), f.Type)
			}
		}
	}
	return true, err
}
