package records

import (
	"io"

	"millrace/lang/charset"
	"millrace/proc"
	"millrace/record"
	"millrace/record/json"
	"millrace/record/yaml"
)

func init() { proc.RegisterService("org.apache.nifi.yaml.YamlTreeReader", yamlTreeReader) }

func yamlTreeReader(s *proc.Spec) proc.Enable[record.Reading] {
	s.Doc("Reads records from YAML mappings: one, a list of them, or one in each document.").Stable().Pure()
	s.Tags("yaml", "yml", "record", "reader", "parse")
	tree := declareTreeReading(s)
	dates := declareDateFormats(s)
	s.Migrate(func(properties map[string]string) { delete(properties, "Allow Comments") }) // YAML always does

	return enable[record.Reading](reading(func(src record.Source) (record.Reader, error) {
		opts, open, err := tree.forFile(src)
		if err != nil {
			return nil, err
		}
		opts.Formats = dates.get()
		budget := budgetOf(src)
		return json.NewTextReader(func() (io.Reader, error) {
			text, err := charset.Decode(open(), nil)
			return yaml.AsJSON(text, budget), err
		}, opts)
	}))
}
