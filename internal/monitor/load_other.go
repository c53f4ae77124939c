//go:build !linux

package monitor

func loadAverage() float64 { return -1 }
