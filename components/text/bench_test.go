package text

import (
	"strconv"
	"strings"
	"testing"

	"millrace/proc/proctest"
	"millrace/vfs"
)

const logLine = "<38>Mar 14 09:26:53 gate1 sshd[42]: accepted key for ida from 192.0.2.4,port 22"

var benchmarked = []struct {
	name, kind string
	settings   properties
}{
	{"Baseline", "ModifyBytes", nil},
	{"ReplaceText", "ReplaceText", properties{"Search Value": `gate(\d)`, "Replacement Value": "sluice$1"}},
	{"ReplaceTextWrap", "ReplaceText", properties{"Replacement Value": "${filename}: $1"}},
	{"ExtractText", "ExtractText", properties{"user": `for (\w+)`}},
	{"RouteText", "RouteText", properties{"Matching Strategy": "Contains", "ssh": "sshd"}},
	{"CountText", "CountText", properties{"Count Words": "true"}},
	{"Convert", "ConvertCharacterSet", properties{"Input Character Set": "ISO-8859-1", "Output Character Set": "UTF-16"}},
	{"Encode", "EncodeContent", nil},
	{"ExtractGrok", "ExtractGrok", properties{"Grok Expression": "%{SYSLOGBASE} %{GREEDYDATA:text}", "Named Captures Only": "true"}},
	{"ValidateCsv", "ValidateCsv", properties{"Schema": "NotNull(), StrMinMax(1,20)", "Header": "false"}},
	{"ParseSyslog", "ParseSyslog", nil},
}

// benchmark has SplitText cut a log into FlowFiles of so many lines, and each type take them, on the real engine and disk.
func benchmark(b *testing.B, lines, perFile int) {
	content := []byte(strings.Repeat(logLine+"\n", lines))
	for _, c := range benchmarked {
		if perFile > 1 && (strings.HasPrefix(c.kind, "Extract") || c.kind == "ParseSyslog") {
			continue
		}
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				b.StopTimer()
				flow := proctest.New(b)
				flow.FS, flow.DataDir = vfs.OS, b.TempDir()
				flow.Add("split", "SplitText", properties{"Line Split Count": strconv.Itoa(perFile)})
				flow.Add("step", c.kind, c.settings)
				flow.Connect("split", "splits", "step")
				flow.Put("split", proctest.FlowFile{Content: content})
				flow.Start("split")
				b.StartTimer()
				flow.Start("step")
				b.StopTimer()
				if len(flow.Queued("step")) > 0 {
					b.Fatal(flow.Logs("step"))
				}
				flow.Stop()
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*lines/perFile), "ns/FlowFile")
		})
	}
}

func BenchmarkSmall(b *testing.B) { benchmark(b, 9000, 1) }
func BenchmarkLarge(b *testing.B) { benchmark(b, 400_000, 400_000) }
