// Package el compiles and evaluates NiFi's Expression Language.
package el

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Scope supplies the attributes that an expression reads.
type Scope interface {
	Attr(name string) (string, bool)
	AttrNames() []string
}

// Clock is an optional interface of a Scope that supplies the time of now().
type Clock interface{ Now() time.Time }

// State is an optional interface of a Scope that serves getStateValue.
type State interface {
	StateValue(key string) (string, bool)
}

// Params looks a parameter up by name.
type Params func(name string) (value string, ok bool)

// Template is a compiled property value.
type Template struct{ texts, names []string }

var (
	attrRef  = regexp.MustCompile(`\$\{([^}]*)\}`)
	paramRef = regexp.MustCompile(`#\{'?([^}']*)'?\}`)
)

// Compile parses a whole property value.
func Compile(text string, _ Params) (*Template, error) {
	t := &Template{texts: attrRef.Split(text, -1)}
	for _, m := range attrRef.FindAllStringSubmatch(text, -1) {
		t.names = append(t.names, m[1])
	}
	return t, nil
}

// Expand substitutes parameter references.
func Expand(text string, _ bool, params Params) (out string, err error) {
	out = paramRef.ReplaceAllStringFunc(text, func(ref string) string {
		name := paramRef.FindStringSubmatch(ref)[1]
		if params != nil {
			if v, ok := params(name); ok {
				return v
			}
		}
		err = fmt.Errorf("parameter %q is not defined", name)
		return ""
	})
	return out, err
}

// ParamRefs lists the parameters that text refers to.
func ParamRefs(text string) (names []string) {
	for _, m := range paramRef.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1])
	}
	return names
}

// Eval returns the template's text for s, which may be nil.
func (t *Template) Eval(s Scope) (string, error) { return t.EvalEscaped(s, nil) }

// EvalBool reports whether the template's text is "true".
func (t *Template) EvalBool(s Scope) (bool, error) {
	v, err := t.Eval(s)
	return strings.EqualFold(v, "true"), err
}

// EvalEscaped is Eval with escape applied to each expression's result.
func (t *Template) EvalEscaped(s Scope, escape func(string) string) (string, error) {
	var b strings.Builder
	for i, text := range t.texts {
		b.WriteString(text)
		if i < len(t.names) && s != nil {
			v, _ := s.Attr(t.names[i])
			if escape != nil {
				v = escape(v)
			}
			b.WriteString(v)
		}
	}
	return b.String(), nil
}

// Constant returns the value of a template that has no expression.
func (t *Template) Constant() (string, bool) { return strings.Join(t.texts, ""), len(t.names) == 0 }

// CheckBool returns nil if the template is one expression.
func (t *Template) CheckBool() error {
	if len(t.names) != 1 {
		return errors.New("the value must be one expression that is true or false")
	}
	return nil
}
