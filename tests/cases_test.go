package tests

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"millrace/proc"
	"millrace/proc/proctest"
	"millrace/vfs"
)

// A behaviourCase is one line of a file in cases/, whose README gives the format.
type behaviourCase struct {
	Name     string
	Services map[string]component
	Steps    []component
	Input    []flowFile
	Files    map[string]flowFile
	Seconds  float64
	Expect   map[string]json.RawMessage
}

type component struct {
	Type           string
	Properties     map[string]*string
	Next           string
	AnnotationData string
}

type flowFile struct {
	Attributes map[string]*string
	Absent     []string
	Text       *string
	Base64     []byte
	JSON       *string
}

func (f flowFile) content() []byte {
	if f.Text != nil {
		return []byte(*f.Text)
	}
	return f.Base64
}

// TestCases runs every case whose types exist. With -v it says how many wait for others.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("cases/*.jsonl")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	total, waiting := 0, 0
	for _, path := range paths {
		cases := readCases(t, path)
		ready := slices.DeleteFunc(slices.Clone(cases), behaviourCase.waits)
		total, waiting = total+len(cases), waiting+len(cases)-len(ready)
		t.Run(strings.TrimSuffix(filepath.Base(path), ".jsonl"), func(t *testing.T) {
			for _, c := range ready {
				t.Run(c.Name, func(t *testing.T) {
					t.Parallel()
					c.run(t)
				})
			}
		})
	}
	t.Logf("cases: %d of %d run; %d wait for types that do not exist yet", total-waiting, total, waiting)
}

func readCases(t *testing.T, path string) (cases []behaviourCase) {
	data, err := os.ReadFile(path)
	must(t, err)
	for d := json.NewDecoder(bytes.NewReader(data)); d.More(); {
		var c behaviourCase
		must(t, d.Decode(&c))
		cases = append(cases, c)
	}
	return cases
}

func (c behaviourCase) waits() bool {
	return slices.ContainsFunc(slices.AppendSeq(slices.Clone(c.Steps), maps.Values(c.Services)), func(s component) bool { return proc.Lookup(s.Type) == nil })
}

const caseDir = "/scratch"

func (s component) add(f *proctest.Flow, name string) {
	properties := map[string]string{}
	for key, value := range s.Properties {
		if value != nil {
			properties[key] = strings.ReplaceAll(*value, "@DIR@", caseDir)
		}
	}
	f.Add(name, s.Type, properties)
	f.Annotate(name, s.AnnotationData)
}

func (c behaviourCase) build(t *testing.T) *proctest.Flow {
	f := proctest.New(t)
	must(t, vfs.MkdirAll(f.FS, caseDir, 0o755))
	for name, file := range c.Files {
		f.WriteFile(caseDir+"/"+name, file.content(), f.Now().Sub(time.Unix(1e9, 0)))
	}
	for label, service := range c.Services {
		service.add(f, label)
	}
	for i, step := range c.Steps {
		if step.add(f, stepName(i)); i > 0 {
			f.Connect(stepName(i-1), cmp.Or(c.Steps[i-1].Next, "success"), stepName(i))
		}
	}
	return f
}

func stepName(i int) string { return fmt.Sprint("step", i) }

// run takes each step by itself, until its queue is empty or its time is up.
func (c behaviourCase) run(t *testing.T) {
	f := c.build(t)
	problems := f.Problems("")
	if wantInvalid := string(c.Expect["invalid"]) == "true"; wantInvalid || problems != nil {
		if wantInvalid != (problems != nil) {
			t.Fatalf("problems: %q; want invalid: %v", problems, wantInvalid)
		}
		return
	}
	for i, in := range c.Input {
		attributes := map[string]string{"filename": fmt.Sprint("input-", i)}
		for key, value := range in.Attributes {
			attributes[key] = *value
		}
		f.Put(stepName(0), proctest.FlowFile{Attributes: attributes, Content: in.content()})
	}
	got, stays := map[string][]proctest.FlowFile{}, 0
	var logs []string
	for i := range c.Steps {
		name := stepName(i)
		if i == 0 && len(c.Input) == 0 {
			f.RunOnce(name)
		} else {
			f.Start(name)
			for waited := 0.0; waited < cmp.Or(c.Seconds, 8) && len(f.Queued(name)) > 0; waited += 0.5 {
				f.Advance(500 * time.Millisecond)
			}
		}
		stays, logs = stays+len(f.Queued(name)), append(logs, f.Logs(name)...)
		for relationship, files := range f.Outputs(name) {
			if i < len(c.Steps)-1 {
				relationship = fmt.Sprintf("%d:%s", i, relationship)
			}
			got[relationship] = files
		}
	}
	if c.compare(t, got, stays); t.Failed() {
		t.Logf("log: %q", logs)
	}
}

func (c behaviourCase) compare(t *testing.T, got map[string][]proctest.FlowFile, stays int) {
	if want := cmp.Or(string(c.Expect["stays"]), "0"); want != fmt.Sprint(stays) {
		t.Errorf("%d FlowFiles stay queued, want %s", stays, want)
	}
	for relationship, raw := range c.Expect {
		if relationship == "stays" {
			continue
		}
		var wanted []flowFile
		must(t, json.Unmarshal(raw, &wanted))
		for _, want := range wanted {
			i := slices.IndexFunc(got[relationship], func(f proctest.FlowFile) bool { return want.difference(f) == "" })
			if i >= 0 {
				got[relationship] = slices.Delete(got[relationship], i, i+1)
			} else if rest := got[relationship]; len(rest) > 0 {
				t.Errorf("%s: %s", relationship, want.difference(rest[0]))
				return
			} else {
				t.Errorf("%s: a FlowFile is missing", relationship)
			}
		}
	}
	for relationship, rest := range got {
		if len(rest) > 0 {
			t.Errorf("%s: %d FlowFiles too many, such as %.300q %q", relationship, len(rest), rest[0].Content, rest[0].Attributes)
		}
	}
}

func (f flowFile) difference(got proctest.FlowFile) (differences string) {
	if f.JSON != nil && !sameJSON(got.Content, []byte(*f.JSON)) {
		differences += fmt.Sprintf("\ncontent %.900s\n   want %.900s", got.Content, *f.JSON)
	} else if (f.Text != nil || f.Base64 != nil) && !bytes.Equal(got.Content, f.content()) {
		differences += fmt.Sprintf("\ncontent %.900q\n   want %.900q", got.Content, f.content())
	}
	for key, value := range f.Attributes {
		if have, ok := got.Attributes[key]; !ok {
			differences += fmt.Sprintf("\n%s is missing", key)
		} else if value != nil && have != *value {
			differences += fmt.Sprintf("\n%s is %q, want %q", key, have, *value)
		}
	}
	for _, key := range f.Absent {
		if _, ok := got.Attributes[key]; ok {
			differences += fmt.Sprintf("\n%s should be absent", key)
		}
	}
	return differences
}

// sameJSON compares by value and field order, with every digit, whatever the spacing and however a number is spelt.
func sameJSON(a, b []byte) bool {
	tokens := func(data []byte) (all []string) {
		for d := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true)); ; {
			token, err := d.ReadToken()
			if err != nil {
				return append(all, err.Error())
			}
			text := token.String()
			if number, ok := new(big.Rat).SetString(text); ok && token.Kind() == '0' {
				text = number.String()
			}
			all = append(all, token.Kind().String()+text)
		}
	}
	return slices.Equal(tokens(a), tokens(b))
}
