package attributes

import (
	"errors"
	"math"

	"millrace/lang/javanum"
	"millrace/proc"
)

func init() {
	proc.Register("org.apache.nifi.processors.stateful.analysis.AttributeRollingWindow", attributeRollingWindow)
}

func attributeRollingWindow(s *proc.Spec) proc.Run {
	s.Doc("Gives each FlowFile the count, sum, mean and spread of a value over the FlowFiles of the recent past, itself included.").Stable().Pure()
	s.Tags("statistics", "moving average", "aggregate", "sliding", "state")
	value := proc.Parsed(s, "Value to Track", parseFinite).Was("Value to track").Doc("The number, usually from an expression.").PerFile()
	length := s.Duration("Time Window").Was("Time window").Doc("How long a value counts, from when it gets here.")
	step := s.Duration("Subwindow Length").Was("Sub-window length").Optional().
		Doc("Gathers the values of so long a time into one sum, which leaves the window as a whole. It keeps the state of a long window small. " +
			"The variance is then that of those sums.")
	success := s.Rel("success", "The FlowFile, with the figures.")
	s.Failure("failure", "The value is not a number, or the window is full. The window is left as it was.")
	s.Rel("set state fail", "Never taken, since state commits together with the FlowFile. Flows from NiFi connect it.").Failing()
	s.State("The values in the window, summed for each millisecond or subwindow.")
	count := s.Writes("rolling_window_count", "How many values are in the window.")
	sum := s.Writes("rolling_window_value", "Their sum.")
	mean := s.Writes("rolling_window_mean", "Their mean.")
	variance := s.Writes("rolling_window_variance", "Their sample variance.")
	deviation := s.Writes("rolling_window_stddev", "Its square root.")
	windows := proc.Open(s, func(*proc.Ctx) (*window, error) {
		return &window{length: length.Get().Milliseconds(), step: step.Get().Milliseconds()}, nil
	})

	return proc.Each(func(c *proc.Ctx, f *proc.File) error {
		x, err := value.For(f)
		if err != nil {
			return err
		}
		w := windows.Get()
		all, err := w.add(c.State(), c.Now().UnixMilli(), x)
		if err != nil {
			return err
		}
		c.OnRollback(w.forget)
		f.To(success).SetInt(count, all.count).
			Set(sum, javanum.FormatDouble(all.sum)).
			Set(mean, javanum.FormatDouble(all.sum/float64(all.count))).
			Set(variance, javanum.FormatDouble(all.variance())).
			Set(deviation, javanum.FormatDouble(math.Sqrt(all.variance())))
		return nil
	})
}

func parseFinite(text string) (float64, error) {
	x, ok := javanum.ParseFloat(text, 64)
	if !ok || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, errors.New("which is not a number")
	}
	return x, nil
}
