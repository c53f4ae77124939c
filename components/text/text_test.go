package text

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"millrace/proc/proctest"
)

type properties = map[string]string

func run(t testing.TB, kind string, settings properties, contents ...string) *proctest.Flow {
	flow := proctest.New(t)
	flow.Add("step", kind, settings)
	for _, content := range contents {
		flow.Put("step", proctest.FlowFile{Content: []byte(content)})
	}
	flow.Run()
	return flow
}

func texts(files []proctest.FlowFile) (all []string) {
	for _, f := range files {
		all = append(all, string(f.Content))
	}
	return all
}

func wantTexts(t *testing.T, flow *proctest.Flow, relationship string, want ...string) {
	t.Helper()
	if got := texts(flow.Output("step", relationship)); !slices.Equal(got, want) {
		t.Errorf("%s has %d FlowFiles, which are not the %d wanted. Log: %.500q", relationship, len(got), len(want), flow.Logs("step"))
	}
}

var lineSyntax = regexp.MustCompile(`[^\r\n]*(\r\n|\r|\n)|[^\r\n]+`)

// awkwardText has a line end, or a character, across the edge of the first block, and a line that is longer than a block.
func awkwardText(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	parts := []string{"\r\n", "😀", "\r", "\n", "é", "a", "bb", " "}
	text := []byte(strings.Repeat("x", blockSize-1) + parts[seed%4])
	for i := range 2000 {
		if text = append(text, parts[random.IntN(len(parts))]...); i == 1000 {
			text = append(text, strings.Repeat("é", 2*blockSize)...)
		}
	}
	return string(text)
}

func TestBlocksDoNotShow(t *testing.T) {
	for seed := range uint64(4) {
		text := awkwardText(seed)
		lines := lineSyntax.FindAllString(text, -1)
		wantTexts(t, run(t, "SplitText", properties{"Line Split Count": "1", "Remove Trailing Newlines": "false"}, text), "splits", lines...)
		wantTexts(t, run(t, "ReplaceText", properties{"Replacement Value": "<$1"}, text), "success", "<"+strings.Join(lines, "<"))

		var headed []string
		for chunk := range slices.Chunk(lines[1:], 100) {
			headed = append(headed, lines[0]+strings.Join(chunk, ""))
		}
		wantTexts(t, run(t, "SplitText", properties{"Line Split Count": "100", "Header Line Count": "1", "Remove Trailing Newlines": "false"}, text), "splits", headed...)

		pieces := slices.DeleteFunc(strings.Split(text, "\r\n"), func(s string) bool { return s == "" })
		wantTexts(t, run(t, "SplitContent", properties{"Byte Sequence": "0d0a"}, text), "splits", pieces...)

		counts := run(t, "CountText", properties{"Count Words": "true", "Count Characters": "true"}, text)
		characters := len(utf16.Encode([]rune(text))) - strings.Count(text, "\r") - strings.Count(text, "\n")
		want := map[string]int64{"Lines Counted": int64(len(lines)), "Words Counted": int64(len(strings.Fields(text))), "Characters Counted": int64(characters)}
		if got := counts.Counters("step"); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("CountText counts %v, want %v", got, want)
		}

		wide := texts(run(t, "ConvertCharacterSet", properties{"Input Character Set": "UTF-8", "Output Character Set": "UTF-16"}, text).Output("step", "success"))
		wantTexts(t, run(t, "ConvertCharacterSet", properties{"Input Character Set": "UTF-16", "Output Character Set": "UTF-8"}, wide...), "success", text)

		wantTexts(t, run(t, "EncodeContent", nil, text), "success", base64.StdEncoding.EncodeToString([]byte(text)))
		for name := range radixes {
			encoded := texts(run(t, "EncodeContent", properties{"Encoding": name, "Line Output Mode": "MULTIPLE_LINES"}, text).Output("step", "success"))
			wantTexts(t, run(t, "EncodeContent", properties{"Encoding": name, "Mode": "Decode"}, encoded...), "success", text)
		}
	}
}

