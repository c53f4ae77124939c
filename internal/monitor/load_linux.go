package monitor

import "golang.org/x/sys/unix"

func loadAverage() float64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return -1
	}
	return float64(info.Loads[0]) / (1 << unix.SI_LOAD_SHIFT)
}
