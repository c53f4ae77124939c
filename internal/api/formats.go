package api

import (
	"time"

	"millrace/internal/refusal"
	"millrace/proc"
)

// NiFi's formats of time. Ours are always in UTC.
const (
	instantFormat = "01/02/2006 15:04:05.000 MST"
	secondFormat  = "01/02/2006 15:04:05 MST"
	clockFormat   = "15:04:05 MST"
)

func instantText(t time.Time) string { return t.UTC().Format(instantFormat) }
func secondText(t time.Time) string  { return t.UTC().Format(secondFormat) }
func clockText(t time.Time) string   { return t.UTC().Format(clockFormat) }

// isoText is for our own fields, and NiFi's newest.
func isoText(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// parseInstant reads NiFi's form of a time, which without a zone is in UTC, or RFC 3339.
func parseInstant(text string) (time.Time, error) {
	for _, format := range []string{"01/02/2006 15:04:05 UTC", "01/02/2006 15:04:05 GMT", "01/02/2006 15:04:05", "01/02/2006 15:04:05 -0700", time.RFC3339} {
		if t, err := time.Parse(format, text); err == nil {
			return t, nil
		}
	}
	return time.Time{}, refusal.Invalid(`%s is not a time. Write it like "12/30/2026 05:25:26 UTC" or "2026-12-30T05:25:26Z"`, proc.Quote(text))
}

// instant returns a query parameter that is a time, or the zero time.
func (c *call) instant(name string) time.Time {
	return queryValue(c, name, time.Time{}, `a time like "12/30/2026 05:25:26 UTC"`, parseInstant)
}
