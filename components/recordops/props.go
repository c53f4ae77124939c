package recordops

import (
	"errors"
	"fmt"

	"millrace/lang/recordpath"
	"millrace/proc"
	"millrace/record"
)

const standard = "org.apache.nifi.processors.standard."

// services are the two that most of these processors use.
type services struct {
	reader *proc.Service[record.Reading]
	writer *proc.Service[record.Writing]
}

func declareReader(s *proc.Spec, oldName string) *proc.Service[record.Reading] {
	return proc.Use[record.Reading](s, "Record Reader").Was(oldName).Doc("Parses the input.")
}

func declareWriter(s *proc.Spec, oldName string) *proc.Service[record.Writing] {
	s.WritesRecords()
	return proc.Use[record.Writing](s, "Record Writer").Was(oldName).Doc("Writes the output.")
}

func declareServices(s *proc.Spec) services {
	return services{declareReader(s, "record-reader"), declareWriter(s, "record-writer")}
}

// declareFailure declares a failure that also gives its reason under NiFi's name for it.
func declareFailure(s *proc.Spec) {
	s.Failure("failure", "The input, unchanged.").AlsoWrites(s.Writes("record.error.message", "Why the FlowFile failed."))
}

// requireAdded makes the processor invalid without added properties.
func requireAdded(s *proc.Spec, count func() int, complaint string) {
	s.Validate(func() error {
		if count() == 0 {
			return errors.New(complaint)
		}
		return nil
	})
}

// A namedPath is a RecordPath, with the property that it comes from.
type namedPath struct {
	property string
	*recordpath.Path
}

func (p namedPath) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("under %q, %w", p.property, err)
}

func (p namedPath) eval(e *recordpath.Evaluator, row *record.Record) ([]*recordpath.Result, error) {
	results, err := e.Eval(p.Path, row)
	return results, p.blame(err)
}

func declarePaths(s *proc.Spec, doc string) *proc.PerFileProps[*recordpath.Path] {
	return proc.DynamicOf(s.Dynamic(doc), recordpath.Compile).PerFile()
}

func pathsFor(properties *proc.PerFileProps[*recordpath.Path], f *proc.File) ([]namedPath, error) {
	paths := make([]namedPath, properties.Len())
	for i, property := range properties.All() {
		path, err := property.For(f)
		if err != nil {
			return nil, err
		}
		paths[i] = namedPath{property.Name(), path}
	}
	return paths, nil
}
