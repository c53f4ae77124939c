package jolt

import (
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"millrace/lang/javaregex"
	"millrace/lang/javastring"
	"millrace/lang/jsontree"
	"millrace/lang/unwind"
)

// text prints a value as Java does, a list as [a, b] and an object as {a=1, b=2}, and charges for it.
func (r *run) text(v *value) string {
	var out strings.Builder
	r.print(&out, v, 0)
	return out.String()
}

func (r *run) print(out *strings.Builder, v *value, depth int) {
	if r.descend(depth, len(v.Text)+4); !v.IsContainer() {
		out.WriteString(v.String())
		return
	}
	brackets := "[]"
	if v.Kind == jsontree.Object {
		brackets = "{}"
	}
	out.WriteByte(brackets[0])
	for i, item := range v.Items {
		if i > 0 {
			out.WriteString(", ")
		}
		if v.Kind == jsontree.Object {
			r.charge(len(v.Keys[i]))
			out.WriteString(v.Keys[i] + "=")
		}
		r.print(out, item, depth+1)
	}
	out.WriteByte(brackets[1])
}

func onText(change func(string) string) func(*run, *value) *value {
	return func(r *run, v *value) *value {
		if v.Kind != jsontree.String {
			return nil
		}
		r.charge(len(v.Text))
		return jsontree.NewString(change(v.Text))
	}
}

func concat(r *run, items []*value) *value { return join(r, jsontree.NewString(""), items) }

// join leaves out nulls and empty strings. As in Jolt, if the last item is one, the result ends with the separator.
func join(r *run, separator *value, items []*value) *value {
	var out strings.Builder
	for i, item := range items {
		if isNull(item) || item.Kind == jsontree.String && item.Text == "" {
			continue
		}
		if r.print(&out, item, 0); i < len(items)-1 {
			r.charge(len(separator.Text))
			out.WriteString(separator.Text)
		}
	}
	return jsontree.NewString(out.String())
}

// separators holds compiled patterns, and nil for one that does not compile.
var separators, _ = lru.New[string, *javaregex.Regexp](64) // only a size of 0 fails

func split(r *run, args []*value) *value {
	pattern, texts := lead(jsontree.String, args)
	if pattern == nil {
		return nil
	}
	re, known := separators.Get(pattern.Text)
	if !known {
		re, _ = javaregex.Compile(pattern.Text)
		separators.Add(pattern.Text, re)
	}
	if re == nil {
		return nil
	}
	return r.each(texts, func(r *run, v *value) *value {
		if v.Kind != jsontree.String {
			return nil
		}
		parts, err := re.Split(v.Text, 0)
		if err != nil {
			unwind.Fail("split at %.100q: %w", pattern.Text, err)
		}
		r.charge(len(parts) * jsontree.ValueCost)
		list := jsontree.NewArray()
		for _, part := range parts {
			list.Items = append(list.Items, jsontree.NewString(part))
		}
		return list
	})
}

func substring(_ *run, args []*value) *value {
	if len(args) != 3 || args[0].Kind != jsontree.String {
		return nil
	}
	from, okFrom := asInt(args[1])
	to, okTo := asInt(args[2])
	if !okFrom || !okTo || from < 0 || from >= to || to > javastring.Length(args[0].Text) {
		return nil
	}
	return jsontree.NewString(javastring.Slice(args[0].Text, from, to))
}

func pad(left bool) func(*run, *value, []*value) *value {
	const widest = 500
	return func(r *run, text *value, args []*value) *value {
		if len(args) < 2 || args[1].Kind != jsontree.String || javastring.Length(args[1].Text) != 1 {
			return nil
		}
		width, ok := asInt(args[0])
		if !ok || width <= 0 || width > widest {
			return nil
		}
		r.charge(width)
		filling := strings.Repeat(args[1].Text, max(width-javastring.Length(text.Text), 0))
		if left {
			return jsontree.NewString(filling + text.Text)
		}
		return jsontree.NewString(text.Text + filling)
	}
}
