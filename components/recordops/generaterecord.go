package recordops

import (
	"cmp"
	"errors"

	"millrace/components/recordops/fake"
	"millrace/proc"
	"millrace/record"
	"millrace/record/avroschema"
)

func init() { proc.Register(standard+"GenerateRecord", generateRecord) }

func generateRecord(s *proc.Spec) proc.Run {
	s.Doc("Makes FlowFiles of random records, to try a flow with.\n\n" +
		"Their fields come from one of a schema, a predefined schema and added properties. An added property may be " + fake.KindList() + ".").Stable().Pure()
	s.Tags("fake", "random", "test", "mock", "sample")
	writer := declareWriter(s, "record-writer")
	count := s.Int("Number of Records").Was("number-of-records").Default("100").Env().Check(proc.AtLeast(1)).Doc("How many records each FlowFile has.")
	nullable := s.Bool("Nullable Fields").Was("nullable-fields").Default("true").Doc("Let the fields be null. A schema's text says that for itself.")
	nulls := s.Int("Null Value Percentage").Was("null-percentage").Default("0").Env().Check(proc.AtLeast(0)).Check(proc.AtMost(100)).When(nullable.Is("true")).
		Doc("The chance that a value which may be null is.")
	text := proc.Parsed(s, "Schema Text", func(text string) (*record.Schema, error) { return avroschema.Parse(text, true) }).Was("schema-text").Optional().Env().
		Doc("An Avro schema, whose fields get any values of their types.")
	predefined := s.Enum("Predefined Schema", fake.PredefinedNames()...).Optional().Doc("A ready schema, whose fields get plausible values.")
	added := proc.DynamicOf(s.Dynamic("A field's name, and the kind of its values, such as `Name.fullName`."), fake.ParseKind)
	success := s.Rel("success", "Every FlowFile.")

	var model fake.Model
	s.Validate(func() error {
		var models []fake.Model
		if text.IsSet() {
			models = append(models, fake.OfSchema(text.Get()))
		}
		if predefined.IsSet() {
			models = append(models, fake.Predefined(predefined.Get(), nullable.Get()))
		}
		if added.Len() > 0 {
			models = append(models, fake.OfKinds(added.All(), nullable.Get()))
		}
		if len(models) != 1 {
			return errors.New(`The fields must come from exactly one of "Schema Text", "Predefined Schema" and added properties`)
		}
		model = models[0]
		return nil
	})

	return proc.Source(func(c *proc.Ctx, out *proc.Out) error {
		f := out.New()
		schema, err := writer.Get().Schema(f, model.Schema)
		if err != nil {
			return writer.Blame(err)
		}
		set, err := proc.NewRecordSet(f, success, writer, schema, f)
		if err != nil {
			return err
		}
		g := fake.NewGenerator(c.Now(), nulls.Get())
		for range count.Get() {
			row, err := g.Record(model)
			if err == nil {
				err = set.Write([]record.Record{*row})
			}
			if err = cmp.Or(err, c.Context().Err()); err != nil {
				return err
			}
		}
		c.Count("Records Processed", set.Count())
		return set.Close()
	})
}
