package binning

import "millrace/proc"

const keepCommon, keepUnique = "Keep Only Common Attributes", "Keep All Unique Attributes"

// An AttributeStrategy decides which attributes a merged FlowFile inherits.
type AttributeStrategy struct{ choice *proc.Prop[string] }

// DeclareAttributeStrategy declares the property, and the attributes that [AttributeStrategy.Join] sets.
func DeclareAttributeStrategy(s *proc.Spec) AttributeStrategy {
	s.Writes(countAttribute, "How many FlowFiles were in the bin.")
	s.Writes(ageAttribute, "How long the bin was open, in milliseconds.")
	s.Writes(UUIDAttribute, "On each original, the uuid of the FlowFile that it was merged into.")
	return AttributeStrategy{s.Enum("Attribute Strategy", keepCommon, keepUnique).Default(keepCommon).
		Doc("Which attributes the merged FlowFile gets: those that all its parts have with one value, or all on which no two disagree.")}
}

// UUIDAttribute links an original to what it was merged into.
const UUIDAttribute = "merge.uuid"

const countAttribute, ageAttribute = "merge.count", "merge.bin.age"

// Join returns a new, empty FlowFile that descends from a bin's, and has their attributes.
func (a AttributeStrategy) Join(q *proc.Queue, b Bin) *proc.File {
	merged := q.Join(b.Files)
	if a.choice.Get() == keepUnique {
		values, disputed := map[string]string{}, map[string]bool{}
		for _, f := range b.Files {
			for name, value := range f.Attributes() {
				if earlier, ok := values[name]; ok && earlier != value {
					disputed[name] = true
				}
				values[name] = value
			}
		}
		for name, value := range values {
			if !disputed[name] {
				merged.Set(name, value)
			}
		}
	}
	return merged.SetInt(countAttribute, int64(len(b.Files))).SetInt(ageAttribute, b.Age.Milliseconds())
}