func TestNoPatternHangsATask(t *testing.T) {
	const pattern = `(x+x+)+\1y`
	flow := proctest.New(t)
	flow.Add("replace", "ReplaceText", properties{"Search Value": pattern})
	flow.Add("extract", "ExtractText", properties{"a": pattern})
	// Each search here is quick, and there are too many.
	flow.Add("many", "ReplaceText", properties{"Search Value": `x*z|x`, "Replacement Value": "", "Evaluation Mode": "Entire text"})
	flow.Put("replace", proctest.FlowFile{Content: []byte(strings.Repeat("x", 60) + "-y")})
	flow.Put("extract", proctest.FlowFile{Content: []byte(strings.Repeat("x", 60) + "-y")})
	flow.Put("many", proctest.FlowFile{Content: bytes.Repeat([]byte("x"), 1<<20)})
	flow.Start()
	for name, unharmed := range map[string][]proctest.FlowFile{
		"replace": flow.Output("replace", "failure"), "many": flow.Output("many", "failure"), "extract": flow.Queued("extract"),
	} {
		if log := strings.Join(flow.Logs(name), "\n"); len(unharmed) != 1 || !strings.Contains(log, "backtracks too much") {
			t.Errorf("%s has set %d FlowFiles aside, and logged %s", name, len(unharmed), log)
		}
	}
}

func TestRouteTextKeepsOrderInManyGroups(t *testing.T) {
	const groups = 5000 // enough that pieces are written out, while their 10 MB go through the spool's scratch file
	var content strings.Builder
	want := make([]string, groups)
	for i := range 4 * groups {
		line := fmt.Sprintf("%d,%0500d\n", i%groups, i)
		content.WriteString(line)
		want[i%groups] += line
	}
	wantTexts(t, run(t, "RouteText", properties{"Matching Strategy": "Contains", "all": ",", "Grouping Regular Expression": `(\d+),.*`}, content.String()), "all", want...)
}

func TestLimits(t *testing.T) {
	var numbers strings.Builder
	for i := range 100_001 {
		numbers.WriteString(strconv.Itoa(i) + "\n")
	}
	for _, c := range []struct {
		kind          string
		settings      properties
		content, want string
	}{
		{"ExtractText", properties{"n": `(\d+)`, "Enable Repeating Capture Group": "true"}, numbers.String(), "more than 100000 attributes"},
		{"RouteText", properties{"Matching Strategy": "Equals", "r": "x", "Grouping Regular Expression": "(.*)"}, numbers.String(), "line 100001: it starts one group too many"},
		{"RouteText", properties{"Matching Strategy": "Equals", "r": "x"}, strings.Repeat("x", 3<<20), "line 1: it needs"},
		{"ValidateCsv", properties{"Schema": "Unique()"}, numbers.String(), "in memory at once"},
		{"ParseSyslog5424", nil, "<1>1 - - - - - [a" + strings.Repeat(` b=""`, 100_001) + "]", "more than 100000 attributes"},
	} {
		flow := proctest.New(t)
		flow.Memory = 2 << 20
		flow.Add("step", c.kind, c.settings)
		flow.Put("step", proctest.FlowFile{Content: []byte(c.content)})
		flow.Start()
		kept := append(texts(flow.Queued("step")), texts(flow.Outputs("step")["failure"])...)
		if log := strings.Join(flow.Logs("step"), "\n"); !strings.Contains(log, c.want) || !slices.Equal(kept, []string{c.content}) {
			t.Errorf("%s keeps %d FlowFiles, and logs %s; want %s", c.kind, len(kept), log, c.want)
		}
	}
}

func TestGrokPatternsFromURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `GATE G-\d+`) }))
	defer server.Close()
	wantTexts(t, run(t, "ExtractGrok", properties{"Grok Expression": "%{GATE:g}", "Grok Patterns": server.URL, "Destination": "flowfile-content"}, "at G-7"),
		"matched", `{"g":"G-7"}`)
}
