package recordops

import (
	"cmp"

	"millrace/components/internal/lazyset"
	"millrace/components/records"
	"millrace/lang/el"
	"millrace/lang/javastring"
	"millrace/proc"
	"millrace/record"
)

func init() { proc.Register(standard+"ValidateRecord", validateRecord) }

// keeping is a FlowFile that is read with its misfits.
type keeping struct {
	*proc.File
	keep record.Keep
}

func (k keeping) Keeping() record.Keep { return k.keep }

type validation struct {
	services
	forInvalid            *proc.Service[record.Writing]
	schema                func(el.Scope) (*record.Schema, error)
	extra, strict, coerce *proc.Prop[bool]
	attribute             *proc.PerFile[string]
	length                *proc.PerFile[int]
	valid, invalid        *proc.Rel
}

func validateRecord(s *proc.Spec) proc.Run {
	s.Doc("Sorts records by whether they fit a schema.\n\n" +
		"JSON and CSV writers write the records as they came, with any extra fields. Other writers use the schema checked against " +
		"for valid records, and the reader's for invalid ones. An input with no records gives no output.").Stable().Pure()
	s.Tags("check", "schema", "quality", "reject")
	v := &validation{services: declareServices(s)}
	v.forInvalid = proc.Use[record.Writing](s, "Record Writer for Invalid Records").Was("invalid-record-writer").Optional().
		Doc(`Writes the invalid records, where "Record Writer" has a format that cannot hold them, such as Avro.`)
	v.schema = records.DeclareSchemaOrReaders(s)
	v.extra = s.Bool("Allow Extra Fields").Was("allow-extra-fields").Default("true").Doc("Accept fields that the schema lacks.")
	v.strict = s.Bool("Strict Type Checking").Was("strict-type-checking").Default("true").
		Doc(`Require each value to have its field's type. Otherwise it is enough that it converts without loss, as "3" does to an int.`)
	v.coerce = s.Bool("Force Types From Reader Schema").Was("coerce-types").Default("false").
		Doc("Have the reader convert values to its schema first. One that it cannot convert then fails the whole FlowFile.")
	v.attribute = s.String("Validation Details Attribute Name").Was("validation-details-attribute-name").Optional().
		Doc("The attribute that lists the fields at fault, on the invalid records' FlowFile.").PerFile()
	v.length = s.Int("Maximum Validation Details Length").Was("maximum-validation-details-length").Default("1024").Optional().
		Check(proc.AtLeast(1)).Doc("The most characters of that list.").PerFile()
	v.valid = s.Rel("valid", "The records that fit.")
	v.invalid = s.Rel("invalid", "The records that do not.")
	s.Failure("failure", "The input, unchanged, if it cannot be parsed or written.")
	return proc.Each(v.run)
}

func (v *validation) run(c *proc.Ctx, f *proc.File) error {
	src := keeping{f, record.KeepAll}
	if v.coerce.Get() {
		src.keep = record.KeepExtras
	}
	schema, err := v.schema(f)
	if err != nil {
		return err
	}
	in, err := open(v.reader, src)
	if err != nil {
		return err
	}
	defer in.Close()
	schema = cmp.Or(schema, in.Schema())
	good := &lazyset.Set{Parent: f, To: v.valid, Writer: v.writer, Schema: schema}
	bad := &lazyset.Set{Parent: f, To: v.invalid, Writer: v.writer, Schema: in.Schema()}
	if v.forInvalid.IsSet() {
		bad.Writer = v.forInvalid
	}
	check := &checker{strict: v.strict.Get(), allowExtra: v.extra.Get()}
	err = in.eachRow(c, func(row []record.Record) error {
		if check.record(record.RecordValue(&row[0]), schema) {
			return good.Write(row)
		}
		return bad.Write(row)
	})
	if err == nil && bad.File() != nil {
		err = v.explain(f, bad.File(), check)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(good.Close(), bad.Close()); err != nil {
		return err
	}
	c.Count("Records Validated", in.count)
	c.Count("Records Found Valid", good.Count())
	c.Count("Records Found Invalid", bad.Count())
	f.Drop()
	return nil
}

func (v *validation) explain(f, invalid *proc.File, check *checker) error {
	name, err := v.attribute.For(f)
	if name == "" {
		return err
	}
	most, err := v.length.For(f)
	details := check.details()
	invalid.Set(name, javastring.Slice(details, 0, min(most, javastring.Length(details))))
	return err
}
