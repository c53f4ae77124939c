package attributes

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/lang/el"
	"millrace/lang/javaregex"
	"millrace/proc"
)

// A rule is one entry of UpdateAttribute's advanced editor.
type rule struct {
	name       string
	conditions []*el.Template
	actions
}

func (r *rule) holds(scope el.Scope) (bool, error) {
	for i, condition := range r.conditions {
		ok, err := condition.EvalBool(scope)
		if err != nil {
			return false, fmt.Errorf("Rule %q, condition %d: %w", r.name, i+1, err)
		}
		if !ok {
			return false, nil
		}
	}
	return true, nil
}

type rulesXML struct {
	Policy string    `xml:"flowFilePolicy"`
	Rules  []ruleXML `xml:"rules"`
}

type ruleXML struct {
	Name       string `xml:"name"`
	Conditions []struct {
		Expression string `xml:"expression"`
	} `xml:"conditions"`
	Actions []actionXML `xml:"actions"`
}

type actionXML struct {
	Attribute string  `xml:"attribute"`
	Value     *string `xml:"value"`
}

// parseRules reads annotation data. clones says that each rule which holds gets its own copy of the FlowFile.
func parseRules(text string, compile proc.Compiler) (rules []rule, clones bool, err error) {
	var doc rulesXML
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text is decoded already, whatever its declaration says.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if err := decoder.Decode(&doc); err != nil {
		return nil, false, fmt.Errorf("The rules in the annotation data cannot be read: %w", err)
	}
	var problems []error
	policy := strings.TrimSpace(doc.Policy)
	if policy != "" && policy != "USE_CLONE" && policy != "USE_ORIGINAL" {
		problems = append(problems, fmt.Errorf(`The rules' flowFilePolicy is %s, which is not "USE_CLONE" or "USE_ORIGINAL"`, proc.Quote(policy)))
	}
	for i, source := range doc.Rules {
		r, err := source.compile(compile)
		if err != nil {
			problems = append(problems, fmt.Errorf("Rule %d (%s): %w", i+1, proc.Quote(source.Name), err))
		}
		rules = append(rules, r)
	}
	return rules, policy != "USE_ORIGINAL", errors.Join(problems...)
}

func (x ruleXML) compile(compile proc.Compiler) (rule, error) {
	r := rule{name: x.Name}
	switch {
	case strings.TrimSpace(x.Name) == "":
		return r, errors.New("it has no name")
	case len(x.Conditions) == 0:
		return r, errors.New("it has no condition")
	case len(x.Actions) == 0:
		return r, errors.New("it has no action")
	}
	for i, c := range x.Conditions {
		if strings.TrimSpace(c.Expression) == "" {
			return r, fmt.Errorf("condition %d is empty", i+1)
		}
		condition, err := compile(strings.TrimSpace(c.Expression))
		if err == nil {
			err = condition.CheckBool()
		}
		if err != nil {
			return r, fmt.Errorf("the condition %s: %w", proc.Quote(c.Expression), err)
		}
		r.conditions = append(r.conditions, condition)
	}
	// As in NiFi, the name is evaluated like any other value.
	for _, a := range append(x.Actions, actionXML{matchedRuleAttribute, &x.Name}) {
		if err := r.addAction(a, compile); err != nil {
			return r, fmt.Errorf("the action on %s: %w", proc.Quote(a.Attribute), err)
		}
	}
	return r, nil
}

func (r *rule) addAction(a actionXML, compile proc.Compiler) error {
	if strings.TrimSpace(a.Attribute) == "" || a.Value == nil {
		return errors.New("it needs both an attribute and a value")
	}
	template, err := compile(*a.Value)
	if err != nil {
		return err
	}
	place := fmt.Sprintf("Rule %q, action on %q", r.name, a.Attribute)
	if a.Attribute != deleteProperty {
		r.override(actions{sets: []assignment{{a.Attribute, evaluator(place, template, asText)}}})
		return nil
	}
	r.deletes = evaluator(place, template, rememberLast(javaregex.Compile))
	if _, constant := template.Constant(); constant {
		_, err = r.deletes(nil)
	}
	return errors.Unwrap(err) // the caller names the place
}

func asText(text string) (string, error) { return text, nil }

func evaluator[T any](place string, template *el.Template, parse func(string) (T, error)) func(el.Scope) (T, error) {
	return func(scope el.Scope) (value T, err error) {
		text, err := template.Eval(scope)
		if err == nil {
			value, err = parse(text)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", place, err)
		}
		return value, err
	}
}
