package lookups

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	_ "millrace/components/attributes"
	_ "millrace/components/recordops"
	_ "millrace/components/records"
	"millrace/proc"
	"millrace/proc/proctest"
	"millrace/record"
	"millrace/service/lookup"
)

func TestScripts(t *testing.T) { proctest.Run(t, "testdata/*/*.txtar") }

func TestPropertiesSyntax(t *testing.T) {
	got, err := parseProperties([]byte("\ufeffdir=C:\\data\\\\new \r\ntab=\\t\r\nface=\\ud83d\\ude00 é\r\nlong=a \\  \r\n  b\r\nk=1\r\nk=2\r\nbare"))
	want := map[string]string{"dir": `C:\data\new`, "tab": "\t", "face": "😀 é", "long": "a b", "k": "2", "bare": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzProperties(f *testing.F) {
	f.Add("a=\\ud83d\\ude00 \\\n b\\é \n")
	f.Fuzz(func(t *testing.T, text string) {
		if pairs, _ := parseProperties([]byte(text)); len(pairs) > len(text) {
			t.Errorf("got %q", pairs)
		}
	})
}

func TestKeysOfOtherTypesAreLookedUpAsText(t *testing.T) {
	var service lookup.Service = table(func(*proc.Ctx) map[string]string { return map[string]string{"7": "seven", "": "empty"} })
	if v, found, _ := service.Lookup(nil, lookup.Keys{Names: oneKey, Values: []record.Value{record.IntValue(7)}}); !found || v.String() != "seven" {
		t.Errorf("7 gives %v, %v", v, found)
	}
	if v, found, _ := service.Lookup(nil, lookup.Keys{Names: oneKey, Values: []record.Value{record.Null()}}); found {
		t.Errorf("null gives %v", v)
	}
}

func TestAFileTooLargeToVerifyIsUsed(t *testing.T) {
	var text strings.Builder
	for text.WriteString("k,v\n"); text.Len() <= maxVerified; {
		fmt.Fprintf(&text, "%d,padding padding\n", text.Len())
	}
	f := proctest.New(t)
	f.WriteFile("/t", []byte(text.String()+"last,found"), time.Hour)
	f.Add("table", "SimpleCsvFileLookupService", map[string]string{"CSV File": "/t", "Lookup Key Column": "k", "Lookup Value Column": "v"})
	f.Add("find", "LookupAttribute", map[string]string{"Lookup Service": "@table", "a": "4", "z": "last"})
	f.Put("find", proctest.FlowFile{})
	f.Run()
	if out := f.Output("find", "matched"); len(out) != 1 || out[0].Attributes["a"] != "padding padding" || out[0].Attributes["z"] != "found" {
		t.Errorf("got %v", out)
	}
}
