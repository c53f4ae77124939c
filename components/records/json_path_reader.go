package records

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"millrace/lang/jsonpath"
	"millrace/lang/jsontree"
	"millrace/lang/memory"
	"millrace/proc"
	"millrace/record"
	"millrace/record/json"
)

func init() { proc.RegisterService("org.apache.nifi.json.JsonPathReader", jsonPathReader) }

func jsonPathReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Makes a record of each JSON object, with a field for each JSON path. A path that selects nothing gives null.").Stable().Pure()
	s.Tags("json", "jsonpath", "record", "reader", "parse")
	access := declareSchemaAccess(s, schemaInferred, schemaByName, schemaByText, schemaByReference, schemaInferred)
	maxString := declareMaxString(s)
	lenient := declareLeniency(s)
	dates := declareDateFormats(s)
	paths := proc.DynamicOf(s.Dynamic("A field's name, and the JSON path of its value within each object."), jsonpath.Compile)
	s.Validate(func() error {
		if paths.Len() == 0 {
			return errors.New("Add a property for each field, with a JSON path such as $.id")
		}
		return nil
	})

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		schema, open, err := access.forReading(src)
		if err != nil {
			return nil, err
		}
		selection := pathSelection{paths: paths, budget: budgetOf(src)}
		return json.NewReader(open, json.ReadOptions{
			Schema: schema, Formats: dates.get(), Lenient: lenient(), MaxString: maxString(), Reshape: selection.of, Keep: record.Keeping(src),
		})
	}))
}

// pathSelection turns an object into one that has what each path selects.
type pathSelection struct {
	paths  *proc.Props[*jsonpath.Path]
	budget *memory.Budget
	out    []byte
}

func (p *pathSelection) of(object []byte) ([]byte, error) {
	p.budget.Forget()
	doc, err := jsontree.ParseAll(string(object), jsontree.Options{Budget: p.budget})
	if err != nil {
		return nil, err
	}
	selected := jsontree.NewObject()
	for name, path := range p.paths.All() {
		v, err := path.Get(doc)
		if errors.Is(err, jsonpath.ErrNotFound) {
			v = jsontree.NewNull()
		} else if err != nil {
			return nil, record.InField(name, fmt.Errorf("%v: %w", path, err))
		}
		selected.Put(name, v)
	}
	p.out = p.out[:0]
	err = p.append(selected)
	return p.out, err
}

// append keeps the spelling of numbers, which the tree's own formats do not.
func (p *pathSelection) append(v *jsontree.Value) (err error) {
	if len(p.out) > json.MaxRecordText {
		return errors.New("the paths select more than " + strconv.Itoa(json.MaxRecordText>>20) + " MB from one object")
	}
	switch v.Kind {
	case jsontree.Number:
		p.out = append(p.out, v.Text...)
	case jsontree.Array:
		return p.appendItems(v, "[]")
	case jsontree.Object:
		return p.appendItems(v, "{}")
	default:
		p.out = v.AppendJSON(p.out)
	}
	return p.budget.Charge(len(v.Text))
}

func (p *pathSelection) appendItems(v *jsontree.Value, brackets string) error {
	p.out = append(p.out, brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			p.out = append(p.out, ',')
		}
		if v.Kind == jsontree.Object {
			p.out, _ = jsontext.AppendQuote(p.out, v.Keys[i]) // a parsed key is valid
			p.out = append(p.out, ':')
		}
		if err := p.append(item); err != nil {
			return err
		}
	}
	p.out = append(p.out, brackets[1])
	return nil
}
