package syslog

import (
	"reflect"
	"strings"
	"testing"
)

const header = "<165>1 2026-03-03T10:11:12.5+01:00 gate app 7 ID1 "

func TestParse(t *testing.T) {
	for text, want := range map[string]Message{
		"<38>Mar  3 10:11:12 gate sshd[4]: é\r\n": {Priority: "38", Timestamp: "Mar  3 10:11:12", Hostname: "gate", Body: "sshd[4]: é"},
		"<13>2026-03-03T10:11:12 fe80::1 ":        {Priority: "13", Timestamp: "2026-03-03T10:11:12", Hostname: "fe80::1"},
		"<0>1 - - x":                              {Priority: "0", Version: "1", Body: "x"},
	} {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", text, got, err)
		}
	}
}

func TestParse5424(t *testing.T) {
	got, err := Parse5424(header + `[a b="\"\]" c="é"][d] ` + "\ufeffone\ntwo €\r\n")
	want := Message{
		Priority: "165", Version: "1", Timestamp: "2026-03-03T10:11:12.5+01:00", Hostname: "gate", AppName: "app", ProcID: "7", MessageID: "ID1",
		Data: []Element{{"a", []Param{{"b", `\"\]`}, {"c", "é"}}}, {ID: "d"}}, Body: "one\ntwo €",
	}
	if err != nil || !reflect.DeepEqual(got, want) || got.Facility() != 20 || got.Severity() != 5 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsNameThePlace(t *testing.T) {
	for _, c := range []struct {
		parse      func(string) (Message, error)
		text, want string
	}{
		{Parse, "", "column 1: expected a priority"},
		{Parse, "<1234>x", "column 1: expected a priority"},
		{Parse, "<13>March 3 10:11:12 h x", `column 5: expected a timestamp`},
		{Parse, "<13>Mar 3 10:11:12 h é\nb", "column 23: expected the end of the message"},
		{Parse5424, "<13>Mar 3 10:11:12 h x", "column 5: expected a version"},
		{Parse5424, "<13>1 2026-03-03T10:11:12 h a p m -", "column 7: expected a timestamp"},
		{Parse5424, header + "text", `column 51: expected structured data in brackets, or "-", but it has "text"`},
		{Parse5424, header + `[a b="x\`, "but the message ends"},
	} {
		if _, err := c.parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gives %v, want %s", c.text, err, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(header + `[a b="\"" c=""][d] body`)
	f.Add("<38>Mar  3 10:11:12 gate body\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string) (Message, error){Parse, Parse5424} {
			m, err := parse(text)
			if err != nil {
				continue
			}
			rest := text
			for _, part := range []string{"<" + m.Priority + ">", m.Version, m.Timestamp, m.Hostname, m.AppName, m.ProcID, m.MessageID, m.Body} {
				var found bool
				if _, rest, found = strings.Cut(rest, part); !found {
					t.Fatalf("%q is out of place in %+v", part, m)
				}
			}
		}
	})
}

func BenchmarkParse5424(b *testing.B) {
	for b.Loop() {
		_, _ = Parse5424(header + `[flow@1 rate="3"] the level is high`)
	}
}
