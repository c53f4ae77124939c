package match

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/flowfile"
)

func TestAPatternAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("abAÉé*?")), 0, 6, -1)
		pattern, value := text.Draw(t, "pattern"), text.Draw(t, "value")
		want := regexp.MustCompile("(?i)^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(value)
		if (Pattern{Text: pattern}).Matches(value) != want || (Pattern{pattern, true}).Matches(value) == want {
			t.Fatalf("%q on %q should be %v", pattern, value, want)
		}
	})
}

func TestFlowFiles(t *testing.T) {
	r := &flowfile.Record{UUID: flowfile.NewUUID(), Attrs: flowfile.NewAttrs(map[string]string{"filename": "Orders.csv", "region": "eu"})}
	for i, c := range []struct{ got, want bool }{
		{Attributes{"filename": {Text: "*.CSV"}, "region": {Text: "eu"}}.Match(r), true},
		{Attributes{"filename": {Text: "*.csv"}, "region": {Text: "us"}}.Match(r), false},
		{Attributes{"absent": {Text: "*"}}.Match(r), false},
		{Attributes{"absent": {Text: "*", Inverse: true}}.Match(r), true},
		{Attributes{"uuid": {Text: r.UUID.String()}}.Match(r), true},
		{WordsOf("order EU " + r.UUID.Short()).In(r), true},
		{WordsOf("order split").In(r), false},
		{WordsOf("order split").In(r, "SplitText"), true},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %v", i, c.got)
		}
	}
}
