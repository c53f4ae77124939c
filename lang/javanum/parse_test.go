package javanum

import "testing"

func TestParseFloat(t *testing.T) {
	for text, want := range map[string]string{
		" 1e3d ": "1000.0", "-.5": "-0.5", "5.": "5.0", "0x1p3f": "8.0", "-NaN": "NaN", "-Infinity": "-Infinity", "1e999": "Infinity",
		"": "", "inf": "", "1_0": "", "0x1": "", "1,5": "", ".": "",
	} {
		got := ""
		if f, ok := ParseFloat(text, 64); ok {
			got = FormatDouble(f)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
