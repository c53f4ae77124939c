package recordpath

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"millrace/lang/javastring"
	"millrace/record"
)

var textFunctions = []Function{
	{Name: "substring", Args: "text, start, end", MinArgs: 3, MaxArgs: 3, each: substring,
		Doc: "The text from start up to end, counted from 0. The end of the text is -1, one before that -2, and so on."},
	{Name: "substringBefore", Args: "text, mark", MinArgs: 2, MaxArgs: 2, each: before(bytes.Index),
		Doc: "The text before the first mark, or all of it if there is none."},
	{Name: "substringBeforeLast", Args: "text, mark", MinArgs: 2, MaxArgs: 2, each: before(bytes.LastIndex),
		Doc: "The text before the last mark, or all of it if there is none."},
	{Name: "substringAfter", Args: "text, mark", MinArgs: 2, MaxArgs: 2, each: after(bytes.Index),
		Doc: "The text after the first mark, or all of it if there is none."},
	{Name: "substringAfterLast", Args: "text, mark", MinArgs: 2, MaxArgs: 2, each: after(bytes.LastIndex),
		Doc: "The text after the last mark, or all of it if there is none."},
	{Name: "replace", Args: "text, old, new", MinArgs: 3, MaxArgs: 3, each: replace,
		Doc: "The text with new in place of each old."},
	{Name: "replaceRegex", Args: "text, pattern, new", MinArgs: 3, MaxArgs: 3, each: replaceRegex, takesPattern: true,
		Doc: "The text with new in place of each match of a Java regular expression. In new, $1 is the first group."},
	{Name: "toUpperCase", Args: "text", MinArgs: 1, MaxArgs: 1, each: recase(bytes.ToUpper, cases.Upper), seesNull: true,
		Doc: "The text in capitals. Null gives empty text."},
	{Name: "toLowerCase", Args: "text", MinArgs: 1, MaxArgs: 1, each: recase(bytes.ToLower, cases.Lower), seesNull: true,
		Doc: "The text in small letters. Null gives empty text."},
	{Name: "trim", Args: "text", MinArgs: 1, MaxArgs: 1, each: trim, seesNull: true,
		Doc: "The text without spaces and control characters at its ends. Null gives empty text."},
	{Name: "padLeft", Args: "text, length[, padding]", MinArgs: 2, MaxArgs: 3, each: pad(true), seesNull: true, gives: record.KindString,
		Doc: "The text with padding, by default an underscore, repeated before it up to the length."},
	{Name: "padRight", Args: "text, length[, padding]", MinArgs: 2, MaxArgs: 3, each: pad(false), seesNull: true, gives: record.KindString,
		Doc: "The text with padding, by default an underscore, repeated after it up to the length."},
	{Name: "concat", Args: "value, ...", MinArgs: 1, MaxArgs: Many, whole: concat,
		Doc: "All the values as one text. A null appears as the word null."},
	{Name: "join", Args: "separator, value, ...", MinArgs: 2, MaxArgs: Many, whole: join,
		Doc: "All the values, and the elements of those that are arrays, with the separator between them."},
	{Name: "fieldName", Args: "path", MinArgs: 1, MaxArgs: 1, each: fieldName, seesNull: true,
		Doc: "The name of each field that the path selects."},
}

// offset returns where the text's first n UTF-16 units end. It never splits a character.
func offset(text []byte, n int) int {
	end, _ := javastring.Offset(text, n)
	return end
}

func substring(c call, in *Result) record.Value {
	start, hasStart := c.intArg(1)
	end, hasEnd := c.intArg(2)
	text := c.text(in.Value)
	if start < 0 || end < 0 {
		n := javastring.Length(text) + 1
		start, end = fromEnd(start, n), fromEnd(end, n)
	}
	if !hasStart || !hasEnd || start < 0 || end <= start {
		return record.StringValue("")
	}
	return record.TextValue(text[offset(text, start):offset(text, end)])
}

func before(find func(text, mark []byte) int) func(call, *Result) record.Value {
	return cut(find, func(text []byte, start, _ int) []byte { return text[:start] })
}

func after(find func(text, mark []byte) int) func(call, *Result) record.Value {
	return cut(find, func(text []byte, _, end int) []byte { return text[end:] })
}

