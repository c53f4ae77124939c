package records

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/record"
)

func init() {
	proc.RegisterService("org.apache.nifi.lookup.ReaderLookup", readerLookup)
	proc.RegisterService("org.apache.nifi.lookup.RecordSetWriterLookup", writerLookup)
}

func readerLookup(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Picks one of several record readers for each FlowFile.")
	pick := declarePick[record.Reading](s, "reader", "${recordreader.name}")
	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		picked, err := pick(src)
		if err != nil {
			return nil, err
		}
		return picked.NewReader(src)
	}))
}

func writerLookup(s *proc.Spec) proc.Enable[record.Writing] {
	s.Doc("Picks one of several record writers for each FlowFile.")
	return enable[record.Writing](pickedWriting(declarePick[record.Writing](s, "writer", "${recordsetwriter.name}")))
}

// declarePick declares services by name, and returns the function that finds a FlowFile's.
func declarePick[T any](s *proc.Spec, what, byDefault string) func(el.Scope) (T, error) {
	s.Stable().Pure().Tags("record", what, "lookup", "choose")
	choice := s.String("Service to Use").Default(byDefault).Doc("The name of one of the added properties.").PerFile()
	services := proc.UseEach[T](s.Dynamic("A name, and the " + what + " that it stands for."))
	find := func(name string) (*proc.Service[T], error) {
		var names []string
		for _, service := range services.All() {
			if service.Name() == name {
				return service, nil
			}
			names = append(names, service.Name())
		}
		return nil, fmt.Errorf("%q is %s, and the %ss are named %s", choice.Name(), proc.Quote(name), what, strings.Join(names, ", "))
	}
	s.Validate(func() (err error) {
		if len(services.All()) == 0 {
			return errors.New("Add a property for each " + what + " to pick from")
		}
		if name, constant := choice.Constant(); constant {
			_, err = find(name)
		}
		return err
	})
	return func(attrs el.Scope) (none T, _ error) {
		name, err := choice.For(attrs)
		if err != nil {
			return none, err
		}
		service, err := find(name)
		if err != nil {
			return none, err
		}
		return service.Get(), nil
	}
}

type pickedWriting func(el.Scope) (record.Writing, error)

func (pick pickedWriting) Schema(attrs el.Scope, read *record.Schema) (*record.Schema, error) {
	picked, err := pick(attrs)
	if err != nil {
		return nil, err
	}
	return picked.Schema(attrs, read)
}

func (pick pickedWriting) NewWriter(dst io.Writer, schema *record.Schema, attrs el.Scope) (record.Writer, error) {
	picked, err := pick(attrs)
	if err != nil {
		return nil, err
	}
	return picked.NewWriter(dst, schema, attrs)
}
