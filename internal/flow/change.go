package flow

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"millrace/internal/refusal"
)

// A Change is what an edit did to one part. It holds the old values too, so it can be undone,
// and goes by fields, so it can be undone after others have changed other fields.
type Change struct {
	Op      Op      `json:"op"`
	ID      string  `json:"id"`
	Kind    Kind    `json:"kind"`
	Title   string  `json:"title"`
	GroupID string  `json:"group,omitzero"`
	Fields  []Field `json:"fields,omitempty"`
}

// Op is a kind of Change.
type Op string

// The kinds.
const (
	Added   Op = "add"
	Changed Op = "change"
	Removed Op = "remove"
)

// A Key names a member of a part's JSON. Each property and each parameter is a field of its own.
type Key struct {
	Name string  `json:"name"`
	Item *string `json:"item,omitzero"`
}

// The names of the fields that have a meaning outside this package.
const (
	PropertiesField  = "properties"
	DescriptorsField = "propertyDescriptors"
	ParametersField  = "parameters"
	StateField       = "scheduledState"
	GroupField       = "groupIdentifier"
	ContextField     = "parameterContextName"
	InheritsField    = "inheritedParameterContexts"
)

// A Field is one value's change. A value that is nil is absent.
type Field struct {
	Key
	Old    jsontext.Value `json:"old,omitzero"`
	New    jsontext.Value `json:"new,omitzero"`
	Secret bool           `json:"secret,omitzero"`
}

// Cosmetic reports whether the field is only about how the canvas looks.
func (f Field) Cosmetic() bool {
	return slices.Contains([]string{"position", "style", "bends", "labelIndex", "zIndex", "width", "height"}, f.Name)
}

// Inverse returns the changes that undo some changes.
func Inverse(changes []Change) []Change {
	inverse := slices.Clone(changes)
	for i := range inverse {
		c := &inverse[i]
		c.Op, c.Fields = map[Op]Op{Added: Removed, Changed: Changed, Removed: Added}[c.Op], slices.Clone(c.Fields)
		for j, f := range c.Fields {
			c.Fields[j].Old, c.Fields[j].New = f.New, f.Old
		}
	}
	return inverse
}

// A place is a Key that can be compared.
type place struct {
	name, item string
	isItem     bool
}

func (k Key) place() place {
	if k.Item == nil {
		return place{name: k.Name}
	}
	return place{k.Name, *k.Item, true}
}

// A KeySet holds keys by what they name. Nil is an empty one.
type KeySet map[place]bool

// With adds a key, and returns the set as append does a slice.
func (s KeySet) With(k Key) KeySet {
	if s == nil {
		s = KeySet{}
	}
	s[k.place()] = true
	return s
}

// Has reports whether a key is in the set.
func (s KeySet) Has(k Key) bool { return s[k.place()] }

func (k Key) String() string {
	if k.Item != nil {
		return *k.Item
	}
	return k.Name
}

// fieldsOf takes a part apart, or gives nothing for nil.
func fieldsOf(part Part) (map[place]jsontext.Value, error) {
	fields := map[place]jsontext.Value{}
	if part == nil {
		return fields, nil
	}
	members, err := membersOf(part)
	if err != nil {
		return nil, err
	}
	for name, value := range members {
		var items map[string]jsontext.Value
		switch context, _ := part.(*ParameterContext); {
		case (ConfigOf(part) != nil || part.Base().Kind == RegistryKind) && (name == PropertiesField || name == DescriptorsField):
			err = json.Unmarshal(value, &items)
		case context != nil && name == ParametersField:
			byName := map[string]*Parameter{}
			for _, p := range context.Parameters {
				byName[p.Name] = p
			}
			items, err = membersOf(byName)
		default:
			fields[place{name: name}] = value
		}
		if err != nil {
			return nil, err
		}
		for item, value := range items {
			fields[place{name, item, true}] = value
		}
	}
	return fields, nil
}

func membersOf(object any) (members map[string]jsontext.Value, err error) {
	data, err := json.Marshal(object, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(data, &members)
	}
	return members, err
}

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.item, b.item))
}

