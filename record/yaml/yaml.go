// Package yaml turns YAML into JSON, a document at a time, so that the JSON reader can make records of it.
package yaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"millrace/lang/memory"
	"millrace/record"
)

// MaxDocument is the most text that one document may have.
const MaxDocument = 16 << 20

const (
	costPerByte  = 40  // about what the parser's tree takes
	maxExpansion = 100 // how many times longer than its text aliases may make a document, beyond a first megabyte
)

// AsJSON returns each document of src as a JSON value. A value is on the line that it had, so messages lead to it.
func AsJSON(src io.Reader, budget *memory.Budget) io.Reader {
	t := &translator{in: meter{Reader: src, budget: budget}, line: 1}
	t.decoder = yaml.NewDecoder(&t.in)
	return t
}

// meter counts the text of the current document.
type meter struct {
	io.Reader
	budget *memory.Budget
	read   int
	err    error // which the parser would reduce to text
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.read += n; m.read > MaxDocument {
		err = fmt.Errorf("a YAML document is larger than %d MB. Put --- between its records", MaxDocument>>20)
	} else if err == nil {
		err = m.budget.Charge(n * costPerByte)
	}
	if !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

type translator struct {
	in      meter
	decoder *yaml.Decoder
	out     bytes.Buffer
	line    int
	steps   int
	err     error
}

func (t *translator) Read(p []byte) (int, error) {
	for t.out.Len() == 0 && t.err == nil {
		if t.err = t.document(); t.err != nil {
			t.out.Reset()
		}
	}
	if t.out.Len() == 0 {
		return 0, t.err
	}
	return t.out.Read(p)
}

func (t *translator) document() error {
	t.in.read, t.steps = 0, 0
	t.in.budget.Forget()
	var document yaml.Node
	switch err := t.decoder.Decode(&document); {
	case t.in.err != nil:
		return t.in.err
	case errors.Is(err, io.EOF):
		return io.EOF
	case err != nil:
		return errors.New("it is not YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
	}
	for _, root := range document.Content {
		if err := t.value(root, 0); err != nil {
			return err
		}
	}
	return t.out.WriteByte(' ')
}

// visit moves to a node's line, checks the limits, and follows an alias.
func (t *translator) visit(n *yaml.Node, depth int) (*yaml.Node, error) {
	for ; t.line < n.Line; t.line++ {
		t.out.WriteByte('\n')
	}
	if t.steps++; depth >= record.MaxDepth || t.out.Len()+t.steps > min(1<<20+maxExpansion*t.in.read, 8*MaxDocument) {
		return nil, record.At(t.line, 0, errors.New("the YAML nests too deep, or its aliases repeat too much"))
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, t.in.budget.Charge(len(n.Alias.Value) + 16*len(n.Alias.Content))
	}
	return n, nil
}

func (t *translator) value(n *yaml.Node, depth int) (err error) {
	if n, err = t.visit(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.MappingNode:
		t.out.WriteByte('{')
		err = t.members(n, depth)
		t.end('}')
	case yaml.SequenceNode:
		t.out.WriteByte('[')
		for i := 0; i < len(n.Content) && err == nil; i++ {
			err = t.value(n.Content[i], depth+1)
			t.out.WriteByte(',')
		}
		t.end(']')
	default:
		if literal := plainLiteral(n); literal != "" {
			t.out.WriteString(literal)
		} else {
			err = t.quote(n.Value)
		}
	}
	return err
}

// end closes a container, in which a comma follows every item.
func (t *translator) end(bracket byte) {
	if text := t.out.Bytes(); text[len(text)-1] == ',' {
		t.out.Truncate(len(text) - 1)
	}
	t.out.WriteByte(bracket)
}

func (t *translator) quote(text string) error {
	quoted, err := jsontext.AppendQuote(t.out.AvailableBuffer(), text)
	t.out.Write(quoted)
	return err
}

// members writes what << merges first, since of two members with one name the JSON reader keeps the last.
func (t *translator) members(n *yaml.Node, depth int) error {
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			if err := t.merge(pair[1], depth+1); err != nil {
				return err
			}
		}
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Tag == "!!merge" {
			continue
		}
		key, err := t.visit(pair[0], depth)
		if err != nil {
			return err
		} else if key.Kind != yaml.ScalarNode {
			return record.At(pair[0].Line, 0, errors.New("a list or a mapping cannot be the name of a field"))
		}
		if err := errors.Join(t.quote(key.Value), t.out.WriteByte(':'), t.value(pair[1], depth+1)); err != nil {
			return err
		}
		t.out.WriteByte(',')
	}
	return nil
}

func (t *translator) merge(n *yaml.Node, depth int) (err error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if _, err = t.visit(&yaml.Node{}, depth); err != nil { // with no line, since the members before it are yet to come
		return err
	}
	switch n.Kind {
	case yaml.MappingNode:
		return t.members(n, depth)
	case yaml.SequenceNode:
		for i := len(n.Content) - 1; i >= 0 && err == nil; i-- {
			err = t.merge(n.Content[i], depth+1)
		}
		return err
	}
	return record.At(n.Line, 0, errors.New("<< can merge only mappings"))
}

var words = func() map[string]string {
	words := map[string]string{"": "null", "~": "null"}
	for literal, spellings := range map[string]string{"null": "null", "true": "true yes on", "false": "false no off"} {
		for word := range strings.FieldsSeq(spellings) {
			words[word], words[strings.ToUpper(word)], words[strings.ToUpper(word[:1])+word[1:]] = literal, literal, literal
		}
	}
	return words
}()

var (
	decimal = regexp.MustCompile(`^-?((0|[1-9][0-9_]*)(\.[0-9][0-9_]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)
	based   = regexp.MustCompile(`^-?0(x[0-9a-fA-F]{1,64}|o[0-7]{1,64}|b[01]{1,256})$`)
)

// plainLiteral returns the JSON of a scalar that is not a string, and otherwise "". Codes such as 00731 and +4420 are strings.
func plainLiteral(n *yaml.Node) string {
	if tagged := n.Style&yaml.TaggedStyle != 0; tagged && n.Tag == "!!str" || !tagged && n.Style != 0 {
		return ""
	}
	text := n.Value
	if literal, ok := words[text]; ok || text[0] > '9' {
		return literal
	}
	if based.MatchString(text) {
		number, _ := new(big.Int).SetString(text, 0)
		return number.String()
	}
	if !decimal.MatchString(text) {
		return ""
	}
	if digits := strings.TrimPrefix(text, "-"); digits[0] == '.' {
		text = strings.Replace(text, ".", "0.", 1)
	}
	return strings.ReplaceAll(text, "_", "")
}
