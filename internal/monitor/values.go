package monitor

import "millrace/internal/engine"

// A Metric is one of the figures that are measured.
type Metric int

// The metrics of a part of the flow. Those before QueuedCount only ever grow; the others are levels.
const (
	InCount Metric = iota
	InBytes
	OutCount
	OutBytes
	BytesRead
	BytesWritten
	ReceivedCount
	ReceivedBytes
	SentCount
	SentBytes
	TransferredCount // into connections and out of them
	TransferredBytes
	Failed
	Runs
	BusyNanos

	QueuedCount
	QueuedBytes
	Tasks

	metrics
	firstLevel = QueuedCount
)

// Values hold a number for each metric.
type Values [metrics]int64

// Amount returns a count of FlowFiles, and their bytes from the metric after it.
func (v *Values) Amount(count Metric) engine.Amount {
	return engine.Amount{Count: v[count], Bytes: v[count+1]}
}

func (v *Values) setAmount(count Metric, a engine.Amount) { v[count], v[count+1] = a.Count, a.Bytes }

// since returns what has been counted since an earlier moment, with the levels of now.
func (v Values) since(earlier *Values) Values {
	for m := range firstLevel {
		v[m] -= earlier[m]
	}
	return v
}

// advance is the inverse of since.
func (v *Values) advance(by *Values) {
	for m := range firstLevel {
		v[m] += by[m]
	}
	copy(v[firstLevel:], by[firstLevel:])
}

func valuesOfComponent(c *engine.ComponentStatus) Values {
	v := Values{
		BytesRead: c.BytesRead, BytesWritten: c.BytesWritten, Failed: c.Failed, Runs: c.Runs, BusyNanos: int64(c.Busy), Tasks: int64(c.Tasks),
	}
	v.setAmount(InCount, c.In)
	v.setAmount(OutCount, c.Out)
	v.setAmount(ReceivedCount, c.Received)
	v.setAmount(SentCount, c.Sent)
	return v
}

func valuesOfQueue(q *engine.QueueStatus) (v Values) {
	v.setAmount(InCount, q.In)
	v.setAmount(OutCount, q.Out)
	v.setAmount(TransferredCount, q.In.Plus(q.Out))
	v.setAmount(QueuedCount, q.Amount)
	return v
}