// partOf undoes fieldsOf.
func partOf(kind Kind, fields map[place]jsontext.Value) (Part, error) {
	members := map[string]any{}
	for _, at := range slices.SortedFunc(maps.Keys(fields), comparePlaces) {
		switch value := fields[at]; {
		case !at.isItem:
			members[at.name] = value
		case at.name == ParametersField:
			list, _ := members[at.name].([]jsontext.Value)
			members[at.name] = append(list, value)
		default:
			if members[at.name] == nil {
				members[at.name] = map[string]jsontext.Value{}
			}
			members[at.name].(map[string]jsontext.Value)[at.item] = value
		}
	}
	data, err := json.Marshal(members, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	part := newPart(kind)
	return part, json.Unmarshal(data, part)
}

func isSecret(part Part, at place) bool {
	if context, ok := part.(*ParameterContext); ok && at.name == ParametersField {
		p := context.Parameter(at.item)
		return p != nil && p.Sensitive
	}
	if _, ok := part.(*RemoteGroup); ok {
		return at.name == "proxyPassword"
	}
	if _, ok := part.(*Registry); ok {
		return at.name == PropertiesField && IsRegistrySecret(at.item)
	}
	c := ConfigOf(part)
	return c != nil && at.name == PropertiesField && c.Descriptors[at.item].Sensitive
}

// NewSecrets returns the properties and parameters that had a plain value before the change, and are secrets after it.
func (c Change) NewSecrets() (keys []Key) {
	if c.Op != Changed {
		return nil
	}
	var turned KeySet
	for _, f := range c.Fields {
		switch {
		case f.Name == DescriptorsField && f.turnsSensitive():
			turned = turned.With(Key{PropertiesField, f.Item})
		case f.Name == ParametersField && f.turnsSensitive():
			turned = turned.With(f.Key)
		}
	}
	for _, f := range c.Fields {
		if f.Old != nil && turned.Has(f.Key) {
			keys = append(keys, f.Key)
		}
	}
	return keys
}

// turnsSensitive is for the field of a descriptor or of a parameter, which say so by the same member.
func (f Field) turnsSensitive() bool {
	sensitive := func(value jsontext.Value) bool {
		var d Descriptor
		return json.Unmarshal(value, &d) == nil && d.Sensitive
	}
	return sensitive(f.New) && !sensitive(f.Old)
}

func diff(before, after Part) (Change, error) {
	op, known := Changed, after
	if before == nil {
		op = Added
	} else if after == nil {
		op, known = Removed, before
	}
	change := Change{Op: op, ID: known.Base().ID, Kind: known.Base().Kind, GroupID: known.Base().GroupID}
	old, err := fieldsOf(before)
	if err != nil {
		return change, err
	}
	now, err := fieldsOf(after)
	if err != nil {
		return change, fmt.Errorf("The %s cannot be stored: %w", change.Kind.Noun(), err)
	}
	places := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
	slices.SortFunc(places, comparePlaces)
	for _, at := range slices.Compact(places) {
		// A value that becomes a secret counts as changed, so that undoing that cannot lay bare a later value.
		if !bytes.Equal(old[at], now[at]) || isSecret(before, at) != isSecret(after, at) {
			f := Field{Key: Key{Name: at.name}, Old: old[at], New: now[at], Secret: isSecret(before, at) || isSecret(after, at)}
			if at.isItem {
				f.Item = &at.item
			}
			change.Fields = append(change.Fields, f)
		}
	}
	return change, nil
}

// Apply makes changes that were made to another version of the flow. It refuses if what they changed is no longer as they found it.
func (d *Draft) Apply(changes []Change) error {
	for _, c := range changes {
		part := d.Get(c.ID)
		switch {
		case c.Op == Changed && len(c.Fields) == 0:
			continue
		case c.Op == Added && part != nil:
			return refusal.Conflict("%s is in the flow already", c.Title)
		case c.Op != Added && part == nil:
			return refusal.Conflict("%s has been deleted since", c.Title)
		}
		after, err := c.applyTo(part)
		if err != nil {
			return err
		}
		d.changed[c.ID] = after
	}
	return nil
}

func (c Change) applyTo(part Part) (Part, error) {
	fields, err := fieldsOf(part)
	if err != nil {
		return nil, err
	}
	changedSince := func(what any) error { return refusal.Conflict("%q of %s has been changed since", what, c.Title) }
	for _, f := range c.Fields {
		at := f.place()
		if !bytes.Equal(fields[at], f.Old) && !bytes.Equal(fields[at], f.New) && !c.holdsPorts(f) {
			return nil, changedSince(f.Key)
		}
		if fields[at] = f.New; f.New == nil {
			delete(fields, at)
		}
	}
	if c.Op == Removed {
		for at := range fields {
			return nil, changedSince(cmp.Or(at.item, at.name))
		}
		return nil, nil
	}
	return partOf(c.Kind, fields)
}

// Additions returns the changes that make the flow out of nothing.
func (ps *Parts) Additions() ([]Change, error) {
	changes := make([]Change, 0, len(ps.byID))
	for _, part := range slices.SortedFunc(ps.All(), byID) {
		change, err := diff(nil, part)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}
