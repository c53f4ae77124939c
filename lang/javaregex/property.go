package javaregex

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

var (
	anyChar         = set{{0, unicode.MaxRune}}
	asciiWord       = spans("09AZ__az")
	lineEnds        = spans("\n\n\r\r\u0085\u0085\u2028\u2029")
	verticalSpace   = spans("\n\r\u0085\u0085\u2028\u2029")
	horizontalSpace = spans("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")
)

// posixClasses are ASCII, unless the flag UnicodeClasses puts their namesakes in unicodeProperty in their place.
var posixClasses = map[string]string{
	"Lower": "az", "Upper": "AZ", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz", "Punct": "!/:@[`{~", "Graph": "!~",
	"Print": " ~", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f", "XDigit": "09AFaf", "Space": "\t\r  ",
}

// javaClasses maps the tests of java.lang.Character to the Unicode properties that equal them.
var javaClasses = map[string]string{
	"javaLowerCase": "LOWER", "javaUpperCase": "UPPER", "javaTitleCase": "TITLECASE", "javaAlphabetic": "ALPHA",
	"javaIdeographic": "IDEOGRAPHIC", "javaDigit": "DIGIT", "javaDefined": "ASSIGNED", "javaLetter": "LETTER", "javaISOControl": "CNTRL",
}

// property resolves the name in \p{name}, or returns nil.
func property(name string, flags Flags) set {
	folded := flags&CaseInsensitive != 0
	if key, value, ok := strings.Cut(name, "="); ok {
		switch strings.ToLower(key) {
		case "sc", "script":
			return script(value)
		case "blk", "block":
			return blocks()[looseName(value)]
		case "gc", "general_category":
			return category(value, folded)
		}
		return nil
	}
	if rest, ok := strings.CutPrefix(name, "In"); ok {
		return blocks()[looseName(rest)]
	}
	if rest, ok := strings.CutPrefix(name, "Is"); ok {
		if s := unicodeProperty(strings.ToUpper(rest), folded); s != nil {
			return s
		}
		if s := category(rest, folded); s != nil {
			return s
		}
		return script(rest)
	}
	if _, ok := posixClasses[name]; ok && flags&UnicodeClasses != 0 {
		return unicodeProperty(strings.ToUpper(name), folded)
	}
	return category(name, folded)
}

func category(name string, folded bool) set {
	if folded && (name == "Lower" || name == "Upper") {
		name = "Alpha"
	} else if folded && (name == "Lu" || name == "Ll" || name == "Lt") {
		name = "LC"
	}
	if pairs, ok := posixClasses[name]; ok {
		return spans(pairs)
	}
	if alias, ok := javaClasses[name]; ok {
		return unicodeProperty(alias, folded)
	}
	if table := unicode.Categories[name]; table != nil {
		return fromTables(table)
	}
	ignorable := func() set { return union(spans("\x00\x08\x0e\x1b\x7f\u009f"), fromTables(unicode.Cf)) }
	switch name {
	case "ASCII":
		return spans("\x00\x7f")
	case "L1":
		return spans("\x00ÿ")
	case "all":
		return anyChar
	case "LD", "javaLetterOrDigit":
		return fromTables(unicode.L, unicode.Nd)
	case "javaSpaceChar":
		return fromTables(unicode.Z)
	case "javaWhitespace":
		return union(fromTables(unicode.Z), spans("\t\r\x1c\x1f")).minus(spans("\u00a0\u00a0\u2007\u2007\u202f\u202f"))
	case "javaIdentifierIgnorable":
		return ignorable()
	case "javaJavaIdentifierStart":
		return fromTables(unicode.L, unicode.Nl, unicode.Sc, unicode.Pc)
	case "javaJavaIdentifierPart":
		return union(ignorable(), fromTables(unicode.L, unicode.Nl, unicode.Sc, unicode.Pc, unicode.Nd, unicode.Mc, unicode.Mn))
	case "javaUnicodeIdentifierStart":
		return fromTables(unicode.L, unicode.Nl, unicode.Other_ID_Start)
	case "javaUnicodeIdentifierPart":
		return union(ignorable(), fromTables(unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Other_ID_Continue, unicode.Pc, unicode.Nd, unicode.Mc, unicode.Mn))
	}
	return nil
}

func unicodeProperty(name string, folded bool) set {
	switch name = strings.ReplaceAll(name, "_", ""); name {
	case "LOWER", "LOWERCASE", "UPPER", "UPPERCASE", "TITLECASE":
		switch {
		case folded:
			return fromTables(unicode.Ll, unicode.Other_Lowercase, unicode.Lu, unicode.Other_Uppercase, unicode.Lt)
		case name[0] == 'L':
			return fromTables(unicode.Ll, unicode.Other_Lowercase)
		case name[0] == 'U':
			return fromTables(unicode.Lu, unicode.Other_Uppercase)
		}
		return fromTables(unicode.Lt)
	case "ALPHA", "ALPHABETIC":
		return fromTables(unicode.L, unicode.Nl, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
	case "ALNUM":
		return union(unicodeProperty("ALPHA", false), fromTables(unicode.Nd))
	case "WORD":
		return union(unicodeProperty("ALNUM", false), fromTables(unicode.M, unicode.Pc, unicode.Join_Control))
	case "XDIGIT", "HEXDIGIT":
		return fromTables(unicode.Nd, unicode.Hex_Digit)
	case "ASSIGNED":
		return fromTables(unicode.Cn).negate()
	case "BLANK":
		return union(fromTables(unicode.Zs), single('\t'))
	case "GRAPH":
		return fromTables(unicode.Z, unicode.Cc, unicode.Cs, unicode.Cn).negate()
	case "PRINT":
		return union(unicodeProperty("GRAPH", false), fromTables(unicode.Zs))
	}
	if table := plainProperties[name]; table != nil {
		return fromTables(table)
	}
	return nil
}

var plainProperties = map[string]*unicode.RangeTable{
	"LETTER": unicode.L, "DIGIT": unicode.Nd, "PUNCT": unicode.P, "PUNCTUATION": unicode.P, "CNTRL": unicode.Cc, "CONTROL": unicode.Cc,
	"SPACE": unicode.White_Space, "WHITESPACE": unicode.White_Space, "IDEOGRAPHIC": unicode.Ideographic,
	"JOINCONTROL": unicode.Join_Control, "NONCHARACTERCODEPOINT": unicode.Noncharacter_Code_Point,
}

// scriptCodes holds the four-letter codes of widely used scripts.
var scriptCodes = map[string]string{
	"ARAB": "Arabic", "ARMN": "Armenian", "BENG": "Bengali", "CYRL": "Cyrillic", "DEVA": "Devanagari", "GEOR": "Georgian",
	"GREK": "Greek", "HANG": "Hangul", "HANI": "Han", "HEBR": "Hebrew", "HIRA": "Hiragana", "KANA": "Katakana", "LATN": "Latin",
	"TAML": "Tamil", "ZINH": "Inherited", "ZYYY": "Common",
}

func script(name string) set {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) || known == scriptCodes[strings.ToUpper(name)] {
			return fromTables(table)
		}
	}
	return nil
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

func looseName(name string) string { return strings.ToUpper(separators.Replace(name)) }

//go:embed blocks.txt
var blockData string

var blocks = sync.OnceValue(func() map[string]set {
	m := map[string]set{}
	for line := range strings.Lines(blockData) {
		if cols := strings.Fields(line); len(cols) == 3 {
			lo, _ := strconv.ParseInt(cols[0], 16, 32)
			hi, _ := strconv.ParseInt(cols[1], 16, 32)
			m[looseName(cols[2])] = set{{rune(lo), rune(hi)}}
		}
	}
	// Unicode has renamed these since Java named them.
	m["GREEKANDCOPTIC"], m["CYRILLICSUPPLEMENT"] = m["GREEK"], m["CYRILLICSUPPLEMENTARY"]
	m["COMBININGDIACRITICALMARKSFORSYMBOLS"] = m["COMBININGMARKSFORSYMBOLS"]
	return m
})

// shorthand resolves \d, \s, \w, \h, \v and their capitals, or returns nil.
func shorthand(letter rune, flags Flags) set {
	var s set
	switch letter | 0x20 {
	case 'd':
		s = property("Digit", flags)
	case 's':
		s = property("Space", flags)
	case 'w':
		if s = asciiWord; flags&UnicodeClasses != 0 {
			s = unicodeProperty("WORD", false)
		}
	case 'h':
		s = horizontalSpace
	case 'v':
		s = verticalSpace
	default:
		return nil
	}
	if letter < 'a' {
		return s.negate()
	}
	return s
}