func cut(find func(text, mark []byte) int, side func(text []byte, start, end int) []byte) func(call, *Result) record.Value {
	return func(c call, in *Result) record.Value {
		mark, _ := c.textArg(1)
		text := c.text(in.Value)
		if i := find(text, mark); i >= 0 && len(mark) > 0 {
			return record.TextValue(side(text, i, i+len(mark)))
		}
		return in.Value
	}
}

func replace(c call, in *Result) record.Value {
	old, hasOld := c.textArg(1)
	with, hasNew := c.textArg(2)
	text := c.text(in.Value)
	if !hasOld || !hasNew || !c.hasRoom(len(text)+bytes.Count(text, old)*(len(with)-len(old))) {
		return in.Value
	}
	return record.TextValue(c.own(bytes.ReplaceAll(text, old, with)))
}

func replaceRegex(c call, in *Result) record.Value {
	re := c.pattern()
	with, ok := c.textArg(2)
	if re == nil || !ok {
		return in.Value
	}
	text, err := re.Replace(string(c.text(in.Value)), string(with), -1, MaxText)
	if err != nil {
		return c.refuse("%w", err)
	}
	return c.ownString(text)
}

func (e *Evaluator) ownString(s string) record.Value {
	return record.TextValue(e.own(record.StringValue(s).Bytes()))
}

func (e *Evaluator) textOrEmpty(v record.Value) []byte {
	if v.IsNull() {
		return nil
	}
	return e.text(v)
}

// recase needs a Caser beyond ASCII, where one letter can become two.
func recase(ascii func([]byte) []byte, caser func(language.Tag, ...cases.Option) cases.Caser) func(call, *Result) record.Value {
	return func(c call, in *Result) record.Value {
		text := c.textOrEmpty(in.Value)
		if utf8.RuneCount(text) == len(text) {
			return record.TextValue(c.own(ascii(text)))
		}
		return record.TextValue(c.own(caser(language.Und).Bytes(text)))
	}
}

func trim(c call, in *Result) record.Value {
	return record.TextValue(javastring.Trim(c.textOrEmpty(in.Value)))
}

func pad(left bool) func(call, *Result) record.Value {
	underscore := []byte("_")
	return func(c call, in *Result) record.Value {
		length, ok := c.intArg(1)
		if !ok {
			return record.StringValue("")
		}
		unit, _ := c.textArg(2)
		if len(unit) == 0 {
			unit = underscore
		}
		text, unitLength := c.text(in.Value), javastring.Length(unit)
		lacking := max(0, length-javastring.Length(text))
		if in.Value.IsNull() || !c.hasRoom(lacking/unitLength*len(unit)) {
			return in.Value
		}
		return c.build(func(dst []byte) []byte {
			if !left {
				dst = append(dst, text...)
			}
			for range lacking / unitLength {
				dst = append(dst, unit...)
			}
			if dst = append(dst, unit[:offset(unit, lacking%unitLength)]...); left {
				dst = append(dst, text...)
			}
			return dst
		})
	}
}

// gather pushes the results of the arguments from the i'th on, and returns them.
func (c call) gather(i int) []*Result {
	start := len(c.stack)
	for _, arg := range c.expr.args[i:] {
		arg.eval(c.Evaluator, c.current)
	}
	return c.stack[start:]
}

func concat(c call) {
	m := c.mark()
	parts := c.gather(0)
	text := c.build(func(dst []byte) []byte {
		for i := 0; i < len(parts) && c.hasRoom(len(dst)); i++ {
			dst = c.AppendText(dst, parts[i].Value)
		}
		return dst
	})
	c.release(m)
	c.give(text)
}

func join(c call) {
	separator, _ := c.textArg(0)
	m := c.mark()
	parts := c.gather(1)
	text := c.build(func(dst []byte) []byte {
		for _, part := range parts {
			dst = c.appendJoined(dst, part.Value, separator)
		}
		return bytes.TrimSuffix(dst, separator)
	})
	c.release(m)
	c.give(text)
}

// appendJoined appends v, or else its elements, each followed by the separator.
func (e *Evaluator) appendJoined(dst []byte, v record.Value, separator []byte) []byte {
	if v.Kind() != record.KindArray && e.hasRoom(len(dst)) {
		return append(e.AppendText(dst, v), separator...)
	}
	for _, elem := range v.Elems() {
		dst = e.appendJoined(dst, elem, separator)
	}
	return dst
}

func fieldName(_ call, in *Result) record.Value { return record.StringValue(in.Name) }
