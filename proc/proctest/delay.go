package proctest

import "time"

// Delay lets time pass without waiting for anything to finish. Call it from a hook, to make an operation slow.
func (f *Flow) Delay(d time.Duration) {
	for limit := f.Now().Add(d); f.clock.Step(limit); {
	}
}
